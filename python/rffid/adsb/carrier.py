"""What a decoded frame's samples say about its carrier and level."""

import cmath
import math

import numpy as np

from rffid.arrays import Complexes, Floats, Integers, Samples, bare_kernel, double, kernel, single

# Between neighbouring pulses of a coherent unit, even at the weakest readable level.
COHERENT = 0.5


@kernel
def measure_carrier(
    samples: Samples, onset: float, per_chip: float, chips: Integers
) -> tuple[float, float, float]:
    """The carrier offset in cycles a chip, the coherence, and the pulses' power.

    Phase steps over ever longer lags refine the offset. A transponder whose phase
    restarts with each pulse leaves only the first, coarse step inside its pulses.
    """
    lag = np.uint64(max(int(per_chip / 2), 1))
    turn, power, count = np.complex64(0), single(0), 0
    # The first sample of each chip, and of what follows the last.
    firsts = np.ceil(onset + np.arange(len(chips) + 1) * per_chip).astype(np.uint64)
    trim = np.uint64(round(0.2 * per_chip))  # the edges, which aren't at full power
    pulses, found = np.empty(len(chips), np.int64), 0
    for chip in range(len(chips)):  # without a branch, which bits would make unpredictable
        pulses[found] = chip
        found += chips[chip]
    pulses = pulses[:found]
    for chip in pulses:
        first, end = firsts[chip], firsts[chip + 1]
        for n in range(first + trim, end - trim):
            power += samples[n].real ** 2 + samples[n].imag ** 2
            count += 1
        goes_on = single(chips[min(chip + 1, len(chips) - 1)] * (chip + 1 < len(chips)))
        for n in range(first, end):
            turn += samples[n + lag] * samples[n].conjugate() * max(goes_on, single(n + lag < end))
    offset = float(cmath.phase(turn) / (2 * math.pi) * per_chip / lag)

    values, sums = derotated(samples, offset / per_chip), np.zeros(len(chips), np.complex64)
    for chip in pulses:
        total = np.complex64(0)
        for n in range(firsts[chip], firsts[chip + 1]):
            total += values[n]
        sums[chip] = total

    residual = cmath.phase(_step(sums, 2, 0.0)) / (4 * math.pi)
    sizes = np.sqrt(sums.real**2 + sums.imag**2)
    neighbours, later = single(0), sizes[4:]
    for chip in range(len(later)):
        neighbours += later[chip] * sizes[chip]
    coherence = abs(_step(sums, 4, 0.0)) / (neighbours + 1e-300)
    if coherence > COHERENT:
        for apart in (4, 12, 36, 100):
            residual += cmath.phase(_step(sums, apart, residual)) / (2 * math.pi * apart)
        offset += residual
    return offset, coherence, power / max(count, 1)


@kernel
def derotated(samples: Samples, turns_per_sample: float) -> Complexes:
    """The samples at zero frequency and near unit level, whatever their scale."""
    power = 1e-300
    for n in range(len(samples)):
        power += double(samples[n].real) ** 2 + double(samples[n].imag) ** 2
    # A short table and a slow phasor: one long chain of products wouldn't vectorise.
    rotor, phasor = cmath.exp(-2j * math.pi * turns_per_sample), 1 + 0j
    table = np.empty(32, np.complex64)
    for n in range(32):
        table[n] = phasor
        phasor *= rotor
    values, rotor = np.empty_like(samples), phasor
    phasor = complex(math.sqrt(len(samples) / power))
    for first in range(0, len(samples), 32):
        taken, given, turn = (samples[first : first + 32], values[first:], np.complex64(phasor))
        for n in range(len(taken)):
            given[n] = taken[n] * table[n] * turn
        phasor *= rotor
    return values


@kernel
def in_phase(samples: Samples, turns_per_sample: float, reach: int) -> Floats:
    """The part of each sample in phase with the carrier within `reach` samples of it.

    Unlike the magnitude, that leaves out the half of the noise that is in quadrature.
    """
    values = derotated(samples, turns_per_sample)
    sums = np.zeros(len(values) + 1, np.complex128)
    sums[1:] = np.cumsum(values)
    parts = np.empty(len(values), np.float32)
    for n in range(len(values)):
        carrier = sums[min(n + reach, len(values))] - sums[max(n - reach, 0)] - values[n]
        size = math.sqrt(carrier.real**2 + carrier.imag**2) + 1e-30
        parts[n] = (values[n] * carrier.conjugate()).real / size
    return parts


@bare_kernel
def _step(sums: Complexes, lag: int, offset: float) -> complex:
    """The phase step over `lag` chips, beyond what `offset` explains."""
    step, later = np.complex64(0), sums[lag:]
    for chip in range(len(later)):
        step += later[chip] * sums[chip].conjugate()
    return complex(step) * cmath.exp(-2j * math.pi * offset * lag)
