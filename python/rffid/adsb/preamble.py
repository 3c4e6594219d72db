"""Where frames may start. Every threshold is a ratio, so gain doesn't matter."""

import numpy as np

from rffid.arrays import Floats, Samples, kernel

_PULSE_CHIPS = (0, 2, 7, 9)
# Only those two chips clear of any pulse: a narrow receiver smears into the rest.
_GAP_CHIPS = (4, 5, 11, 12, 13, 14)
_CELL_CHIPS = 16
# Noise alone averages 1.35 times its quietest cells, the weakest readable frame 2.
_DATA_OVER_FLOOR = 1.65


@kernel
def envelope_of(samples: Samples, dc: complex, width: int, step: int) -> Floats:
    """Magnitude of the sum of `width` samples, every `step`; 0 where one is damaged."""
    envelope = np.empty((len(samples) - width) // step + 1, np.float32)
    offset = np.complex64(dc * width)
    if width == 1:
        for n in range(len(envelope)):
            total = samples[n] - offset
            envelope[n] = total.real * total.real + total.imag * total.imag
    else:
        for n in range(len(envelope)):
            total = -offset
            for k in range(width):
                total += samples[np.uint64(n * step + k)]
            envelope[n] = total.real * total.real + total.imag * total.imag
    for n in range(len(envelope)):
        envelope[n] = np.sqrt(envelope[n]) if envelope[n] < np.inf else np.float32(0)
    return envelope


@kernel
def find_preambles(envelope: Floats, per_chip: float, first: int, last: int) -> Floats:
    """Positions from `first` to `last` that may be the middle of a first pulse.

    The 48 us after a preamble tell a frame from noise far better than the preamble
    can, so only the stretches that pass that test are searched.
    """
    cell = round(_CELL_CHIPS * per_chip)
    levels = np.empty(len(envelope) // cell)
    for index in range(len(levels)):
        levels[index] = envelope[index * cell : (index + 1) * cell].sum() / cell
    lowest = len(levels) // 50
    floor = np.partition(levels, lowest)[lowest]

    pulses = np.array([round(chip * per_chip) for chip in _PULSE_CHIPS], np.uint64)
    gaps = np.array([round(chip * per_chip) for chip in _GAP_CHIPS], np.uint64)
    found = np.empty(last - first)
    count, best = 0, 0.0
    for index in range(first // cell, last // cell + 1):
        data = levels[index + 2 : index + 8].sum() / 6
        if data <= _DATA_OVER_FLOOR * floor:
            continue
        for n in range(max(index * cell, first), min((index + 1) * cell, last)):
            ahead = envelope[n:]
            gap = 0.0
            for k in range(6):
                gap += ahead[gaps[k]] / 6
            if gap > min(0.85 * data, 0.5 * data + 1.5 * floor):
                continue
            early = (ahead[pulses[0]] + ahead[pulses[1]]) / 2
            late = (ahead[pulses[2]] + ahead[pulses[3]]) / 2
            contrast = (early + late) / 2 - gap
            # Over gaps this quiet one pair will do: the other may be cut off.
            pair = max(early, late) if gap < 0.15 * data else min(early, late)
            if (
                not max(0.6 * data, 1.15 * gap) < pair < 3 * data
                or contrast < 0.3 * data
            ):
                continue
            if count and n - found[count - 1] < 1.1 * per_chip:
                if contrast <= best:
                    continue
                count -= 1
            found[count], best = n, contrast
            count += 1
    return found[:count]
