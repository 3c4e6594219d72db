"""How a transmitter starts a burst, which differs even between units of one model.

Its power ramps up, its synthesiser rings as it settles, and it sends bare carrier for
a while before the preamble. The hop channel and the carrier's offset are taken out.
"""

import math

import numpy as np

from rffid.arrays import Floats, Samples, kernel, single
from rffid.burst import Fields
from rffid.drone.downmix import LEAD
from rffid.drone.front_end import turns_of

# Microseconds from the onset.
_RAMP_EDGES = np.arange(-4.0, 6.1, 0.625)
_COURSE_EDGES = np.r_[-1:6, 6:16:2, 16:64:4, 64:193:8].astype(float)
_BARE_US = 160  # the latest that modulation is expected to start
_CONDITIONS = 9
FEATURES = len(_RAMP_EDGES) - 1 + 2 * (len(_COURSE_EDGES) - 1) + _CONDITIONS


def turn_on(samples: Samples, fields: Fields) -> Floats:
    return _features(samples, fields["rate"] / 1e6, fields["bandwidth_hz"] / 1e6, fields["snr_db"])


@kernel
def onset_of(samples: Samples) -> tuple[float, float]:
    """Where the power passes half of its level, in samples, and that level."""
    level, body = 1e-300, samples[LEAD : max(len(samples) - LEAD, LEAD + 1)]
    for value in body:
        level += (float(value.real) ** 2 + float(value.imag) ** 2) / len(body)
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
    for n in range(count):
        now, following = samples[n] * scale, samples[n + 1] * scale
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
    conditions = (
        bare_end / per_us,
        math.sqrt(bareness / per_us),
        math.log(deviation + 1e-4),
        spread / (deviation + 1e-4),
        math.log(sizes[body].std() + 1e-3),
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
    row: Floats = np.concatenate((*parts, np.array(conditions))).astype(np.float32).reshape(1, -1)
    return row


@kernel
def _tones(steps: Floats) -> tuple[float, float, float]:
    """The middle of the upper and lower frequencies, half their distance, and their blur.

    Unlike the mean, the middle doesn't move with the share of ones in the payload.
    """
    total = float(steps.sum())
    centre, deviation = total / len(steps), 0.0
    for _ in range(2):
        upper = above = single(0)
        for step in steps:
            upper += step * single(step > centre)
            above += single(step > centre)
        high, low = upper / max(above, 1), (total - upper) / max(len(steps) - above, 1)
        centre, deviation = (high + low) / 2, abs(high - low) / 2
    return centre, deviation, np.abs(np.abs(steps - single(centre)) - single(deviation)).mean()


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
    means: Floats = np.diff(np.interp(edges, np.arange(len(sums)), sums)) / np.diff(edges)
    return means
