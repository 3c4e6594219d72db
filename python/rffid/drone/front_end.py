"""What the link model sees of a burst: statistics of its modulation.

None of them depends on the burst's level, phase or hop channel, or on its bits beyond
what its link makes them repeat. They are the spectrum, the lags at which the burst
repeats itself, the spread of its frequency and level, and the rhythms of those two.
"""

import math
from collections.abc import Sequence

import numpy as np

from rffid.arrays import Floats, Integers, Samples, double, kernel, single
from rffid.burst import Burst, Fields, end_to_end
from rffid.drone.downmix import LEAD, LENGTH
from rffid.fourier import Transform, transformed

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
_SPECTRAL = _SCALARS + 2 * _STEP_BINS + _LEVEL_BINS + 3 * _COURSE_BINS + len(_HEAD_LAGS)
FEATURES = _SPECTRAL + sum(
    len(each) - 1 for each in (_SPECTRUM_BANDS, _LAG_BANDS, *[_RHYTHM_BANDS] * 3)
)


def modulation(bursts: Sequence[Burst]) -> Floats:
    """The `drone-modulation` features, with a row for each burst."""
    rows = np.empty((len(bursts), FEATURES), np.float32)
    rows[:, :_SCALARS] = [_scalars(*burst) for burst in bursts]
    _fill(*end_to_end(bursts), Transform.of(3, LENGTH), Transform.of(LENGTH), rows)
    return rows


def _scalars(samples: Samples, fields: Fields) -> tuple[float, ...]:
    if not 2 * LEAD < len(samples) <= LENGTH:
        raise ValueError(f"a burst has {2 * LEAD + 1} to {LENGTH} samples, not {len(samples)}")
    return (
        math.log(fields["duration_s"]),
        math.log(fields["bandwidth_hz"] + 1e4),
        math.log(fields["rate"]),
        min(fields["snr_db"], 30),
        fields["at_edge"],
        # How much of the band the radio showed; beyond twice the burst, it's all the same.
        min(fields["stream_rate"] / (fields["bandwidth_hz"] + 1e4), 2),
    )


@kernel
def _fill(
    samples: Samples, bounds: Integers, series: Transform, lags: Transform, rows: Floats
) -> None:
    for index in range(len(rows)):
        body = samples[bounds[index] + LEAD : bounds[index + 1] - LEAD]
        rows[index, _SCALARS:_SPECTRAL] = _series(body, series.input)
        spectra, power = transformed(series), lags.input
        for k in range(LENGTH):
            power[k] = spectra[0, k].real ** 2 + spectra[0, k].imag ** 2
        rows[index, _SPECTRAL:] = _pooled(
            power, transformed(lags), spectra[1], spectra[2], len(body)
        )


