id: rffid_burst_recorder
label: Burst Recorder
category: '[RFFID]/Bursts'
flags: [python]

parameters:
- id: folder
  label: Folder
  dtype: string
  default: bursts
- id: label
  label: Label
  dtype: string
  default: ''
- id: most_megabytes
  label: Size limit (MB)
  dtype: real
  default: 2000

inputs:
- domain: message
  id: in

outputs:
- domain: message
  id: out
  optional: true

asserts:
- ${ len(folder) > 0 }
- ${ most_megabytes > 0 }

templates:
  imports: from gnuradio import rffid
  make: |-
    rffid.burst_recorder(folder=${folder}, label=${label}, most_megabytes=${most_megabytes})

documentation: |-
  Adds each burst to a labelled data set of SigMF files. It never overwrites one.

  Input: bursts.

  Output: the same bursts.

  Parameters:
    Label: records only the strongest transmitter, under this name. If it's empty, every burst
      is recorded, and ADS-B frames are labelled by address.
    Size limit: of the samples that this run adds.

file_format: 1
