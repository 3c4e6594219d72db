"""Emissions from many transmitters, summed into one stream."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator

from rffid.arrays import Samples
from rffid.burst import Fields
from rffid.iq.recording import Capture, Recording
from rffid.sim.receiver import Receiver

_CHUNK = 1 << 17
# Emissions come in the order in which they are sent, which their lead-ins may upset.
_LOOK_AHEAD = 1 << 16


class Emission(NamedTuple):
    start: int
    samples: Samples  # at the receiver's rate, in units of its noise
    truth: dict[str, Any] | None = None  # a SigMF annotation


def in_order(sources: Iterable[Iterable[Emission]]) -> Iterable[Emission]:
    return heapq.merge(*sources, key=lambda emission: emission.start)


def overlap(found: Fields, truth: dict[str, Any]) -> tuple[float, float]:
    """How well a 2.4 GHz burst fits an annotation: in time, and in frequency, from 0 to 1.

    In time that is intersection over union. In frequency it is the share of the found
    band that lies in the true one, of which a radio may see only a part.
    """
    start, true_start = found["sample"], truth["core:sample_start"]
    stop = start + found["duration_s"] * found["stream_rate"]
    true_stop = true_start + truth["core:sample_count"]
    shared = min(stop, true_stop) - max(start, true_start)
    in_time = shared / (max(stop, true_stop) - min(start, true_start))
    centre, half = found.get("freq_hz") or found["offset_hz"], found["bandwidth_hz"] / 2
    low = max(centre - half, truth["core:freq_lower_edge"])
    high = min(centre + half, truth["core:freq_upper_edge"])
    return max(in_time, 0), max((high - low) / (2 * half), 0)


@dataclass
class Scene:
    """Iterates, once, over chunks of samples, and gathers the truth as it goes."""

    receiver: Receiver
    freq: float
    length: int
    emissions: Iterable[Emission]
    rng: Generator
    truth: list[dict[str, Any]] = field(default_factory=list)

    def __iter__(self) -> Iterator[Samples]:
        upcoming = iter(self.emissions)
        on_air: list[Emission] = []
        horizon = -1.0
        for start in range(0, self.length, _CHUNK):
            end = min(start + _CHUNK, self.length)
            while horizon < end + _LOOK_AHEAD:
                emission = next(upcoming, None)
                horizon = np.inf if emission is None else emission.start
                if emission is not None and emission.start < self.length:
                    on_air.append(emission)
                    self.truth += [emission.truth] if emission.truth else []
            signal = np.zeros(end - start, np.complex64)
            for at, samples, _ in on_air:
                part = samples[max(start - at, 0) : max(end - at, 0)]
                signal[max(at - start, 0) :][: len(part)] += part
            on_air = [each for each in on_air if each.start + len(each.samples) > end]
            yield self.receiver.digitise(signal, self.rng)

    def samples(self) -> Samples:
        return np.concatenate(list(self))

    def recording(self) -> Recording:
        """The scene, to be replayed as it is made."""
        captures = [Capture(freq=self.freq)]
        return Recording(_ChunkReader(iter(self)), self.receiver.rate, self.length, captures)


class _ChunkReader:
    def __init__(self, chunks: Iterator[Samples]) -> None:
        self._chunks = chunks
        self._left: Samples = np.empty(0, np.complex64)

    def read_into(self, out: Samples) -> int:
        if not len(self._left):
            self._left = next(self._chunks, self._left)
        part, self._left = self._left[: len(out)], self._left[len(out) :]
        out[: len(part)] = part
        return len(part)

    def close(self) -> None:
        self._chunks = iter(())
