id: rffid_onnx_inference
label: ONNX Inference
category: '[RFFID]/Bursts'
flags: [python]

parameters:
- id: receiver
  label: Receiver
  dtype: enum
  default: adsb
  options: [adsb, drone]
  option_labels: [ADS-B, Drone]
- id: model
  label: Model
  dtype: file_open
  default: ''
  hide: part

inputs:
- domain: message
  id: in

outputs:
- domain: message
  id: out
  optional: true

templates:
  imports: from gnuradio import rffid
  make: |-
    rffid.onnx_inference(model=rffid.Model.for_receiver('${receiver}', ${model}))

documentation: |-
  Runs a classifier or an embedding on each burst, fed as the model's metadata says.

  Input: bursts, denoised as the model asks.

  Output: the same bursts, with label and confidence, or embedding and variance.

  Parameters:
    Receiver: a model for the other receiver is refused.
    Model: an .onnx file, or empty for the shipped one.

file_format: 1
