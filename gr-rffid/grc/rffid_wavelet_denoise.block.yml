id: rffid_wavelet_denoise
label: Wavelet Denoise
category: '[RFFID]/Bursts'
flags: [python]

parameters:
- id: settings
  label: Settings
  dtype: enum
  default: model
  options: [model, manual]
  option_labels: [As the model asks, Manual]
- id: receiver
  label: Receiver
  dtype: enum
  default: adsb
  options: [adsb, drone]
  option_labels: [ADS-B, Drone]
  hide: ${ 'none' if settings == 'model' else 'all' }
- id: model
  label: Model
  dtype: file_open
  default: ''
  hide: ${ 'part' if settings == 'model' else 'all' }
- id: wavelet
  label: Wavelet
  dtype: string
  default: db4
  hide: ${ 'none' if settings == 'manual' else 'all' }
- id: level
  label: Level
  dtype: int
  default: 3
  hide: ${ 'none' if settings == 'manual' else 'all' }
- id: mode
  label: Threshold
  dtype: enum
  default: hard
  options: [hard, soft]
  hide: ${ 'none' if settings == 'manual' else 'all' }
- id: rule
  label: Rule
  dtype: enum
  default: universal
  options: [universal, cel]
  hide: ${ 'none' if settings == 'manual' else 'all' }

inputs:
- domain: message
  id: in

outputs:
- domain: message
  id: out
  optional: true

asserts:
- ${ level >= 1 }

templates:
  imports: from gnuradio import rffid
  make: |-
    % if settings == 'model':
    rffid.wavelet_denoise.for_model(rffid.Model.for_receiver('${receiver}', ${model}))
    % else:
    rffid.wavelet_denoise(wavelet=${wavelet}, level=${level}, mode='${mode}', rule='${rule}')
    % endif

documentation: |-
  Removes the wavelet coefficients that noise alone could explain.

  Input: bursts.

  Output: the same bursts, denoised.

  Parameters:
    Settings: before ONNX Inference leave them to the model, which may ask for no denoising.
    Wavelet: any discrete wavelet of PyWavelets.
    Rule: universal cuts details at sqrt(2 ln N) times the noise; cel interleaves I and Q
      and cuts all coefficients at sqrt(2 log10 N) times their median over 0.6745.

file_format: 1
