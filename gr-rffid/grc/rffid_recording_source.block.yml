id: rffid_recording_source
label: Recording Source
category: '[RFFID]/Streams'
flags: [python, throttle]

parameters:
- id: file
  label: File
  dtype: file_open
  default: ''
- id: rate
  label: Sample rate
  dtype: real
  default: 0
- id: freq
  label: Centre frequency
  dtype: real
  default: 0
- id: format
  label: Format
  dtype: string
  default: ''
  hide: part
- id: pace
  label: Pace
  dtype: real
  default: 1

outputs:
- domain: stream
  dtype: complex

asserts:
- ${ rate >= 0 }
- ${ freq >= 0 }
- ${ pace >= 0 }

templates:
  imports: from gnuradio import rffid
  make: |-
    rffid.recording_source(
        rffid.open_recording(${file}, rate=${rate}, freq=${freq}, sample_format=${format}),
        pace=${pace})

documentation: |-
  Replays SigMF, WAV, or raw cf32, cs16, cs8 or cu8.

  Output: samples, with rx_rate, rx_freq and rx_time tags at the start of each capture.

  Parameters:
    Sample rate, Centre frequency, Format: 0 or empty to take them from the file.
    Pace: 1 for real time, 0 for as fast as possible.

file_format: 1
