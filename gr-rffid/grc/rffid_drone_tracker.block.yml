id: rffid_drone_tracker
label: Drone Tracker
category: '[RFFID]/Drone'
flags: [python]

parameters:
- id: away_s
  label: Sweep cycle (s)
  dtype: real
  default: 0
  hide: part
- id: model
  label: Model
  dtype: file_open
  default: ''
  hide: part
- id: live
  label: Live radio
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
- id: gallery
  label: Gallery
  dtype: file_save
  default: ''
  hide: part

inputs:
- domain: message
  id: in

outputs:
- domain: message
  id: out
  optional: true

asserts:
- ${ away_s >= 0 }

templates:
  imports: from gnuradio import rffid
  make: |-
    rffid.drone_tracker(
        away_s=${away_s}, model=rffid.Model.for_receiver('drone', ${model}),
        gallery=rffid.open_gallery(${gallery}, ${live}))

documentation: |-
  Groups classified bursts into emitters, one for each controller.

  Input: bursts, from ONNX Inference.

  Output: drone.burst and drone.emitter events, as PDUs of JSON.

  Parameters:
    Sweep cycle: how long a radio that is being retuned takes to come back to a frequency.
    Model: the one that classified the bursts; empty for the shipped one.
    Gallery: of known transmitters. If it's empty, a live radio uses your own and a file none.

file_format: 1
