"""What a decoded frame's samples say about its carrier and level."""

import cmath
import math

import numpy as np

from rffid.arrays import Complexes, Integers, Samples, kernel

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
    sums = np.zeros(len(chips), np.complex128)
    lag = max(int(per_chip / 2), 1)
    turn, power, count = 0j, 0.0, 0
    for n in range(math.ceil(onset), int(onset + len(chips) * per_chip)):
        time = (n - onset) / per_chip
        if chips[int(time)]:
            sample = samples[n]
            if 0.2 < time % 1 < 0.8 or per_chip < 2:
                power += sample.real**2 + sample.imag**2
                count += 1
            later = int(time + lag / per_chip)
            if later < len(chips) and chips[later]:
                turn += samples[n + lag] * sample.conjugate()
    offset = cmath.phase(turn) / (2 * math.pi) * per_chip / lag

    rotor = cmath.exp(-2j * math.pi * offset / per_chip)
    phasor = 1 + 0j
    for n in range(math.ceil(onset), int(onset + len(chips) * per_chip)):
        chip = int((n - onset) / per_chip)
        if chips[chip]:
            sums[chip] += samples[n] * phasor
        phasor *= rotor

    step, _ = _step(sums, 2, 0.0)
    residual = cmath.phase(step) / (4 * math.pi)
    step, most = _step(sums, 4, residual)
    coherence = abs(step) / most if most > 0 else 0.0
    if coherence > COHERENT:
        for chips_apart in (4, 12, 36, 100):
            step, _ = _step(sums, chips_apart, residual)
            residual += cmath.phase(step) / (2 * math.pi * chips_apart)
        offset += residual
    return offset, coherence, power / count


@kernel
def _step(sums: Complexes, lag: int, offset: float) -> tuple[complex, float]:
    """The phase step over `lag` chips beyond what `offset` explains, and its ceiling."""
    step, most = 0j, 0.0
    for chip in range(len(sums) - lag):
        product = sums[chip + lag] * sums[chip].conjugate()
        step += product
        most += math.sqrt(product.real**2 + product.imag**2)
    return step * cmath.exp(-2j * math.pi * offset * lag), most
