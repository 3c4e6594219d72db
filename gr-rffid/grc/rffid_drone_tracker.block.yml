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
    rffid.drone_tracker(away_s=${away_s})

documentation: |-
  Groups classified bursts into emitters, one for each controller.

  Input: bursts, from ONNX Inference.

  Output: drone.burst and drone.emitter events, as PDUs of JSON.

  Parameters:
    Sweep cycle: how long a radio that is being retuned takes to come back to a frequency.

file_format: 1
