"""The recent past of a wide band, and the regions in it that have ended."""

import math
from typing import NamedTuple

import numpy as np

from rffid.arrays import Floats, Records, Samples, bare_kernel, kernel
from rffid.drone.picture import Picture
from rffid.drone.regions import find_regions
from rffid.drone.spectrogram import COLUMN, Spectrogram, add_column, bins_for, update_floor
from rffid.levels import centre, count_clipped, median_dc

LONGEST_S = 16e-3  # anything longer is cut into pieces until it counts as the floor
_ROOM = 1 << 21  # samples, beyond those that must be held

_STEP_S = 4e-3
_LOOK_AHEAD_STEPS = 4  # at the start, which may be in the middle of a long burst
_KEPT_S = 0.5e-3  # behind the present, for a weak burst that is yet to be noticed


class Ended(NamedTuple):
    regions: Records
    samples: Samples  # that the regions count from; valid until the next `make_room`
    origin: int  # the index of the first of them in the stream


class _Rows(NamedTuple):
    """Each has a row for each column of the spectrogram."""

    samples: Samples
    power: Floats
    columns: Floats
    floor: Floats
    known: Floats


class _Sizes(NamedTuple):
    step: int  # in columns, like the next two
    longest: int
    kept: int
    bin_hz: float


class _Progress(NamedTuple):
    """The rows from `first` to `end` are held, and row 0 is column `origin` of the stream."""

    origin: int
    first: int
    end: int
    clipped: int


class Survey:
    def __init__(self, rate: float) -> None:
        self.bins = bins = bins_for(rate)
        column = bins * COLUMN  # in samples
        counts = (math.ceil(seconds * rate / column) for seconds in (_STEP_S, LONGEST_S, _KEPT_S))
        self._sizes = sizes = _Sizes(next(counts), next(counts), next(counts), rate / bins)
        self.step = sizes.step * column
        self._spectrogram, self._progress = Spectrogram.of(bins), _Progress(0, 0, 0, 0)
        count = 2 * sizes.longest + _ROOM // column + sizes.step
        samples, power = (np.empty((count, column), kind) for kind in (np.complex64, np.float32))
        self._rows = _Rows(samples, power, *np.empty((3, count, bins), np.float32))

    @property
    def noise_power(self) -> float | None:
        return self._spectrogram.noise_power

    @property
    def clipped(self) -> int:
        return self._progress.clipped

    @property
    def room(self) -> int:
        """For so many more samples."""
        return self._rows.samples[self._progress.end :].size

    def make_room(self) -> None:
        origin, first, end, clipped = self._progress
        if first:
            for rows in self._rows:
                rows[: end - first] = rows[first:end]
            self._progress = _Progress(origin + first, 0, end - first, clipped)

    def advance(self, samples: Samples, is_final: bool = False) -> list[Ended]:
        """By whole steps, except that the final samples are less than one."""
        state = self._spectrogram, self._rows, self._sizes, self._progress
        self._progress, ended = _advance(*state, samples, is_final)
        return ended


@kernel
def _advance(
    spectrogram: Spectrogram,
    rows: _Rows,
    sizes: _Sizes,
    progress: _Progress,
    samples: Samples,
    is_final: bool,
) -> tuple[_Progress, list[Ended]]:
    origin, first, end, clipped = progress
    column, bins, ended = rows.samples.shape[1], rows.columns.shape[1], []
    for at in range(0, len(samples) + is_final, sizes.step * column):
        step = samples[at : at + sizes.step * column]
        begin, end = end, end + len(step) // column
        clipped += _hold(spectrogram, rows, begin, step, not is_final)
        steps_to_wait = _LOOK_AHEAD_STEPS - 1 - (origin + begin) // sizes.step
        # While looking ahead, the best floor so far holds for all that came before.
        _spread(spectrogram.floor, rows.floor[0 if steps_to_wait >= 0 else begin : end])
        if steps_to_wait > 0 and not is_final:
            continue
        held = slice(first, end)
        power = rows.power[held].reshape(-1, bins)
        picture = Picture(
            power, rows.columns[held], rows.floor[held], rows.known[held], sizes.bin_hz
        )
        regions, first_open = find_regions(picture, sizes.longest * COLUMN, is_final)
        if len(regions):
            ended.append(Ended(regions, rows.samples[held].ravel(), (origin + first) * column))
        first = max(first + first_open // COLUMN - sizes.kept, end - 2 * sizes.longest, first)
    return _Progress(origin, first, end, clipped), ended


@kernel
def _hold(spectrogram: Spectrogram, rows: _Rows, begin: int, step: Samples, is_whole: bool) -> int:
    """Fills the rows from `begin`, and returns the number of clipped values."""
    column = rows.samples.shape[1]
    count = len(step) // column
    clipped = count_clipped(step[count * column :])
    if count:
        given = step[: count * column].reshape(count, column)
        clipped += _add_columns(spectrogram, rows, begin, given, median_dc(given.ravel()))
        power = rows.power[begin : begin + count].reshape(count * COLUMN, -1)
        update_floor(spectrogram, power, is_whole)
        rows.known[begin : begin + count].ravel()[:] = 0
    return clipped


@bare_kernel
def _add_columns(
    spectrogram: Spectrogram, rows: _Rows, begin: int, given: Samples, dc: complex
) -> int:
    """One at a time, which stays in the nearest cache."""
    clipped = 0
    for row in range(begin, begin + len(given)):
        clipped += count_clipped(given[row - begin])
        centre(given[row - begin], dc, rows.samples[row])
        add_column(spectrogram, rows.samples[row], rows.power[row], rows.columns[row])
    return clipped


@bare_kernel
def _spread(floor: Floats, rows: Floats) -> None:
    for row in range(len(rows)):
        for k in range(len(floor)):
            rows[row, k] = floor[k]
