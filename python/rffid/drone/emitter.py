"""One controller, as far as we have heard it."""

import bisect
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from rffid.arrays import Floats
from rffid.burst import Fields
from rffid.drone.rhythm import TOLERANCES_S, Rhythm, beat_error
from rffid.events import Event, rfc3339
from rffid.model import UNKNOWN

SAME_CHANNEL_HZ = 250e3
_MOST_CHANNELS = 200
# Bluetooth that a collision or the band's edge has disguised seldom gets this far.
_SURE, _SURE_AT_EDGE = 0.97, 0.995


@dataclass(eq=False, slots=True)
class Sighting:
    """A classified burst."""

    at_s: float  # from the start of the stream
    duration_s: float
    freq_hz: float  # from the tuned centre, where that isn't known
    bandwidth_hz: float
    level_db: float
    at_edge: bool
    label: str
    is_sure: bool  # of that label
    sample: int
    time: float | None
    print_: Floats | None = None
    emitter: int | None = None  # its number, once one has claimed it

    @classmethod
    def of(cls, fields: Fields, print_: Floats | None = None) -> Self:
        least = _SURE_AT_EDGE if fields["at_edge"] else _SURE
        return cls(
            fields["sample"] / fields["stream_rate"],
            fields["duration_s"],
            fields.get("freq_hz") or fields["offset_hz"],
            fields["bandwidth_hz"],
            fields["level_db"],
            fields["at_edge"],
            fields.get("label", UNKNOWN),
            fields.get("confidence", 0.0) >= least,
            fields["sample"],
            fields.get("time"),
            print_,
        )

    def is_like(self, other: "Sighting") -> bool:
        """A unit's clock and turn-on fix its bursts' length, which tells units apart."""
        wider, narrower = sorted((self.bandwidth_hz, other.bandwidth_hz), reverse=True)
        is_as_long = abs(self.duration_s - other.duration_s) < 0.02 * self.duration_s + 20e-6
        return is_as_long and wider < 1.5 * narrower + 100e3

    def shares_channel(self, other: "Sighting") -> bool:
        return abs(self.freq_hz - other.freq_hz) < SAME_CHANNEL_HZ


class Beat:
    """One slot in each period, followed as its clock drifts against ours."""

    def __init__(self, rhythm: Rhythm, members: Sequence[Sighting], second_s: float) -> None:
        self.period_s, self.last = rhythm.period_s, members[-1]
        self.duration_s = sorted(each.duration_s for each in members)[len(members) // 2]
        self._second_s = second_s
        self._anchor_s = self.last.at_s
        self._baseline_s = self.last.at_s - members[0].at_s
        self._jitter = (rhythm.tolerance_s / 4) ** 2

    def error(self, at_s: float) -> float:
        return beat_error(at_s - self._anchor_s, self.period_s, self._second_s)[0]

    def tolerance(self, at_s: float) -> float:
        usual = max(4 * math.sqrt(self._jitter), TOLERANCES_S[0])
        allowed = usual * (1 + abs(at_s - self._anchor_s) / self._baseline_s)
        return min(allowed, self.period_s / 8)

    def is_on(self, at_s: float) -> bool:
        return abs(self.error(at_s)) < self.tolerance(at_s)

    def covers(self, sighting: Sighting) -> bool:
        """Whether it lies within a slot, as a piece or an image of our burst would."""
        slack = self.tolerance(sighting.at_s) + 20e-6
        middle = sighting.at_s + (sighting.duration_s - self.duration_s) / 2
        return abs(self.error(middle)) < (self.duration_s - sighting.duration_s) / 2 + slack

    def follow(self, sighting: Sighting) -> None:
        elapsed = sighting.at_s - self._anchor_s
        error, shift = beat_error(elapsed, self.period_s, self._second_s)
        self.last = sighting
        if not shift and elapsed > 0:
            self._jitter += (error**2 - self._jitter) / 16
            # A bounded memory, since crystals drift as they warm.
            self._baseline_s = min(self._baseline_s + elapsed, max(10 * elapsed, 1))
            self.period_s *= 1 + error / 2 / self._baseline_s
            self._anchor_s = sighting.at_s - error / 2


@dataclass
class _Channel:
    freq_hz: float
    bursts: int = 1


class Emitter:
    def __init__(self, number: int, label: str, category: str, first: Sighting) -> None:
        self.number, self.label, self.category, self.first = number, label, category, first
        self.beats: list[Beat] = []
        self.recent: deque[Sighting] = deque(maxlen=64)
        self.bursts = self.reported_bursts = 0
        self._channels: list[_Channel] = []

    @property
    def last(self) -> Sighting:
        return self.recent[-1]

    def turnout(self, since_s: float, now_s: float) -> tuple[int, float]:
        """Its bursts between these times, and how many its earlier pace would give."""
        times = [each.at_s for each in self.recent if each.label == self.label]
        earlier = [at_s for at_s in times if at_s <= since_s]
        if len(earlier) < 2:
            earlier = [each.at_s for each in self.recent]
        usual_s = (earlier[-1] - earlier[0]) / max(len(earlier) - 1, 1)
        return sum(at_s > since_s for at_s in times), (now_s - since_s) / max(usual_s, 1e-3)

    def add(self, sighting: Sighting) -> None:
        sighting.emitter = self.number
        self.bursts += 1
        self.recent.append(sighting)
        if sighting.label == self.label and not sighting.at_edge:
            self._note_channel(sighting.freq_hz)

    def adopt(self, beat: Beat, members: Sequence[Sighting]) -> None:
        self.beats.append(beat)
        for sighting in members:
            if sighting not in self.recent:
                self.add(sighting)

    def _note_channel(self, freq_hz: float) -> None:
        channels = self._channels
        place = bisect.bisect(channels, freq_hz, key=lambda channel: channel.freq_hz)
        for channel in channels[max(place - 1, 0) : place + 1]:
            if abs(channel.freq_hz - freq_hz) < SAME_CHANNEL_HZ:
                channel.bursts += 1
                channel.freq_hz += (freq_hz - channel.freq_hz) / channel.bursts
                return
        if len(channels) < _MOST_CHANNELS:
            channels.insert(place, _Channel(freq_hz))

    def report(self, state: str, unit: str | None) -> Event:
        self.reported_bursts = self.bursts
        # Once channels have been revisited, one that was heard rarely is a collision's.
        least = max((channel.bursts for channel in self._channels), default=0) / 8
        channels = [round(each.freq_hz, -3) for each in self._channels if each.bursts > least]
        return {
            "type": "drone.emitter",
            "sample": self.last.sample,
            "time": rfc3339(self.last.time),
            "emitter": self.number,
            "state": state,
            "label": self.label,
            "category": self.category,
            "unit": unit,
            "first_sample": self.first.sample,
            "first_time": rfc3339(self.first.time),
            "period_s": min((round(beat.period_s, 8) for beat in self.beats), default=None),
            "channels_hz": channels,
            "bursts": self.bursts,
        }
