"""Searches a wide band step by step, for the regions in it that have ended."""

import math
from typing import NamedTuple

from rffid.arrays import Records, Samples, kernel
from rffid.drone.picture import Picture
from rffid.drone.regions import find_regions
from rffid.drone.spectrogram import COLUMN, Spectrogram, bins_for
from rffid.drone.waterfall import Waterfall, fill, lay_floor

LONGEST_S = 16e-3  # anything longer is cut into pieces until it counts as the floor
_ROOM = 1 << 21  # samples, beyond those that must be held

_STEP_S = 4e-3
_LOOK_AHEAD_STEPS = 4  # at the start, which may be in the middle of a long burst
_KEPT_S = 0.5e-3  # behind the present, for a weak burst that is yet to be noticed


class Ended(NamedTuple):
    regions: Records
    samples: Samples  # that the regions count from; valid until the next `make_room`
    origin: int  # the index of the first of them in the stream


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
        self.bins = bins_for(rate)
        width = self.bins * COLUMN  # of a column, in samples
        step, longest, kept = (
            math.ceil(seconds * rate / width) for seconds in (_STEP_S, LONGEST_S, _KEPT_S)
        )
        self._sizes, self.step = _Sizes(step, longest, kept, rate / self.bins), step * width
        self._spectrogram, self._progress = Spectrogram.of(self.bins), _Progress(0, 0, 0, 0)
        self._waterfall = Waterfall.of(2 * longest + _ROOM // width + step, self.bins)

    @property
    def noise_power(self) -> float | None:
        return self._spectrogram.noise_power

    @property
    def clipped(self) -> int:
        return self._progress.clipped

    @property
    def room(self) -> int:
        """For so many more samples."""
        return self._waterfall.samples[self._progress.end :].size

    def make_room(self) -> None:
        origin, first, end, clipped = self._progress
        if first:
            for rows in self._waterfall:
                rows[: end - first] = rows[first:end]
            self._progress = _Progress(origin + first, 0, end - first, clipped)

    def advance(self, samples: Samples, is_final: bool = False) -> list[Ended]:
        """By whole steps, except that the final samples are less than one."""
        state = self._spectrogram, self._waterfall, self._sizes, self._progress
        self._progress, ended = _advance(*state, samples, is_final)
        return ended


@kernel
def _advance(
    spectrogram: Spectrogram,
    waterfall: Waterfall,
    sizes: _Sizes,
    progress: _Progress,
    samples: Samples,
    is_final: bool,
) -> tuple[_Progress, list[Ended]]:
    origin, first, end, clipped = progress
    rows, power, columns, floor, known = waterfall
    width, ended = rows.shape[1], []
    for at in range(0, len(samples) + is_final, sizes.step * width):
        step = samples[at : at + sizes.step * width]
        begin, end = end, end + len(step) // width
        clipped += fill(waterfall, spectrogram, begin, step, not is_final)
        steps_to_wait = _LOOK_AHEAD_STEPS - 1 - (origin + begin) // sizes.step
        # While looking ahead, the best floor so far holds for all that came before.
        lay_floor(waterfall, spectrogram.floor, 0 if steps_to_wait >= 0 else begin, end)
        if steps_to_wait > 0 and not is_final:
            continue
        held = slice(first, end)
        frames = power[held].reshape(-1, columns.shape[1])
        picture = Picture(frames, columns[held], floor[held], known[held], sizes.bin_hz)
        regions, first_open = find_regions(picture, sizes.longest * COLUMN, is_final)
        if len(regions):
            ended.append(Ended(regions, rows[held].ravel(), (origin + first) * width))
        first = max(first + first_open // COLUMN - sizes.kept, end - 2 * sizes.longest, first)
    return _Progress(origin, first, end, clipped), ended
