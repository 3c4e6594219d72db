"""The current picture, as a stream of events paints it."""

import threading
import time
from collections import Counter, OrderedDict, deque
from dataclasses import dataclass, field
from typing import Any, TypeVar

from rffid.events import Batch, Event

STALE_AFTER_S = 5.0  # a sensor's status comes each second
FORGOTTEN_AFTER_S = 300.0
MOST_ROWS = 2000
_MEASURES = ("altitude", "groundspeed", "track", "latitude", "longitude")
_DETAILS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(_MEASURES, (int, float)),
    "callsign": (str,),
}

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
    seen: float = 0.0


class Board:
    """An `Outlet` that keeps the latest of everything. Hold `lock` to read it.

    Each row, and each event kept, has `seen`: when it came, by time.monotonic.
    """

    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.clear()

    def clear(self) -> None:
        self.counts: Counter[str] = Counter()
        self.troubles: Counter[str] = Counter()  # of the subscriber that feeds us, if any
        self.aircraft: OrderedDict[str, Aircraft] = OrderedDict()
        self.emitters: OrderedDict[tuple[str, str, int], Event] = OrderedDict()
        self.alerts: deque[Event] = deque(maxlen=100)
        self.hops: deque[tuple[float, Event]] = deque(maxlen=1500)
        self.statuses: OrderedDict[tuple[str, str], Event] = OrderedDict()

    def send(self, batch: Batch) -> None:
        now = time.monotonic()
        with self.lock:
            for event, _ in batch:
                self._note(event, now)

    def close(self) -> None:
        """The picture outlives the run, for its summary."""

    def forget(self, older_than_s: float) -> None:
        """Drop aircraft and emitters that have been silent for that long."""
        limit = time.monotonic() - older_than_s
        with self.lock:
            while self.aircraft and next(iter(self.aircraft.values())).seen < limit:
                self.aircraft.popitem(last=False)
            while self.emitters and next(iter(self.emitters.values()))["seen"] < limit:
                self.emitters.popitem(last=False)

    def _note(self, event: Event, now: float) -> None:
        kind = event["type"]
        if kind == "adsb.frame":
            self._frame(event, now)
        elif kind == "adsb.alert":
            self.alerts.append(event | {"seen": now})
            self._aircraft(event["icao"], now).alerts += 1
        elif kind == "drone.burst":
            if event["category"] != "other":
                self.hops.append((now, event))
        elif kind == "drone.emitter":
            key = event["sensor"], event["run"], event["emitter"]
            _keep(self.emitters, key, event | {"seen": now})
        elif kind == "status":
            _keep(self.statuses, (event["sensor"], event["receiver"]), event | {"seen": now})
        else:
            return
        self.counts[kind] += 1

    def _aircraft(self, icao: str, now: float) -> Aircraft:
        aircraft = _keep(self.aircraft, icao, self.aircraft.get(icao) or Aircraft(icao))
        aircraft.seen = now
        return aircraft

    def _frame(self, event: Event, now: float) -> None:
        aircraft, decoded = self._aircraft(event["icao"], now), event["decoded"]
        aircraft.frames += 1
        aircraft.snr_db = event["snr_db"]
        aircraft.mismatches += event["verdict"] == "mismatch"
        if event["verdict"] != "unchecked":
            aircraft.verdict, aircraft.score = event["verdict"], event["score"]
        for name, kind in _DETAILS.items():
            if name in decoded and isinstance(decoded[name], kind):
                aircraft.details[name] = decoded[name]


def condition(status: Event) -> str:
    """A kept status's `health`, unless the sensor has stopped or fallen silent."""
    if status["final"]:
        return "stopped"
    return "stale" if time.monotonic() - status["seen"] > STALE_AFTER_S else str(status["health"])


def printable(text: str) -> str:
    """Text from the air or the network, without what could steer a terminal or break XML."""
    return "".join(character if character.isprintable() else "?" for character in text)


def _keep(rows: OrderedDict[Key, Row], key: Key, row: Row) -> Row:
    rows[key] = row
    rows.move_to_end(key)
    if len(rows) > MOST_ROWS:
        rows.popitem(last=False)
    return row
