"""From a frame, fingerprinted or not, to the events that it gives rise to."""

import math

import numpy as np
import pyModeS

from rffid.adsb.verifier import UNCHECKED, Judgement, Print, Verifier
from rffid.burst import Fields
from rffid.events import Event, rfc3339

# DF18 with these control fields is a ground station relaying someone else's position.
_RELAYED = (2, 3, 4, 5, 6)
# Less than this share of samples on the converter's rails leaves a frame's shape whole.
_CLIPPED = 0.02


class FrameReporter:
    def __init__(
        self, thresholds: dict[str, float], position: tuple[float, float] | None = None
    ) -> None:
        self._verifier = Verifier(thresholds)
        self._usual_variance = thresholds.get("variance", 0.1)
        self._decoder = pyModeS.PipeDecoder(surface_ref=position)

    def report(self, fields: Fields) -> list[Event]:
        message, sample = fields["message"], fields["sample"]
        text = message.hex().upper()
        decoded = self._decoder.decode(text, timestamp=sample / fields["rate"])
        icao = f"{fields['address']:06X}"
        verdict, score, alert = self._judge(icao, fields)
        stamp = {"sample": sample, "time": rfc3339(fields.get("time"))}
        frame = {
            "type": "adsb.frame",
            **stamp,
            "hex": text,
            "df": message[0] >> 3,
            "icao": icao,
            "repaired_bits": fields["repaired_bits"],
            "snr_db": round(fields["snr_db"], 1),
            "level_dbfs": round(fields["level_db"], 1),
            "cfo_hz": round(fields["cfo_hz"]),
            "decoded": dict(decoded),
            "verdict": verdict,
            "score": None if score is None else round(score, 2),
        }
        if (label := fields.get("label")) is not None:
            frame |= {"label": label, "confidence": round(fields["confidence"], 4)}
        if alert is None:
            return [frame]
        reason = "fingerprint_mismatch"
        return [
            frame,
            {"type": "adsb.alert", **stamp, "icao": icao, "reason": reason, "evidence": alert},
        ]

    def _judge(self, icao: str, fields: Fields) -> Judgement:
        message, embedding = fields["message"], fields.get("embedding")
        relayed = message[0] >> 3 == 18 and message[0] & 7 in _RELAYED
        if embedding is None or relayed:
            return UNCHECKED
        variance = fields.get("variance")
        if variance is None:
            variance = np.full(len(embedding), self._usual_variance)
        if not (math.isfinite(sum(embedding.tolist())) and min(variance.tolist()) > 0):
            raise ValueError("the embedding isn't finite, or its variance isn't positive")
        clean = not fields["repaired_bits"] and fields["clipped"] < _CLIPPED
        frame = Print(embedding, variance, fields["cfo_hz"], fields.get("phase_curve"))
        return self._verifier.judge(icao, frame, clean)
