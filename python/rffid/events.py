"""Events: what the receivers tell the outside world. events.schema.json defines them."""

import secrets
import threading
from collections import Counter
from collections.abc import Iterable
from datetime import UTC, datetime
from typing import Any, Protocol

import orjson

SCHEMA = 1

Event = dict[str, Any]
Batch = list[tuple[Event, bytes]]  # events, each with its JSON


def rfc3339(unix_time: float | None) -> str | None:
    if unix_time is None:
        return None
    return datetime.fromtimestamp(unix_time, UTC).isoformat("T", "microseconds")[:-6] + "Z"


def encode(event: Event) -> bytes:
    return orjson.dumps(event, option=orjson.OPT_SERIALIZE_NUMPY)


def is_alarm(event: Event) -> bool:
    """Whether this is something to wake a person for: an alert, or a new drone."""
    is_new_drone = event.get("state") == "new" and event.get("category") == "drone"
    return bool(event["type"] == "adsb.alert" or is_new_drone)


class Outlet(Protocol):
    """Somewhere that events go."""

    def send(self, batch: Batch) -> None: ...

    def close(self) -> None: ...


class Publisher:
    """Numbers a sensor's events and hands each to every outlet. Thread-safe."""

    def __init__(
        self,
        outlets: Iterable[Outlet],
        sensor: str = "rffid",
        live: bool = False,
        position: tuple[float, float] | None = None,
    ) -> None:
        self.outlets = list(outlets)
        # Every replay has the same `run`, which keeps their events identical.
        self._sensor, self._run = sensor, secrets.token_hex(6) if live else "replay"
        self._position = position
        self._counts: Counter[str] = Counter()
        self._lock = threading.Lock()

    def publish(self, bodies: Iterable[Event]) -> None:
        """Each body has `type`, `sample`, `time` and the fields of its type."""
        with self._lock:
            batch = [(event, encode(event)) for event in map(self._numbered, bodies)]
            for outlet in self.outlets:
                outlet.send(batch)

    def _numbered(self, body: Event) -> Event:
        kind = body["type"]
        if kind == "status":
            body = body | {"position": self._position}
        seq = self._counts[kind]
        self._counts[kind] += 1
        return {
            "schema": SCHEMA,
            "type": kind,
            "sensor": self._sensor,
            "run": self._run,
            "seq": seq,
            **body,
        }

    def close(self) -> None:
        with self._lock:
            for outlet in self.outlets:
                outlet.close()
