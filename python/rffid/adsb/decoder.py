"""What a message says, from pyModeS."""

from typing import Any

import pyModeS

from rffid.adsb.mode_s import SQUITTER_FORMATS

_POSITIONS = frozenset((*range(5, 19), 20, 21, 22))  # type codes
_COMM_B = (20, 21)
# Well within the time for which the stateful decoder remembers an aircraft.
_REMEMBERED_S = 10.0


class Decoder:
    """Aircraft repeat most messages that aren't positions, and those are decoded once.

    A position or a Comm-B reply depends on the messages before it, and never counts as a repeat.
    """

    def __init__(self, position: tuple[float, float] | None) -> None:
        # Each eviction walks every aircraft that it remembers.
        self._stateful = pyModeS.PipeDecoder(surface_ref=position, eviction_interval=10)
        self._latest: dict[tuple[str, int, int], tuple[str, dict[str, Any]]] = {}
        self._until_s = 0.0

    def decode(self, message: bytes, text: str, icao: str, now_s: float) -> dict[str, Any]:
        """`text` is `message` in hexadecimal."""
        df = message[0] >> 3
        kind = message[4] >> 3 if df in SQUITTER_FORMATS else 0
        if kind in _POSITIONS or df in _COMM_B:
            # A copy, since the decoder fills in a position when its other half comes.
            return dict(self._stateful.decode(text, timestamp=now_s))
        if now_s > self._until_s:
            self._latest.clear()
            self._until_s = now_s + _REMEMBERED_S
        key = icao, df, kind
        latest = self._latest.get(key)
        if latest is None or latest[0] != text:
            latest = self._latest[key] = text, dict(self._stateful.decode(text, timestamp=now_s))
            if latest[1].get("velocity_mismatch"):
                del self._latest[key]
        return latest[1]
