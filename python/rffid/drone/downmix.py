"""Cuts one burst out of the stream: mixed to zero, filtered and decimated."""

from typing import NamedTuple

import numpy as np
from pyfftw import next_fast_len

from rffid.arrays import Floats, Samples, double, kernel, single
from rffid.fourier import Transform, transformed

LENGTH = 2048  # samples kept, at most
LEAD = 32  # of them, before the onset
# The widest burst that each output rate takes. Wider ones keep their middle.
RATES = ((0.6e6, 2e6), (3e6, 4e6), (np.inf, 16e6))
_WIDEST_HZ = np.array([widest for widest, _ in RATES])
_FLOOR_MARGIN = 1.15  # the floor is a minimum, and so reads low
_BLUR_HZ = 0.6e6  # what the spectrogram may hide of a band, or add to it


@kernel
def passband_hz(bandwidth_hz: float) -> float:
    return 1.7 * bandwidth_hz + 100e3


class Cut(NamedTuple):
    samples: Samples
    rate: float
    offset_hz: float
    bandwidth_hz: float


class Resampler(NamedTuple):
    """Moves a stretch of the spectrum to zero and to another rate."""

    forward: Transform
    back: Transform
    bin_hz: float
    rate: float
    lead: int  # at the stream's rate


Resamplers = tuple[Resampler, ...]


def resamplers_for(rate: float) -> Resamplers:
    def to(wanted: float) -> Resampler:
        bin_hz = rate / (length := next_fast_len(round(LENGTH * rate / wanted)))
        kept = round(wanted / bin_hz)
        transforms = Transform.of(length), Transform.of(kept, inverse=True)
        return Resampler(*transforms, bin_hz, bin_hz * kept, round(LEAD * length / kept))

    return tuple(to(wanted) for _, wanted in RATES)


@kernel
def cut_out(
    resamplers: Resamplers,
    stream: Samples,
    start: int,
    stop: int,
    low_hz: float,
    high_hz: float,
    noise: float,
) -> Cut:
    """`noise` is the stream's variance near the band, which is roughly given."""
    offset, bandwidth = (low_hz + high_hz) / 2, high_hz - low_hz
    choice = _choice_for(bandwidth - _BLUR_HZ / 2)
    spectrum = _spectrum(resamplers[choice], stream, start, stop)
    if choice < len(resamplers) - 1:
        # A narrow burst is a few bins of the spectrogram, and far more of this.
        bin_hz = resamplers[choice].bin_hz
        heard = min(stop - start + 2 * resamplers[choice].lead, len(spectrum))
        first, last = int((low_hz - _BLUR_HZ) / bin_hz), int((high_hz + _BLUR_HZ) / bin_hz)
        low, high = _occupied(spectrum, first, last, _FLOOR_MARGIN * noise * heard)
        offset, bandwidth = (low + high) / 2 * bin_hz, (high - low) * bin_hz
        if _choice_for(bandwidth) != choice:
            choice = _choice_for(bandwidth)
            spectrum = _spectrum(resamplers[choice], stream, start, stop)
    forward, back, bin_hz, rate, _ = resamplers[choice]
    half = min(passband_hz(bandwidth), rate) / 2 / bin_hz
    _pass_band(spectrum, round(offset / bin_hz), half, back.input)
    count = round((stop - start) * len(back.input) / len(forward.input)) + 2 * LEAD
    return Cut(transformed(back)[: min(count, LENGTH)].copy(), rate, offset, bandwidth)


@kernel
def _choice_for(bandwidth_hz: float) -> int:
    return int(np.searchsorted(_WIDEST_HZ, bandwidth_hz))


@kernel
def _spectrum(resampler: Resampler, stream: Samples, start: int, stop: int) -> Samples:
    buffer, lead = resampler.forward.input, resampler.lead
    missing = max(lead - start, 0)
    taken = stream[start - lead + missing : stop + lead][: len(buffer) - missing - lead]
    # The FFT is circular, so silence at the end keeps it from ringing into the onset.
    buffer[:missing], buffer[missing + len(taken) :] = 0, 0
    filled = buffer[missing:]
    for n in range(len(taken)):
        filled[n] = taken[n]
    return transformed(resampler.forward)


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
