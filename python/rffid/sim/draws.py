"""Random draws that several simulators share."""

import numpy as np
from numpy.random import Generator

from rffid.arrays import Samples


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def bounded_normal(rng: Generator, mean: float, deviation: float, limit: float) -> float:
    return float(np.clip(rng.normal(mean, deviation), -limit, limit))


def random_phase(rng: Generator) -> complex:
    return complex(np.exp(2j * np.pi * rng.random()))


def white_noise(rng: Generator, count: int) -> Samples:
    """Complex Gaussian noise of unit power."""
    parts = rng.standard_normal(2 * count, np.float32)
    parts *= np.float32(0.5**0.5)
    return parts.view(np.complex64)


def child(rng: Generator) -> Generator:
    """A generator of its own, for a source that is read lazily among others."""
    return np.random.default_rng(rng.integers(1 << 62))
