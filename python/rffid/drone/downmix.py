"""Cuts one burst out of the stream: mixed to zero, filtered and decimated."""

import functools
import math
from typing import NamedTuple

import numpy as np
from pyfftw import next_fast_len

from rffid.arrays import Floats, Samples, bare_kernel, double, kernel, single
from rffid.drone.zoom import Zoom, spectrum_around
from rffid.fourier import Transform, transformed

LENGTH = 2048  # samples kept, at most
LEAD = 32  # of them, before the onset
# The widest burst that each output rate takes. Wider ones keep their middle.
RATES = ((0.6e6, 2e6), (3e6, 4e6), (np.inf, 16e6))
_WIDEST_HZ = np.array([widest for widest, _ in RATES])
_QUICK_LENGTHS = sorted({16 * next_fast_len(count) for count in range(LENGTH // 16, LENGTH // 11)})
_RATE_ERROR = 0.5 / LENGTH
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

    zoom: Zoom
    back: Transform
    bin_hz: float
    rate: float
    length: int  # at the stream's rate, like the next
    lead: int


Resamplers = tuple[Resampler, ...]


def resamplers_for(rate: float) -> Resamplers:
    def to(wanted: float) -> Resampler:
        decimation, bins, kept = _sizes_for(rate / wanted)
        length = bins * decimation
        bin_hz, lead = rate / length, round(LEAD * length / kept)
        zoom, back = Zoom.of(decimation, bins), Transform.of(kept, inverse=True)
        return Resampler(zoom, back, bin_hz, bin_hz * kept, length, lead)

    return tuple(to(wanted) for _, wanted in RATES)


@functools.cache
def _sizes_for(ratio: float) -> tuple[int, int, int]:
    """A decimation and two FFTs' lengths. An odd one, or one with a large factor, is slow."""
    most = max(int(ratio / 2 + 1e-3), 1)
    for decimation in range(most, math.ceil(0.75 * most) - 1, -1):
        for kept in _QUICK_LENGTHS:
            bins = 8 * next_fast_len(round(kept * ratio / decimation / 8))
            if abs(decimation * bins / ratio / kept - 1) < _RATE_ERROR:
                return decimation, bins, kept
    bins = 8 * next_fast_len(math.ceil(LENGTH * ratio / most / 8))
    return most, bins, round(most * bins / ratio)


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
    first, spectrum = _spectrum(resamplers[choice], stream, start, stop, offset)
    if choice < len(resamplers) - 1:
        # A narrow burst is a few bins of the spectrogram, and far more of this.
        _, _, bin_hz, _, length, lead = resamplers[choice]
        begin = max(int((low_hz - _BLUR_HZ) / bin_hz), first)
        near = spectrum[begin - first : int((high_hz + _BLUR_HZ) / bin_hz) - first]
        low, high = _occupied(near, _FLOOR_MARGIN * noise * min(stop - start + 2 * lead, length))
        offset, bandwidth = (begin + (low + high) / 2) * bin_hz, (high - low) * bin_hz
        if _choice_for(bandwidth) != choice:
            choice = _choice_for(bandwidth)
            first, spectrum = _spectrum(resamplers[choice], stream, start, stop, offset)
    _, back, bin_hz, rate, length, _ = resamplers[choice]
    half = min(passband_hz(bandwidth), rate) / 2 / bin_hz
    _pass_band(spectrum, round(offset / bin_hz) - first, half, 1 / length, back.input)
    count = round((stop - start) * len(back.input) / length) + 2 * LEAD
    return Cut(transformed(back)[: min(count, LENGTH)].copy(), rate, offset, bandwidth)


@kernel
def _choice_for(bandwidth_hz: float) -> int:
    return int(np.searchsorted(_WIDEST_HZ, bandwidth_hz))


@kernel
def _spectrum(
    resampler: Resampler, stream: Samples, start: int, stop: int, offset_hz: float
) -> tuple[int, Samples]:
    zoom, _, bin_hz, _, length, lead = resampler
    missing = max(lead - start, 0)
    # The FFT is circular, so silence at the end keeps it from ringing into the onset.
    taken = stream[start - lead + missing : stop + lead][: length - missing - lead]
    return spectrum_around(zoom, taken, missing, round(offset_hz / bin_hz))


@kernel
def _occupied(spectrum: Samples, noise: float) -> tuple[float, float]:
    """The bins that hold the middle 90 % of a burst's power."""
    cumulative: Floats = np.empty(len(spectrum))
    total = 0.0
    for k in range(len(spectrum)):
        total += double(spectrum[k].real) ** 2 + double(spectrum[k].imag) ** 2 - noise
        cumulative[k] = total
    if not total > 0:
        return 0.0, float(len(spectrum))
    # Outward from the middle, so that noise in the tails can't stretch a weak burst.
    first = 0
    while cumulative[first] < total / 2:
        first += 1
    last = first
    while first and cumulative[first - 1] > 0.05 * total:
        first -= 1
    while last < len(cumulative) - 1 and cumulative[last] < 0.95 * total:
        last += 1
    return first - 0.5, last + 0.5


@bare_kernel
def _pass_band(spectrum: Samples, centre: int, half: float, scale: float, out: Samples) -> None:
    """Copy the bins around `centre`, with soft edges so that the onset doesn't ring."""
    out[:] = 0
    reach = min(int(half), len(out) // 2 - 1)
    for k in range(max(-reach, -centre), min(reach + 1, len(spectrum) - centre)):
        gain = min((1 - abs(k) / (half + 1)) * 5, 1.0) * scale
        out[k] = spectrum[centre + k] * single(gain)
