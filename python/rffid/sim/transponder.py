"""A transponder's hardware, and what it does to a frame.

The spreads between units are fixed here, for training, tests and benchmarks alike.
docs/simulation.md gives the source of each.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from rffid.adsb.mode_s import CHIP_RATE
from rffid.arrays import Floats, Integers, Samples, kernel, phasors
from rffid.sim.channel import Channel
from rffid.sim.draws import bounded_normal, log_uniform
from rffid.sim.receiver import Receiver
from rffid.sim.scene import Emission

_LEAD_US, _TAIL_US = 4.0, 6.0
_FINEST_RATE = 28e6  # resolves a 50 ns edge
_FRAME_US = 120.0


@dataclass(frozen=True)
class Transponder:
    offset_hz: float
    coherent: bool  # whether the carrier runs on from pulse to pulse
    # The carrier's steady bend over a frame: a settling, a bow and an S, in radians.
    settle: float
    settle_us: float
    bow: float
    twist: float
    # Phase that differs every time: a random walk, a slow wander, a step per pulse.
    walk: float
    wander: float
    jitter: float
    # Phase within a pulse: radians a microsecond, and a kick that decays after turn-on.
    chirp: float
    kick: float
    rise_us: float
    fall_us: float
    widening_us: float
    tilt: float  # level gained per microsecond within a pulse
    droop_db: float
    droop_us: float
    clock_ppm: float

    @classmethod
    def draw(cls, rng: Generator) -> Self:
        crystal = rng.random() < 0.7
        bend = 10 if rng.random() < 0.05 else 1
        return cls(
            offset_hz=bounded_normal(rng, 0, 15e3 if crystal else 250e3, 800e3),
            coherent=rng.random() < 0.8,
            settle=bend * rng.normal(0, 0.4),
            settle_us=log_uniform(rng, 2, 60),
            bow=bend * rng.normal(0, 0.17),
            twist=bend * rng.normal(0, 0.04),
            walk=log_uniform(rng, 0.03, 0.3),
            wander=log_uniform(rng, 0.1, 2) if rng.random() < 0.12 else 0.0,
            jitter=log_uniform(rng, 0.005, 0.2),
            chirp=rng.normal(0, 0.2),
            kick=rng.normal(0, 0.2),
            rise_us=rng.uniform(0.05, 0.1),
            fall_us=rng.uniform(0.05, 0.2),
            widening_us=bounded_normal(rng, 0, 0.015, 0.03),
            tilt=rng.normal(0, 0.04),
            droop_db=bounded_normal(rng, 0.4, 0.35, 2),
            droop_us=log_uniform(rng, 20, 200),
            clock_ppm=rng.normal(0, 25),
        )

    def send(
        self,
        pulses_us: Floats,
        at_s: float,
        snr_db: float,
        receiver: Receiver,
        rng: Generator,
        channel: Channel | None = None,
        shift_hz: float = 0.0,
    ) -> Emission:
        """Pulses (rows of start and end) as `receiver` hears them, with Doppler and drift."""
        oversampling = math.ceil(_FINEST_RATE / receiver.rate)
        step_us = 1e6 / (receiver.rate * oversampling)
        start = math.floor((at_s - _LEAD_US * 1e-6) * receiver.rate)
        first_us = (start / receiver.rate - at_s) * 1e6
        times = np.arange(first_us, pulses_us[-1, 1] + _TAIL_US, step_us)

        edges = pulses_us * (1 + self.clock_ppm * 1e-6)
        edges += np.array([-0.5, 0.5]) * self.widening_us
        jitter = self.jitter if self.coherent else 10.0
        level, phase = _shape_pulses(
            times,
            edges,
            rng.normal(0, jitter, len(edges)),
            (self.rise_us, self.fall_us, self.tilt, self.chirp, self.kick),
        )
        knots = np.arange(_FRAME_US + 1)
        droop = (1 - np.exp(-knots / self.droop_us)) / -math.expm1(-_FRAME_US / self.droop_us)
        level *= np.interp(times, knots, 10 ** ((snr_db - self.droop_db * (droop - 0.5)) / 20))
        phase += np.interp(times, knots, self._carrier_phase(knots, rng))
        phase += 2e-6 * np.pi * (self.offset_hz + shift_hz) * times
        waveform: Samples = level.astype(np.float32) * phasors(phase)
        return Emission(start, receiver.sample(waveform, oversampling, channel or Channel()))

    def _carrier_phase(self, times_us: Floats, rng: Generator) -> Floats:
        x = 2 * times_us / _FRAME_US - 1
        bend = self.settle * np.exp(-times_us / self.settle_us)
        bend += self.bow * (1.5 * x**2 - 0.5) + self.twist * (2.5 * x**3 - 1.5 * x)
        walk = rng.normal(0, self.walk / math.sqrt(len(x)), len(x)).cumsum()
        cycles = np.arange(1, 9)[:, None] / 2
        waves = np.cos(np.pi * (cycles * x + rng.uniform(0, 2, cycles.shape)))
        wander = rng.normal(0, self.wander / (1 + cycles[:, 0])) @ waves
        return np.asarray(bend + walk + wander + rng.uniform(0, 2 * np.pi))


def pulses_of(chips: Integers) -> Floats:
    """The start and end of each pulse in microseconds; neighbouring chips merge."""
    edges = np.flatnonzero(np.diff(chips.astype(np.int8), prepend=0, append=0))
    return edges.reshape(-1, 2) * (1e6 / CHIP_RATE)


def mode_ac_pulses(rng: Generator) -> Floats:
    """A reply to an older radar: two framing pulses with a random code between."""
    slots = np.flatnonzero(np.r_[1, rng.integers(0, 2, 13) * (np.arange(13) != 6), 1])
    return np.asarray(1.45 * slots[:, None] + np.array([0, 0.45]))


@kernel
def _shape_pulses(
    times: Floats, edges: Floats, phases: Floats, shape: tuple[float, float, float, float, float]
) -> tuple[Floats, Floats]:
    rise, fall, tilt, chirp, kick = shape
    level, phase = np.zeros(len(times)), np.zeros(len(times))
    pulse = 0
    for n, time in enumerate(times):
        while pulse + 1 < len(edges) and time > edges[pulse + 1, 0] - rise:
            pulse += 1
        age, left = time - edges[pulse, 0], edges[pulse, 1] - time
        if age > -rise and left > -fall:
            level[n] = _edge(age / rise) * _edge(left / fall) * (1 + tilt * (age - 0.25))
            phase[n] = phases[pulse] + chirp * age + kick * math.exp(-max(age, 0) / 0.1)
    return level, phase


@kernel
def _edge(time: float) -> float:
    """A smooth step at 0 that takes one unit of time from 10 to 90 %."""
    x = min(max(0.5 + 0.608 * time, 0.0), 1.0)
    return x * x * (3 - 2 * x)
