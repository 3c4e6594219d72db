"""Power by time and frequency, and the noise floor under it.

A frame is one FFT, of 2.5 to 8 us: short enough to see the gap between two Wi-Fi
frames. A column is the mean of COLUMN frames.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from rffid.arrays import Floats, Samples, bare_kernel, kernel, single
from rffid.fourier import Transform, execute
from rffid.levels import low_quantile

COLUMN = 8
_SLICE = 16  # bins that are judged quiet together
_FLOOR_STEPS = 12  # a level that lasts this many steps is no burst, but the floor


def bins_for(rate: float) -> int:
    return max(1 << math.ceil(math.log2(rate / 400e3)), _SLICE)


class Spectrogram(NamedTuple):
    """Power is scaled so that noise reads its variance."""

    taper: Floats  # for the I and Q values of a whole column
    transform: Transform
    tapered: Floats  # its input and its output, as I and Q values
    spectra: Floats
    estimates: Floats  # of the floor, from the latest step back; infinite until there is one
    floor: Floats

    @classmethod
    def of(cls, bins: int) -> Self:
        window = np.hanning(bins + 1)[:-1]
        # Alternate signs put the lowest frequency in the first bin.
        signs = 1 - 2 * (np.arange(bins) % 2)
        taper = np.tile(np.repeat(signs * window / np.linalg.norm(window), 2), COLUMN)
        estimates = np.full((_FLOOR_STEPS, bins), np.inf, np.float32)
        transform, floor = Transform.of(COLUMN, bins), np.ones(bins, np.float32)
        tapered, spectra = (each.ravel().view(np.float32) for each in transform[1:])
        return cls(taper.astype(np.float32), transform, tapered, spectra, estimates, floor)

    @property
    def noise_power(self) -> float | None:
        return float(self.floor.mean()) if self.estimates[0, 0] < np.inf else None


@bare_kernel
def add_column(spectrogram: Spectrogram, samples: Samples, power: Floats, column: Floats) -> None:
    """Fill `power`, with its frames end to end, and their mean."""
    parts, taper, tapered = samples.view(np.float32), spectrogram.taper, spectrogram.tapered
    for n in range(len(taper)):
        tapered[n] = parts[n] * taper[n]
    execute(spectrogram.transform)
    parts = spectrogram.spectra
    for n in range(len(power)):
        power[n] = parts[2 * n] * parts[2 * n] + parts[2 * n + 1] * parts[2 * n + 1]
    for k in range(len(column)):
        total = single(0)
        for frame in range(COLUMN):
            total += power[np.uint64(frame * len(column) + k)]
        column[k] = total * single(1 / COLUMN)


@kernel
def update_floor(spectrogram: Spectrogram, power: Floats, is_whole: bool) -> None:
    """With the frames of one step."""
    estimate, is_sound = _quiet_spectrum(power, spectrogram.floor)
    estimates = spectrogram.estimates
    # A short last step is too noisy to lower a floor that is already known.
    if is_sound and (is_whole or estimates[0, 0] == np.inf):
        for k in range(len(estimate)):
            least = estimate[k]
            for age in range(_FLOOR_STEPS - 1, 0, -1):
                estimates[age, k] = estimates[age - 1, k]
                least = min(least, estimates[age, k])
            estimates[0, k], spectrogram.floor[k] = estimate[k], least


@kernel
def _quiet_spectrum(power: Floats, floor: Floats) -> tuple[Floats, bool]:
    """Each bin's mean over the frames in which its slice of the band is quiet.

    A frame or two in a hundred are enough, so a band that is nearly always busy has a
    floor too. Weighing by the known floor keeps a spur from deciding for its slice.
    """
    frames, bins = power.shape
    estimate, energy = np.zeros(bins, np.float32), np.empty(frames, np.float32)
    loudest, cells, quiet = 0.0, power.ravel(), np.empty(frames, np.uint32)
    for first in range(0, bins, _SLICE):
        part, known = estimate[first : first + _SLICE], floor[first : first + _SLICE]
        weight = np.minimum(single(np.median(known)) / known, single(1))
        most = single(0)
        for frame in range(frames):
            at, total = np.uint64(frame * bins + first), single(0)
            for k in range(_SLICE):
                total += cells[at + np.uint64(k)] * weight[k]
            energy[frame] = total
            most = total if total > most else most
        loudest = max(loudest, most / weight.sum())
        limit, count = 4 * low_quantile(energy, 100), 0
        for frame in range(frames):
            quiet[count] = frame * bins + first
            count += energy[frame] <= limit
        sums = np.zeros(_SLICE, np.float32)
        for index in range(count):
            at = np.uint64(quiet[index])
            for k in range(_SLICE):
                sums[k] += cells[at + np.uint64(k)]
        part[:] = sums
        part /= count
        # Too few frames for each bin on its own: trust only what stands well clear.
        if count < 200:
            typical = np.median(part)
            for k in range(_SLICE):
                part[k] = part[k] if part[k] > 3 * typical else typical
    # Synthetic signals may have no noise, and silence says nothing about any floor.
    return np.maximum(estimate, single(1e-7 * loudest)), loudest > 0