@kernel
def _series(body: Samples, series: Samples) -> Floats:
    """Fills in the series to transform, and returns the features that need no transform.

    Rows: the burst; its frequency and, as the imaginary part, that squared; its power.
    """
    count, total = len(body), 1e-300
    for n in range(count):
        total += double(body[n].real) ** 2 + double(body[n].imag) ** 2
    x, frequencies, excesses = series[0], series[1], series[2]
    x[count:], frequencies[count:], excesses[count:] = 0, 0, 0
    scale, powers = single(math.sqrt(count / total)), np.empty(count, np.float32)
    for n in range(count):
        x[n] = body[n] * scale
        powers[n] = x[n].real * x[n].real + x[n].imag * x[n].imag
        excesses[n] = powers[n] - single(1)
    steps, strides = _turns_over(x[:count], 1), _turns_over(x[:count], 4)
    # A weak sample's phase is mostly noise.
    weights = np.minimum(powers, single(1))
    spreads = (
        _histogram(steps * single(2) + single(0.5), weights, _STEP_BINS),
        _histogram(strides + single(0.5), weights, _STEP_BINS),
        _histogram(np.sqrt(powers) * single(0.5), np.ones_like(powers), _LEVEL_BINS),
    )

    course, width = np.zeros((3, _COURSE_BINS), np.float32), LENGTH // _COURSE_BINS
    for part in range(-(-count // width)):
        power = mean = square = single(0)
        for n in range(np.uint64(part * width), np.uint64(min((part + 1) * width, count))):
            frequency = single(8) * weights[n] * steps[n]
            frequencies[n] = complex(frequency, frequency * frequency)
            power, mean, square = power + powers[n], mean + frequency, square + frequency**2
        course[:, part] = power, mean, square
    middle = np.complex64(complex(course[1].sum(), course[2].sum()) / count)
    for n in range(count):
        frequencies[n] -= middle

    head = np.empty(len(_HEAD_LAGS), np.float32)
    for index, lag in enumerate(_HEAD_LAGS):
        product, later = np.complex64(0), x[lag:]
        for n in range(_HEAD):
            product += later[n] * x[n].conjugate()
        head[index] = abs(product) / _HEAD
    return np.concatenate((*spreads, course.ravel() * single(1 / width), head))


@kernel
def _turns_over(samples: Samples, lag: int) -> Floats:
    """Each sample's phase against that of the one `lag` before it, or else of the first."""
    turns = np.empty(len(samples), np.float32)
    for n in range(min(lag, len(samples))):
        turns[n] = turns_of(samples[n] * samples[0].conjugate())
    later, rest = samples[lag:], turns[lag:]
    for n in range(len(later)):
        rest[n] = turns_of(later[n] * samples[n].conjugate())
    return turns


@kernel
def _histogram(values: Floats, weights: Floats, bins: int) -> Floats:
    """The root of each bin's share, for values from 0 to 1; the end bins take the rest."""
    places = np.empty(len(values), np.uint8)
    for n in range(len(values)):
        places[n] = min(max(np.int32(values[n] * single(bins)), np.int32(0)), np.int32(bins - 1))
    # Four tallies, since neighbours often share a bin and would wait for each other.
    tallies = np.zeros((4, bins), np.float32)
    for n in range(len(values)):
        tallies[n & 3, places[n]] += weights[n]
    shares: Floats = (tallies[0] + tallies[1] + tallies[2] + tallies[3]) * single(1 / len(values))
    return np.sqrt(shares)


@kernel
def turns_of(value: complex) -> float:
    """The phase in turns, to a thousandth: several times faster than atan2."""
    x, y = abs(value.real), abs(value.imag)
    ratio = (x if x < y else y) / ((y if x < y else x) + single(1e-30))
    turns = ratio * (single(0.125) + single(0.0435) * (single(1) - ratio))
    turns = single(0.25) - turns if y > x else turns
    return math.copysign(single(0.5) - turns if value.real < 0 else turns, value.imag)


@kernel
def _pooled(
    power: Samples, lags: Samples, frequency: Samples, level: Samples, count: int
) -> Floats:
    half, bands = LENGTH // 2 + 1, len(_SPECTRUM_BANDS) - 1
    squares = np.empty((4, half), np.float32)
    for k in range(half):
        # Two real series share one transform, and its symmetry parts them again.
        ahead, behind = frequency[k], frequency[(LENGTH - k) & (LENGTH - 1)].conjugate()
        for row, value in enumerate((lags[k], ahead + behind, ahead - behind, level[k])):
            squares[row, k] = value.real * value.real + value.imag * value.imag
    spectrum = np.zeros(bands)
    for band in range(bands):
        first, total = np.uint64((band + bands // 2) % bands * (LENGTH // bands)), single(0)
        for k in range(first, first + np.uint64(LENGTH // bands)):
            total += power[k].real
        spectrum[band] = total
    return np.concatenate(
        (
            np.log(spectrum / (count * LENGTH) + 1e-5),
            np.sqrt(_peaks(squares[0], _LAG_BANDS)) / (count * LENGTH),
            np.log(_peaks(squares[1], _RHYTHM_BANDS) / count + 1e-3),
            np.log(_peaks(squares[2], _RHYTHM_BANDS) / count + 1e-3),
            np.log(_peaks(squares[3], _RHYTHM_BANDS) / count + 1e-3),
        )
    )


@kernel
def _peaks(powers: Floats, edges: Integers) -> Floats:
    """The greatest power in each band, so that a line shows however wide its band."""
    peaks, bits = np.empty(len(edges) - 1, np.int32), powers.view(np.int32)
    for band in range(len(peaks)):
        most = np.int32(0)  # the bits of positive floats sort as they do, and faster
        for k in range(np.uint64(edges[band]), np.uint64(edges[band + 1])):
            most = max(most, bits[k])
        peaks[band] = most
    return peaks.view(np.float32).astype(np.float64)
