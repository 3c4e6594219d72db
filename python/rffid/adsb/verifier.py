"""Is this the transmitter that has been using this address?"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rffid.adsb.aircraft import LEARNING_FRAMES, Aircraft, Fleet, Heard
from rffid.adsb.ghosts import CHECKED_AT, Ghosts
from rffid.adsb.judgement import Alert, Judgement
from rffid.adsb.rival import WINDOW, remember, weigh
from rffid.arrays import Floats
from rffid.burst import Burst, Fields, seconds_of, stream_rate_of
from rffid.template import Template

# Nats of pooled evidence. A faster radio sees more of what no model foresees, such as echoes.
_SUSPECT_AT, _ALERT_AT, _SHARP_ALERT_AT, _SHARP_RATE = 2.0, 6.0, 7.5, 3.5e6
_YOUTH_NATS = 8  # more, over the frames taught: a young template has met few echoes
# Less than this share of samples on the converter's rails leaves a frame's shape whole.
_CLIPPED = 0.02
# Lasting variance for a frame that is wholly clipped, and for each dB that one lies under
# the weakest that models are trained on.
_CLIPPED_DOUBT, _WEAK_DOUBT, _WEAKEST_DB = 0.15, 0.02, 10
# Frames after which one teaches, if no suspicion has come: an impostor's first mustn't.
_QUARANTINE = 10


class Verifier:
    """Learns each address from its first clean frames, and judges the rest.

    Evidence is counted in frames and not in seconds, so a recording with its silence cut
    out behaves like the live signal.
    """

    def __init__(self, thresholds: dict[str, float], fleet: Fleet) -> None:
        self._match = thresholds.get("match", 0.0)
        self._mismatch = thresholds.get("mismatch", self._match)
        self._fleet, self._ghosts = fleet, Ghosts()

    def judge(self, icao: str, frame: Burst, print_: Floats) -> Judgement:
        fields = frame.fields
        known = self._fleet.hear(icao, fields, print_)
        weakness = max(_WEAKEST_DB - fields["snr_db"], 0)
        remember(known.prints, print_, _CLIPPED_DOUBT * fields["clipped"] + _WEAK_DOUBT * weakness)
        known.frames += 1
        is_clean = not fields["repaired_bits"] and fields["clipped"] < _CLIPPED
        if known.template and known.template.taught >= LEARNING_FRAMES:
            judgement = self._weighed(known, known.template, fields, is_clean)
        else:
            judgement = Judgement("learning")
            known.latest.append(Heard(0.0, fields["cfo_hz"], fields.get("phase_curve"), False))
            if is_clean:
                self._fleet.learn(known, frame, known.prints[0])
                known.genuine.append(known.latest[-1])
        if known.frames in CHECKED_AT:
            shared = self._ghosts.check(known, seconds_of(fields))
            return judgement._replace(alerts=(*judgement.alerts, *shared))
        return judgement

    def _weighed(
        self, known: Aircraft, template: Template, fields: Fields, is_clean: bool
    ) -> Judgement:
        known.judged += 1
        score, evidence = weigh(template.state, template.taught, known.prints, known.judged)
        fits = score >= self._mismatch
        known.latest.append(
            Heard(score, fields["cfo_hz"], fields.get("phase_curve"), is_clean and fits)
        )
        verdict = "match" if score >= self._match else "unchecked" if fits else "mismatch"
        if evidence < _SUSPECT_AT:
            _trust(known, template)
            return Judgement(verdict, score)
        known.calm = 0
        least = _SHARP_ALERT_AT if stream_rate_of(fields) > _SHARP_RATE else _ALERT_AT
        if known.is_alerted or evidence < least + _YOUTH_NATS / template.taught:
            return Judgement(verdict, score)
        known.is_alerted = True
        return Judgement(verdict, score, [_alert(known, evidence, template.taught)])


def _trust(known: Aircraft, template: Template) -> None:
    """An incident is over once a whole window of frames has been above suspicion."""
    known.calm += 1
    known.is_alerted &= known.calm < WINDOW
    if known.calm > _QUARANTINE and not known.is_alerted:
        cleared = known.latest[-1 - _QUARANTINE]
        if cleared.may_teach:
            template.teach(known.prints[_QUARANTINE])
            known.genuine.append(cleared)


def _alert(known: Aircraft, evidence: float, taught: int) -> Alert:
    judged = list(known.latest)[-known.judged :]
    shown = {
        "log_odds": round(evidence, 2),
        "scores": [round(each.score, 2) for each in judged],
        "template_frames": taught,
        **_side("known", known.genuine),
        **_side("suspect", sorted(judged, key=lambda each: each.score)[:4]),
    }
    return Alert(known.icao, "fingerprint_mismatch", shown)


def _side(side: str, frames: Sequence[Heard]) -> dict[str, Any]:
    """After a restart, no genuine frame may have been heard yet."""
    shown: dict[str, Any] = {}
    if frames:
        shown[f"{side}_cfo_hz"] = round(np.median([each.cfo_hz for each in frames]))
    if curves := [each.phase_curve for each in frames if each.phase_curve is not None]:
        shown[f"{side}_phase_rad"] = np.mean(curves, 0, float).round(3).tolist()
    return shown
