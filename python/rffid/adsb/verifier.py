"""Is this the transmitter that has been using this address?"""

import math
from collections import OrderedDict, deque
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from rffid.arrays import Floats
from rffid.template import Template

LEARNING_FRAMES = 8
# Nats of pooled evidence. The cap on one frame means that an alert takes five at least.
_ALERT_AT, _MOST_PER_FRAME = 14.0, 3.0
_MOST_ADDRESSES = 10_000
_SHOWN = 4  # frames of each side that an alert's evidence averages


class Judgement(NamedTuple):
    verdict: str
    score: float | None = None
    alert: dict[str, Any] | None = None  # the evidence, on the frame that raises it


UNCHECKED = Judgement("unchecked")


class Print(NamedTuple):
    """One frame's fingerprint. The last two are only shown, never scored."""

    embedding: Floats
    variance: Floats
    cfo_hz: float
    phase_curve: Floats | None = None


@dataclass(slots=True)
class _Address:
    template: Template
    genuine: deque[Print] = field(default_factory=lambda: deque(maxlen=_SHOWN))
    suspect: deque[Print] = field(default_factory=lambda: deque(maxlen=_SHOWN))
    scores: deque[float] = field(default_factory=lambda: deque(maxlen=32))
    evidence: float = 0.0
    alerted: bool = False

    def teach(self, frame: Print) -> None:
        self.template.teach(frame.embedding, frame.variance)
        self.genuine.append(frame)


class Verifier:
    """Learns each address from its first clean frames, and judges the rest.

    Everything is counted in frames and nothing in seconds, so a recording with its
    silence cut out behaves like the live signal.
    """

    def __init__(self, thresholds: dict[str, float]) -> None:
        self._match = thresholds.get("match", 0.0)
        self._mismatch = thresholds.get("mismatch", self._match)
        self._addresses: OrderedDict[str, _Address] = OrderedDict()

    def judge(self, icao: str, frame: Print, clean: bool) -> Judgement:
        """Only a `clean` frame, neither repaired nor clipped, may teach."""
        known = self._addresses.get(icao)
        if known is None:
            if clean:
                self._addresses[icao] = _Address(Template(frame.embedding, frame.variance))
                if len(self._addresses) > _MOST_ADDRESSES:
                    self._addresses.popitem(last=False)
            return Judgement("learning")
        self._addresses.move_to_end(icao)
        if known.template.taught < LEARNING_FRAMES:
            if clean:
                known.teach(frame)
            return Judgement("learning")

        score = known.template.score(frame.embedding, frame.variance)
        alert = _pool(known, score, frame)
        if score < self._mismatch:
            return Judgement("mismatch", score, alert)
        if score < self._match:
            return Judgement("unchecked", score, alert)
        if clean and not known.evidence:
            known.teach(frame)
        return Judgement("match", score, alert)


def _pool(known: _Address, score: float, frame: Print) -> dict[str, Any] | None:
    """Page's cumulative sum, with one alert until the evidence has drained again.

    The rival hypothesis is that half the frames are an impostor's, so the victim's own
    frames in between can't hide one.
    """
    against = math.log((1 + math.exp(min(-score, 50))) / 2)
    known.evidence = min(max(known.evidence + min(against, _MOST_PER_FRAME), 0), 2 * _ALERT_AT)
    if not known.evidence:
        known.alerted = False
        known.scores.clear()
        return None
    known.scores.append(round(score, 2))
    if against > 0:
        known.suspect.append(frame)
    if known.alerted or known.evidence < _ALERT_AT:
        return None
    known.alerted = True
    evidence = {
        "log_odds": round(known.evidence, 2),
        "scores": list(known.scores),
        "template_frames": known.template.taught,
    }
    for side, frames in (("known", known.genuine), ("suspect", known.suspect)):
        evidence[f"{side}_cfo_hz"] = round(np.median([each.cfo_hz for each in frames]))
        if curves := [each.phase_curve for each in frames if each.phase_curve is not None]:
            evidence[f"{side}_phase_rad"] = np.mean(curves, 0, float).round(3).tolist()
    return evidence
