"""Wavelet denoising by thresholding."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pywt

from rffid.arrays import Samples
from rffid.burst import Burst
from rffid.errors import InputError

_MEDIAN_OF_NOISE = 0.6745  # median magnitude of unit Gaussian noise


@dataclass(frozen=True)
class Denoiser:
    """Shrinks the wavelet coefficients that noise alone could explain.

    `universal` is Donoho's rule: I and Q are transformed apart, the noise is read from
    the finest details, and details are cut at sqrt(2 ln N) times it. `cel` is the rule
    of the CEL paper: I and Q are interleaved into one real series, the noise is read
    from all coefficients, and all are cut at sqrt(2 log10 N) times it.
    """

    wavelet: str = "db4"
    level: int = 3
    mode: Literal["hard", "soft"] = "hard"
    rule: Literal["universal", "cel"] = "universal"

    def __post_init__(self) -> None:
        if self.wavelet not in pywt.wavelist(kind="discrete"):
            raise InputError(f"{self.wavelet!r} isn't a discrete wavelet; try db4 or haar")
        if not isinstance(self.level, int) or self.level < 1:
            raise InputError(f"the wavelet level is a count from 1, not {self.level!r}")
        if self.mode not in ("hard", "soft"):
            raise InputError(f"the threshold mode is hard or soft, not {self.mode!r}")
        if self.rule not in ("universal", "cel"):
            raise InputError(f"the threshold rule is universal or cel, not {self.rule!r}")

    def __str__(self) -> str:
        return f"{self.wavelet}/{self.level}/{self.mode}/{self.rule}"

    def burst(self, burst: Burst) -> Burst:
        return Burst(self(burst.samples), burst.fields | {"denoised": str(self), "_found": burst})

    def __call__(self, samples: Samples) -> Samples:
        values = np.array(samples, np.complex64).view(np.float32)
        series = values[:, None] if self.rule == "cel" else values.reshape(-1, 2)
        level = min(self.level, pywt.dwt_max_level(len(series), self.wavelet))
        if level == 0:
            return values.view(np.complex64)
        bands = pywt.wavedec(series, self.wavelet, level=level, axis=0)
        if self.rule == "cel":
            noisy, shrunk, log_length = (np.concatenate(bands), bands, math.log10(len(series)))
        else:
            noisy, shrunk, log_length = bands[-1], bands[1:], math.log(len(series))
        threshold = np.median(np.abs(noisy)) / _MEDIAN_OF_NOISE * math.sqrt(2 * log_length)
        for band in shrunk:
            band[np.abs(band) <= threshold] = 0
            if self.mode == "soft":
                band -= threshold * np.sign(band)
        restored = pywt.waverec(bands, self.wavelet, axis=0)[: len(series)]
        return np.ascontiguousarray(restored, np.float32).ravel().view(np.complex64)
