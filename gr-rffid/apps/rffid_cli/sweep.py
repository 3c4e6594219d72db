"""Steps a narrow radio across the 2.4 GHz band."""

import itertools
import math
import time
from collections.abc import Callable

import numpy as np
from gnuradio import gr

from rffid.drone.finder import check_rate
from rffid.timeline import Timeline

_BAND_HZ = (2400e6, 2483.5e6)
_DWELL_S = 0.5  # the slowest hoppers come back to a few channels about this often
_USABLE = 0.8  # of the rate


class Sweep:
    def __init__(self, rate: float) -> None:
        check_rate(rate)
        low, high = _BAND_HZ
        half = min(_USABLE * rate, high - low) / 2
        count = math.ceil((high - low) / (2 * half))
        self.centres_hz: list[float] = (
            np.linspace(low + half, high - half, count).round(-3).tolist()
        )
        self.cycle_s = count * _DWELL_S

    def steering(
        self, retune: Callable[[gr.basic_block, float], None], timeline: Timeline
    ) -> Callable[[gr.basic_block], None]:
        """What to call often with the radio. Its first stay is wherever it was tuned."""
        centres = itertools.cycle(self.centres_hz)
        due = math.inf

        def steer(radio: gr.basic_block) -> None:
            nonlocal due
            if due == math.inf and timeline.samples:
                due = time.monotonic() + _DWELL_S
            if time.monotonic() >= due:
                freq = next(centres)
                timeline.retuning(freq, done=False)
                retune(radio, freq)
                timeline.retuning(freq, done=True)
                due = time.monotonic() + _DWELL_S

        return steer
