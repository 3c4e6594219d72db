"""What travels down a receiver's chain."""

import itertools
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from rffid.arrays import Integers, Samples

# What is known about a burst, by name. docs/blocks.md lists the names. Those that start with
# an underscore stay out of PDUs.
Fields = dict[str, Any]


class Burst(NamedTuple):
    samples: Samples
    fields: Fields

    @property
    def as_found(self) -> "Burst":
        """Before any denoising, which is how it's worth keeping."""
        found: Burst = self.fields.get("_found", self)
        return found


def end_to_end(bursts: Sequence[Burst]) -> tuple[Samples, Integers]:
    """Their samples, and where each starts and the last ends: a batch for one kernel call."""
    bounds = np.array([0, *itertools.accumulate(len(each.samples) for each in bursts)])
    return np.concatenate([each.samples for each in bursts], dtype=np.complex64), bounds


def stream_rate_of(fields: Fields) -> float:
    """Which a burst's own samples may not be at."""
    rate: float = fields.get("stream_rate") or fields["rate"]
    return rate


def seconds_of(fields: Fields) -> float:
    """From the start of the stream."""
    return float(fields["sample"] / stream_rate_of(fields))


class Finder(Protocol):
    """Cuts bursts out of one unbroken stream, however that is chunked.

    Each burst's `sample` field counts from the first sample pushed.
    """

    @property
    def noise_power(self) -> float | None: ...

    @property
    def clipped(self) -> int:
        """I and Q values at full scale, among those searched so far."""

    def push(self, samples: Samples) -> list[Burst]: ...

    def flush(self) -> list[Burst]: ...
