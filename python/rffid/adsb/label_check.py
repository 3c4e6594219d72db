"""The identity check with a model that names aircraft: is the label the frame's address?"""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field

from rffid.adsb.judgement import UNCHECKED, Alert, Judgement
from rffid.model import UNKNOWN

# Nats of pooled evidence. The cap on one frame means that an alert takes five at least.
_ALERT_AT, _MOST_PER_FRAME = 14.0, 3.0
_SUREST = 0.9999


@dataclass(slots=True)
class _Doubt:
    evidence: float = 0.0
    alerted: bool = False
    scores: deque[float] = field(default_factory=lambda: deque(maxlen=32))


class LabelCheck:
    """Only addresses among the model's labels can be checked."""

    def __init__(self, labels: Iterable[str]) -> None:
        self._doubts = {label.upper(): _Doubt() for label in labels}

    def judge(self, icao: str, label: str, confidence: float) -> Judgement:
        if label == UNKNOWN or (doubt := self._doubts.get(icao)) is None:
            return UNCHECKED
        sureness = -math.log(1 - min(confidence, _SUREST))
        verdict, score = ("match", sureness) if label.upper() == icao else ("mismatch", -sureness)
        # Page's cumulative sum. The rival is that half the frames are an impostor's, so
        # that the victim's own in between can't hide one.
        against = min(math.log((1 + math.exp(-score)) / 2), _MOST_PER_FRAME)
        doubt.evidence = min(max(doubt.evidence + against, 0), 2 * _ALERT_AT)
        doubt.scores.append(round(score, 2))
        if not doubt.evidence:
            doubt.alerted = False
            doubt.scores.clear()
        if doubt.alerted or doubt.evidence < _ALERT_AT:
            return Judgement(verdict, score)
        doubt.alerted = True
        evidence = {
            "log_odds": round(doubt.evidence, 2),
            "scores": list(doubt.scores),
            "label": label,
        }
        return Judgement(verdict, score, (Alert(icao, "fingerprint_mismatch", evidence),))
