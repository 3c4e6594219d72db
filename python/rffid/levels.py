"""The DC offset, noise and clipping of raw samples."""

import numpy as np

from rffid.arrays import Samples, kernel


@kernel
def quiet_level(samples: Samples, cell: int) -> tuple[complex, float]:
    """The DC offset and the noise power, from the stretches that vary least."""
    count = min(len(samples) // cell, 256)
    stride = len(samples) // count
    means = np.empty(count, np.complex128)
    variances = np.empty(count)
    for index in range(count):
        stretch = samples[index * stride : index * stride + cell]
        total, power = 0j, 0.0
        for n in range(cell):
            value = np.complex128(stretch[n])
            total += value
            power += value.real**2 + value.imag**2
        means[index] = total / cell
        variances[index] = (power - (total * total.conjugate()).real / cell) / (
            cell - 1
        )
    usable = variances[np.isfinite(variances)]
    if not len(usable):
        return 0j, 0.0
    rank = len(usable) // 64
    quiet = variances <= 2.8 * abs(np.partition(usable, rank)[rank])
    return complex(means[quiet].mean()), max(float(variances[quiet].mean()), 0.0)


@kernel
def count_clipped(samples: Samples) -> int:
    """I and Q values at full scale. Beyond it is a rescaled file, not a converter."""
    parts = samples.view(np.float32)
    count = np.int32(0)
    for n in range(len(parts)):
        size = abs(parts[n])
        count += np.int32((size >= np.float32(0.99)) & (size <= np.float32(1)))
    return int(count)


@kernel
def clipped_share(samples: Samples) -> float:
    """The share of samples that sit on a rail, wherever the converter's rails are."""
    values = samples.view(np.float32)
    most = 0
    for part in (values[::2], values[1::2]):
        low, high = part.min(), part.max()
        # Few levels in use means a weak signal, whose extremes repeat by chance.
        near = (high - low) / 100
        on_rail = beside = 0
        for value in part:
            margin = min(value - low, high - value)
            on_rail += margin == 0
            beside += 0 < margin < 3 * near
        if on_rail > max(beside, 4) and _finest_step(part) < near:
            most += on_rail
    return most / len(samples)


@kernel
def _finest_step(values: np.ndarray) -> float:
    finest = np.inf
    for n in range(1, len(values)):
        step = abs(values[n] - values[n - 1])
        if 0 < step < finest:
            finest = step
    return finest
