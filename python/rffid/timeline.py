"""Which moment and frequency each sample of a stream belongs to, and where it breaks."""

import math
import time
from collections import deque
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

SETTLING_S = 0.02  # after a retune, for the synthesiser and for samples on their way

_UNIX_ERA = 1e9  # a device clock under this was set to zero, not to the time of day
_TAG_PRECISION_S = 2e-6
_LAG_WINDOW_S, _LOST_LAG_S = 1.0, 0.008


class Stretch(NamedTuple):
    """The start of samples that follow each other without a break."""

    sample: int
    rate: float
    freq: float | None
    time: float | None  # Unix time
    usable_from: float = 0  # the sample at which the radio has settled

    def time_at(self, sample: int) -> float | None:
        return None if self.time is None else self.time + (sample - self.sample) / self.rate


class Timeline:
    """Follows rx_time, rx_rate and rx_freq tags, and for a live radio the host's clock.

    A `gapped` radio may lose samples between buffers, each of which has a packet_len tag.
    """

    def __init__(
        self,
        rate: float,
        freq: float | None,
        live: bool = False,
        gapped: bool = False,
        clock: Callable[[], float] = time.time,
    ) -> None:
        self.stretch = Stretch(0, rate, freq, None)
        self.samples = self.overflows = 0
        self._live, self._gapped, self._clock = live, gapped, clock
        self._device_offset: float | None = None  # from its clock to Unix time, once known
        self._tagged_freq: float | None = None
        self._retunings: deque[tuple[float, float]] = deque()  # frequency, and from when
        self._least_lag, self._lag_since = math.inf, 0.0

    def retuning(self, freq: float, done: bool) -> None:
        """For a retune that no tag will mark: call before it starts, and when it's done."""
        self._retunings.append((freq, self._clock() + SETTLING_S if done else math.inf))

    def advance(
        self, count: int, tags: Mapping[int, Mapping[str, Any]]
    ) -> Iterator[tuple[Stretch | None, slice]]:
        """Split the next `count` samples, given their tags by index in the stream.

        Yields each part's place among them, after the stretch that it starts, if any.
        """
        first, end = self.samples, self.samples + count
        arrival = self._clock() if self._live else None
        starts = sorted({first, *tags})
        for start, stop in zip(starts, [*starts[1:], end], strict=True):
            host_time = arrival and arrival - (end - start) / self.stretch.rate
            stretch = self._break_at(start, tags.get(start, {}), host_time)
            self.stretch, self.samples = stretch or self.stretch, stop
            yield stretch, slice(start - first, stop - first)

    def _break_at(
        self, sample: int, tags: Mapping[str, Any], host_time: float | None
    ) -> Stretch | None:
        old = self.stretch
        carried = old._replace(sample=sample, time=old.time_at(sample))
        new = self._tuned(carried, tags)
        is_planned = new != carried or not sample
        is_gap, start_time = self._gap_before(new, tags, host_time)
        is_expected = is_planned or not self._live or (self._gapped and "packet_len" in tags)
        self.overflows += is_gap and not is_expected
        new = new._replace(time=start_time)
        return self._steered(new) or (new if is_gap or is_planned else None)

    def _tuned(self, stretch: Stretch, tags: Mapping[str, Any]) -> Stretch:
        stretch = stretch._replace(rate=tags.get("rx_rate", stretch.rate))
        if tags.get("rx_freq", self._tagged_freq) == self._tagged_freq:
            return stretch
        self._tagged_freq = tags["rx_freq"]
        settled = stretch.sample + SETTLING_S * stretch.rate if self._live and stretch.sample else 0
        return stretch._replace(
            freq=self._tagged_freq or None, usable_from=max(stretch.usable_from, settled)
        )

    def _gap_before(
        self, stretch: Stretch, tags: Mapping[str, Any], host_time: float | None
    ) -> tuple[bool, float | None]:
        """Whether samples are missing before `stretch`, and when it really begins."""
        expected = stretch.time
        if "rx_time" in tags:
            tagged = self._unix_time(tags["rx_time"], host_time)
            return expected is None or abs(tagged - expected) > _TAG_PRECISION_S, tagged
        if host_time is None:
            return "rx_rate" in tags, expected  # a new capture that doesn't say when it began
        if self._gapped and "packet_len" in tags:
            return True, max(host_time - tags["packet_len"] / stretch.rate, expected or 0)
        # Soapy repeats its tags after an overflow. gr-iio says nothing at all.
        has_clock = self._device_offset is not None
        is_gap = "rx_rate" in tags or (not has_clock and self._is_late(stretch.sample, host_time))
        return is_gap, host_time if is_gap or expected is None else expected

    def _steered(self, stretch: Stretch) -> Stretch | None:
        """The stretch that begins because `retuning` was called, if one does."""
        if not self._retunings:
            return None
        freq, ready = self._retunings.popleft()
        wait = (ready - (stretch.time or 0)) * stretch.rate
        return stretch._replace(freq=freq, usable_from=stretch.sample + max(wait, 0))

    def _unix_time(self, tagged: tuple[int, float], host_time: float | None) -> float:
        seconds, fraction = tagged
        if self._device_offset is None:
            is_unset = host_time is not None and seconds < _UNIX_ERA
            self._device_offset = (host_time or 0) - seconds - fraction if is_unset else 0.0
        return self._device_offset + seconds + fraction

    def _is_late(self, sample: int, host_time: float) -> bool:
        """Whether samples have gone missing. Buffers delay some; a loss delays them all."""
        expected = self.stretch.time_at(sample)
        if expected is None or self._gapped:
            self._lag_since = host_time
            return False
        self._least_lag = min(self._least_lag, host_time - expected)
        if abs(host_time - self._lag_since) < _LAG_WINDOW_S:
            return False
        lag, self._least_lag, self._lag_since = self._least_lag, math.inf, host_time
        if lag > _LOST_LAG_S:
            return True
        # Otherwise the radio's crystal has only drifted against the host's.
        self.stretch = self.stretch._replace(time=(self.stretch.time or 0) + lag)
        return False
