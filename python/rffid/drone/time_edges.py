"""Where a burst begins and ends in time."""

import math

import numpy as np

from rffid.arrays import Floats, Samples, bare_kernel, kernel, single
from rffid.drone.picture import Box, Picture
from rffid.drone.spectrogram import COLUMN

_END_EVIDENCE = 24.0  # nats: one quiet frame for a wide burst, several for a narrow one
_CHIRP_FRAMES = 32
_FEWEST_BLOCKS = 12


@bare_kernel
def extend(
    picture: Picture, band: Box, excess: Floats, frame: int, step: int, weights: Floats
) -> tuple[float, int, bool]:
    """Walk from `frame`, summing the evidence that the burst is on, to where it peaks.

    Returns that peak, the first frame beyond it, and whether the picture ended first.
    `weights` is room for two rows as wide as `band`.
    """
    low, count = band.low, band.high + 1 - band.low
    freedom = max(count / 1.9, 1.0)  # the taper makes neighbouring bins alike
    is_wide, ours = freedom > 7, excess[low:]
    # Against the floor and the known bursts, and against the floor alone.
    with_known, alone = weights[0], weights[1]
    # No narrow burst within a wide one's band may keep it going.
    most = single((2.5 if is_wide else 1e6) * ours[:count].sum() / count)
    total, best, beyond, column = 0.0, 0.0, frame, -1
    slope = offset = 0.0
    while 0 <= frame < len(picture.power):
        if frame // COLUMN != column:
            column = frame // COLUMN
            floor, known = picture.floor[column][low:], picture.known[column][low:]
            beside = single(0 if is_wide else _beside(picture.columns, picture.floor, column, band))
            for k in range(count):
                others = known[k] if known[k] > beside else beside
                with_known[k] = single(1) / (single(count) * (floor[k] + others))
            for k in range(count if is_wide else 0):
                alone[k] = single(1) / (single(count) * floor[k])
            slope, offset = _evidence_line(1 + _level(with_known, ours, most), freedom)
        cells = picture.power[frame][low:]
        level = _level(with_known, cells, most)
        evidence = slope * level - offset
        # A known burst may fill only part of its column, which many bins can tell.
        if is_wide and level < 0.4:
            alone_slope, alone_offset = _evidence_line(1 + _level(alone, ours, most), freedom)
            evidence = alone_slope * _level(alone, cells, most) - alone_offset
        total += min(evidence, _END_EVIDENCE / 2)
        frame += step
        if total > best:
            best, beyond = total, frame
        elif total < best - _END_EVIDENCE:
            # Except a chirp, such as DroneID's, in the middle of one.
            is_brief = is_wide and abs(frame - beyond) < _CHIRP_FRAMES
            if not (is_brief and _is_chirping(picture, beyond, low, with_known)):
                return best, beyond, False
            total = best - _END_EVIDENCE
    return best, beyond, True


@bare_kernel
def _beside(power: Floats, floor: Floats, column: int, band: Box) -> float:
    """The power of whatever lies on both sides of a narrow band, and so under it too."""
    least, bins = np.inf, power.shape[1]
    for first in (band.low - 5, band.high + 3):
        if 0 <= first <= bins - 3:
            side = 0.0
            for k in range(first, first + 3):
                side += (power[column, k] - 2 * floor[column, k]) / 3
            least = min(least, side)
    return least if least < np.inf and bins > 16 else 0.0


@bare_kernel
def _is_chirping(picture: Picture, around: int, low: int, weights: Floats) -> bool:
    """Whether one bin holds much of a wide band's power in the frames `around` one."""
    # Evenly spread, the strongest of n bins holds about (log(n) + 0.6) / n of it.
    share = min(2.5 * (math.log(len(weights)) + 0.6) / len(weights), 0.36)
    peaked = 0
    for frame in range(max(around - 3, 0), min(around + 4, len(picture.power))):
        total = most = single(0)
        for k in range(len(weights)):
            level = picture.power[frame, low + k] * weights[k]
            total, most = total + level, max(most, level)
        peaked += most > share * total
    return peaked >= 3


@kernel
def _evidence_line(on: float, freedom: float) -> tuple[float, float]:
    """The log odds that a burst is on are slope * level - offset, with noise at level 1."""
    # Far under a strong burst is off, even where that is above the floor.
    off = max(on / 40, 1.0)
    return freedom * (1 / off - 1 / on), freedom * math.log(on / off) + 0.05


@bare_kernel
def _level(weights: Floats, power: Floats, most: float) -> float:
    """The weighted sum of the first of `power`. No bin counts for over `most` above noise."""
    total, noise = single(0), single(4) / single(len(weights))
    for k in range(len(weights)):
        value, limit = weights[k] * power[k], weights[k] * most + noise
        total += value if value < limit else limit
    return total


@kernel
def between_silences(samples: Samples, block: int, power: float) -> list[tuple[int, int]]:
    """The pieces of a burst of this `power` that silences of one `block` or more part.

    Such silences are too short for a spectrogram. Far louder pieces are other bursts.
    """
    parts = samples.view(np.float32)
    count = len(samples) // block
    pieces, first, energy = [], 0, 0.0
    for index in range(count + 1):
        values, level = parts[2 * index * block :][: 2 * block * (index < count)], single(0)
        for n in range(len(values)):
            level += values[n] * values[n]
        if level > power * block / 100:
            energy += level
            continue
        if index - first >= _FEWEST_BLOCKS and energy < 5 * power * block * (index - first):
            pieces.append((first * block, index * block))
        first, energy = index + 1, 0.0
    return pieces
