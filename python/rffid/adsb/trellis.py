"""The likeliest bits in the envelope after a preamble.

Near 2 MS/s a sample straddles two chips, so bits can't be sliced one by one. Each
sample depends on the two bits around it, and the likeliest sequence is a path through
a two-state trellis. Bits are +1 and -1 here, and the evidence for a sequence is

    sum(pull[i] * bit[i]) + sum(bond[i] * bit[i - 1] * bit[i])

where entry 0 stands for the silence before the first bit.
"""

import math
from typing import NamedTuple

import numpy as np

from rffid.adsb.mode_s import FRAME_CHIPS, PREAMBLE, PREAMBLE_CHIPS
from rffid.arrays import Floats, Integers, bare_kernel, double, kernel, single

_STEPS = 32  # rows of the shape tables per chip, so that a bit has 64
_HOPELESS = math.exp(10)


def _pulse(offset: Floats) -> Floats:
    """A chip as a receiver's filter blurs it: its height, and its slope by delay."""
    width = 0.4 * math.sqrt(2)
    rise, fall = (offset + 0.5) / width, (offset - 0.5) / width
    erf = np.vectorize(math.erf)
    slope = (np.exp(-(fall**2)) - np.exp(-(rise**2))) / (width * math.sqrt(math.pi))
    return np.stack([(erf(rise) - erf(fall)) / 2, slope], axis=-1)


_OFFSETS = (np.arange(PREAMBLE_CHIPS * _STEPS) + 0.5) / _STEPS - 1
# From one chip before the first pulse's middle, and about half a pulse's height.
_PREAMBLE = sum(_pulse(_OFFSETS - chip) for chip in np.flatnonzero(PREAMBLE)) - np.array([0.5, 0])
# What the bit before a boundary, and the bit after it, add within a chip of it.
_BEFORE = (_pulse(_OFFSETS + 1.5) - _pulse(_OFFSETS + 0.5))[: 2 * _STEPS] / 2
_AFTER = (_pulse(_OFFSETS - 0.5) - _pulse(_OFFSETS - 1.5))[: 2 * _STEPS] / 2
# What both add, by whether each is a 1.
_BOTH = np.array([[one * _BEFORE + other * _AFTER for other in (-1, 1)] for one in (-1, 1)], "f4")


class Fit(NamedTuple):
    """How a frame lies in the envelope."""

    position: float
    per_chip: float
    middle: float  # the level half-way up a pulse
    height: float
    variance: float


@kernel
def _span(first: float, length: float) -> range:
    return range(math.ceil(first), math.ceil(first + length))


@kernel
def _place(steps: float) -> tuple[int, int]:
    """The bit boundary that a sample is near, and its row in the tables of shapes."""
    step = max(int(steps), 0)
    return step >> 6, step & 63


@bare_kernel
def time_preamble(envelope: Floats, per_chip: float, start: float) -> float:
    """The position near `start` at which the envelope is most like a preamble."""
    best, best_likeness = start, -np.inf
    for fifth in range(-4, 5):
        position = start + fifth * per_chip / 5
        count, level, model, power, product = 0, 0.0, 0.0, 0.0, 0.0
        for n in _span(start - per_chip, (PREAMBLE_CHIPS - 2) * per_chip):
            step = int(((n - position) / per_chip + 1) * _STEPS)
            expected = _PREAMBLE[np.uint64(max(step, 0)), 0]
            count += 1
            level += envelope[n]
            model += expected
            power += expected**2
            product += expected * envelope[n]
        likeness = (product - model * level / count) / np.sqrt(power - model**2 / count)
        if likeness > best_likeness:
            best, best_likeness = position, likeness
    return best


@bare_kernel
def weigh(envelope: Floats, fit: Fit, pull: Floats, bond: Floats) -> None:
    """Gather the evidence for as many bits as `pull` and `bond` hold."""
    pull[:] = 0
    bond[:] = 0
    first = fit.position + (PREAMBLE_CHIPS - 1.5) * fit.per_chip
    steps_per_sample = _STEPS / fit.per_chip
    for n in _span(first, 2 * len(pull) * fit.per_chip):
        bit, row = _place((n - first) * steps_per_sample)
        before, after = fit.height * _BEFORE[row, 0], fit.height * _AFTER[row, 0]
        # Another reply's pulse then reads as doubt, not as a confident error.
        level = envelope[np.uint64(n)] - fit.middle
        level = level if level < 0.7 * fit.height else 0.7 * fit.height
        if 0 < bit < len(pull) - 1:
            pull[bit] += level * before
            pull[bit + 1] += level * after
            bond[bit + 1] -= before * after
        elif bit == 0 and row >= _STEPS:
            pull[1] += level * after
        elif bit > 0 and row < _STEPS:
            pull[-1] += level * before


