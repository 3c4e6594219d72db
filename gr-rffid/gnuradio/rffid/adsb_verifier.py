"""The adsb_verifier block."""

from rffid.adsb.reporter import FrameReporter
from rffid.burst import Burst
from rffid.events import Event
from rffid.model import Model

from ._flow import PduBlock


class adsb_verifier(PduBlock):
    """Turns frames into `adsb.frame` events with a verdict, and raises `adsb.alert`."""

    def __init__(
        self, model: Model | None = None, position: tuple[float, float] | None = None
    ) -> None:
        super().__init__("adsb_verifier")
        self._reporter = FrameReporter(model.card.thresholds if model else {}, position)

    def handle(self, item: Burst) -> list[Event]:
        return self._reporter.report(item.fields)
