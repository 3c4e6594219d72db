"""One unit's 2.4 GHz transmitter, and what it does to a burst.

The spreads between units are fixed here, for training, tests and benchmarks alike.
docs/simulation.md gives the source of each.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from rffid.arrays import Floats, Samples, phasors
from rffid.sim.channel import Channel
from rffid.sim.draws import bounded_normal, log_uniform, random_phase
from rffid.sim.links import Mode
from rffid.sim.receiver import Receiver
from rffid.sim.scene import Emission

_LEAD_S = 10e-6  # of silence, for filters to ring in


@dataclass(frozen=True)
class Radio:
    mode: Mode
    crystal_ppm: float  # moves the carrier, the symbol clock and the period together
    carrier_s: float  # bare, before the preamble
    ramp_s: float
    pull_hz: float  # the synthesiser's error at turn-on, which rings as it settles
    settle_s: float
    ring_hz: float
    linewidth_hz: float
    depth: float
    image: complex
    compression: float

    @classmethod
    def draw(cls, mode: Mode, rng: Generator) -> Self:
        # A synthesiser that starts for each burst may not have settled; OFDM's has.
        starts_up = mode.carrier_us > 0
        carrier_s = mode.carrier_us * 1e-6 * rng.random() ** 2
        return cls(
            mode=mode,
            crystal_ppm=bounded_normal(rng, 0, 10, 40),
            carrier_s=carrier_s,
            ramp_s=log_uniform(rng, 0.5e-6, 8e-6) if starts_up else log_uniform(rng, 0.1e-6, 1e-6),
            pull_hz=rng.normal(0, log_uniform(rng, 20e3, 600e3) if starts_up else 3e3),
            settle_s=rng.uniform(0.1, 0.3) * (carrier_s + 10e-6),
            ring_hz=log_uniform(rng, 10e3, 200e3),
            linewidth_hz=log_uniform(rng, 5, 200),
            depth=rng.normal(1, 0.04),
            image=log_uniform(rng, 3e-3, 3e-2) * random_phase(rng),
            compression=rng.uniform(0, 0.08),
        )

    def send(
        self,
        at_s: float,
        duration_s: float,
        offset_hz: float,
        snr_db: float,
        receiver: Receiver,
        rng: Generator,
        channel: Channel | None = None,
    ) -> Emission:
        """One burst as `receiver` hears it, `offset_hz` from its centre."""
        mode, rate = self.mode, self.mode.modulation.rate
        offset_hz += 2440 * self.crystal_ppm
        times = np.arange(math.ceil((self.carrier_s + duration_s) * rate)) / rate
        clock = (times - self.carrier_s) * (1 + self.crystal_ppm * 1e-6)
        bare = int(self.carrier_s * rate)
        body = mode.modulation(clock[bare:], rng, self.depth)
        wave = np.concatenate([np.full(bare, body[0] / (abs(body[0]) + 1e-9), np.complex64), body])
        wave += np.complex64(self.image) * wave.conj()
        wave /= 1 + np.float32(self.compression) * (wave.real**2 + wave.imag**2)
        wave *= self._envelope(times, rng)
        power = 10 ** (snr_db / 10) * mode.bandwidth_hz / receiver.rate
        wave *= np.float32(math.sqrt(power / np.mean(wave.real**2 + wave.imag**2)))

        start = math.floor((at_s - _LEAD_S) * receiver.rate)
        delay_s = at_s - start / receiver.rate
        samples = receiver.tune(wave, rate, offset_hz, delay_s, channel or Channel())
        truth = {
            "core:sample_start": round(at_s * receiver.rate),
            "core:sample_count": round(times[-1] * receiver.rate),
            "core:freq_lower_edge": offset_hz - mode.bandwidth_hz / 2,
            "core:freq_upper_edge": offset_hz + mode.bandwidth_hz / 2,
            "core:label": mode.label,
            "rffid:snr_db": round(snr_db, 1),
        }
        return Emission(start, samples, truth)

    def _envelope(self, times: Floats, rng: Generator) -> Samples:
        """The power ramps, and the phase that the synthesiser adds."""
        knots = np.arange(0, times[-1] + 2e-6, 1e-6)
        error_hz = (
            self.pull_hz * np.exp(-knots / self.settle_s) * np.cos(2 * np.pi * self.ring_hz * knots)
        )
        walk = rng.normal(0, math.sqrt(2e-6 * np.pi * self.linewidth_hz), len(knots))
        phase = (2e-6 * np.pi * error_hz + walk).cumsum() + rng.uniform(0, 2 * np.pi)
        level = np.minimum(np.minimum(times, times[-1] - times) / self.ramp_s, 1).astype(np.float32)
        return np.asarray(level * level * (3 - 2 * level) * phasors(np.interp(times, knots, phase)))
