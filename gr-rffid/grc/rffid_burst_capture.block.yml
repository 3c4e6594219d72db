id: rffid_burst_capture
label: Burst Capture
category: '[RFFID]/Drone'
flags: [python]

parameters:
- id: rate
  label: Sample rate
  dtype: real
  default: samp_rate
- id: freq
  label: Centre frequency
  dtype: real
  default: 2437e6
- id: live
  label: Live radio
  dtype: bool
  default: 'True'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
- id: gapped
  label: Gapped
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
  hide: part

inputs:
- domain: stream
  dtype: complex

outputs:
- domain: message
  id: out
  optional: true

asserts:
- ${ 2e6 <= rate <= 100e6 }
- ${ freq >= 0 }

templates:
  imports: from gnuradio import rffid
  make: |-
    rffid.burst_capture(rate=${rate}, freq=${freq}, live=${live}, gapped=${gapped})

documentation: |-
  Finds every burst in a wide band. There is no threshold to tune.

  Input: samples at 2 to 100 MS/s.

  Output: a PDU for each burst, mixed to zero, filtered and decimated.

  Parameters:
    Sample rate, Centre frequency: of the stream; rx_rate and rx_freq tags override them. A
      frequency of 0 means unknown.
    Live radio: drop and count bursts when the chain falls behind, and follow the host's
      clock. For a file choose No, and nothing is lost.
    Gapped: samples may be missing before each packet_len tag, as from a Pluto above 5 MS/s.

file_format: 1
