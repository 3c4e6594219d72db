"""The end of the chain that enrols a controller."""

from rffid.burst import Burst
from rffid.dominant import Dominant
from rffid.events import Event

from ._flow import PduBlock


class DominantCollector(PduBlock):
    """Keeps the first `most` bursts of the strongest transmitter."""

    def __init__(self, most: int) -> None:
        super().__init__("dominant_collector")
        self.dominant, self._most = Dominant(), most
        self.bursts: list[Burst] = []

    def handle(self, item: Burst) -> tuple[()]:
        self.dominant.add(item)
        return ()

    def handle_tick(self, status: Event) -> tuple[()]:
        self.bursts += self.dominant.sift(status["samples"] / status["rate"], status["final"])
        del self.bursts[self._most :]
        return ()
