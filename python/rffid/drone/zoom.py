"""The fine spectrum of a narrow part of the band, without an FFT at the stream's rate.

A short filter picks the part and decimates. Its droop is then divided out of the spectrum.
"""

import cmath
import functools
import math
from typing import NamedTuple, Self

import numpy as np

from rffid.arrays import Floats, Samples, bare_kernel, kernel
from rffid.fourier import Transform, transformed

# With this filter, what aliases to within 0.3 of the decimated rate is 69 dB down.
_TAPS_PER_OUTPUT, _KAISER_BETA = 5, 10.5
_REACH = 0.35  # of the decimated rate, either side of the centre
_LANES = 16  # taps that a processor takes at once


class Zoom(NamedTuple):
    decimation: int
    taps: Floats
    gains: Floats  # that undo the filter, for each bin within reach of the centre
    padded: Samples
    transform: Transform

    @classmethod
    def of(cls, decimation: int, bins: int) -> Self:
        """With the resolution of an FFT of `decimation` times `bins` samples."""
        taps, gains = _filter(decimation, bins)
        padded = np.zeros(decimation * bins + len(taps) + _LANES, np.complex64)
        return cls(decimation, taps, gains, padded, Transform.of(bins))


@functools.cache  # since each gap in a stream starts a new finder
def _filter(decimation: int, bins: int) -> tuple[Floats, Floats]:
    if decimation == 1:
        return np.ones(1), np.ones(2 * bins + 1, np.float32)
    taps = np.kaiser(_TAPS_PER_OUTPUT * decimation | 1, _KAISER_BETA)  # odd, to have a middle
    response = abs(np.fft.rfft(taps, decimation * bins)[: int(_REACH * bins) + 1])
    return taps, (decimation / np.r_[response[:0:-1], response]).astype(np.float32)


@kernel
def spectrum_around(zoom: Zoom, samples: Samples, delay: int, centre: int) -> tuple[int, Samples]:
    """The first bin, and the spectrum from there, of `samples` after `delay` of silence."""
    decimated = zoom.transform.input
    bins, reach = len(decimated), len(zoom.gains) // 2
    if zoom.decimation == 1:
        _place(samples, delay, decimated)
    else:
        delay += len(zoom.taps) // 2
        count = min((delay + len(samples)) // zoom.decimation + 1, bins)
        taps = _tuned(zoom.taps, centre / (bins * zoom.decimation))
        _place(samples, delay, zoom.padded[: count * zoom.decimation + taps.shape[1]])
        _decimate(zoom.padded, taps, zoom.decimation, decimated[:count])
        decimated[count:] = 0
    aliased, nyquist = transformed(zoom.transform), bins * zoom.decimation // 2
    first = max(centre - reach, -nyquist)
    spectrum = np.empty(max(min(centre + reach, nyquist) - first, 0), np.complex64)
    gains, early = zoom.gains[first - centre + reach :], aliased[first % bins :][: len(spectrum)]
    _scale(early, gains, spectrum)
    _scale(aliased[: len(spectrum) - len(early)], gains[len(early) :], spectrum[len(early) :])
    return first, spectrum


@bare_kernel
def _place(samples: Samples, delay: int, out: Samples) -> None:
    out[:delay], out[delay + len(samples) :] = 0, 0
    filled = out[delay:]
    for n in range(min(len(samples), len(filled))):
        filled[n] = samples[n]


@kernel
def _tuned(taps: Floats, turns_per_sample: float) -> Samples:
    """Two rows, whose products with I and Q values as they lie give the output's I and Q."""
    tuned = np.zeros((2, -(-len(taps) // _LANES) * _LANES), np.complex64)
    rotor = cmath.exp(2j * math.pi * turns_per_sample)
    phasor = cmath.exp(-2j * math.pi * turns_per_sample * (len(taps) // 2))
    for n in range(len(taps)):
        tuned[0, n], tuned[1, n] = taps[n] * phasor, taps[n] * phasor * 1j
        phasor *= rotor
    return tuned


@bare_kernel
def _decimate(samples: Samples, taps: Samples, decimation: int, out: Samples) -> None:
    parts = samples.view(np.float32)
    for_i, for_q = taps[0].view(np.float32), taps[1].view(np.float32)
    for index in range(len(out)):
        at, i, q = np.uint64(2 * index * decimation), np.float32(0), np.float32(0)
        for n in range(len(for_i)):
            i += parts[at + np.uint64(n)] * for_i[n]
            q += parts[at + np.uint64(n)] * for_q[n]
        out[index] = complex(i, q)


@bare_kernel
def _scale(values: Samples, gains: Floats, out: Samples) -> None:
    for k in range(len(values)):
        out[k] = complex(values[k].real * gains[k], values[k].imag * gains[k])
