"""The DC offset, noise and clipping of raw samples."""

import numpy as np

from rffid.arrays import Floats, Samples, bare_kernel, kernel, single


@kernel
def low_quantile(values: Floats, one_in: int) -> float:
    """The value that one in so many lie under. Quicker than a partition when they are few."""
    lowest = np.full(len(values) // one_in + 1, np.inf, values.dtype)
    highest = lowest[-1]
    for value in values:
        if value < highest:
            place = len(lowest) - 1
            while place and lowest[place - 1] > value:
                lowest[place] = lowest[place - 1]
                place -= 1
            lowest[place] = value
            highest = lowest[-1]
    return float(highest)


@kernel
def quiet_level(samples: Samples, cell: int) -> tuple[complex, float]:
    """The DC offset and the noise power, from the stretches that vary least."""
    count = min(len(samples) // cell, 256)
    stride = len(samples) // count
    means = np.empty(count, np.complex128)
    variances = np.empty(count)
    for index in range(count):
        # From the first sample, so that a large offset doesn't swamp single precision.
        first = np.uint64(index * stride)
        origin, total, power = samples[first], np.complex64(0), single(0)
        for n in range(first, first + np.uint64(cell)):
            value = samples[n] - origin
            total += value
            power += value.real * value.real + value.imag * value.imag
        means[index] = origin + total * (1 / cell)
        variances[index] = (power - (total.real**2 + total.imag**2) / cell) / (cell - 1)
    usable = variances[np.isfinite(variances)]
    if not len(usable):
        return 0j, 0.0
    quiet = variances <= 2.8 * abs(low_quantile(usable, 64))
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


@bare_kernel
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
    if _on_extremes(values) <= 4:
        return 0.0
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


@bare_kernel
def _on_extremes(values: Floats) -> int:
    """The most I values, or Q values, that equal their least or greatest."""
    # The bits of floats, made to sort as integers, which have no NaN to slow them.
    bits, most = values.view(np.int32), 0
    for part in range(2):
        low, high, count = np.int32(2**31 - 1), np.int32(-(2**31)), np.int32(0)
        for n in range(len(bits) // 2):
            key = _ordered(bits[2 * n + part])
            low, high = min(low, key), max(high, key)
        for n in range(len(bits) // 2):
            key = _ordered(bits[2 * n + part])
            count += np.int32((key == low) | (key == high))
        most = max(most, int(count))
    return most


@kernel
def _ordered(bits: np.int32) -> np.int32:
    return np.int32(bits ^ (bits >> 31 & 0x7FFFFFFF))


@kernel
def _finest_step(values: Floats) -> float:
    finest = np.inf
    for n in range(1, len(values)):
        step = abs(values[n] - values[n - 1])
        if 0 < step < finest:
            finest = step
    return finest


@bare_kernel
def centre(samples: Samples, dc: complex, out: Samples) -> None:
    """Subtract the DC offset, and put zero in place of what isn't a sample."""
    parts, centred = samples.view(np.float32), out.view(np.float32)
    real, imag, limit = single(dc.real), single(dc.imag), single(1e15)
    for n in range(len(samples)):
        i, q = parts[2 * n], parts[2 * n + 1]
        is_sample = (abs(i) < limit) & (abs(q) < limit)
        centred[2 * n] = i - real if is_sample else single(0)
        centred[2 * n + 1] = q - imag if is_sample else single(0)
