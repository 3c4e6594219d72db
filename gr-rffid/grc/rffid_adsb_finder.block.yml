id: rffid_adsb_finder
label: ADS-B Finder
category: '[RFFID]/ADS-B'
flags: [python]

parameters:
- id: rate
  label: Sample rate
  dtype: real
  default: samp_rate
- id: freq
  label: Centre frequency
  dtype: real
  default: 1090e6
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
- ${ 2e6 <= rate <= 61.44e6 }
- ${ not freq or abs(freq - 1090e6) <= rate / 2 - 0.5e6 }

templates:
  imports: from gnuradio import rffid
  make: |-
    rffid.adsb_finder(rate=${rate}, freq=${freq}, live=${live}, gapped=${gapped})

documentation: |-
  Detects Mode S preambles, demodulates, and keeps the frames that pass their CRC.

  Input: samples that cover 1090 MHz, at 2 to 61.44 MS/s.

  Output: a PDU for each Mode S frame, with its samples and its bits.

  Parameters:
    Sample rate, Centre frequency: of the stream; rx_rate and rx_freq tags override them. A
      frequency of 0 means unknown.
    Live radio: drop and count bursts when the chain falls behind, and follow the host's
      clock. For a file choose No, and nothing is lost.
    Gapped: samples may be missing before each packet_len tag, as from a Pluto above 5 MS/s.

file_format: 1
