"""The event_publisher block."""

from collections.abc import Sequence

from rffid.events import Event, Publisher

from ._flow import PduBlock


class event_publisher(PduBlock):
    """Hands events, and a `status` for each tick, to a publisher's outlets."""

    def __init__(self, publisher: Publisher) -> None:
        super().__init__("event_publisher")
        self._publisher = publisher

    def handle_batch(self, items: Sequence[Event]) -> list[Event]:
        return self.gather(self._publish, [self.gather(_checked, items)])

    def handle_tick(self, status: Event) -> tuple[()]:
        return self._publish([{"type": "status", **status}])

    def _publish(self, events: list[Event]) -> tuple[()]:
        try:
            if events and not self.failure:
                self._publisher.publish(events)
        except OSError as error:
            self.failure = error
        return ()


def _checked(event: Event) -> list[Event]:
    if not isinstance(event["type"], str):
        raise TypeError("an event's type must be text")
    return [event]
