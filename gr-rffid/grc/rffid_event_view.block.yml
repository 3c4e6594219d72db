id: rffid_event_view
label: Event View
category: '[RFFID]/Events'
flags: [python]

parameters:
- id: gui_hint
  label: GUI Hint
  dtype: gui_hint
  hide: part

inputs:
- domain: message
  id: in

templates:
  imports: from gnuradio.rffid.event_view import event_view
  make: |-
    event_view()
    ${gui_hint() % ('self.%s.widget' % id)}

documentation: |-
  Shows the latest aircraft, emitters and alerts, and the receiver's health, in a Qt window.

  Input: events, from a receiver, verifier or tracker.

file_format: 1
