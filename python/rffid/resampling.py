"""A burst at another sample rate."""

import math

import numpy as np

from rffid.arrays import Samples, kernel, single

_REACH, _STEPS = 8, 512  # zero crossings on either side, and table entries for each
_TIMES = np.arange(_REACH * _STEPS + 2) / _STEPS
_SINC = (np.sinc(_TIMES) * np.cos(np.pi / 2 * _TIMES / _REACH) ** 2).astype(np.float32)


@kernel
def resampled(samples: Samples, first: float, step: float, count: int) -> Samples:
    """The values at `first`, `first + step` and so on. Beyond the ends is silence."""
    result = np.zeros(count, np.complex64)
    stretch = max(step, 1.0)  # which narrows the filter where the rate falls
    reach, scale = _REACH * stretch, _STEPS / stretch
    for index in range(count):
        at, total = first + index * step, np.complex64(0)
        for n in range(max(math.ceil(at - reach), 0), min(math.ceil(at + reach), len(samples))):
            total += samples[n] * _SINC[int(abs(n - at) * scale + 0.5)]
        result[index] = total * single(1 / stretch)
    return result


def at_unit_power(samples: Samples) -> Samples:
    power = np.mean(np.square(samples.view(np.float32), dtype=float)) * 2
    return samples * np.float32(1 / math.sqrt(power or 1))
