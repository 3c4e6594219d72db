"""Splits a spectrogram into bursts, strongest first.

A cell that stands above everything accounted for so far seeds a region, which grows in
frequency and in time by turns, to edges set by its own level. Its power and its skirts
are then accounted for. So the splatter of a strong burst is no second burst, two
bursts whose skirts touch stay two, and a hopper is seen through a Wi-Fi frame.
"""

import math

import numpy as np

from rffid.arrays import Floats, Records, bare_kernel, kernel, single
from rffid.drone.frequency_edges import EDGE, band_around, spectrum_of
from rffid.drone.picture import Box, Picture, inner_columns
from rffid.drone.spectrogram import COLUMN
from rffid.drone.time_edges import extend

REGION = np.dtype(
    [
        ("start", "i8"),  # frames
        ("stop", "i8"),
        ("low", "f8"),  # bins
        ("high", "f8"),
        ("power", "f8"),  # above the floor, summed over its bins
        ("floor", "f8"),  # of one bin
    ]
)

# Columns averaged, and the multiples of the floor and of known bursts that a seed tops.
# Noise reaches either less than once in a hundred million cells.
_SEED_SCALES = ((1, 5.0, 7.0), (8, 2.1, 3.5))
_SEED = np.dtype([("column", "i8"), ("bin", "i8"), ("scale", "i8"), ("strength", "f8")])
_LEAST_EVIDENCE = 30.0  # nats
# The least that each round listens to on either side of a seed, which may be a bare
# carrier or one end of a slow chirp.
_REACHES_HZ = (0.9e6, 0.6e6, 0.6e6, 0.6e6)


@kernel
def find_regions(picture: Picture, longest: int, is_final: bool) -> tuple[Records, int]:
    """The bursts that have ended, and the first frame of any that is still on the air.

    Ended bursts are added to `picture.known`, and so aren't found again.
    """
    settled = picture.known
    picture = Picture(picture.power, picture.columns, picture.floor, settled.copy(), picture.bin_hz)
    seeds = _seeds(picture)
    regions, count = np.empty(len(seeds), REGION), 0
    first_open = len(picture.power)
    while len(seeds):
        column, k, scale = _take_strongest(seeds)
        box, excess, evidence, is_open = _grow(picture, column, _SEED_SCALES[scale][0], k)
        is_ended = not is_open or is_final or box.stop - box.start >= longest
        skirts, splatter = _skirts(picture, box, excess)
        _account_for(picture.known, box, skirts, splatter)
        seeds = seeds[1 : 1 + _sift(picture, box, seeds[1:])]
        if not is_ended:
            first_open = min(first_open, box.start)
            continue
        _account_for(settled, box, skirts, splatter)
        if evidence > _LEAST_EVIDENCE:
            _describe(picture, box, excess, regions[count])
            count += 1
    return regions[:count], first_open


