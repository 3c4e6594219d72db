"""The burst_sampler block."""

import time

from rffid.burst import Burst

from ._flow import PduBlock


class burst_sampler(PduBlock):
    """Passes on a few bursts a second: as many as a plot can show."""

    def __init__(self, per_second: float = 4) -> None:
        super().__init__("burst_sampler")
        self._interval_s, self._due = 1 / per_second, 0.0

    def handle(self, item: Burst) -> list[Burst]:
        if (now := time.monotonic()) < self._due:
            return []
        self._due = now + self._interval_s
        return [item]
