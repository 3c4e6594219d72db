"""Is this the transmitter that has been using this address?"""

import math
from collections import OrderedDict, deque
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from rffid.arrays import Floats
from rffid.template import Template

LEARNING_FRAMES = 8
# Nats of pooled evidence. The cap on one frame means that an alert takes five at least.
_ALERT_AT, _MOST_PER_FRAME = 14.0, 3.0
_MOST_ADDRESSES = 20_000


class Judgement(NamedTuple):
    verdict: str
    score: float | None = None
    alert: dict[str, Any] | None = None  # the evidence, on the frame that raises it


UNCHECKED = Judgement("unchecked")


@dataclass(slots=True)
class _Address:
    template: Template
    cfo_hz: float
    evidence: float = 0.0
    alerted: bool = False
    suspect_scores: deque[float] = field(default_factory=lambda: deque(maxlen=32))


class Verifier:
    """Learns each address from its first clean frames, and judges the rest.

    Everything is counted in frames and nothing in seconds, so a recording with its
    silence cut out behaves like the live signal.
    """

    def __init__(self, thresholds: dict[str, float]) -> None:
        self._match = thresholds.get("match", 0.0)
        self._mismatch = thresholds.get("mismatch", self._match)
        self._addresses: OrderedDict[str, _Address] = OrderedDict()

    def judge(
        self, icao: str, embedding: Floats, variance: Floats, cfo_hz: float, clean: bool
    ) -> Judgement:
        """Only a `clean` frame, neither repaired nor clipped, may teach."""
        known = self._addresses.get(icao)
        if known is None:
            if clean:
                self._addresses[icao] = _Address(Template(embedding, variance), cfo_hz)
                if len(self._addresses) > _MOST_ADDRESSES:
                    self._addresses.popitem(last=False)
            return Judgement("learning")
        self._addresses.move_to_end(icao)
        template = known.template
        if template.taught < LEARNING_FRAMES:
            if clean:
                template.teach(embedding, variance)
            return Judgement("learning")

        score = template.score(embedding, variance)
        alert = _pool(known, score, cfo_hz)
        if score < self._mismatch:
            return Judgement("mismatch", score, alert)
        if score < self._match:
            return Judgement("unchecked", score, alert)
        if clean and not known.evidence:
            template.teach(embedding, variance)
            known.cfo_hz = cfo_hz
        return Judgement("match", score, alert)


def _pool(known: _Address, score: float, cfo_hz: float) -> dict[str, Any] | None:
    """Page's cumulative sum, with one alert until the evidence has drained again.

    The rival hypothesis is that half the frames are an impostor's, so the victim's own
    frames in between can't hide one.
    """
    against = math.log((1 + math.exp(min(-score, 50))) / 2)
    known.evidence = min(max(known.evidence + min(against, _MOST_PER_FRAME), 0), 2 * _ALERT_AT)
    if not known.evidence:
        known.alerted = False
        known.suspect_scores.clear()
        return None
    known.suspect_scores.append(round(score, 2))
    if known.alerted or known.evidence < _ALERT_AT:
        return None
    known.alerted = True
    return {
        "log_odds": round(known.evidence, 2),
        "scores": list(known.suspect_scores),
        "template_frames": known.template.taught,
        "known_cfo_hz": round(known.cfo_hz),
        "suspect_cfo_hz": round(cfo_hz),
    }
