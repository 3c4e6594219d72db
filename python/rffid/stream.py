"""A burst finder on a real stream: one with a clock, gaps, retunes and a heartbeat."""

import math
from collections.abc import Callable, Iterator
from typing import Any

from rffid.arrays import Samples
from rffid.burst import Burst, Finder
from rffid.events import rfc3339
from rffid.levels import count_clipped

Status = dict[str, Any]


class Stream:
    """Yields bursts, and after each second of samples a status.

    Their order depends only on the samples, never on how those are chunked.
    """

    def __init__(
        self, make_finder: Callable[[float, float | None], Finder], rate: float, freq: float | None
    ) -> None:
        self.rate, self.freq = rate, freq
        self.samples = self.overflows = 0
        self._make_finder = make_finder
        self._finder = make_finder(rate, freq)
        self._origin = 0  # of the unbroken stretch that the finder is on
        self._origin_time: float | None = None
        self._next_status = round(rate)
        self._clipped = 0
        self._noise_power: float | None = None

    def time_at(self, sample: int) -> float | None:
        if self._origin_time is None:
            return None
        return self._origin_time + (sample - self._origin) / self.rate

    def push(self, samples: Samples) -> Iterator[Burst | Status]:
        while len(samples):
            room = self._next_status - self.samples
            part, samples = samples[:room], samples[room:]
            self._clipped += count_clipped(part)
            self.samples += len(part)
            yield from self._stamped(self._finder.push(part))
            if self.samples == self._next_status:
                self._next_status += round(self.rate)
                yield self.status()

    def restart(
        self, time: float | None = None, rate: float | None = None, freq: float | None = None
    ) -> list[Burst]:
        """Mark a break before the next sample, so that no burst is stitched across it.

        Returns the bursts that were pending. What isn't given carries on as it was.
        """
        pending = self._stamped(self._finder.flush())
        self._origin_time = self.time_at(self.samples) if time is None else time
        self._origin = self.samples
        self.rate, self.freq = rate or self.rate, freq or self.freq
        self._finder = self._make_finder(self.rate, self.freq)
        return pending

    def status(self) -> Status:
        power = self._noise_power
        return {
            "sample": self.samples,
            "time": rfc3339(self.time_at(self.samples)),
            "samples": self.samples,
            "rate": self.rate,
            "overflows": self.overflows,
            "clipped": self._clipped,
            "noise_dbfs": round(10 * math.log10(power), 1) if power else None,
        }

    def _stamped(self, bursts: list[Burst]) -> list[Burst]:
        if self._finder.noise_power is not None:
            self._noise_power = self._finder.noise_power
        for _, fields in bursts:
            fields["sample"] += self._origin
            if self._origin_time is not None:
                fields["time"] = self.time_at(fields["sample"])
        return bursts
