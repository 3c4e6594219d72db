"""What every kind of recording has in common."""

from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from rffid.arrays import Samples


class Reader(Protocol):
    def read_into(self, out: Samples) -> int | None:
        """The number of samples read: 0 at the end, None if a pipe has none yet."""

    def close(self) -> None: ...


class Capture(NamedTuple):
    """The start of a stretch that was recorded without a break."""

    sample: int = 0
    freq: float | None = None
    time: float | None = None  # Unix time


@dataclass
class Recording:
    reader: Reader
    rate: float = 0.0
    length: int | None = None
    captures: list[Capture] = field(default_factory=lambda: [Capture()])

    @property
    def freq(self) -> float | None:
        return self.captures[0].freq
