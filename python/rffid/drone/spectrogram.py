"""Power by time and frequency, and the noise floor under it.

A frame is one FFT, of 2.5 to 8 us: short enough to see the gap between two Wi-Fi
frames. A column is the mean of COLUMN frames.
"""

import math
from collections import deque

import numpy as np

from rffid.arrays import Floats, Samples, kernel, single
from rffid.fourier import Transform

COLUMN = 8
_SLICE = 16  # bins that are judged quiet together
_FLOOR_STEPS = 12  # a level that lasts this many steps is no burst, but the floor


def bins_for(rate: float) -> int:
    return max(1 << math.ceil(math.log2(rate / 400e3)), _SLICE)


class Spectrogram:
    """Turns steps of `frames` frames into power, scaled so that noise reads its variance."""

    def __init__(self, bins: int, frames: int) -> None:
        taper = np.hanning(bins + 1)[:-1]
        # Alternate signs put the lowest frequency in the first bin.
        signs = 1 - 2 * (np.arange(bins) % 2)
        self._taper = np.repeat(signs * taper / np.linalg.norm(taper), 2).astype(np.float32)
        self._transform = Transform(frames, bins)
        self._estimates: deque[Floats] = deque(maxlen=_FLOOR_STEPS)
        self.floor: Floats = np.ones(bins, np.float32)
        self.noise_power: float | None = None

    def add(self, samples: Samples, power: Floats, columns: Floats) -> None:
        """Fill `power` and `columns` from whole columns of `samples`; update the floor."""
        frames = samples.view(np.float32).reshape(len(power), -1)
        _apply_taper(frames, self._taper, self._transform.input.view(np.float32))
        _square(self._transform().view(np.float32), power, columns)
        estimate, is_sound = _quiet_spectrum(power, self.floor)
        # A short last step is too noisy to lower a floor that is already known.
        if is_sound and (len(power) == len(self._transform.input) or not self._estimates):
            self._estimates.append(estimate)
            self.floor = np.min(self._estimates, axis=0)
            self.noise_power = float(self.floor.mean())


@kernel
def _apply_taper(frames: Floats, taper: Floats, out: Floats) -> None:
    for frame in range(len(frames)):
        for n in range(len(taper)):
            out[frame, n] = frames[frame, n] * taper[n]


@kernel
def _square(spectra: Floats, power: Floats, columns: Floats) -> None:
    columns[:] = 0
    for frame in range(len(power)):
        spectrum, row, column = spectra[frame], power[frame], columns[frame // COLUMN]
        for k in range(len(row)):
            row[k] = spectrum[2 * k] * spectrum[2 * k] + spectrum[2 * k + 1] * spectrum[2 * k + 1]
        for k in range(len(row)):
            column[k] += row[k] * single(1 / COLUMN)


@kernel
def _quiet_spectrum(power: Floats, floor: Floats) -> tuple[Floats, bool]:
    """Each bin's mean over the frames in which its slice of the band is quiet.

    A frame or two in a hundred are enough, so a band that is nearly always busy has a
    floor too. Weighing by the known floor keeps a spur from deciding for its slice.
    """
    frames, bins = power.shape
    estimate, energy = np.zeros(bins, np.float32), np.empty(frames, np.float32)
    loudest = 0.0
    for first in range(0, bins, _SLICE):
        part, known = estimate[first : first + _SLICE], floor[first : first + _SLICE]
        weight = np.minimum(single(np.median(known)) / known, single(1))
        for frame in range(frames):
            row, total = power[frame, first : first + _SLICE], single(0)
            for k in range(_SLICE):
                total += row[k] * weight[k]
            energy[frame] = total
        loudest = max(loudest, energy.max() / weight.sum())
        limit, count = 4 * _low_quantile(energy), 0
        for frame in range(frames):
            if energy[frame] <= limit:
                row = power[frame, first : first + _SLICE]
                count += 1
                for k in range(_SLICE):
                    part[k] += row[k]
        part /= count
        # Too few frames for each bin on its own: trust only what stands well clear.
        if count < 200:
            typical = np.median(part)
            for k in range(_SLICE):
                part[k] = part[k] if part[k] > 3 * typical else typical
    # Synthetic signals may have no noise, and silence says nothing about any floor.
    return np.maximum(estimate, single(1e-7 * loudest)), loudest > 0


@kernel
def _low_quantile(values: Floats) -> float:
    """The value that one in a hundred lie under."""
    lowest = np.full(len(values) // 100 + 1, np.inf, np.float32)
    for value in values:
        if value < lowest[-1]:
            place = len(lowest) - 1
            while place and lowest[place - 1] > value:
                lowest[place] = lowest[place - 1]
                place -= 1
            lowest[place] = value
    return float(lowest[-1])
