"""Where frames may start. Every threshold is a ratio, so gain doesn't matter."""

import numpy as np

from rffid.arrays import Floats, Samples, kernel, single
from rffid.levels import low_quantile

_PULSE_CHIPS = (0, 2, 7, 9)
# Only those two chips clear of any pulse: a narrow receiver smears into the rest.
_GAP_CHIPS = (4, 5, 11, 12, 13, 14)
_CELL_CHIPS = 16
# Noise alone averages 1.35 times its quietest cells, the weakest readable frame 2.
_DATA_OVER_FLOOR = 1.65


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
    cell = round(_CELL_CHIPS * per_chip)
    levels = np.empty(len(envelope) // cell, np.float32)
    for index in range(len(levels)):
        # In a fixed number of lanes and a remainder, which the compiler makes short work of.
        total, at = single(0), np.uint64(index * cell)
        for lane in range(cell // 16):
            for n in range(16):
                total += envelope[at + np.uint64(16 * lane + n)]
        for n in range(cell // 16 * 16, cell):
            total += envelope[at + np.uint64(n)]
        levels[index] = total / cell
    floor = low_quantile(levels[:: len(levels) // 256 + 1], 50)

    pulses = np.array([round(chip * per_chip) for chip in _PULSE_CHIPS], np.uint64)
    gaps = np.array([round(chip * per_chip) for chip in _GAP_CHIPS], np.uint64)
    found = np.empty(last - first)
    count, best = 0, 0.0
    for index in range(first // cell, last // cell + 1):
        data = 0.0
        for later in range(2, 8):
            data += levels[index + later] / 6
        if data <= _DATA_OVER_FLOOR * floor:
            continue
        loudest_gap = min(0.85 * data, 0.5 * data + 1.5 * floor)
        for n in range(max(index * cell, first), min((index + 1) * cell, last)):
            at = np.uint64(n)
            gap = single(0)
            for k in range(6):
                gap += envelope[at + gaps[k]]
            gap *= single(1 / 6)
            early = (envelope[at + pulses[0]] + envelope[at + pulses[1]]) / 2
            late = (envelope[at + pulses[2]] + envelope[at + pulses[3]]) / 2
            contrast = (early + late) / 2 - gap
            if (gap > loudest_gap) | (contrast < 0.3 * data):
                continue
            # Over gaps this quiet one pair will do: the other may be cut off.
            pair = max(early, late) if gap < 0.15 * data else min(early, late)
            if not max(0.6 * data, 1.15 * gap) < pair < 3 * data:
                continue
            if count and n - found[count - 1] < 1.1 * per_chip:
                if contrast <= best:
                    continue
                count -= 1
            found[count], best = n, contrast
            count += 1
    return found[:count]
