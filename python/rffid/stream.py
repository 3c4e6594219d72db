"""A burst finder on a real stream: one with a clock, gaps, retunes and a heartbeat."""

import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from rffid.arrays import Samples
from rffid.burst import Burst, Finder
from rffid.events import rfc3339
from rffid.timeline import Stretch, Timeline

Status = dict[str, Any]

_SATURATED = 0.01  # of I and Q values
_DEAF_DBFS = -70  # about what a 12-bit converter's rounding adds by itself


class _Reported(NamedTuple):
    """The counts at the last status."""

    samples: int
    heard: int
    clipped: int
    time: float | None


class Stream:
    """Yields bursts, and after each second a status.

    On replay their order depends only on the samples, never on how those are chunked.
    """

    def __init__(
        self, make_finder: Callable[[float, float | None], Finder], timeline: Timeline
    ) -> None:
        self.timeline = timeline
        self._make_finder = make_finder
        self._stretch = timeline.stretch
        self._finder: Finder | None = make_finder(self._stretch.rate, self._stretch.freq)
        self._origin = self._position = 0  # of the finder's first sample, and of our next
        self._noise_power: float | None = None
        self._clipped = self._clipped_before = 0  # in all, and before this finder
        self._reported = _Reported(0, 0, 0, None)
        self._heard = 0

    def push(
        self, samples: Samples, tags: Mapping[int, Mapping[str, Any]]
    ) -> Iterator[Burst | Status]:
        for stretch, part in self.timeline.advance(len(samples), tags):
            if stretch:
                yield from self._restart(stretch)
            self._stretch = self.timeline.stretch  # whose clock may have been trimmed
            yield from self._search(samples[part])

    def flush(self) -> list[Burst]:
        """The bursts that are pending, after which none is stitched to what came before."""
        bursts = self._stamped(self._finder, self._finder.flush()) if self._finder else []
        self._finder, self._clipped_before = None, self._clipped
        return bursts

    def status(self) -> Status:
        rate, now, before = (
            self._stretch.rate,
            self._stretch.time_at(self._position),
            self._reported,
        )
        self._reported = _Reported(self._position, self._heard, self._clipped, now)
        count = self._position - before.samples
        elapsed = now - before.time if now and before.time else count / rate
        noise_dbfs = 10 * math.log10(self._noise_power) if self._noise_power else None
        health = "ok"
        if self._clipped - before.clipped > _SATURATED * 2 * count:
            health = "saturated"
        elif noise_dbfs is None or noise_dbfs < _DEAF_DBFS:
            health = "deaf"
        heard_s = (self._heard - before.heard) / rate
        return {
            "sample": self._position,
            "time": rfc3339(now),
            "samples": self._position,
            "rate": rate,
            "freq_hz": self._stretch.freq,
            "heard": round(min(heard_s / elapsed, 1), 3) if elapsed > 0 else 1.0,
            "overflows": self.timeline.overflows,
            "clipped": self._clipped,
            "noise_dbfs": noise_dbfs and round(noise_dbfs, 1),
            "health": health,
        }

    def _restart(self, stretch: Stretch) -> Iterator[Burst | Status]:
        yield from self.flush()
        self._stretch = stretch
        if not self._position:
            self._reported = self._reported._replace(time=stretch.time)
        elif stretch.time and self._reported.time and stretch.time - self._reported.time >= 1:
            yield self.status()

    def _search(self, samples: Samples) -> Iterator[Burst | Status]:
        second = round(self._stretch.rate)
        while len(samples):
            room = max(self._reported.samples + second - self._position, 1)
            part, samples = samples[:room], samples[room:]
            usable = part[int(min(max(self._stretch.usable_from - self._position, 0), len(part))) :]
            self._position += len(part)
            if len(usable):
                if self._finder is None:
                    self._finder = self._make_finder(self._stretch.rate, self._stretch.freq)
                    self._origin = self._position - len(usable)
                self._heard += len(usable)
                yield from self._stamped(self._finder, self._finder.push(usable))
            if len(part) == room:
                yield self.status()

    def _stamped(self, finder: Finder, bursts: list[Burst]) -> list[Burst]:
        self._clipped = self._clipped_before + finder.clipped
        if (noise_power := finder.noise_power) is not None:
            self._noise_power = noise_power
        for _, fields in bursts:
            fields["sample"] += self._origin
            if (time := self._stretch.time_at(fields["sample"])) is not None:
                fields["time"] = time
        return bursts
