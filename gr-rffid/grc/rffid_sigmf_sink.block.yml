id: rffid_sigmf_sink
label: SigMF Sink
category: '[RFFID]/Streams'
flags: [python]

parameters:
- id: file
  label: Name
  dtype: file_save
  default: capture
- id: rate
  label: Sample rate
  dtype: real
  default: samp_rate
- id: freq
  label: Centre frequency
  dtype: real
  default: 0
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

asserts:
- ${ rate > 0 }
- ${ len(file) > 0 }

templates:
  imports: from gnuradio import rffid
  make: |-
    rffid.sigmf_sink(${file}, rate=${rate}, freq=${freq}, live=${live}, gapped=${gapped})

documentation: |-
  Writes the raw stream as SigMF, with a new capture after each gap or retune.

  Input: samples.

  Parameters:
    Name: of the pair of files, which mustn't exist yet.
    Live radio: take the time from the host's clock where no tag gives it.
    Gapped: samples may be missing before each packet_len tag.

file_format: 1
