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
_SAMPLES_AT_ONCE = 1 << 20

_STEP_S = 4e-3
_LOOK_AHEAD_STEPS = 4  # at the start, which may be in the middle of a long burst
_KEPT_S = 0.5e-3  # behind the present, for a weak burst that is yet to be noticed


class Ended(NamedTuple):
    regions: Records
    samples: Samples  # that the regions count from; valid until the next `make_room`
    origin: int  # the index of the first of them in the stream


class Survey:
    def __init__(self, rate: float) -> None:
        self._rate, self.bins = rate, bins_for(rate)
        self._column = self.bins * COLUMN  # in samples
        step, self._longest = self._columns_in(_STEP_S), self._columns_in(LONGEST_S)
        self.step = step * self._column
        self.steps_at_once = _SAMPLES_AT_ONCE // self.step + 2
        self._spectrogram = Spectrogram.of(self.bins)
        self._steps_to_wait = _LOOK_AHEAD_STEPS

        # A row for each column. Those from `_first` to `_end` are held.
        rows = 2 * self._longest + (self.steps_at_once + 2) * step
        self._samples = np.empty((rows, self._column), np.complex64)
        self._power = np.empty((rows, COLUMN, self.bins), np.float32)
        self._columns, self._floor, self._known = np.empty((3, rows, self.bins), np.float32)
        self._origin = self._first = self._end = self.clipped = 0

    @property
    def noise_power(self) -> float | None:
        return self._spectrogram.noise_power

    def make_room(self) -> None:
        """For `steps_at_once` more steps."""
        if first := self._first:
            for rows in (self._samples, self._power, self._columns, self._floor, self._known):
                rows[: self._end - first] = rows[first : self._end]
            self._origin, self._first, self._end = self._origin + first, 0, self._end - first

    def advance(self, step: Samples, is_final: bool = False) -> Ended | None:
        """Only a final step may be short."""
        whole = len(step) - len(step) % self._column
        self._hold(step[:whole])
        if is_final:
            self.clipped += count_clipped(step[whole:])
        self._steps_to_wait -= 1
        if self._steps_to_wait > 0 and not is_final:
            return None
        held = slice(self._first, self._end)
        picture = Picture(
            self._power[held].reshape(-1, self.bins),
            self._columns[held],
            self._floor[held],
            self._known[held],
            self._rate / self.bins,
        )
        regions, first_open = find_regions(picture, self._longest * COLUMN, is_final)
        needed = self._first + first_open // COLUMN - self._columns_in(_KEPT_S)
        self._first = max(needed, self._end - 2 * self._longest, self._first)
        return Ended(
            regions, self._samples[held].ravel(), (self._origin + held.start) * self._column
        )

    def _columns_in(self, seconds: float) -> int:
        return math.ceil(seconds * self._rate / self._column)

    def _hold(self, step: Samples) -> None:
        if not len(step):
            return
        new = slice(self._end, self._end + len(step) // self._column)
        self._end = new.stop
        # While looking ahead, the best floor so far holds for all that came before.
        floors = self._floor[0 if self._steps_to_wait > 0 else new.start : new.stop]
        rows = self._samples[new], self._power[new], self._columns[new], self._known[new]
        self.clipped += _fill(self._spectrogram, step, len(step) == self.step, *rows, floors)


@kernel
def _fill(
    spectrogram: Spectrogram,
    step: Samples,
    is_whole: bool,
    samples: Samples,
    power: Floats,
    columns: Floats,
    known: Floats,
    floors: Floats,
) -> int:
    """Returns the number of clipped values."""
    clipped = count_clipped(step)
    given, cells = step.reshape(samples.shape), power.reshape(samples.shape)
    _add_columns(spectrogram, given, median_dc(step), samples, cells, columns)
    update_floor(spectrogram, power.reshape(-1, power.shape[2]), is_whole)
    known[:] = 0
    for row in range(len(floors)):
        for k in range(floors.shape[1]):
            floors[row, k] = spectrogram.floor[k]
    return clipped


@bare_kernel
def _add_columns(
    spectrogram: Spectrogram,
    given: Samples,
    dc: complex,
    samples: Samples,
    power: Floats,
    columns: Floats,
) -> None:
    """One at a time, which stays in the nearest cache."""
    for row in range(len(samples)):
        centre(given[row], dc, samples[row])
        add_column(spectrogram, samples[row], power[row], columns[row])
