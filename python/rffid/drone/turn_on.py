"""How a transmitter starts a burst, which differs even between units of one model.

Its power ramps up, its synthesiser rings as it settles, and it sends bare carrier for
a while before the preamble. The hop channel and the carrier's offset are taken out.
"""

import math
from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from rffid.arrays import Flags, Floats, Integers, Samples, double, kernel, single
from rffid.burst import Burst, end_to_end
from rffid.drone.downmix import LEAD
from rffid.drone.front_end import turns_of

# Microseconds from the onset.
_RAMP_EDGES = np.arange(-4.0, 6.1, 0.625)
_COURSE_EDGES = np.r_[-1:6, 6:16:2, 16:64:4, 64:193:8].astype(float)
_BARE_US = 160  # the latest that modulation is expected to start
_CONDITIONS = 9
_MEASURES = itemgetter("rate", "bandwidth_hz", "snr_db")
FEATURES = len(_RAMP_EDGES) - 1 + 2 * (len(_COURSE_EDGES) - 1) + _CONDITIONS


def turn_on(bursts: Sequence[Burst]) -> Floats:
    """The `turn_on` features, with a row for each burst."""
    return _rows(*end_to_end(bursts), np.array([_MEASURES(fields) for _, fields in bursts], float))


@kernel
def _rows(samples: Samples, bounds: Integers, measures: Floats) -> Floats:
    rows = np.empty((len(measures), FEATURES), np.float32)
    for index in range(len(rows)):
        rate, bandwidth_hz, snr_db = measures[index]
        burst = samples[bounds[index] : bounds[index + 1]]
        rows[index] = _features(burst, rate / 1e6, bandwidth_hz / 1e6, snr_db)
    return rows


@kernel
def onset_of(samples: Samples) -> tuple[float, float]:
    """Where the power passes half of its level, in samples, and that level."""
    level, body = 1e-300, samples[LEAD : max(len(samples) - LEAD, LEAD + 1)]
    for n in range(len(body)):
        level += (double(body[n].real) ** 2 + double(body[n].imag) ** 2) * (1 / len(body))
    count = min(3 * LEAD, len(samples))
    shares = np.empty(count)
    for n in range(count):
        shares[n] = (float(samples[n].real) ** 2 + float(samples[n].imag) ** 2) / level
    rough = int(np.argmin(np.cumsum(np.minimum(shares, 1) - 0.4))) + 1
    # The energy around the crossing places it within a sample.
    end = min(rough + 4, count)
    return end - 0.5 - np.minimum(shares[max(rough - 4, 0) : end], 1.1).sum(), level


@kernel
def _features(samples: Samples, per_us: float, bandwidth_mhz: float, snr_db: float) -> Floats:
    onset, level = onset_of(samples)
    count, scale = len(samples) - 1, single(1 / math.sqrt(level))
    sizes, steps = np.empty(count, np.float32), np.empty(count, np.float32)
    later = samples[1:]
    for n in range(count):
        now, following = samples[n] * scale, later[n] * scale
        sizes[n] = math.sqrt(now.real * now.real + now.imag * now.imag)
        steps[n] = turns_of(following * now.conjugate()) * single(per_us)
    start = min(max(int(onset), 0), count - 1)
    body = slice(min(start + int(_BARE_US * per_us), (start + count) // 2), count)
    centre, deviation, spread = _tones(steps[body])

    watched = min(start + int(_COURSE_EDGES[-1] * per_us) + 4, count)
    offsets = (steps[:watched] - single(centre)) * np.minimum(2 * sizes[:watched], single(1))
    smooth = np.abs(offsets[:-2] + 2 * offsets[1:-1] + offsets[2:]) / single(4 * deviation + 1e-6)
    edges = onset + _COURSE_EDGES * per_us
    bare_end, bareness = _bare_carrier(smooth[start : start + int(_BARE_US * per_us)])
    flutter = sizes[body] - single(_sum(sizes[body]) / len(sizes[body]))
    conditions = (
        bare_end / per_us,
        math.sqrt(bareness / per_us),
        math.log(deviation + 1e-4),
        spread / (deviation + 1e-4),
        math.log(math.sqrt(_sum(flutter * flutter) / len(flutter)) + 1e-3),
        (onset - LEAD) / per_us,
        math.log(per_us),
        math.log(bandwidth_mhz + 0.01),
        min(snr_db, 40.0),
    )
    parts = (
        _means(sizes[:watched], onset + 0.5 + _RAMP_EDGES * per_us),
        _means(offsets, edges),
        _means(smooth, edges - 1),
    )
    return np.concatenate((*parts, np.array(conditions)))


@kernel
def _tones(steps: Floats) -> tuple[float, float, float]:
    """The middle of the upper and lower frequencies, half their distance, and their blur.

    Unlike the mean, the middle doesn't move with the share of ones in the payload.
    """
    total, blur = _sum(steps), single(0)
    centre, deviation = total / len(steps), 0.0
    for _ in range(2):
        upper = above = single(0)
        for n in range(len(steps)):
            is_above = single(steps[n] > single(centre))
            upper, above = upper + steps[n] * is_above, above + is_above
        high, low = upper / max(above, 1), (total - upper) / max(len(steps) - above, 1)
        centre, deviation = (high + low) / 2, abs(high - low) / 2
    for n in range(len(steps)):
        blur += abs(abs(steps[n] - single(centre)) - single(deviation))
    return centre, deviation, blur / len(steps)


@kernel
def _sum(values: Floats | Flags) -> float:
    total = 0.0
    for n in range(len(values)):
        total += values[n]
    return total


@kernel
def _bare_carrier(offsets: Floats) -> tuple[int, float]:
    """The end of the stretch that keeps nearest to the centre, and the evidence for it."""
    end, best, running = 0, 0.0, 0.0
    for n in range(len(offsets)):
        running = max(running + 0.5 - offsets[n], 0.0)
        if running > best:
            end, best = n, running
    return end, best


@kernel
def _means(values: Floats, edges: Floats) -> Floats:
    """The mean between each two edges, which may fall within a sample."""
    sums = np.zeros(len(values) + 1)
    sums[1:] = np.cumsum(values)
    reached = np.empty(len(edges))
    for index, edge in enumerate(edges):
        place = min(max(edge, 0.0), len(values))
        n = min(int(place), len(values) - 1)
        reached[index] = sums[n] + (place - n) * values[n]
    means: Floats = (reached[1:] - reached[:-1]) / (edges[1:] - edges[:-1])
    return means
