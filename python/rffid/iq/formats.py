"""How samples are laid out as bytes."""

import re
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from rffid.arrays import Floats, Integers, Samples, kernel, single
from rffid.errors import InputError

# What --format and file extensions call the SigMF types.
NAMES = {
    "cf32": "cf32_le",
    "fc32": "cf32_le",
    "cfile": "cf32_le",
    "cs16": "ci16_le",
    "ci16": "ci16_le",
    "sc16": "ci16_le",
    "cs8": "ci8",
    "ci8": "ci8",
    "sc8": "ci8",
    "cu8": "cu8",
}
_DATATYPE = re.compile(r"([cr])(?:(f)(32|64)|([iu])(8|16|32))(?:_([lb])e)?")


@dataclass(frozen=True)
class SampleFormat:
    """Interleaved I and Q, each of type `part`."""

    part: np.dtype[Any]

    @classmethod
    def named(cls, name: str) -> Self:
        """The format with this short name, or this SigMF datatype."""
        match = _DATATYPE.fullmatch(NAMES.get(name.lower(), name))
        if not match:
            raise InputError(f"unknown sample format {name!r}; use cf32, cs16, cs8 or cu8")
        if match[1] == "r":
            raise InputError(f"{name} samples are real-valued, and a receiver needs I and Q")
        order = ">" if match[6] == "b" else "<"
        kind, bits = match[2] or match[4], int(match[3] or match[5])
        return cls(np.dtype(f"{order}{kind}{bits // 8}"))

    @property
    def size(self) -> int:
        return 2 * self.part.itemsize

    def decode(self, raw: memoryview, out: Samples) -> None:
        """Fill `out` from exactly its length in samples, with full scale at 1."""
        values, parts = np.frombuffer(raw, self.part), out.view(np.float32)
        if self.part.kind == "f":
            with np.errstate(over="ignore", invalid="ignore"):
                parts[:] = values
            return
        full_scale = 2.0 ** (8 * self.part.itemsize - 1)
        native = values.astype(self.part.newbyteorder("="), copy=False)
        _rescale(native, (full_scale - 0.5) * (self.part.kind == "u"), 1 / full_scale, parts)


@kernel
def _rescale(values: Integers, zero: float, scale: float, out: Floats) -> None:
    for n in range(len(values)):
        out[n] = (single(values[n]) - single(zero)) * single(scale)
