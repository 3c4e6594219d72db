"""The event_publisher block."""

from rffid.events import Event, Publisher

from ._flow import PduBlock
from ._pdu import Pdu


class event_publisher(PduBlock):
    """Hands events, and a `status` for each tick, to a publisher's outlets."""

    def __init__(self, publisher: Publisher) -> None:
        super().__init__("event_publisher")
        self._publisher = publisher

    def handle(self, pdu: Pdu) -> None:
        self._publish_event(pdu.event())

    def handle_tick(self, status: Event) -> None:
        self._publish_event({"type": "status", **status})

    def _publish_event(self, event: Event) -> None:
        try:
            if not self.failure:
                self._publisher.publish(event)
        except OSError as error:
            self.failure = error
