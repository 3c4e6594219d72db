id: rffid_adsb_receiver
label: ADS-B Receiver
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
- id: fingerprint
  label: Fingerprint
  dtype: bool
  default: 'True'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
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
- domain: stream
  dtype: complex

outputs:
- domain: message
  id: out
  optional: true

asserts:
- ${ 2e6 <= rate <= 61.44e6 }
- ${ not freq or abs(freq - 1090e6) <= rate / 2 - 0.5e6 }
- ${ position is None or len(position) == 2 }

templates:
  imports: from gnuradio import rffid
  make: |-
    rffid.adsb_receiver(
        rate=${rate},
        model=rffid.Model.for_receiver('adsb', ${model}) if ${fingerprint} else None,
        freq=${freq}, live=${live}, gapped=${gapped}, position=${position},
        gallery=rffid.open_gallery(${gallery}, ${live}), radio=${radio})

documentation: |-
  The whole 1090 MHz chain: find, denoise, infer and verify.

  Input: samples that cover 1090 MHz, at 2 to 61.44 MS/s.

  Output: events, for an Event Publisher.

  Parameters:
    Sample rate, Centre frequency: of the stream; rx_rate and rx_freq tags override them. A
      frequency of 0 means unknown.
    Live radio: drop and count bursts when the chain falls behind, and follow the host's
      clock. For a file choose No, and nothing is lost.
    Gapped: samples may be missing before each packet_len tag, as from a Pluto above 5 MS/s.
    Fingerprint: with No, frames are only decoded.
    Model: an .onnx file, or empty for the shipped one.
    Position: the antenna's (latitude, longitude), to place taxiing aircraft, or None.
    Gallery: of known transmitters. If it's empty, a live radio uses your own and a file none.
    Kind of radio: keeps its fingerprints apart from those of other radios in the gallery.

file_format: 1
