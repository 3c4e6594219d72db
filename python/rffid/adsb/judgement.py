"""What is said of a frame."""

from collections.abc import Sequence
from typing import Any, NamedTuple


class Alert(NamedTuple):
    icao: str
    reason: str
    evidence: dict[str, Any]


class Judgement(NamedTuple):
    verdict: str
    score: float | None = None
    alerts: Sequence[Alert] = ()


UNCHECKED = Judgement("unchecked")
