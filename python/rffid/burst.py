"""What travels down a receiver's chain."""

from typing import Any, NamedTuple, Protocol

from rffid.arrays import Samples

# What is known about a burst, by name. docs/blocks.md lists the names.
Fields = dict[str, Any]


class Burst(NamedTuple):
    samples: Samples
    fields: Fields


class Finder(Protocol):
    """Cuts bursts out of one unbroken stream, however that is chunked.

    Each burst's `sample` field counts from the first sample pushed.
    """

    noise_power: float | None

    def push(self, samples: Samples) -> list[Burst]: ...

    def flush(self) -> list[Burst]: ...
