"""Ideal 2.4 GHz waveforms. Each is called with sample times, and has about unit power."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.random import Generator
from scipy import fft, ndimage

from rffid.arrays import Complexes, Floats, Integers, Samples, phasors

Bits = Callable[[Generator, int], Integers]  # at least that many, each 0 or 1


class Modulation(Protocol):
    @property
    def rate(self) -> float:
        """The sample rate to make it at."""

    def __call__(self, times: Floats, rng: Generator, depth: float) -> Samples:
        """`depth` is the unit's deviation over the nominal one."""


def bits_of(text: str) -> Integers:
    """Hexadecimal, most significant bit first."""
    return np.unpackbits(np.frombuffer(bytes.fromhex(text), np.uint8))


def packet(header: str, whitened: bool = True) -> Bits:
    """`header`, then data. Unwhitened stick positions repeat, and hold runs."""

    def bits(rng: Generator, count: int) -> Integers:
        data = rng.integers(0, 2, count)
        if not whitened and rng.random() < 0.7:
            word = np.resize(rng.random(16) < rng.uniform(0.15, 0.85), count)
            data = np.where(rng.random(count) < rng.uniform(0.05, 0.6), data, word)
        return np.concatenate([bits_of(header), data])

    return bits


@dataclass(frozen=True)
class Fsk:
    baud: float
    deviation_hz: float
    bits: Bits
    smoothing: float = 0.5  # bandwidth-time product of the Gaussian filter

    @property
    def rate(self) -> float:
        return 2e6 * math.ceil(max(self.baud + 2 * self.deviation_hz, 1e6) * 2 / 1e6)

    def __call__(self, times: Floats, rng: Generator, depth: float) -> Samples:
        count = int(times[-1] * self.baud) + 2
        steps = 2.0 * self.bits(rng, count)[:count] - 1
        knots = np.r_[0, steps.cumsum()] * (2 * np.pi * depth * self.deviation_hz / self.baud)
        phase = np.interp(times * self.baud, np.arange(count + 1), knots)
        blur = 0.1325 / self.smoothing * self.rate / self.baud
        return phasors(ndimage.gaussian_filter1d(phase, blur, mode="nearest", truncate=3))


@dataclass(frozen=True)
class Psk:
    """Linear modulation of `symbols`, with a raised-cosine spectrum."""

    baud: float
    symbols: Callable[[Generator, int], Complexes]
    roll_off: float = 0.5

    @property
    def rate(self) -> float:
        return self.baud * (2 if self.baud > 3e6 else 4)

    def __call__(self, times: Floats, rng: Generator, depth: float) -> Samples:
        per_symbol = round(self.rate / self.baud)
        count = fft.next_fast_len(len(times) // per_symbol + 8)
        symbols = self.symbols(rng, count)[:count].astype(np.complex64)
        beyond = (abs(fft.fftfreq(count * per_symbol) * per_symbol) - 0.5) / self.roll_off
        shape = np.cos(np.pi / 2 * np.clip(beyond + 0.5, 0, 1)).astype(np.float32)
        wave: Samples = fft.ifft(np.tile(fft.fft(symbols), per_symbol) * shape) * per_symbol
        return wave[: len(times)]


@dataclass(frozen=True)
class Joined:
    """A header in one modulation and a payload in another, which is made at the same rate."""

    header: Modulation
    header_s: float
    payload: Modulation

    @property
    def rate(self) -> float:
        return self.payload.rate

    def __call__(self, times: Floats, rng: Generator, depth: float) -> Samples:
        wave = self.payload(times, rng, depth)
        early = times[times < self.header_s]
        wave[: len(early)] = self.header(early, rng, depth)
        return wave


@dataclass(frozen=True)
class Chirps:
    """LoRa: plain up-chirps, two of sync, two and a quarter down, then data."""

    spreading: int
    preamble: int = 12
    span_hz: float = 812.5e3

    @property
    def rate(self) -> float:
        return 2e6 * math.ceil(2 * self.span_hz / 1e6)

    def __call__(self, times: Floats, rng: Generator, depth: float) -> Samples:
        symbols = np.maximum(times, 0) * self.span_hz / 2**self.spreading
        down, data = self.preamble + 2, self.preamble + 4.25
        symbols = np.where(symbols < data, symbols, symbols + 0.75)
        shifts = rng.integers(0, 2**self.spreading, int(symbols[-1]) + down + 4) / 2**self.spreading
        shifts[: self.preamble] = shifts[down : down + 3] = 0
        frequency = (symbols + shifts[symbols.astype(int)]) % 1 - 0.5
        frequency[(down <= symbols) & (symbols < down + 3)] *= -1
        turns = frequency.cumsum() * self.span_hz * (times[1] - times[0])
        return phasors(2 * np.pi * turns * rng.choice([-1, 1]))


@dataclass(frozen=True)
class Ofdm:
    spacing_hz: float
    size: int  # of the FFT
    carriers: int
    prefix: int
    roots: tuple[tuple[int, int], ...] = ()  # (symbol, root) of each Zadoff-Chu; root 0 is any
    training: Callable[[int], Complexes] | None = None  # the samples before the first symbol

    @property
    def rate(self) -> float:
        return self.spacing_hz * self.size

    def __call__(self, times: Floats, rng: Generator, depth: float) -> Samples:
        count = len(times) // (self.size + self.prefix) + 1
        side = int(rng.choice([2, 2, 4, 8]))
        points = rng.integers(0, side, (count, self.carriers, 2)) * 2.0 - (side - 1)
        values = points.view(complex)[..., 0] / math.sqrt(2 * (side**2 - 1) / 3)
        n = np.arange(self.carriers)
        for symbol, root in self.roots:
            if symbol < count:
                chosen = root or _any_root(self.carriers, rng)
                values[symbol] = np.exp(-1j * np.pi * chosen * n * (n + 1) / self.carriers)
        symbols = ofdm_symbols(values, self.size)
        wave = np.hstack([symbols[:, -self.prefix :], symbols]).ravel()
        if self.training:
            wave = np.concatenate([self.training(self.size), wave])
        return wave[: len(times)].astype(np.complex64)


def _any_root(length: int, rng: Generator) -> int:
    return int(rng.choice([root for root in range(1, length) if math.gcd(root, length) == 1]))


def ofdm_symbols(values: Complexes, size: int) -> Complexes:
    """Rows of an odd number of carriers in time, with the middle one left empty."""
    carriers = values.shape[-1]
    grid = np.zeros((*values.shape[:-1], size), np.complex64)
    grid[..., np.arange(carriers) - carriers // 2] = values
    grid[..., 0] = 0
    return np.asarray(fft.ifft(grid) * (size / math.sqrt(carriers)))


@dataclass(frozen=True)
class Sweep:
    """A carrier that swings: a tone, a jammer's ramp or triangle, or a magnetron's drift."""

    span_hz: float
    period_s: float
    rising: float = 1.0  # the share of each period
    flutter: float = 0.0  # of the level

    @property
    def rate(self) -> float:
        return 2e6 * math.ceil(self.span_hz * 0.7e-6 + 0.5)

    def __call__(self, times: Floats, rng: Generator, depth: float) -> Samples:
        cycle = (times / self.period_s + rng.random()) % 1
        frequency = np.interp(cycle, [0, self.rising, 1.0001], [-0.5, 0.5, -0.5]) * self.span_hz
        level = np.interp(times, np.linspace(0, times[-1], 40), rng.normal(1, self.flutter, 40))
        return np.asarray(
            level.astype(np.float32) * phasors(2 * np.pi * frequency.cumsum() / self.rate)
        )
