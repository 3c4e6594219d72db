"""What every kind of recording has in common."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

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

    def tags(self, rate: float) -> dict[str, Any]:
        """As a USRP would mark it."""
        tags: dict[str, Any] = {"rx_rate": rate} | ({"rx_freq": self.freq} if self.freq else {})
        if self.time is not None and self.time >= 0:
            tags["rx_time"] = int(self.time), self.time % 1
        return tags


@dataclass
class Recording:
    reader: Reader
    rate: float = 0.0
    length: int | None = None
    captures: list[Capture] = field(default_factory=lambda: [Capture()])
    radio: str = ""  # the kind that made it, if known

    @property
    def freq(self) -> float | None:
        return self.captures[0].freq
