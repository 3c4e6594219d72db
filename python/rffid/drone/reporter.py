"""From a burst, classified or not, to the events that it gives rise to."""

from rffid.burst import Fields
from rffid.drone.emitter import Sighting
from rffid.drone.links import link_of
from rffid.drone.tracker import Tracker
from rffid.events import Event, rfc3339
from rffid.model import UNKNOWN

# Bluetooth that a collision or the band's edge has disguised seldom gets this far.
_SURE, _SURE_AT_EDGE = 0.97, 0.995


class BurstReporter:
    def __init__(self, away_s: float = 0) -> None:
        self._tracker = Tracker(away_s)

    def report(self, fields: Fields) -> list[Event]:
        label, freq_hz = fields.get("label", UNKNOWN), fields.get("freq_hz")
        confidence = fields.get("confidence", 0.0)
        sighting = Sighting(
            at_s=fields["sample"] / fields["stream_rate"],
            duration_s=fields["duration_s"],
            freq_hz=freq_hz or fields["offset_hz"],
            bandwidth_hz=fields["bandwidth_hz"],
            level_db=fields["level_db"],
            at_edge=fields["at_edge"],
            label=label,
            is_sure=confidence >= (_SURE_AT_EDGE if fields["at_edge"] else _SURE),
            sample=fields["sample"],
            time=fields.get("time"),
        )
        burst = {
            "type": "drone.burst",
            "sample": sighting.sample,
            "time": rfc3339(sighting.time),
            "duration_s": round(sighting.duration_s, 7),
            "offset_hz": round(fields["offset_hz"]),
            "freq_hz": freq_hz and round(freq_hz),
            "bandwidth_hz": round(sighting.bandwidth_hz),
            "snr_db": round(fields["snr_db"], 1),
            "label": label,
            "confidence": round(confidence, 4),
            "category": link_of(label).category,
        }
        # Without labels, every Bluetooth headset would be a hopper of an unknown link.
        return [burst, *self._tracker.add(sighting)] if "label" in fields else [burst]

    def tick(self, status: Event) -> list[Event]:
        return self._tracker.tick(status["samples"] / status["rate"])
