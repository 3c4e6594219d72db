"""The drone_tracker block."""

from pathlib import Path

from rffid.drone.reporter import BurstReporter
from rffid.events import Event
from rffid.gallery import Gallery
from rffid.model import Model

from ._pool import PoolBlock


class drone_tracker(PoolBlock):
    """Turns bursts into `drone.burst` events, and groups them into `drone.emitter`."""

    def __init__(
        self,
        away_s: float = 0,
        alarm_folder: Path | None = None,
        model: Model | None = None,
        gallery: Gallery | None = None,
    ) -> None:
        self._reporter = BurstReporter(away_s, model, gallery)
        super().__init__("drone_tracker", self._reporter.report, alarm_folder)

    def handle_tick(self, status: Event) -> list[Event]:
        return super().handle_tick(status) + self._reporter.tick(status)
