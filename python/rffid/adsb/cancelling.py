"""Takes a decoded frame out of the samples, to uncover a weaker one that it overlaps."""

import cmath
import math

import numpy as np

from rffid.arrays import Complexes, Integers, Samples, kernel

_PHASES = 6  # places within a chip at which the pulse is fitted
_GAIN_CHIPS = 24  # on either side, over which the carrier is taken to hold


@kernel
def cancel(samples: Samples, onset: float, per_chip: float, chips: Integers, offset: float) -> None:
    """In place, for a coherent frame whose carrier turns by `offset` cycles a chip.

    Samples at one phase of one pattern of three chips should be equal but for the gain, so
    their mean is the frame's part of them, whatever the receiver's filter has done.
    """
    first = max(math.ceil(onset - per_chip), 0)
    part = samples[first : math.ceil(onset + (len(chips) + 1) * per_chip)]
    padded = np.zeros(len(chips) + 5, np.int64)
    padded[2 : len(chips) + 2] = chips
    cells, model = np.empty(len(part), np.int64), np.empty(len(part), np.complex128)
    rotor, carrier = cmath.exp(2j * math.pi * offset / per_chip), np.empty_like(model)
    for n in range(len(part)):
        time = max((first + n - onset) / per_chip + 1, 0.0)
        chip = int(time)
        pattern = 4 * padded[chip] + 2 * padded[chip + 1] + padded[chip + 2]
        cells[n] = 8 * int((time - chip) * _PHASES) + pattern
        carrier[n] = carrier[n - 1] * rotor if n else 1
        model[n] = padded[chip + 1] * carrier[n]
    reach = int(_GAIN_CHIPS * per_chip)
    for _ in range(2):
        gains = _gains(part, model, reach) * carrier
        sums, weights = np.zeros(8 * _PHASES, np.complex128), np.full(8 * _PHASES, 1e-30)
        for n in range(len(part)):
            sums[cells[n]] += part[n] * gains[n].conjugate()
            weights[cells[n]] += gains[n].real ** 2 + gains[n].imag ** 2
        sums /= weights
        sums[::8] = 0  # the gaps, which hold nothing of this frame
        for n in range(len(part)):
            model[n] = sums[cells[n]] * carrier[n]
    gains = _gains(part, model, reach)
    for n in range(len(part)):
        part[n] -= model[n] * gains[n]


@kernel
def _gains(samples: Samples, model: Complexes, reach: int) -> Complexes:
    """The complex gain that fits `model` to the samples within `reach` of each."""
    products, powers = np.zeros(len(model) + 1, np.complex128), np.zeros(len(model) + 1)
    for n in range(len(model)):
        products[n + 1] = products[n] + samples[n] * model[n].conjugate()
        powers[n + 1] = powers[n] + model[n].real ** 2 + model[n].imag ** 2
    gains = np.empty_like(model)
    for n in range(len(model)):
        low, high = max(n - reach, 0), min(n + reach, len(model))
        gains[n] = (products[high] - products[low]) * (1 / (powers[high] - powers[low] + 1e-30))
    return gains
