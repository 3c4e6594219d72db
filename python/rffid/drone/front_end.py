"""What the link model sees of a burst: statistics of its modulation.

None of them depends on the burst's level, phase or hop channel, or on its bits beyond
what its link makes them repeat. They are the spectrum, the lags at which the burst
repeats itself, the spread of its frequency and level, and the rhythms of those two.
"""

import math

import numpy as np
from scipy import fft

from rffid.arrays import Floats, Integers, Samples, kernel, single
from rffid.burst import Fields
from rffid.drone.downmix import LEAD, LENGTH

_HEAD = 128  # samples in which a wide burst's training symbols lie


def _bands(last: int, count: int) -> Integers:
    """Edges of bands that widen in proportion, from 1 to `last`."""
    edges: Integers = np.unique(np.geomspace(1, last, count).round().astype(np.int64))
    return edges


_SPECTRUM_BANDS = np.linspace(0, LENGTH, 65).astype(np.int64)
_LAG_BANDS = _bands(LENGTH // 2, 90)
_RHYTHM_BANDS = _bands(LENGTH // 2 + 1, 130)
_HEAD_LAGS = np.array([1, 2, 4, 8, 13, 16, 26, 32, 51, 64])
_STEP_BINS, _LEVEL_BINS, _COURSE_BINS, _SCALARS = 32, 12, 16, 6
FEATURES = (
    _SCALARS
    + sum(len(bands) - 1 for bands in (_SPECTRUM_BANDS, _LAG_BANDS, *[_RHYTHM_BANDS] * 3))
    + len(_HEAD_LAGS)
    + 2 * _STEP_BINS
    + _LEVEL_BINS
    + 3 * _COURSE_BINS
)


def modulation(samples: Samples, fields: Fields) -> dict[str, Floats]:
    """The `drone-modulation` front end."""
    if not 2 * LEAD < len(samples) <= LENGTH:
        raise ValueError(f"a burst has {2 * LEAD + 1} to {LENGTH} samples, not {len(samples)}")
    body = samples[LEAD:-LEAD]
    series, counts = _series(body)
    spectra = fft.fft(series, overwrite_x=True)
    power = spectra[0].real ** 2 + spectra[0].imag ** 2
    scalars = [
        math.log(fields["duration_s"]),
        math.log(fields["bandwidth_hz"] + 1e4),
        math.log(fields["rate"]),
        min(fields["snr_db"], 30),
        fields["at_edge"],
        # How much of the band the radio showed; beyond twice the burst, it's all the same.
        min(fields["stream_rate"] / (fields["bandwidth_hz"] + 1e4), 2),
    ]
    pooled = _pooled(power, fft.rfft(power), spectra[1], spectra[2], len(body))
    return {"features": np.concatenate([scalars, counts, pooled], dtype=np.float32)[None]}


@kernel
def _series(body: Samples) -> tuple[Samples, Floats]:
    """The series to transform, and the features that need no transform.

    Rows: the burst; its frequency and, as the imaginary part, that squared; its power.
    """
    count = len(body)
    series = np.zeros((3, LENGTH), np.complex64)
    total = 1e-300
    for n in range(count):
        total += abs(complex(body[n])) ** 2
    x = series[0]
    x[:count] = body * single(math.sqrt(count / total))

    steps, levels = np.zeros((2, _STEP_BINS), np.float32), np.zeros(_LEVEL_BINS, np.float32)
    course = np.zeros((3, _COURSE_BINS), np.float32)
    share = single(1 / count)
    for n in range(count):
        power = x[n].real * x[n].real + x[n].imag * x[n].imag
        step = turns_of(x[n] * x[max(n - 1, 0)].conjugate())
        stride = turns_of(x[n] * x[max(n - 4, 0)].conjugate())
        # A weak sample's phase is mostly noise.
        weight = min(power, single(1))
        steps[0, min(max(int((step * 2 + 0.5) * _STEP_BINS), 0), _STEP_BINS - 1)] += weight * share
        steps[1, min(int((stride + 0.5) * _STEP_BINS), _STEP_BINS - 1)] += weight * share
        levels[min(int(math.sqrt(power) * _LEVEL_BINS / 2), _LEVEL_BINS - 1)] += share
        frequency = 8 * weight * step
        series[1, n], series[2, n] = complex(frequency, frequency * frequency), power - 1
        part = n * _COURSE_BINS // LENGTH
        course[0, part] += power
        course[1, part] += frequency
        course[2, part] += frequency * frequency
    series[1, :count] -= series[1, :count].mean()

    head = np.empty(len(_HEAD_LAGS), np.float32)
    for index, lag in enumerate(_HEAD_LAGS):
        head[index] = abs((x[lag : lag + _HEAD] * x[:_HEAD].conjugate()).sum()) / _HEAD
    course *= _COURSE_BINS / LENGTH
    return series, np.concatenate((np.sqrt(steps.ravel()), np.sqrt(levels), course.ravel(), head))


@kernel
def turns_of(value: complex) -> float:
    """The phase in turns, to a thousandth: several times faster than atan2."""
    x, y = abs(value.real), abs(value.imag)
    ratio = min(x, y) / (max(x, y) + 1e-30)
    turns = ratio * (0.125 + 0.0435 * (1 - ratio))
    turns = 0.25 - turns if y > x else turns
    return math.copysign(0.5 - turns if value.real < 0 else turns, value.imag)


@kernel
def _pooled(power: Floats, lags: Samples, frequency: Samples, level: Samples, count: int) -> Floats:
    # Two real series share one transform, and its symmetry parts them again.
    half = LENGTH // 2 + 1
    ahead, behind = frequency[:half], frequency[(LENGTH - np.arange(half)) % LENGTH].conjugate()
    spectrum = np.roll(power, LENGTH // 2).reshape(len(_SPECTRUM_BANDS) - 1, -1).sum(axis=1)
    return np.concatenate(
        (
            np.log(spectrum / (count * LENGTH) + 1e-5),
            np.sqrt(_peaks(lags, _LAG_BANDS)) / (count * LENGTH),
            np.log(_peaks(ahead + behind, _RHYTHM_BANDS) / count + 1e-3),
            np.log(_peaks(ahead - behind, _RHYTHM_BANDS) / count + 1e-3),
            np.log(_peaks(level, _RHYTHM_BANDS) / count + 1e-3),
        )
    )


@kernel
def _peaks(values: Samples, edges: Integers) -> Floats:
    """The greatest power in each band, so that a line shows however wide its band."""
    peaks = np.zeros(len(edges) - 1)
    for band in range(len(peaks)):
        for k in range(edges[band], edges[band + 1]):
            peaks[band] = max(peaks[band], values[k].real ** 2 + values[k].imag ** 2)
    return peaks
