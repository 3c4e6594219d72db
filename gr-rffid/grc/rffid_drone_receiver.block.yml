id: rffid_drone_receiver
label: Drone Receiver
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
- id: classify
  label: Classify
  dtype: bool
  default: 'True'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
- id: model
  label: Model
  dtype: file_open
  default: ''
  hide: part
- id: gallery
  label: Gallery
  dtype: file_save
  default: ''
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
    rffid.drone_receiver(
        rate=${rate},
        model=rffid.Model.for_receiver('drone', ${model}) if ${classify} else None,
        freq=${freq}, live=${live}, gapped=${gapped},
        gallery=rffid.open_gallery(${gallery}, ${live}))

documentation: |-
  The whole 2.4 GHz chain: find, denoise, infer and track.

  Input: samples at 2 to 100 MS/s.

  Output: events, for an Event Publisher.

  Parameters:
    Sample rate, Centre frequency: of the stream; rx_rate and rx_freq tags override them. A
      frequency of 0 means unknown.
    Live radio: drop and count bursts when the chain falls behind, and follow the host's
      clock. For a file choose No, and nothing is lost.
    Gapped: samples may be missing before each packet_len tag, as from a Pluto above 5 MS/s.
    Classify: with No, bursts are only found.
    Model: an .onnx file, or empty for the shipped one.
    Gallery: of known transmitters. If it's empty, a live radio uses your own and a file none.

file_format: 1
