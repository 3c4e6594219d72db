id: rffid_burst_sampler
label: Burst Sampler
category: '[RFFID]/Bursts'
flags: [python]

parameters:
- id: per_second
  label: Bursts a second
  dtype: real
  default: 4

inputs:
- domain: message
  id: in

outputs:
- domain: message
  id: out
  optional: true

asserts:
- ${ per_second > 0 }

templates:
  imports: from gnuradio import rffid
  make: |-
    rffid.burst_sampler(per_second=${per_second})

documentation: |-
  Passes on a few bursts a second, so that a plot isn't flooded.

  Input: bursts.

  Output: some of them.

file_format: 1
