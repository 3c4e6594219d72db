"""A software radio's filter, imbalance, compression and converter."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator
from scipy import fft

from rffid.arrays import Floats, Samples, phasors
from rffid.sim.channel import Channel
from rffid.sim.draws import log_uniform, random_phase, white_noise


@dataclass(frozen=True)
class Receiver:
    """Signals enter in units of the noise's RMS, and leave in units of full scale."""

    rate: float
    cutoff: float = 0.45  # of the rate, on either side of the centre
    order: float = 8
    lopsided: float = 0.0  # of the rate, by which the passband is off centre
    dispersion: float = 0.0  # samples of extra delay at the cutoff
    noise_dbfs: float = -42
    image: complex = 0j
    dc: complex = 0j
    compression: float = 0.0  # gain lost at full scale
    bits: int = 12

    @classmethod
    def draw(cls, rng: Generator, rate: float) -> Self:
        """Anything from an RTL-SDR to a USRP, set up by anyone."""
        bits = int(rng.choice([8, 12]))
        noise_dbfs = rng.uniform(-42, -22) if bits == 8 else rng.uniform(-55, -28)
        return cls(
            rate=rate,
            cutoff=rng.uniform(0.38, 0.58),
            order=log_uniform(rng, 2, 16),
            lopsided=rng.normal(0, 0.02),
            dispersion=rng.uniform(0, 0.4) * rng.integers(2),
            noise_dbfs=noise_dbfs,
            image=log_uniform(rng, 1e-3, 2e-2) * random_phase(rng),
            dc=log_uniform(rng, 1e-4, 2e-2) * random_phase(rng),
            compression=rng.uniform(0, 0.2) * rng.integers(2),
            bits=bits,
        )

    def response(self, frequencies: Floats) -> Samples:
        relative = (frequencies / self.rate - self.lopsided) / self.cutoff
        bounded = np.clip(relative, -8, 8).astype(np.float32)
        gain = 1 / np.sqrt(1 + np.abs(bounded) ** np.float32(2 * self.order))
        delay = self.dispersion * self.cutoff * np.clip(bounded, -1.5, 1.5) ** 3 / 3
        return np.asarray(gain * phasors(-2 * np.pi * delay), np.complex64)

    def sample(self, waveform: Samples, oversampling: int, channel: Channel) -> Samples:
        """`waveform` through the channel and our filter, whose skirts may alias.

        The waveform needs silence at both ends for the echoes and ringing.
        """
        length = fft.next_fast_len(-(-len(waveform) // oversampling))
        frequencies = fft.fftfreq(length * oversampling, 1 / (self.rate * oversampling))
        spectrum = fft.fft(waveform, length * oversampling)
        spectrum *= self.response(frequencies) * channel.response(frequencies)
        folded = spectrum.reshape(oversampling, length).mean(axis=0)
        return np.asarray(fft.ifft(folded), np.complex64)

    def tune(
        self, waveform: Samples, rate: float, offset_hz: float, delay_s: float, channel: Channel
    ) -> Samples:
        """`waveform`, made at `rate`, as we hear it `offset_hz` from our centre and delayed."""
        # Whole numbers of 50 us are whole, quick FFT lengths at the usual rates.
        span_s = 50e-6 * fft.next_fast_len(
            math.ceil((len(waveform) / rate + 2 * delay_s) / 50e-6), True
        )
        made, heard = round(span_s * rate), round(span_s * self.rate)
        bins = np.rint(fft.fftfreq(made) * made).astype(int) + round(offset_hz * span_s)
        is_heard = abs(bins) < 0.75 * heard
        bins, frequencies = bins[is_heard], bins[is_heard] / span_s
        spectrum = fft.fft(waveform, made)[is_heard] * phasors(-2 * np.pi * delay_s * frequencies)
        spectrum *= self.response(frequencies) * channel.response(frequencies) * (heard / made)
        folded = np.zeros(heard, np.complex64)
        for side in (bins < 0, bins >= 0):
            folded[bins[side]] += spectrum[side]
        return np.asarray(fft.ifft(folded, overwrite_x=True), np.complex64)

    def digitise(self, signal: Samples, rng: Generator) -> Samples:
        samples = white_noise(rng, len(signal))
        samples += signal
        samples *= np.float32(10 ** (self.noise_dbfs / 20))
        if self.compression:
            samples /= 1 + np.float32(self.compression) * np.abs(samples)
        samples += np.complex64(self.image) * samples.conj() + np.complex64(self.dc)
        levels = np.float32(2 ** (self.bits - 1))
        parts = np.clip(np.rint(samples.view(np.float32) * levels), -levels, levels - 1)
        return np.asarray(parts / levels, np.float32).view(np.complex64)
