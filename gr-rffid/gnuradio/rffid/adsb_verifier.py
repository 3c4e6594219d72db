"""The adsb_verifier block."""

from pathlib import Path

from rffid.adsb.reporter import FrameReporter
from rffid.events import Event
from rffid.gallery import Gallery
from rffid.model import Model

from ._pool import PoolBlock


class adsb_verifier(PoolBlock):
    """Turns frames into `adsb.frame` events with a verdict, and raises `adsb.alert`."""

    def __init__(
        self,
        model: Model | None = None,
        position: tuple[float, float] | None = None,
        alarm_folder: Path | None = None,
        gallery: Gallery | None = None,
        radio: str = "",
    ) -> None:
        self._reporter = FrameReporter(model, position, gallery, radio)
        super().__init__("adsb_verifier", self._reporter.report, alarm_folder)

    def handle_tick(self, status: Event) -> list[Event]:
        self._reporter.tick(status)
        return super().handle_tick(status)
