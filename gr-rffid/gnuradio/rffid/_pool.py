"""The end of a receiver's chain, where bursts become events."""

from collections.abc import Callable
from pathlib import Path

from rffid.burst import Burst
from rffid.events import Event, is_alarm
from rffid.iq.burst_store import BurstStore

from ._flow import PduBlock

_MOST_BYTES = 500e6


class PoolBlock(PduBlock):
    """With an `alarm_folder`, it keeps each burst that raises an alert or a new drone."""

    def __init__(
        self, name: str, report: Callable[[Burst], list[Event]], alarm_folder: Path | None
    ) -> None:
        super().__init__(name)
        self._report = report
        self._store = BurstStore(alarm_folder, None, _MOST_BYTES) if alarm_folder else None

    def handle(self, item: Burst) -> list[Event]:
        events = self._report(item)
        if self._store and any(map(is_alarm, events)):
            self._store.add(item.as_found)
            self._store.save()
        return events

    def handle_tick(self, status: Event) -> list[Event]:
        if self._store and status["final"]:
            self._store.close()
        return []
