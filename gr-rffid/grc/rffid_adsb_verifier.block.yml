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
- id: radio
  label: Kind of radio
  dtype: string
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
- ${ position is None or len(position) == 2 }

templates:
  imports: from gnuradio import rffid
  make: |-
    rffid.adsb_verifier(
        model=rffid.Model.for_receiver('adsb', ${model}), position=${position},
        gallery=rffid.open_gallery(${gallery}, ${live}), radio=${radio})

documentation: |-
  Learns each address's fingerprint, judges its later frames, and raises alerts.

  Input: frames, from ONNX Inference; straight from the finder they are only decoded.

  Output: adsb.frame and adsb.alert events, as PDUs of JSON.

  Parameters:
    Model: the one that made the fingerprints, for its thresholds; empty for the shipped one.
    Position: the antenna's (latitude, longitude), to place taxiing aircraft, or None.
    Gallery: of known transmitters. If it's empty, a live radio uses your own and a file none.
    Kind of radio: keeps its fingerprints apart from those of other radios in the gallery.

file_format: 1
