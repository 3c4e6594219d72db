"""The path from an antenna to ours."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.random import Generator

from rffid.arrays import Floats, Samples, phasors
from rffid.sim.draws import log_uniform, random_phase


@dataclass(frozen=True)
class Channel:
    """A direct ray of unit gain, and echoes given as (delay in seconds, gain)."""

    echoes: tuple[tuple[float, complex], ...] = ()

    @classmethod
    def draw(cls, rng: Generator, strongest_db: float, longest_s: float) -> Self:
        """Up to three echoes, of which the later tend to be the weaker."""
        echoes = []
        for _ in range(rng.integers(4)):
            delay = log_uniform(rng, 10e-9, longest_s)
            level_db = strongest_db - rng.uniform(0, 25) - 8 * delay / longest_s
            echoes.append((delay, 10 ** (level_db / 20) * random_phase(rng)))
        return cls(tuple(echoes))

    def response(self, frequencies: Floats) -> Samples:
        response = np.ones(len(frequencies), np.complex64)
        for delay, gain in self.echoes:
            response += np.complex64(gain) * phasors(-2 * np.pi * delay * frequencies)
        return response
