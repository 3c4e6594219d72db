"""From a frame, fingerprinted or not, to the events that it gives rise to."""

from rffid.adsb.aircraft import Fleet
from rffid.adsb.decoder import Decoder
from rffid.adsb.judgement import UNCHECKED, Judgement
from rffid.adsb.label_check import LabelCheck
from rffid.adsb.verifier import Verifier
from rffid.burst import Burst, seconds_of
from rffid.events import Event, rfc3339
from rffid.gallery import Gallery
from rffid.model import Model, print_of

# DF18 with these control fields is a ground station relaying someone else's position.
_RELAYED = frozenset(18 << 3 | control for control in (2, 3, 4, 5, 6))


class FrameReporter:
    """`model` is the one that the frames have been through."""

    def __init__(
        self,
        model: Model | None,
        position: tuple[float, float] | None = None,
        gallery: Gallery | None = None,
        radio: str = "",
    ) -> None:
        self._thresholds = model.card.thresholds if model else {}
        self._fleet = Fleet(model, gallery, radio)
        self._verifier = Verifier(self._thresholds, self._fleet)
        self._label_check = LabelCheck(model.card.labels if model else ())
        self._decoder = Decoder(position)

    def report(self, found: Burst) -> list[Event]:
        fields = found.fields
        message, sample = fields["message"], fields["sample"]
        text, icao = message.hex().upper(), f"{fields['address']:06X}"
        decoded = self._decoder.decode(message, text, icao, seconds_of(fields))
        verdict, score, alerts = self._judge(icao, found)
        time = rfc3339(fields.get("time"))
        frame = {
            "type": "adsb.frame",
            "sample": sample,
            "time": time,
            "hex": text,
            "df": message[0] >> 3,
            "icao": icao,
            "repaired_bits": fields["repaired_bits"],
            "snr_db": round(fields["snr_db"], 1),
            "level_dbfs": round(fields["level_db"], 1),
            "cfo_hz": round(fields["cfo_hz"]),
            "decoded": decoded,
            "verdict": verdict,
            "score": None if score is None else round(score, 2),
        }
        if (label := fields.get("label")) is not None:
            frame |= {"label": label, "confidence": round(fields["confidence"], 4)}
        if not alerts:
            return [frame]
        stamp = {"type": "adsb.alert", "sample": sample, "time": time}
        return [frame, *(stamp | each._asdict() for each in alerts)]

    def tick(self, status: Event) -> None:
        self._fleet.save(everything=status["final"])

    def _judge(self, icao: str, frame: Burst) -> Judgement:
        fields = frame.fields
        # What cancelling left of a stronger frame would be part of the fingerprint.
        if fields["message"][0] in _RELAYED or fields.get("uncovered"):
            return UNCHECKED
        if (print_ := print_of(fields, self._thresholds)) is not None:
            return self._verifier.judge(icao, frame, print_)
        if "label" in fields:
            return self._label_check.judge(icao, fields["label"], fields["confidence"])
        return UNCHECKED
