"""The event_publisher block."""

import sys
from collections.abc import Sequence
from typing import Self

from rffid.events import Event, Outlet, Publisher
from rffid.outlets.lines import JsonLines
from rffid.outlets.zeromq import ZmqOutlet

from ._flow import PduBlock


class event_publisher(PduBlock):
    """Hands events, and a `status` for each tick, to a publisher's outlets."""

    def __init__(self, publisher: Publisher, closes_it: bool = False) -> None:
        super().__init__("event_publisher")
        self._publisher, self._closes_it = publisher, closes_it

    @classmethod
    def to(
        cls,
        endpoint: str = "",
        json: bool = False,
        sensor: str = "rffid",
        live: bool = False,
        wait_for: int = 0,
    ) -> Self:
        """A block with a publisher of its own: on ZMQ, as JSON lines on stdout, or both."""
        outlets: list[Outlet] = [JsonLines(sys.stdout.buffer)] if json else []
        outlets += [ZmqOutlet(endpoint, wait_for)] if endpoint else []
        return cls(Publisher(outlets, sensor, live), closes_it=True)

    def handle_batch(self, items: Sequence[Event]) -> list[Event]:
        return self.gather(self._publish, [self.gather(_checked, items)])

    def handle_tick(self, status: Event) -> tuple[()]:
        self._publish([{"type": "status", **status}])
        if status["final"] and self._closes_it:
            self._publisher.close()
        return ()

    def _publish(self, events: list[Event]) -> tuple[()]:
        if events and not self.failure:
            self._publisher.publish(events)
        return ()


def _checked(event: Event) -> list[Event]:
    if not isinstance(event["type"], str):
        raise TypeError("an event's type must be text")
    return [event]
