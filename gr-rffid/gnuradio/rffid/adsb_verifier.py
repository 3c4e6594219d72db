"""The adsb_verifier block."""

from pathlib import Path

from rffid.adsb.reporter import FrameReporter
from rffid.model import Model

from ._pool import PoolBlock


class adsb_verifier(PoolBlock):
    """Turns frames into `adsb.frame` events with a verdict, and raises `adsb.alert`."""

    def __init__(
        self,
        model: Model | None = None,
        position: tuple[float, float] | None = None,
        alarm_folder: Path | None = None,
    ) -> None:
        reporter = FrameReporter(model.card.thresholds if model else {}, position)
        super().__init__("adsb_verifier", reporter.report, alarm_folder)
