"""A print is one burst's embedding, variance and lasting variance, as three rows."""

import math

import numpy as np

from rffid.arrays import Floats, bare_kernel, brief_kernel, single
from rffid.odds import POWER, odds_factors

factors_of = brief_kernel(odds_factors)


@brief_kernel
def nats_of(fit: float, spread: float) -> float:
    """From the products of `factors_of`, which for a wide embedding may leave a float's range."""
    fit, spread = min(max(fit, 1e-300), 1e300), min(max(spread, 1e-300), 1e300)
    return POWER * math.log(fit) + math.log(spread) / 2


@bare_kernel
def add_print(sums: Floats, prints: Floats, index: int) -> None:
    """To the sums of embedding, one and lasting variance, each weighted by precision."""
    for k in range(sums.shape[1]):
        weight = single(1) / prints[index, 1, k]
        sums[0, k] += weight * prints[index, 0, k]
        sums[1, k] += weight
        sums[2, k] += weight * prints[index, 2, k]


@brief_kernel
def pooled(prints: Floats) -> Floats:
    """One print for them all, with more variance where they scatter more than they claim."""
    sums, scatter = np.zeros(prints.shape[1:], np.float32), np.zeros(prints.shape[2], np.float32)
    for index in range(len(prints)):
        add_print(sums, prints, index)
    mean = sums[0] / sums[1]
    for each in prints:
        scatter += (each[0] - mean) ** 2 / (each[1] + each[2])
    sums[0], sums[2] = mean, sums[2] / sums[1]
    sums[1] = np.maximum(scatter / len(prints), 1) / sums[1]
    return sums


@brief_kernel
def likeness(one: Floats, other: Floats) -> float:
    """Nats in favour of one transmitter behind both prints."""
    fit = spread = 1.0
    for k in range(one.shape[1]):
        factors = factors_of(
            one[0, k], one[1, k] + one[2, k], other[0, k], other[1, k] + other[2, k]
        )
        fit, spread = fit * factors[0], spread * factors[1]
    return nats_of(fit, spread)


@brief_kernel
def typical(prints: Floats) -> Floats:
    """The three quarters nearest the median: a collision's print may be sure and wrong."""
    distances = np.zeros(len(prints))
    for k in range(prints.shape[2]):
        middle = np.median(prints[:, 0, k])
        for index in range(len(prints)):
            variance = prints[index, 1, k] + prints[index, 2, k]
            distances[index] += (prints[index, 0, k] - middle) ** 2 / variance
    return np.asarray(prints[distances <= np.sort(distances)[len(prints) * 3 // 4]])
