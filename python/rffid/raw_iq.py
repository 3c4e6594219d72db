"""The `iq` front end: a burst's own samples, at the rate and length that a model asks for."""

from dataclasses import dataclass

import numpy as np

from rffid.arrays import Floats, Samples
from rffid.burst import Burst, Fields, stream_rate_of
from rffid.drone.turn_on import onset_of
from rffid.errors import InputError
from rffid.resampling import at_unit_power, resampled

_RAMP_S = 4e-6  # from a controller's first energy to half its power, at most
_LONGEST = 1 << 16


@dataclass(frozen=True)
class RawIq:
    """`length` samples from the onset at unit power, as `rows`, `columns` or `interleaved`."""

    rate: float
    length: int
    layout: str = "rows"

    def __post_init__(self) -> None:
        if not 1e5 <= self.rate <= 1e9:
            raise InputError(f"iq takes a rate from 0.1 to 1,000 MS/s, not {self.rate / 1e6:g}")
        if type(self.length) is not int or not 1 <= self.length <= _LONGEST:
            raise InputError(f"iq takes 1 to {_LONGEST} samples, not {self.length}")
        if self.layout not in ("rows", "columns", "interleaved"):
            raise InputError(f"iq is laid out as rows, columns or interleaved, not {self.layout}")

    @property
    def shape(self) -> tuple[int, ...]:
        shapes = {"rows": (2, self.length), "columns": (self.length, 2)}
        return shapes.get(self.layout, (2 * self.length,))

    def window(self, burst: Burst) -> Burst:
        """A window that has been cut already comes out the same."""
        samples, fields = burst
        rate = fields["rate"]
        onset = fields["onset"] if "onset" in fields else onset_of(samples)[0] - _RAMP_S * rate
        if (onset, rate, len(samples)) == (0, self.rate, self.length):
            return burst
        cut = resampled(samples, onset, rate / self.rate, self.length)
        stream_rate = stream_rate_of(fields)
        return Burst(cut, fields | {"onset": 0.0, "rate": self.rate, "stream_rate": stream_rate})

    def prepare(self, samples: Samples, fields: Fields) -> dict[str, Floats]:
        pairs = at_unit_power(self.window(Burst(samples, fields)).samples).view(np.float32)
        pairs = pairs.reshape(-1, 2).T if self.layout == "rows" else pairs
        return {"iq": np.ascontiguousarray(pairs).reshape(self.shape)}