@kernel
def likeliest(pull: Floats, bond: Floats, bits: Integers) -> None:
    """Viterbi's algorithm, which for two states needs only their difference."""
    leads, lead = np.zeros(len(pull)), 0.0
    for i in range(1, len(pull)):
        most = abs(bond[i])
        lead = lead if lead < most else most  # min and max would also look for NaN
        lead = lead if lead > -most else -most
        leads[i] = lead = pull[i] + math.copysign(1, bond[i]) * lead
    is_one, onward = True, 0.0
    for i in range(len(pull) - 1, -1, -1):
        is_one = (is_one & (leads[i] + onward >= 0)) | (~is_one & (leads[i] - onward >= 0))
        bits[i], onward = 2 * is_one - 1, bond[i]


@kernel
def refit(envelope: Floats, fit: Fit, bits: Integers) -> Fit:
    """One Gauss-Newton step on timing and levels, taking `bits` as right."""
    steps_per_sample = _STEPS / fit.per_chip
    terms = np.empty((3, int(FRAME_CHIPS * fit.per_chip)), np.float32)
    count = 0
    first = fit.position - fit.per_chip
    for n in _span(first, (PREAMBLE_CHIPS - 1) * fit.per_chip):
        row = int((n - first) * steps_per_sample)
        terms[0, count], terms[1, count] = _PREAMBLE[row, 0], _PREAMBLE[row, 1]
        terms[2, count] = envelope[n] - fit.middle
        count += 1
    first = fit.position + (PREAMBLE_CHIPS + 0.5) * fit.per_chip
    for n in _span(first, (2 * len(bits) - 5) * fit.per_chip):
        bit, row = _place((n - first) * steps_per_sample)
        before, after = np.uint64(bits[bit + 1] > 0), np.uint64(bits[bit + 2] > 0)
        terms[0, count], terms[1, count] = (
            _BOTH[before, after, row, 0],
            _BOTH[before, after, row, 1],
        )
        level = envelope[np.uint64(n)] - fit.middle
        terms[2, count] = level if level < 2 * fit.middle else 2 * fit.middle
        count += 1
    return _solved(fit, terms, count)


@bare_kernel
def _solved(fit: Fit, terms: Floats, count: int) -> Fit:
    """The least squares fit of the first two rows of `terms` to the third."""
    shape, slope, level = terms[0, :count], terms[1, :count], terms[2, :count]
    mean_shape, mean_slope, mean_level = _centre(shape), _centre(slope), _centre(level)
    shapes, slopes, mixed = _dot(shape, shape), _dot(slope, slope), _dot(shape, slope)
    on_shape, on_slope = _dot(level, shape), _dot(level, slope)
    determinant = shapes * slopes - mixed**2
    height = (on_shape * slopes - on_slope * mixed) / determinant
    shift = (on_slope * shapes - on_shape * mixed) / determinant
    if not height > 0:
        return Fit(fit.position, fit.per_chip, fit.middle, 0.0, 0.0)
    return Fit(
        fit.position + min(max(shift / height, -0.3), 0.3) * fit.per_chip,
        fit.per_chip,
        fit.middle + mean_level - height * mean_shape - shift * mean_slope,
        height,
        (_dot(level, level) - height * on_shape - shift * on_slope) / count,
    )


@bare_kernel
def _centre(values: Floats) -> float:
    """Subtract the mean, and return it."""
    total = single(0)
    for n in range(len(values)):
        total += values[n]
    mean = total / single(len(values))
    for n in range(len(values)):
        values[n] -= mean
    return double(mean)


@bare_kernel
def _dot(first: Floats, second: Floats) -> float:
    total = single(0)
    for n in range(len(first)):
        total += first[n] * second[n]
    return double(total)


@bare_kernel
def surprise(pull: Floats, bond: Floats, bits: Integers) -> float:
    """Minus the log of the probability that `bits` are all right, in nats, up to 10."""
    # Odds of each prefix that ends in a right bit and in a wrong one, against `bits`.
    right, wrong = 1.0, 0.0
    for i in range(1, len(bits)):
        edge = math.exp(min(-2 * bond[i] * bits[i - 1] * bits[i], 100))
        flip = math.exp(min(-2 * pull[i] * bits[i], 100))
        right, wrong = right + wrong * edge, (right * edge + wrong) * flip
        if right > _HOPELESS:
            break
    return math.log(right + wrong)
