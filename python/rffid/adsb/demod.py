"""From the envelope after a preamble to a frame that passes its CRC.

Near 2 MS/s a sample straddles two chips, so bits can't be sliced one by one. Each
sample depends on the two bits around it, and the likeliest sequence is a path through
a two-state trellis. Bits are +1 and -1 here, and the evidence for a sequence is

    sum(pull[i] * bit[i]) + sum(bond[i] * bit[i - 1] * bit[i])

where entry 0 stands for the silence before the first bit. Errors then come as runs of
flipped bits, whose costs add. Repair tries the cheapest sets of runs against the CRC.
"""

import math
from typing import NamedTuple

import numpy as np

from rffid.adsb.mode_s import FRAME_CHIPS, LONG_BITS, PREAMBLE, PREAMBLE_CHIPS, SYNDROMES
from rffid.arrays import Floats, Integers, Records, double, kernel, single

FOUND = np.dtype(
    [
        ("position", "f8"),  # of the first pulse's middle, in envelope samples
        ("repaired_bits", "i8"),
        ("probability", "f8"),  # of this reading, before the CRC was consulted
        ("message", "u1", LONG_BITS // 8),
    ]
)

# No more than 1 / LEAST_PROBABILITY readings can be this likely, which bounds the
# chance that a wrong one passes the 24-bit CRC.
LEAST_PROBABILITY = 2e-4
_MOST_RUNS = 48
_LONGEST_RUN = 24

_STEPS = 32  # rows of the shape tables per chip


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


class _Fit(NamedTuple):
    """How a frame lies in the envelope."""

    position: float
    per_chip: float
    middle: float  # the level half-way up a pulse
    height: float
    variance: float


@kernel
def demodulate(envelope: Floats, per_chip: float, starts: Floats) -> Records:
    """A FOUND record for each of `starts` that leads to a DF17 or DF18 frame."""
    found = np.zeros(len(starts), FOUND)
    count, busy_until = 0, 0.0
    for start in starts:
        record = found[count]
        if start >= busy_until and _read_frame(envelope, per_chip, start, record):
            count += 1
            if record["repaired_bits"] == 0:
                busy_until = record["position"] + (FRAME_CHIPS - 4) * per_chip
    return found[:count]


@kernel
def _read_frame(envelope: Floats, per_chip: float, start: float, record: np.void) -> bool:
    position = _time_preamble(envelope, per_chip, start)
    data = int(position + PREAMBLE_CHIPS * per_chip)
    middle = double(envelope[data : data + int(96 * per_chip)].mean())
    fit = _Fit(position, per_chip, middle, 1.6 * middle, 0.0)
    pull, bond = np.empty(LONG_BITS + 1), np.empty(LONG_BITS + 1)
    bits = np.empty(LONG_BITS + 1, np.int8)

    _weigh(envelope, fit, pull[:9], bond[:9])
    _likeliest(pull[:9], bond[:9], bits[:9])
    if _format_cost(pull, bond, bits) > 0.5 * per_chip * fit.height**2:
        return False

    for _ in range(3):
        _weigh(envelope, fit, pull, bond)
        # Both formats begin 100, which is worth knowing when the frame is weak.
        for index, bit in enumerate((1, -1, -1)):
            pull[index + 1] = bit * 100 * fit.height**2
        _likeliest(pull, bond, bits)
        fit = _refit(envelope, fit, bits)
        if not fit.height**2 * per_chip > 8 * fit.variance:
            return False
        if _syndrome(bits) == 0:
            break

    repaired, probability = 0, 1.0
    if _syndrome(bits) != 0:
        # Above one sample a chip, neighbours share their noise.
        scale = 1 / (fit.variance * per_chip)
        repaired, probability = _repair(pull * scale, bond * scale, bits)
    if probability == 0 or bits[4] == bits[5]:
        return False
    record["position"] = fit.position
    record["repaired_bits"] = repaired
    record["probability"] = probability
    for index in range(LONG_BITS):
        if bits[index + 1] > 0:
            record["message"][index // 8] |= 0x80 >> index % 8
    return True


@kernel
def _span(first: float, length: float) -> range:
    return range(math.ceil(first), math.ceil(first + length))


@kernel
def _place(steps: float) -> tuple[int, int]:
    """The bit boundary that a sample is near, and its row in the tables of shapes."""
    step = max(int(steps), 0)
    return step // (2 * _STEPS), step % (2 * _STEPS)


@kernel
def _time_preamble(envelope: Floats, per_chip: float, start: float) -> float:
    """The position near `start` at which the envelope is most like a preamble."""
    best, best_likeness = start, -np.inf
    for fifth in range(-4, 5):
        position = start + fifth * per_chip / 5
        count, level, model, power, product = 0, 0.0, 0.0, 0.0, 0.0
        for n in _span(start - per_chip, (PREAMBLE_CHIPS - 2) * per_chip):
            step = int(((n - position) / per_chip + 1) * _STEPS)
            expected = _PREAMBLE[max(step, 0), 0]
            count += 1
            level += envelope[n]
            model += expected
            power += expected**2
            product += expected * envelope[n]
        likeness = (product - model * level / count) / np.sqrt(power - model**2 / count)
        if likeness > best_likeness:
            best, best_likeness = position, likeness
    return best


@kernel
def _weigh(envelope: Floats, fit: _Fit, pull: Floats, bond: Floats) -> None:
    """Gather the evidence for as many bits as `pull` and `bond` hold."""
    pull[:] = 0
    bond[:] = 0
    first = fit.position + (PREAMBLE_CHIPS - 1.5) * fit.per_chip
    steps_per_sample = _STEPS / fit.per_chip
    for n in _span(first, 2 * len(pull) * fit.per_chip):
        bit, row = _place((n - first) * steps_per_sample)
        before, after = fit.height * _BEFORE[row, 0], fit.height * _AFTER[row, 0]
        # Another reply's pulse then reads as doubt, not as a confident error.
        level = min(envelope[n] - fit.middle, 0.7 * fit.height)
        if 0 < bit < len(pull) - 1:
            pull[bit] += level * before
            pull[bit + 1] += level * after
            bond[bit + 1] -= before * after
        elif bit == 0 and row >= _STEPS:
            pull[1] += level * after
        elif bit > 0 and row < _STEPS:
            pull[-1] += level * before


@kernel
def _likeliest(pull: Floats, bond: Floats, bits: Integers) -> None:
    """Viterbi's algorithm, which for two states needs only their difference."""
    lead = np.empty(len(pull))
    lead[0] = 0
    for i in range(1, len(pull)):
        carried = min(max(lead[i - 1], -abs(bond[i])), abs(bond[i]))
        lead[i] = pull[i] + (carried if bond[i] > 0 else -carried)
    bits[-1] = 1 if lead[-1] > 0 else -1
    for i in range(len(pull) - 2, -1, -1):
        bits[i] = 1 if lead[i] + bond[i + 1] * bits[i + 1] > 0 else -1


@kernel
def _format_cost(pull: Floats, bond: Floats, bits: Integers) -> float:
    """How much worse the first bits fit as 100 than as they were read."""
    cost = 0.0
    wanted = (1, 1, -1, -1, bits[4] * 1)
    for i in range(1, 5):
        cost += pull[i] * (bits[i] - wanted[i])
        cost += bond[i] * (bits[i - 1] * bits[i] - wanted[i - 1] * wanted[i])
    return cost


@kernel
def _refit(envelope: Floats, fit: _Fit, bits: Integers) -> _Fit:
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
    for n in _span(first, (2 * LONG_BITS - 3) * fit.per_chip):
        bit, row = _place((n - first) * steps_per_sample)
        before, after = bits[bit + 1], bits[bit + 2]
        terms[0, count] = before * _BEFORE[row, 0] + after * _AFTER[row, 0]
        terms[1, count] = before * _BEFORE[row, 1] + after * _AFTER[row, 1]
        terms[2, count] = min(envelope[n] - fit.middle, 2 * fit.middle)
        count += 1
    shape, slope, level = terms[0, :count], terms[1, :count], terms[2, :count]
    mean_shape, mean_slope, mean_level = _centre(shape), _centre(slope), _centre(level)
    shapes, slopes, mixed = _dot(shape, shape), _dot(slope, slope), _dot(shape, slope)
    on_shape, on_slope = _dot(level, shape), _dot(level, slope)
    determinant = shapes * slopes - mixed**2
    height = (on_shape * slopes - on_slope * mixed) / determinant
    shift = (on_slope * shapes - on_shape * mixed) / determinant
    if not height > 0:
        return _Fit(fit.position, fit.per_chip, fit.middle, 0.0, 0.0)
    return _Fit(
        fit.position + min(max(shift / height, -0.3), 0.3) * fit.per_chip,
        fit.per_chip,
        fit.middle + mean_level - height * mean_shape - shift * mean_slope,
        height,
        (_dot(level, level) - height * on_shape - shift * on_slope) / count,
    )


@kernel
def _centre(values: Floats) -> float:
    """Subtract the mean, and return it."""
    total = single(0)
    for n in range(len(values)):
        total += values[n]
    mean = total / single(len(values))
    for n in range(len(values)):
        values[n] -= mean
    return double(mean)


@kernel
def _dot(first: Floats, second: Floats) -> float:
    total = single(0)
    for n in range(len(first)):
        total += first[n] * second[n]
    return double(total)


@kernel
def _syndrome(bits: Integers) -> int:
    syndrome = 0
    for index in range(LONG_BITS):
        syndrome ^= SYNDROMES[index] * (bits[index + 1] > 0)
    return syndrome


@kernel
def _cheapest_runs(pull: Floats, bond: Floats, bits: Integers) -> tuple[Floats, Integers]:
    """The likeliest errors: their costs in nats, and their first bit, last bit and CRC."""
    costs = np.full(_MOST_RUNS, -np.log(LEAST_PROBABILITY))
    runs = np.zeros((_MOST_RUNS, 3), np.int64)
    count = 0
    for first in range(1, len(bits)):
        inside, syndrome = 2 * bond[first] * bits[first - 1] * bits[first], 0
        for last in range(first, min(first + _LONGEST_RUN, len(bits))):
            inside += 2 * pull[last] * bits[last]
            syndrome ^= SYNDROMES[last - 1]
            cost = inside
            if last + 1 < len(bits):
                cost += 2 * bond[last + 1] * bits[last] * bits[last + 1]
            if cost < costs[-1]:
                place = min(count, _MOST_RUNS - 1)
                while place and costs[place - 1] > cost:
                    costs[place] = costs[place - 1]
                    for column in range(3):
                        runs[place, column] = runs[place - 1, column]
                    place -= 1
                costs[place] = cost
                runs[place, 0], runs[place, 1], runs[place, 2] = first, last, syndrome
                count = min(count + 1, _MOST_RUNS)
    return costs[:count], runs[:count]


@kernel
def _surprise(pull: Floats, bond: Floats, bits: Integers) -> float:
    """Minus the log of the probability that `bits` are all right, in nats."""
    # Odds of each prefix that ends in a right bit and in a wrong one, against `bits`.
    right, wrong = 1.0, 0.0
    for i in range(1, len(bits)):
        edge = math.exp(min(-2 * bond[i] * bits[i - 1] * bits[i], 100))
        flip = math.exp(min(-2 * pull[i] * bits[i], 100))
        right, wrong = right + wrong * edge, (right * edge + wrong) * flip
    return math.log(right + wrong)


@kernel
def _repair(pull: Floats, bond: Floats, bits: Integers) -> tuple[int, float]:
    """Flip the likeliest runs that mend the CRC. Returns bits flipped and probability."""
    as_read = _surprise(pull, bond, bits)
    limit, best = -np.log(LEAST_PROBABILITY), 0
    if not as_read < limit:
        return 0, 0.0
    costs, runs = _cheapest_runs(pull, bond, bits)
    # Each entry: the runs chosen (a bit mask), the next to try, the syndrome, the cost.
    pending = [(0, 0, _syndrome(bits), as_read)]
    while pending:
        chosen, following, syndrome, cost = pending.pop()
        for run in range(following, len(costs)):
            total = cost + costs[run]
            if total >= limit:
                break
            if _touches(runs, chosen, run):
                continue
            if syndrome == runs[run, 2]:
                limit, best = total, chosen | 1 << run
            else:
                pending.append((chosen | 1 << run, run + 1, syndrome ^ runs[run, 2], total))
    flipped = 0
    for run in range(len(costs)):
        if best >> run & 1:
            for index in range(runs[run, 0], runs[run, 1] + 1):
                bits[index] = -bits[index]
            flipped += runs[run, 1] + 1 - runs[run, 0]
    return flipped, math.exp(-limit) if best else 0.0


@kernel
def _touches(runs: Integers, chosen: int, run: int) -> bool:
    """Whether `run` meets a chosen one: together they are another run, or none."""
    for other in range(run):
        apart = runs[other, 0] > runs[run, 1] + 1 or runs[run, 0] > runs[other, 1] + 1
        if chosen >> other & 1 and not apart:
            return True
    return False
