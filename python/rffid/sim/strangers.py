"""Signals that are none of the known links."""

import functools

from numpy.random import Generator

from rffid.model import UNKNOWN
from rffid.sim.draws import log_uniform
from rffid.sim.links import Mode, random_phases
from rffid.sim.modulations import Chirps, Fsk, Modulation, Ofdm, Psk, Sweep, packet


def microwave_oven(rng: Generator) -> Mode:
    """A magnetron is on for half of each mains cycle, and drifts up and back meanwhile."""
    mains_us = float(rng.choice([20_000, 16_667]))
    span = rng.uniform(2e6, 12e6)
    sweep = Sweep(span, mains_us * 0.45e-6, 0.5, flutter=0.3)
    duration = (0.4 * mains_us, 0.45 * mains_us)
    return Mode(UNKNOWN, sweep, span / 4, duration, mains_us, (rng.uniform(2440, 2465),))


def draw_stranger(rng: Generator) -> Mode:
    """Drawn widely, so that a link that the model was never taught falls among them."""
    kind = rng.random()
    if kind < 0.02:
        return microwave_oven(rng)
    draw = _fsk if kind < 0.62 else _ofdm if kind < 0.77 else _psk if kind < 0.84 else _sweep
    modulation, bandwidth = draw(rng)
    shortest = max(100 / bandwidth * 1e6, 30)
    duration = (
        log_uniform(rng, shortest, 9000) if rng.random() < 0.4 else log_uniform(rng, 300, 4500)
    )
    carrier_us = 175 if isinstance(modulation, Fsk) else 0
    return Mode(UNKNOWN, modulation, bandwidth, (duration, duration), carrier_us=carrier_us)


def _fsk(rng: Generator) -> tuple[Modulation, float]:
    baud = log_uniform(rng, 40e3, 3e6)
    if rng.random() < 0.25:
        baud = float(rng.choice([250e3, 500e3, 1e6, 2e6]))
    index = log_uniform(rng, 0.25, 2 if baud < 400e3 else 1.1)
    # That would be Bluetooth, whatever sent it.
    if any(abs(baud / known - 1) < 0.06 for known in (1e6, 2e6)) and index < 0.57:
        index = rng.uniform(0.57, 1)
    bits = packet("aa" * int(rng.integers(1, 9)), whitened=rng.random() < 0.5)
    return Fsk(baud, index * baud / 2, bits, log_uniform(rng, 0.4, 3)), baud * (0.6 + index)


def _ofdm(rng: Generator) -> tuple[Modulation, float]:
    size = int(rng.choice([64, 128, 256, 512, 1024]))
    carriers = int(size * rng.uniform(0.3, 0.65)) | 1
    bandwidth = log_uniform(rng, 0.5e6, 14e6)
    prefix = size // int(rng.choice([4, 8, 14]))
    return Ofdm(bandwidth / carriers, size, carriers, prefix), bandwidth


def _psk(rng: Generator) -> tuple[Modulation, float]:
    baud = log_uniform(rng, 100e3, 8e6)
    symbols = functools.partial(random_phases, int(rng.choice([2, 4, 8])))
    return Psk(baud, symbols, rng.uniform(0.2, 0.9)), 1.2 * baud


def _sweep(rng: Generator) -> tuple[Modulation, float]:
    kind = rng.random()
    if kind < 0.25:
        span = float(rng.choice([203e3, 406e3, 1625e3]))
        return Chirps(int(rng.integers(5, 11)), 8, span), span
    if kind < 0.45:
        return Sweep(log_uniform(rng, 1e3, 100e3), 5e-3, flutter=rng.uniform(0, 0.2)), 100e3
    span = log_uniform(rng, 0.3e6, 14e6) if kind < 0.7 else log_uniform(rng, 0.5e6, 1.3e6)
    return Sweep(span, log_uniform(rng, 15e-6, 2e-3), float(rng.choice([0.5, 1, 0.001]))), span
