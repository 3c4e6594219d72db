"""Where frames may start. Every threshold is a ratio, so gain doesn't matter."""

import numpy as np

from rffid.arrays import Floats, Samples, bare_kernel, kernel, single
from rffid.levels import low_quantile

_CELL_CHIPS = 16
# Noise alone averages 1.35 times its quietest cells, the weakest readable frame 2.
_DATA_OVER_FLOOR, _HALF_OVER_FLOOR = 1.65, 1.55


@kernel
def envelope_of(samples: Samples, dc: complex, halvings: int, width: int) -> Floats:
    """The magnitude after a filter one chip long; 0 where a sample is damaged.

    The rate is halved `halvings` times, and then `width` samples are summed.
    """
    for _ in range(halvings):
        samples = _halved(samples)
    offset = np.complex64(dc * (width << halvings))
    second, third = samples[1:], samples[2:]
    envelope = np.empty(len(third), np.float32)
    for n in range(len(envelope)):
        total = samples[n] - offset
        if width > 1:
            total += second[n]
        if width > 2:
            total += third[n]
        power = total.real * total.real + total.imag * total.imag
        envelope[n] = np.sqrt(power if power < np.inf else single(0))
    return envelope


@kernel
def _halved(samples: Samples) -> Samples:
    sums = np.empty(len(samples) // 2, np.complex64)
    for n in range(len(sums)):
        sums[n] = samples[2 * n] + samples[2 * n + 1]
    return sums


@kernel
def find_preambles(envelope: Floats, per_chip: float, first: int, last: int) -> Floats:
    """Positions from `first` to `last` that may be the middle of a first pulse.

    The 48 us after a preamble tell a frame from noise far better than the preamble
    can, so only the stretches that pass that test are searched.
    """
    cell = 4 * round(_CELL_CHIPS * per_chip / 4)
    levels = _means_of_cells(envelope, cell)
    floor = low_quantile(levels[:: len(levels) // 256 + 1], 50)

    found, contrasts = np.empty(last - first), np.empty(-(-cell // 16) * 16, np.float32)
    count, best = 0, 0.0
    for index in range(first // cell, last // cell + 1):
        early = (levels[index + 2] + levels[index + 3] + levels[index + 4]) / 3
        late = (levels[index + 5] + levels[index + 6] + levels[index + 7]) / 3
        data = (early + late) / 2
        # Each half too, or the noise ahead of every strong frame would be searched.
        if data <= _DATA_OVER_FLOOR * floor or min(early, late) <= _HALF_OVER_FLOOR * floor:
            continue
        begin = max(index * cell, first)
        _contrasts(envelope, begin, per_chip, single(data), single(floor), contrasts)
        for n in range(begin, min((index + 1) * cell, last)):
            contrast = contrasts[n - begin]
            if not contrast:
                continue
            if count and n - found[count - 1] < 1.1 * per_chip:
                if contrast <= best:
                    continue
                count -= 1
            found[count], best = n, contrast
            count += 1
    return found[:count]


@kernel
def _means_of_cells(envelope: Floats, cell: int) -> Floats:
    """By way of sums of four, which a processor makes many of at once."""
    fours = np.empty(len(envelope) // 4, np.float32)
    for n in range(len(fours)):
        fours[n] = envelope[4 * n] + envelope[4 * n + 1] + envelope[4 * n + 2] + envelope[4 * n + 3]
    means = np.zeros(len(envelope) // cell, np.float32)
    for part in range(cell // 4):
        for index in range(len(means)):
            means[index] += fours[np.uint64(index * (cell // 4) + part)]
    means *= single(1 / cell)
    return means


@bare_kernel
def _contrasts(
    envelope: Floats, begin: int, per_chip: float, data: float, floor: float, out: Floats
) -> None:
    """Pulses over gaps for a preamble at each position from `begin`, or 0 if it can't be one.

    Without a branch, so that many positions are tried at once.
    """
    loudest_gap = single(min(0.85 * data, 0.5 * data + 1.5 * floor))
    for n in range(len(out)):
        at = begin + n
        early, late = _mean(envelope, at, per_chip, 0, 2), _mean(envelope, at, per_chip, 7, 9)
        # Only gaps two chips clear of any pulse: a narrow receiver smears into the rest.
        gap = _mean(envelope, at, per_chip, 4, 5) + _mean(envelope, at, per_chip, 11, 12)
        gap = (gap + _mean(envelope, at, per_chip, 13, 14)) * single(1 / 3)
        contrast = (early + late) * single(0.5) - gap
        # Over gaps this quiet one pair will do: the other may be cut off.
        pair = early if (early > late) == (gap < single(0.15) * data) else late
        is_clear = (gap <= loudest_gap) & (contrast >= single(0.3) * data)
        fits = (single(0.6) * data < pair) & (single(1.15) * gap < pair) & (pair < single(3) * data)
        out[n] = contrast if is_clear & fits else single(0)


@bare_kernel
def _mean(envelope: Floats, at: int, per_chip: float, chip: int, other: int) -> float:
    """Of two chips of a preamble that starts `at` a position."""
    first, second = np.uint64(at + round(chip * per_chip)), np.uint64(at + round(other * per_chip))
    return single(0.5) * single(envelope[first] + envelope[second])
