id: rffid_event_publisher
label: Event Publisher
category: '[RFFID]/Events'
flags: [python]

parameters:
- id: endpoint
  label: ZMQ endpoint
  dtype: string
  default: tcp://127.0.0.1:5555
- id: json
  label: JSON on stdout
  dtype: bool
  default: 'False'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
- id: sensor
  label: Sensor name
  dtype: string
  default: rffid
- id: live
  label: Live radio
  dtype: bool
  default: 'True'
  options: ['False', 'True']
  option_labels: ['No', 'Yes']
- id: wait_for
  label: Wait for subscribers
  dtype: int
  default: 0
  hide: part

inputs:
- domain: message
  id: in

asserts:
- ${ wait_for >= 0 }
- ${ bool(endpoint) or not wait_for }

templates:
  imports: from gnuradio import rffid
  make: |-
    rffid.event_publisher.to(
        endpoint=${endpoint}, json=bool(${json}), sensor=${sensor}, live=${live}, wait_for=${wait_for})

documentation: |-
  Publishes events, and a status each second: the type as the topic, then JSON.

  Input: events, from a receiver, verifier or tracker.

  Parameters:
    ZMQ endpoint: to bind; empty for none.
    Live radio: gives each start a new `run`, so that subscribers notice a restart.
    Wait for subscribers: hold the first event for this many, and never run ahead of them.

file_format: 1
