"""Where a burst begins and ends in frequency."""

import numpy as np

from rffid.arrays import Flags, Floats, bare_kernel, kernel, single
from rffid.drone.picture import Box, Picture, inner_columns
from rffid.drone.spectrogram import COLUMN

EDGE = 0.06  # of the spectrum's top
_WIDE_HZ = 2.5e6  # wider than a hopper, and so liable to notches from echoes
_NOTCH_HZ = 4e6


@kernel
def spectrum_of(picture: Picture, box: Box) -> tuple[Floats, Floats]:
    """The power that is unaccounted for during `box`, and the power that is."""
    bins = picture.power.shape[1]
    excess, background = np.zeros(bins, np.float32), np.zeros(bins, np.float32)
    first, last = inner_columns(box)
    scale = single(1 / _add_up(picture, box, excess, background))
    if box.stop - box.start < 2 * COLUMN and last - first < 3:
        # So short a burst may fill only part of its columns.
        excess[:] = 0
        for frame in range(box.start, box.stop):
            excess += picture.power[frame]
        excess = excess / single(box.stop - box.start) - background * scale
        return np.maximum(excess, single(0)), background * scale
    return np.maximum(excess * scale, single(0)), background * scale


@bare_kernel
def _add_up(picture: Picture, box: Box, excess: Floats, background: Floats) -> float:
    """Weighted sums over the columns of `box`, and the sum of their weights."""
    first, last = inner_columns(box)
    weights = 1e-30
    for column in range(first, last, (last - first) // 48 + 1):
        power, floor, known = picture.columns[column], picture.floor[column], picture.known[column]
        # Columns in which others are loud say least about this burst.
        ours = total = single(1e-30)
        for k in range(box.low, box.high + 1):
            ours += max(power[k] - known[k], single(0))
        for k in range(len(excess)):
            total += power[k]
        weight = (ours / total) ** 2
        weights += weight
        for k in range(len(excess)):
            excess[k] += weight * (power[k] - floor[k] - known[k])
            background[k] += weight * (floor[k] + known[k])
    return weights


@kernel
def _around(picture: Picture, box: Box) -> Floats:
    """The power above the floor just before `box` plus that just after it."""
    power = np.zeros(picture.power.shape[1], np.float32)
    for column in (box.start // COLUMN - 1, box.stop // COLUMN + 1):
        if 0 <= column < len(picture.columns):
            power += picture.columns[column] - picture.floor[column]
    return power


@kernel
def band_around(
    picture: Picture, box: Box, excess: Floats, background: Floats, k: int
) -> tuple[int, int]:
    """The bins around `k` that belong to one signal, across a wide one's notches."""
    level, bin_hz = excess.copy(), picture.bin_hz
    level[1:-1] = (excess[:-2] + 2 * excess[1:-1] + excess[2:]) / 4
    top, wide = level[k], _WIDE_HZ / bin_hz
    is_in = excess > np.maximum(EDGE * top, 0.7 * background)
    is_in |= level > np.maximum(3 * EDGE * top, 0.7 * background)
    is_hidden = ~is_in & (background > top)
    low = high = k
    for _ in range(2):
        high = _walk(level, is_in, is_hidden, high, 1, top, wide - (high - low))
        low = _walk(level, is_in, is_hidden, low, -1, top, wide - (high - low))
    # A narrow peak well above the wide signal around it is a burst of its own.
    pedestal = np.median(level[low : high + 1])
    if high - low > 3 * wide and top > 4 * pedestal:
        is_peak = level > pedestal + 0.15 * top
        first = _walk(level, is_peak, is_hidden, k, -1, top, wide)
        last = _walk(level, is_peak, is_hidden, k, 1, top, wide)
        if last - first < 0.8 * wide:
            return first, last
    gains = np.where(is_in, excess - single(0.75) * _around(picture, box), np.nan)
    high = _bridge(gains, is_hidden, high, 1, high - low >= wide, bin_hz)
    low = _bridge(gains, is_hidden, low, -1, high - low >= wide, bin_hz)
    return low, high


@bare_kernel
def _walk(
    level: Floats,
    is_in: Flags,
    is_hidden: Flags,
    edge: int,
    step: int,
    top: float,
    narrow_for: float,
) -> int:
    """Outward while the signal lasts. Within `narrow_for` bins, a valley also ends it."""
    start = valley = edge
    k = edge + step
    while 0 <= k < len(level) and (is_in[k] or (is_hidden[k] and abs(k - edge) <= 4)):
        if is_in[k]:
            if level[k] < level[valley]:
                valley = k
            is_deep = level[valley] < 0.25 * min(top, level[k])
            if is_deep and abs(valley - start) < narrow_for:
                return valley
            edge = k
        k += step
    return edge


@bare_kernel
def _bridge(
    gains: Floats, is_hidden: Flags, edge: int, step: int, is_wide: bool, bin_hz: float
) -> int:
    """Outward over notches, to stretches that are likely the rest of a wide burst.

    That takes two of three: this side is wide, that side is wide, and it comes and goes
    with this one, so that its `gains` are positive. They are NaN where there's no signal.
    """
    gap, run, gain = 0, 0, 0.0
    k = edge + step
    while -1 <= k <= len(gains) and gap * bin_hz <= _NOTCH_HZ:
        is_inside = 0 <= k < len(gains)
        if is_inside and not np.isnan(gains[k]):
            run, gain = run + 1, gain + gains[k]
        else:
            if run and is_wide + (run * bin_hz > _WIDE_HZ) + (gain > 0) >= 2:
                edge, gap, is_wide = k - step, 0, True
            gap, run, gain = gap + (not (is_inside and is_hidden[k])), 0, 0.0
        k += step
    return edge
