"""Is this the transmitter that has been using this address?"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from rffid.adsb.aircraft import LEARNING_FRAMES, Aircraft, Fleet, Shown
from rffid.adsb.ghosts import CHECKED_AT, Ghosts
from rffid.adsb.judgement import Alert, Judgement
from rffid.adsb.rival import WINDOW, remember, weigh
from rffid.arrays import Floats
from rffid.burst import Burst, seconds_of, stream_rate_of

# Nats of pooled evidence. A faster radio sees more of what no model foresees, such as echoes.
_SUSPECT_AT, _ALERT_AT, _SHARP_ALERT_AT, _SHARP_RATE = 2.0, 6.5, 9.5, 3.5e6
# Less than this share of samples on the converter's rails leaves a frame's shape whole.
_CLIPPED = 0.02
# Lasting variance for what a model can't foresee: in any frame, in one that is wholly
# clipped, and for each dB that one lies under the weakest that models are trained on.
_DOUBT, _CLIPPED_DOUBT, _WEAK_DOUBT, _WEAKEST_DB = 0.003, 0.05, 0.02, 10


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
        doubt = _DOUBT + _CLIPPED_DOUBT * fields["clipped"] + _WEAK_DOUBT * weakness
        remember(known.prints, print_, doubt)
        known.frames += 1
        is_clean = not fields["repaired_bits"] and fields["clipped"] < _CLIPPED
        shown = fields["cfo_hz"], fields.get("phase_curve")
        template, verdict, score, alerts = known.template, "learning", None, list[Alert]()

        if template is None or template.taught < LEARNING_FRAMES:
            known.latest.append(Shown(0.0, *shown))
            if is_clean:
                self._fleet.learn(known, frame, known.prints[0])
                known.genuine.append(known.latest[-1])
        else:
            known.judged += 1
            score, evidence = weigh(template.state, template.taught, known.prints, known.judged)
            known.latest.append(Shown(score, *shown))
            verdict = (
                "match"
                if score >= self._match
                else "mismatch"
                if score < self._mismatch
                else "unchecked"
            )
            if evidence >= _SUSPECT_AT:
                least = _SHARP_ALERT_AT if stream_rate_of(fields) > _SHARP_RATE else _ALERT_AT
                alerts += _suspect(known, evidence, least, template.taught)
            else:
                known.calm += 1
                known.is_alerted &= known.calm < WINDOW
                if is_clean and score >= self._mismatch and not known.is_alerted:
                    template.teach(known.prints[0])
                    known.genuine.append(known.latest[-1])
        if known.frames in CHECKED_AT:
            alerts += self._ghosts.check(known, seconds_of(fields))
        return Judgement(verdict, score, alerts)


def _suspect(known: Aircraft, evidence: float, least: float, taught: int) -> list[Alert]:
    """One alert, and no other until a whole window of frames has been above suspicion."""
    known.calm = 0
    if known.is_alerted or evidence < least:
        return []
    known.is_alerted = True
    judged = list(known.latest)[-known.judged :]
    shown = {
        "log_odds": round(evidence, 2),
        "scores": [round(each.score, 2) for each in judged],
        "template_frames": taught,
        **_side("known", known.genuine),
        **_side("suspect", sorted(judged, key=lambda each: each.score)[:4]),
    }
    return [Alert(known.icao, "fingerprint_mismatch", shown)]


def _side(side: str, frames: Sequence[Shown]) -> dict[str, Any]:
    """After a restart, no genuine frame may have been heard yet."""
    shown: dict[str, Any] = {}
    if frames:
        shown[f"{side}_cfo_hz"] = round(np.median([each.cfo_hz for each in frames]))
    if curves := [each.phase_curve for each in frames if each.phase_curve is not None]:
        shown[f"{side}_phase_rad"] = np.mean(curves, 0, float).round(3).tolist()
    return shown
