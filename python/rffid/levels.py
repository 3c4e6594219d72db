"""The DC offset, noise and clipping of raw samples."""

import numpy as np

from rffid.arrays import Floats, Samples, kernel, single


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
            value = stretch[n] + 0j
            total += value
            power += value.real**2 + value.imag**2
        means[index] = total / cell
        variances[index] = (power - (total * total.conjugate()).real / cell) / (cell - 1)
    usable = variances[np.isfinite(variances)]
    if not len(usable):
        return 0j, 0.0
    rank = len(usable) // 64
    quiet = variances <= 2.8 * abs(np.partition(usable, rank)[rank])
    return complex(means[quiet].mean()), max(float(variances[quiet].mean()), 0.0)


@kernel
def median_dc(samples: Samples) -> complex:
    """The DC offset where bursts may be steady, and near zero frequency themselves."""
    means = np.empty((2, 63), np.float32)
    stride = max(len(samples) // 63, 1)
    for index in range(63):
        stretch, total = samples[index * stride :][: min(stride, 256)], np.complex64(0)
        for n in range(len(stretch)):
            total += stretch[n]
        mean = total / max(len(stretch), 1) if abs(total) < np.inf else 0j
        means[0, index], means[1, index] = mean.real, mean.imag
    return complex(np.median(means[0]), np.median(means[1]))


@kernel
def count_clipped(samples: Samples) -> int:
    """I and Q values at full scale. Beyond it is a rescaled file, not a converter."""
    parts = samples.view(np.float32)
    count = np.int32(0)
    for n in range(len(parts)):
        size = abs(parts[n])
        count += np.int32((size >= single(0.99)) & (size <= single(1)))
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
def _finest_step(values: Floats) -> float:
    finest = np.inf
    for n in range(1, len(values)):
        step = abs(values[n] - values[n - 1])
        if 0 < step < finest:
            finest = step
    return finest


@kernel
def centre(samples: Samples, dc: complex, out: Samples) -> None:
    """Subtract the DC offset, and put zero in place of what isn't a sample."""
    parts, centred = samples.view(np.float32), out.view(np.float32)
    real, imag, limit = single(dc.real), single(dc.imag), single(1e15)
    for n in range(len(samples)):
        i, q = parts[2 * n], parts[2 * n + 1]
        is_sample = (abs(i) < limit) & (abs(q) < limit)
        centred[2 * n] = i - real if is_sample else single(0)
        centred[2 * n + 1] = q - imag if is_sample else single(0)
