"""From a burst, classified or not, to the events that it gives rise to."""

from rffid.burst import Burst
from rffid.drone.emitter import Sighting
from rffid.drone.links import link_of
from rffid.drone.tracker import Tracker
from rffid.drone.units import Units
from rffid.events import Event, rfc3339
from rffid.gallery import Gallery
from rffid.model import Model, print_of


class BurstReporter:
    def __init__(
        self, away_s: float = 0, model: Model | None = None, gallery: Gallery | None = None
    ) -> None:
        """With a gallery and the model that embedded the bursts, it names enrolled units."""
        self._units = units = Units(gallery, model) if gallery and model else None
        self._thresholds = model.card.thresholds if model else {}
        self._tracker = Tracker(away_s, units.name_of) if units else Tracker(away_s)

    def report(self, found: Burst) -> list[Event]:
        fields = found.fields
        sighting, freq_hz = (
            Sighting.of(fields, print_of(fields, self._thresholds)),
            fields.get("freq_hz"),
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
            "label": sighting.label,
            "confidence": round(fields.get("confidence", 0.0), 4),
            "category": link_of(sighting.label).category,
        }
        # Without labels, every Bluetooth headset would be a hopper of an unknown link.
        return [burst, *self._tracker.add(sighting)] if "label" in fields else [burst]

    def tick(self, status: Event) -> list[Event]:
        if self._units:
            self._units.refresh()
        return self._tracker.tick(status["samples"] / status["rate"])
