"""The recent past of a wide band: its samples, their spectrogram and its floor."""

from typing import NamedTuple, Self

import numpy as np

from rffid.arrays import Floats, Samples, bare_kernel, kernel
from rffid.drone.spectrogram import COLUMN, Spectrogram, add_column, update_floor
from rffid.levels import centre, count_clipped, median_dc


class Waterfall(NamedTuple):
    """Each has a row for each column of the spectrogram."""

    samples: Samples
    power: Floats
    columns: Floats
    floor: Floats
    known: Floats

    @classmethod
    def of(cls, rows: int, bins: int) -> Self:
        shape = rows, bins * COLUMN
        by_column = np.empty((3, rows, bins), np.float32)
        return cls(np.empty(shape, np.complex64), np.empty(shape, np.float32), *by_column)


@kernel
def fill(
    waterfall: Waterfall, spectrogram: Spectrogram, begin: int, step: Samples, is_whole: bool
) -> int:
    """The rows from `begin`, all but their floor. Returns the number of clipped values."""
    width = waterfall.samples.shape[1]
    count = len(step) // width
    clipped = count_clipped(step[count * width :])
    if count:
        given = step[: count * width].reshape(count, width)
        clipped += _add_columns(waterfall, spectrogram, given, median_dc(given.ravel()), begin)
        power = waterfall.power[begin : begin + count].reshape(count * COLUMN, -1)
        update_floor(spectrogram, power, is_whole)
        waterfall.known[begin : begin + count].ravel()[:] = 0
    return clipped


@bare_kernel
def _add_columns(
    waterfall: Waterfall, spectrogram: Spectrogram, given: Samples, dc: complex, begin: int
) -> int:
    """One at a time, which stays in the nearest cache."""
    samples, power, columns, _, _ = waterfall
    clipped = 0
    for row in range(begin, begin + len(given)):
        clipped += count_clipped(given[row - begin])
        centre(given[row - begin], dc, samples[row])
        add_column(spectrogram, samples[row], power[row], columns[row])
    return clipped


@bare_kernel
def lay_floor(waterfall: Waterfall, floor: Floats, begin: int, end: int) -> None:
    for row in range(begin, end):
        for k in range(len(floor)):
            waterfall.floor[row, k] = floor[k]
