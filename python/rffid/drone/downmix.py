"""Cuts one burst out of the stream: mixed to zero, filtered and decimated."""

from typing import NamedTuple

import numpy as np
from pyfftw import next_fast_len

from rffid.arrays import Floats, Samples, double, kernel, single
from rffid.fourier import Transform

LENGTH = 2048  # samples kept, at most
LEAD = 32  # of them, before the onset
# The widest burst that each output rate takes. Wider ones keep their middle.
RATES = ((0.6e6, 2e6), (3e6, 4e6), (np.inf, 16e6))
_FLOOR_MARGIN = 1.15  # the floor is a minimum, and so reads low
_BLUR_HZ = 0.6e6  # what the spectrogram may hide of a band, or add to it


def passband_hz(bandwidth_hz: float) -> float:
    return 1.7 * bandwidth_hz + 100e3


class Cut(NamedTuple):
    samples: Samples
    rate: float
    offset_hz: float
    bandwidth_hz: float


class _Resampler:
    """Moves a stretch of the spectrum to zero and to another rate."""

    def __init__(self, rate: float, wanted: float) -> None:
        self.forward = Transform(next_fast_len(round(LENGTH * rate / wanted)))
        self.bin_hz = rate / len(self.forward.input)
        self._back = Transform(round(wanted / self.bin_hz), inverse=True)
        self.rate = self.bin_hz * len(self._back.input)
        self.lead = round(LEAD * rate / self.rate)

    def spectrum(self, stream: Samples, start: int, stop: int) -> Samples:
        buffer, missing = self.forward.input, max(self.lead - start, 0)
        taken = stream[start - self.lead + missing : stop + self.lead][
            : len(buffer) - missing - self.lead
        ]
        # The FFT is circular, so silence at the end keeps it from ringing into the onset.
        buffer[:missing] = buffer[missing + len(taken) :] = 0
        buffer[missing : missing + len(taken)] = taken
        return self.forward()

    def extract(self, spectrum: Samples, offset_hz: float, width_hz: float) -> Samples:
        half = min(width_hz, self.rate) / 2 / self.bin_hz
        _pass_band(spectrum, round(offset_hz / self.bin_hz), half, self._back.input)
        return self._back()


class Downmixer:
    def __init__(self, rate: float) -> None:
        self._rate = rate
        self._resamplers = [_Resampler(rate, wanted) for _, wanted in RATES]

    def cut(
        self, stream: Samples, start: int, stop: int, low_hz: float, high_hz: float, noise: float
    ) -> Cut:
        """`noise` is the stream's variance near the band, which is roughly given."""
        offset, bandwidth = (low_hz + high_hz) / 2, high_hz - low_hz
        resampler = self._resampler_for(bandwidth - _BLUR_HZ / 2)
        spectrum = resampler.spectrum(stream, start, stop)
        if resampler is not self._resamplers[-1]:
            # A narrow burst is a few bins of the spectrogram, and far more of this.
            heard = min(stop - start + 2 * resampler.lead, len(spectrum))
            span = np.array([low_hz - _BLUR_HZ, high_hz + _BLUR_HZ]) / resampler.bin_hz
            low, high = _occupied(
                spectrum, int(span[0]), int(span[1]), _FLOOR_MARGIN * noise * heard
            )
            offset, bandwidth = (
                (low + high) / 2 * resampler.bin_hz,
                (high - low) * resampler.bin_hz,
            )
            if (better := self._resampler_for(bandwidth)) is not resampler:
                resampler, spectrum = better, better.spectrum(stream, start, stop)
        samples = resampler.extract(spectrum, offset, passband_hz(bandwidth))
        count = round((stop - start) * resampler.rate / self._rate) + 2 * LEAD
        return Cut(samples[: min(count, LENGTH)].copy(), resampler.rate, offset, bandwidth)

    def _resampler_for(self, bandwidth_hz: float) -> _Resampler:
        return self._resamplers[sum(bandwidth_hz > widest for widest, _ in RATES)]


@kernel
def _occupied(spectrum: Samples, low: int, high: int, noise: float) -> tuple[float, float]:
    """The bins, between `low` and `high`, that hold the middle 90 % of a burst's power."""
    low, high = max(low, -len(spectrum) // 2), min(high, len(spectrum) // 2)
    cumulative: Floats = np.empty(high - low)
    total = 0.0
    for k in range(low, high):
        total += double(spectrum[k].real) ** 2 + double(spectrum[k].imag) ** 2 - noise
        cumulative[k - low] = total
    if not total > 0:
        return float(low), float(high)
    # Outward from the middle, so that noise in the tails can't stretch a weak burst.
    first = last = int(np.argmax(cumulative >= total / 2))
    while first and cumulative[first - 1] > 0.05 * total:
        first -= 1
    while last < len(cumulative) - 1 and cumulative[last] < 0.95 * total:
        last += 1
    return low + first - 0.5, low + last + 0.5


@kernel
def _pass_band(spectrum: Samples, centre: int, half: float, out: Samples) -> None:
    """Copy the bins around `centre`, with soft edges so that the onset doesn't ring."""
    out[:] = 0
    reach, nyquist = min(int(half), len(out) // 2 - 1), len(spectrum) // 2
    for k in range(max(-reach, -nyquist - centre), min(reach + 1, nyquist - centre)):
        gain = min((1 - abs(k) / (half + 1)) * 5, 1.0) / len(spectrum)
        out[k] = spectrum[centre + k] * single(gain)
