"""The current picture, as a stream of events paints it."""

import threading
import time
from collections import Counter, OrderedDict, deque
from dataclasses import dataclass, field
from typing import Any, TypeVar

from rffid.events import Batch, Event

_MOST_ROWS = 2000
_DETAILS = ("callsign", "altitude", "groundspeed", "track", "latitude", "longitude")

Key = TypeVar("Key")
Row = TypeVar("Row")


@dataclass(slots=True)
class Aircraft:
    icao: str
    frames: int = 0
    mismatches: int = 0
    alerts: int = 0
    verdict: str = "unchecked"
    score: float | None = None
    snr_db: float = 0.0
    details: dict[str, Any] = field(default_factory=dict)
    seen: float = 0.0  # by this machine's monotonic clock


class Board:
    """An `Outlet` that keeps the latest of everything. Hold `lock` to read it."""

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.clear()

    def clear(self) -> None:
        self.counts: Counter[str] = Counter()
        self.aircraft: OrderedDict[str, Aircraft] = OrderedDict()
        self.emitters: OrderedDict[tuple[str, int], Event] = OrderedDict()
        self.alerts: deque[Event] = deque(maxlen=100)
        self.statuses: OrderedDict[tuple[str, str], Event] = OrderedDict()

    def send(self, batch: Batch) -> None:
        with self.lock:
            for event, _ in batch:
                self._note(event)

    def _note(self, event: Event) -> None:
        kind = event["type"]
        self.counts[kind] += 1
        if kind == "adsb.frame":
            self._frame(event)
        elif kind == "adsb.alert":
            self.alerts.append(event)
            self._aircraft(event["icao"]).alerts += 1
        elif kind == "drone.emitter":
            _keep(self.emitters, (event["sensor"], event["emitter"]), event)
        elif kind == "status":
            _keep(self.statuses, (event["sensor"], event["receiver"]), event)

    def close(self) -> None:
        """The picture outlives the run, for its summary."""

    def _aircraft(self, icao: str) -> Aircraft:
        return _keep(self.aircraft, icao, self.aircraft.get(icao) or Aircraft(icao))

    def _frame(self, event: Event) -> None:
        aircraft, decoded = self._aircraft(event["icao"]), event["decoded"]
        aircraft.frames += 1
        aircraft.snr_db, aircraft.seen = event["snr_db"], time.monotonic()
        aircraft.mismatches += event["verdict"] == "mismatch"
        if event["verdict"] != "unchecked":
            aircraft.verdict, aircraft.score = event["verdict"], event["score"]
        for name in _DETAILS:
            if decoded.get(name) is not None:
                aircraft.details[name] = decoded[name]


def _keep(rows: OrderedDict[Key, Row], key: Key, row: Row) -> Row:
    rows[key] = row
    rows.move_to_end(key)
    if len(rows) > _MOST_ROWS:
        rows.popitem(last=False)
    return row
