id: rffid_adsb_verifier
label: ADS-B Verifier
category: '[RFFID]/ADS-B'
flags: [python]

parameters:
- id: model
  label: Model
  dtype: file_open
  default: ''
  hide: part
- id: position
  label: Position
  dtype: raw
  default: None
  hide: part

inputs:
- domain: message
  id: in

outputs:
- domain: message
  id: out
  optional: true

asserts:
- ${ position is None or len(position) == 2 }

templates:
  imports: from gnuradio import rffid
  make: |-
    rffid.adsb_verifier(model=rffid.Model.for_receiver('adsb', ${model}), position=${position})

documentation: |-
  Learns each address's fingerprint, judges its later frames, and raises alerts.

  Input: frames, from ONNX Inference; straight from the finder they are only decoded.

  Output: adsb.frame and adsb.alert events, as PDUs of JSON.

  Parameters:
    Model: the one that made the fingerprints, for its thresholds; empty for the shipped one.
    Position: the antenna's (latitude, longitude), to place taxiing aircraft, or None.

file_format: 1
