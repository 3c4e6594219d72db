"""The ELWAM paper's four views of a frame. docs/papers.md lists the choices made here."""

import numpy as np
from scipy import fft

from rffid.adsb.mode_s import CHIP_RATE, chips_of
from rffid.arrays import Floats, Samples
from rffid.burst import Fields
from rffid.resampling import at_unit_power, resampled

RATE, _PER_US = 8e6, 8
_SETS_US = {"set1": (0, 14), "set2": (16, 40), "set31": (40, 80), "set32": (80, 120)}
SETS = {name: slice(first * _PER_US, end * _PER_US) for name, (first, end) in _SETS_US.items()}
SHAPES: dict[str, tuple[int, ...]] = {
    name: (2 if name == "set2" else 4, part.stop - part.start) for name, part in SETS.items()
}


def segments(samples: Samples, fields: Fields) -> dict[str, Floats]:
    """The `adsb-segments` front end."""
    frame, ideal = frame_and_ideal(samples, fields)
    return {
        name: residual_spectrum(frame[part], ideal[part])
        if name == "set2"
        else iq_and_spectrum(frame[part])
        for name, part in SETS.items()
    }


def frame_and_ideal(samples: Samples, fields: Fields) -> tuple[Samples, Floats]:
    """The frame's 960 samples at unit power, and for each whether a pulse is due."""
    step = fields["rate"] / RATE
    ideal = chips_of(fields["message"]).repeat(round(RATE / CHIP_RATE)).astype(np.float32)
    return at_unit_power(resampled(samples, fields["onset"] + step / 2, step, len(ideal))), ideal


def iq_and_spectrum(part: Samples) -> Floats:
    return np.array([part.real, part.imag, *_spectrum(part)], np.float32)


def residual_spectrum(part: Samples, ideal: Floats) -> Floats:
    height = (part * ideal).sum() / ideal.sum()
    return np.array(_spectrum(part - height * ideal), np.float32)


def _spectrum(part: Samples) -> tuple[Floats, Floats]:
    spectrum = fft.fftshift(fft.fft(part, norm="ortho"))
    return np.abs(spectrum), np.angle(spectrum)