@kernel
def _seeds(picture: Picture) -> Records:
    """Local peaks that top their threshold."""
    count, bins = picture.columns.shape
    power, floor, known = picture.columns, picture.floor, picture.known
    seeds = np.empty(count * bins * 5 // 4 + 1, _SEED)
    excess, over = np.empty((2, bins), np.float32)
    found = 0
    for scale, (length, floors, knowns) in enumerate(_SEED_SCALES):
        for first in range(0, count - length + 1, (length + 1) // 2):
            for k in range(bins):
                excess[k] = over[k] = 0
            for column in range(first, first + length):
                for k in range(bins):
                    excess[k] += power[column, k] - floor[column, k]
                    limit = single(floors) * floor[column, k] + single(knowns) * known[column, k]
                    over[k] += power[column, k] - limit
            tops = np.int32(0)
            for k in range(bins):
                tops += np.int32(over[k] > 0)
            for k in range(bins if tops else 0):
                if over[k] > 0 and _is_peak(excess, k):
                    # Ranked by what lasts: a chirp within a wide burst is strong, but briefly.
                    around, total = range(max(first - 1, 0), min(first + length + 1, count)), 0.0
                    for column in around:
                        total += power[column, k]
                    seed = seeds[found]
                    seed["column"], seed["bin"], seed["scale"] = first, k, scale
                    seed["strength"] = total / len(around)
                    found += 1
    return seeds[:found]


@kernel
def _take_strongest(seeds: Records) -> tuple[int, int, int]:
    """Its column, bin and scale. The first seed takes its place."""
    best = 0
    for index in range(len(seeds)):
        if seeds[index]["strength"] > seeds[best]["strength"]:
            best = index
    taken = seeds[best]["column"], seeds[best]["bin"], seeds[best]["scale"]
    seeds[best] = seeds[0]
    return taken


@bare_kernel
def _sift(picture: Picture, box: Box, seeds: Records) -> int:
    """Moves those that `box` hasn't accounted for to the front, and counts them."""
    first, last, count = box.start // COLUMN - _SEED_SCALES[-1][0], box.stop // COLUMN + 1, 0
    for index in range(len(seeds)):
        column, k, scale = seeds[index]["column"], seeds[index]["bin"], seeds[index]["scale"]
        if not first <= column <= last or _is_seed(picture, column, k, scale):
            seeds[count] = seeds[index]
            count += 1
    return count


@bare_kernel
def _is_peak(values: Floats, k: int) -> bool:
    for other in range(max(k - 2, 0), min(k + 3, len(values))):
        if values[other] > values[k]:
            return False
    return True


@bare_kernel
def _is_seed(picture: Picture, first: int, k: int, scale: int) -> bool:
    length, floors, knowns = _SEED_SCALES[scale]
    over = 0.0
    for column in range(first, first + length):
        over += picture.columns[column, k] - floors * picture.floor[column, k]
        over -= knowns * picture.known[column, k]
    return over > 0


@kernel
def _grow(picture: Picture, column: int, length: int, k: int) -> tuple[Box, Floats, float, bool]:
    """A seed's box, its spectrum, the evidence for it, and whether it may go on."""
    bins = picture.power.shape[1]
    anchor = _strongest_frame(picture, column, length, k)
    start = max(column - (length == 1), 0) * COLUMN
    stop = min((column + length + (length == 1)) * COLUMN, len(picture.power))
    box = Box(start, stop, max(k - 1, 0), min(k + 1, bins - 1))
    evidence, is_open = 0.0, False
    excess, background = spectrum_of(picture, box)
    for reach_hz in _REACHES_HZ:
        reach = math.ceil(reach_hz / picture.bin_hz - 0.5)
        low, high = band_around(picture, box, excess, background, k)
        heard = Box(0, 0, max(min(low, k - reach), 0), min(max(high, k + reach), bins - 1))
        weights = np.empty((2, heard.high + 1 - heard.low), np.float32)
        after, stop, is_open = extend(picture, heard, excess, anchor, 1, weights)
        before, start, _ = extend(picture, heard, excess, anchor - 1, -1, weights)
        evidence, previous = after + before, box
        box = Box(min(start + 1, anchor), max(stop, anchor + 1), low, high)
        if box == previous:
            break
        excess, background = spectrum_of(picture, box)
        k = low + int(np.argmax(excess[low : high + 1]))
    return box, excess, evidence, is_open


@kernel
def _strongest_frame(picture: Picture, column: int, length: int, k: int) -> int:
    clear = (
        picture.columns[column : column + length, k]
        - 3 * picture.known[column : column + length, k]
    )
    first = (column + int(np.argmax(clear))) * COLUMN
    return first + int(np.argmax(picture.power[first : first + COLUMN, k]))


@kernel
def _skirts(picture: Picture, box: Box, excess: Floats) -> tuple[Floats, Floats]:
    """The spectrum to blame on a burst while it is on, and as it switches.

    Outside its band that is only what lasts as long as it does, under an emission mask.
    """
    bins = len(excess)
    top, half = excess[box.low : box.high + 1].max(), (box.high + 1 - box.low) / 2
    first, last = inner_columns(box)
    parts = min(max((last - first) // 4, 1), 4)
    lasting, mean = np.full(bins, np.inf, np.float32), np.empty(bins, np.float32)
    for part in range(parts):
        begin = first + (last - first) * part // parts
        end = first + (last - first) * (part + 1) // parts
        mean[:] = 0
        for column in range(begin, end):
            for k in range(bins):
                mean[k] += picture.columns[column, k] - picture.floor[column, k]
        for k in range(bins):
            lasting[k] = min(lasting[k], max(mean[k] / (end - begin), 0))
    skirts, splatter = excess.copy(), np.empty(bins, np.float32)
    for k in range(bins):
        # Round the band's ends too, where a signal at one edge aliases to the other.
        away = min((box.low - k) % bins, (k - box.high) % bins) / half
        splatter[k] = top * (1e-3 + EDGE / (1 + away**2))
        if not box.low <= k <= box.high:
            skirts[k] = min(max(1.5 * lasting[k], 0.25 * excess[k]), splatter[k])
        splatter[k] = max(skirts[k], splatter[k] / 4)
    return skirts, splatter


@bare_kernel
def _account_for(known: Floats, box: Box, skirts: Floats, splatter: Floats) -> None:
    first, last = box.start // COLUMN, (box.stop - 1) // COLUMN
    for column in range(
        max(box.start - 2, 0) // COLUMN, min((box.stop + 1) // COLUMN + 1, len(known))
    ):
        spectrum = skirts if first < column < last else splatter
        share = single(1 if first <= column <= last else 0.05)
        for k in range(len(spectrum)):
            known[column, k] += share * spectrum[k]


@kernel
def _describe(picture: Picture, box: Box, excess: Floats, region: np.void) -> None:
    inside = excess[box.low : box.high + 1]
    region["start"], region["stop"] = box.start, box.stop
    region["power"] = inside.sum()
    region["floor"] = np.median(picture.floor[box.start // COLUMN, box.low : box.high + 1])
    # The two bins at each edge count by how full they are.
    filled = np.minimum(inside / max(np.median(inside), 1e-30), 1)
    edge = min(len(inside) // 2, 2)
    region["low"] = box.low - 0.5 + edge - filled[:edge].sum()
    region["high"] = box.high + 0.5 - edge + filled[len(inside) - edge :].sum()
