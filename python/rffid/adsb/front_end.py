"""What a fingerprint model sees of a frame: how it was sent, never what it says.

The samples are fitted, given the decoded chips, as

    sample(t) = gain(t) * sum over nearby chips of pulse(t - chip)

with one more term where two chips merge into one long pulse. The chips are the
regressors of that fit, so they drop out of its coefficients, which are the features:
the gain's course over the frame, and the shape of a pulse.
"""

import cmath
import math
from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from rffid.adsb.carrier import COHERENT, derotated
from rffid.adsb.mode_s import CHIP_RATE, FRAME_CHIPS, LONG_BITS, chips_from
from rffid.arrays import Complexes, Floats, Integers, Samples, bare_kernel, kernel, single
from rffid.burst import Burst, end_to_end

SEGMENTS = 20
_PHASES = 6  # places within a chip at which the pulse is fitted
_PULSE_TIMES = np.arange(-7, 8) / 4  # in chips from the pulse's middle
_MERGE_TIMES = np.arange(-3, 4) / 4  # in chips from the join
_CONDITIONS = 9
_SEGMENT_CHIPS = np.arange(SEGMENTS + 1) * (FRAME_CHIPS // SEGMENTS)
_MEASURES = itemgetter("rate", "onset", "cfo_hz", "coherence", "snr_db", "clipped")
FEATURES = 2 * (SEGMENTS + len(_PULSE_TIMES) + len(_MERGE_TIMES)) + _CONDITIONS

# For each pattern of five chips around a sample: those chips, then whether the middle
# one merges with the one before, and with the one after.
_AROUND = (np.arange(32)[:, None] >> np.arange(4, -1, -1) & 1).astype(float)
_REGRESSORS = np.column_stack([_AROUND, _AROUND[:, 1:3] * _AROUND[:, 2:4]])
_TERMS = _REGRESSORS.shape[1]
_PRODUCTS = np.array([np.outer(each, each).ravel() for each in _REGRESSORS])


def pulse_fit(frames: Sequence[Burst]) -> Floats:
    """The `adsb-pulse-fit` features, with a row for each frame."""
    octets = np.frombuffer(b"".join([fields["message"] for _, fields in frames]), np.uint8)
    measures = np.array([_MEASURES(fields) for _, fields in frames], float)
    return _rows(*end_to_end(frames), octets.reshape(len(frames), LONG_BITS // 8), measures)


def shown(inputs: dict[str, Floats]) -> dict[str, Floats]:
    return {"phase_curve": inputs["features"][:, :SEGMENTS].copy()}


@kernel
def _rows(samples: Samples, bounds: Integers, octets: Integers, measures: Floats) -> Floats:
    rows = np.empty((len(octets), FEATURES), np.float32)
    for index in range(len(rows)):
        frame = samples[bounds[index] : bounds[index + 1]]
        rate, onset, cfo_hz, coherence, snr_db, clipped = measures[index]
        per_chip, offset = rate / CHIP_RATE, cfo_hz / CHIP_RATE
        if not (per_chip >= 0.99 and 0 <= onset < len(frame) - FRAME_CHIPS * per_chip):
            raise ValueError("the samples don't hold a whole 112-bit frame")
        chips = chips_from(octets[index])
        _features(frame, chips, onset, per_chip, offset, coherence, snr_db, clipped, rows[index])
    return rows


@kernel
def _features(
    samples: Samples,
    chips: Integers,
    onset: float,
    per_chip: float,
    offset: float,
    coherence: float,
    snr_db: float,
    clipped: float,
    row: Floats,
) -> None:
    first = math.ceil(onset)
    count = math.ceil(onset + FRAME_CHIPS * per_chip) - first
    times, chip = np.empty(count), np.empty(count, np.uint8)
    phases = np.empty(count, np.uint8)
    for n in range(count):
        times[n] = (n + first - onset) / per_chip
        whole = min(np.int32(times[n]), np.int32(FRAME_CHIPS - 1))
        chip[n], phases[n] = whole, min(np.int32((times[n] - whole) * _PHASES), _PHASES - 1)
    values = derotated(samples[first : first + count], offset / per_chip)
    if coherence <= COHERENT:
        _align_pulses(values, times, chip, chips)

    # Samples that share a cell should be equal, but for the gain.
    patterns, cell = _patterns(chips), np.empty(count, np.uint8)
    tally, places = np.zeros(_PHASES * 32), np.zeros(_PHASES)
    for n in range(count):
        cell[n] = phases[n] * 32 + patterns[chip[n]]
        tally[cell[n]] += 1
        places[phases[n]] += times[n] - chip[n] - 0.5
    counts = tally.reshape(_PHASES, 32)
    totals = np.array([each.sum() for each in counts])

    segments = np.searchsorted(chip, _SEGMENT_CHIPS).astype(np.uint64)
    expected = np.empty(_PHASES * 32, np.complex64)
    for index in range(len(expected)):
        expected[index] = _AROUND[index % 32, 2]
    gains = _fit_gains(values, segments, cell, expected)
    taps = _fit_taps(values, segments, cell, gains, counts, expected)
    gains = _fit_gains(values, segments, cell, expected)
    misfit, stretch = _residuals(values, times, segments, cell, gains, expected)
    pulse, merge = _on_grid(taps, places, totals)
    size = pulse[len(pulse) // 2 - 2 : len(pulse) // 2 + 3].mean()
    scale = size.conjugate() / (abs(size) ** 2 + 1e-12)

    levels = np.log(gains.real**2 + gains.imag**2 + 1e-60) / 2
    sampling = 2 * math.pi * (first - onset)
    conditions = (
        stretch,
        coherence,
        1.0 if coherence > COHERENT else 0.0,
        math.log(misfit + 1e-5),
        min(snr_db, 45.0),
        math.sqrt(clipped),
        math.log(per_chip),
        math.cos(sampling),
        math.sin(sampling),
    )
    bend, mean_level, points = _bend(gains), levels.mean(), len(pulse) + len(merge)
    for k in range(SEGMENTS):
        row[k], row[SEGMENTS + k] = bend[k], levels[k] - mean_level
    for k in range(points):
        value = (pulse[k] if k < len(pulse) else merge[k - len(pulse)]) * scale
        row[2 * SEGMENTS + k], row[2 * SEGMENTS + points + k] = value.real, value.imag
    for k in range(_CONDITIONS):
        row[FEATURES - _CONDITIONS + k] = conditions[k]


@kernel
def _align_pulses(values: Complexes, times: Floats, chip: Integers, chips: Integers) -> None:
    """Take out the random phase with which an incoherent unit starts each pulse."""
    pulse_of = np.empty(FRAME_CHIPS + 1, np.int64)
    pulse_of[0] = 0
    for k in range(1, FRAME_CHIPS + 1):
        starts = k < FRAME_CHIPS and chips[k] and not chips[k - 1]
        pulse_of[k] = pulse_of[k - 1] + starts
    sums = np.zeros(pulse_of[-1] + 1, np.complex128)
    for n in range(len(values)):
        sums[pulse_of[chip[n]]] += values[n] * chips[chip[n]]
    turns = sums.conjugate() * (1 / (np.sqrt(sums.real**2 + sums.imag**2) + 1e-30))
    for n in range(len(values)):
        leads = not chips[chip[n]] and times[n] - chip[n] > 0.5
        values[n] *= turns[pulse_of[chip[n] + leads]]


@kernel
def _patterns(chips: Integers) -> Integers:
    """For each chip, it and its four neighbours as a five-bit number."""
    patterns = np.empty(FRAME_CHIPS, np.int64)
    pattern = 2 * chips[0] + chips[1]
    for k in range(FRAME_CHIPS):
        pattern = (2 * pattern + (chips[k + 2] if k + 2 < FRAME_CHIPS else 0)) & 31
        patterns[k] = pattern
    return patterns


@kernel
def _fit_gains(
    values: Complexes, segments: Integers, cell: Integers, expected: Complexes
) -> Complexes:
    gains = np.empty(SEGMENTS, np.complex128)
    for segment in range(SEGMENTS):
        gain, weight = np.complex64(0), single(1e-12)
        for n in range(segments[segment], segments[segment + 1]):
            model = expected[cell[n]]
            gain += values[n] * model.conjugate()
            weight += model.real * model.real + model.imag * model.imag
        gains[segment] = gain * (1 / weight)
    return gains


@kernel
def _inverses(gains: Complexes) -> Complexes:
    """Bounded, so that a segment that has faded or is missing can't dominate."""
    powers = gains.real**2 + gains.imag**2
    bounded = np.maximum(powers, powers.mean() / 4 + 1e-30)
    inverses: Complexes = (gains.conjugate() * (1 / bounded)).astype(np.complex64)
    return inverses


@kernel
def _fit_taps(
    values: Complexes,
    segments: Integers,
    cell: Integers,
    gains: Complexes,
    counts: Floats,
    expected: Complexes,
) -> Complexes:
    """Least squares at each phase. Writes each cell's fitted value to `expected`."""
    inverses = _inverses(gains)
    sums = np.zeros(len(expected), np.complex64)
    for segment in range(SEGMENTS):
        for n in range(segments[segment], segments[segment + 1]):
            sums[cell[n]] += values[n] * inverses[segment]
    taps = np.zeros((_PHASES, _TERMS), np.complex128)
    normal = np.empty(_TERMS**2)
    for phase in range(_PHASES):
        if not counts[phase].any():
            continue
        normal[:] = 0
        for pattern in range(32):
            if counts[phase, pattern]:
                for row in range(_TERMS):
                    taps[phase, row] += _REGRESSORS[pattern, row] * sums[phase * 32 + pattern]
                for at in range(_TERMS**2):
                    normal[at] += counts[phase, pattern] * _PRODUCTS[pattern, at]
        _solve(normal.reshape(_TERMS, _TERMS), taps[phase])
        for pattern in range(32):
            if counts[phase, pattern]:
                fitted = 0j
                for term in range(_TERMS):
                    fitted += _REGRESSORS[pattern, term] * taps[phase, term]
                expected[phase * 32 + pattern] = fitted
    return taps


@bare_kernel
def _solve(normal: Floats, right: Complexes) -> None:
    """Gauss-Jordan in place: at this size LAPACK's call costs more than the work."""
    for i in range(_TERMS):
        normal[i, i] += 1e-2
        for row in range(_TERMS):
            if row != i:
                factor = normal[row, i] / normal[i, i]
                right[row] -= factor * right[i]
                for column in range(i, _TERMS):
                    normal[row, column] -= factor * normal[i, column]
    for i in range(_TERMS):
        right[i] *= 1 / normal[i, i]


@kernel
def _residuals(
    values: Complexes,
    times: Floats,
    segments: Integers,
    cell: Integers,
    gains: Complexes,
    expected: Complexes,
) -> tuple[float, float]:
    """The power that the fit leaves, and how far edges slide over the frame."""
    inverses = _inverses(gains)
    misfit = stretch = single(0)
    for segment in range(SEGMENTS):
        inverse = inverses[segment]
        for n in range(segments[segment], segments[segment + 1]):
            residual = values[n] * inverse - expected[cell[n]]
            misfit += residual.real * residual.real + residual.imag * residual.imag
            before, during, after = cell[n] >> 3 & 1, cell[n] >> 2 & 1, cell[n] >> 1 & 1
            within = single(times[n] - np.floor(times[n]))
            slope = single(during - before) + single(after - 2 * during + before) * within
            stretch += residual.real * slope * single(times[n] / FRAME_CHIPS - 0.5)
    return misfit / len(values), stretch / len(values)


@kernel
def _on_grid(taps: Complexes, places: Floats, counts: Floats) -> tuple[Complexes, Complexes]:
    """The pulse and merge shapes at fixed times, whichever phases were sampled."""
    used = np.flatnonzero(counts > counts.max() / 4)
    times = np.empty((5, len(used)))
    pulse = np.empty((5, len(used)), np.complex128)
    merge = np.empty((2, len(used)), np.complex128)
    for column, phase in enumerate(used):
        for k in range(5):
            times[k, column] = places[phase] / counts[phase] + k - 2
            pulse[k, column] = taps[phase, 4 - k]
        merge[0, column], merge[1, column] = taps[phase, 6], taps[phase, 5]
    return (
        _interpolate(_PULSE_TIMES, times.ravel(), pulse.ravel()),
        _interpolate(_MERGE_TIMES + 0.5, times[2:4].ravel(), merge.ravel()),
    )


@kernel
def _interpolate(wanted: Floats, times: Floats, values: Complexes) -> Complexes:
    result = np.empty(len(wanted), np.complex128)
    k = 0
    for index, time in enumerate(wanted):
        while k < len(times) - 2 and times[k + 1] < time:
            k += 1
        share = min(max((time - times[k]) / (times[k + 1] - times[k]), 0.0), 1.0)
        result[index] = values[k] + share * (values[k + 1] - values[k])
    return result


@kernel
def _bend(gains: Complexes) -> Floats:
    """The carrier's phase in each segment, less its mean and its slope (the offset)."""
    phases = np.zeros(SEGMENTS)
    for k in range(1, SEGMENTS):
        phases[k] = phases[k - 1] + cmath.phase(gains[k] * gains[k - 1].conjugate())
    time = np.arange(SEGMENTS) - (SEGMENTS - 1) / 2
    bend: Floats = phases - phases.mean() - time * (phases * time).sum() / (time * time).sum()
    return bend
