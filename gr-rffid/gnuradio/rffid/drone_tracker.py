"""The drone_tracker block."""

from rffid.burst import Burst
from rffid.drone.reporter import BurstReporter
from rffid.events import Event

from ._flow import PduBlock


class drone_tracker(PduBlock):
    """Turns bursts into `drone.burst` events, and groups them into `drone.emitter`."""

    def __init__(self, away_s: float = 0) -> None:
        super().__init__("drone_tracker")
        self._reporter = BurstReporter(away_s)

    def handle(self, item: Burst) -> list[Event]:
        return self._reporter.report(item.fields)

    def handle_tick(self, status: Event) -> list[Event]:
        return self._reporter.tick(status)
