"""What one transmitter's embeddings are like, and how well another one fits.

A model gives each burst an embedding and, for each of its dimensions, the variance
that noise, echoes and clipping leave. Over all transmitters each dimension has about
unit variance, which is what a burst from anyone else is expected to look like.
"""

import math
from typing import Any

import numpy as np

from rffid.arrays import Floats, brief_kernel

_LASTING = 0.25  # of a burst's variance: an echo lasts, so averaging doesn't remove it
_TAIL = 8  # degrees of freedom: one wild dimension mustn't decide alone
ROOT = (_TAIL + 1) / 2
_MEMORY = 100  # bursts, so that a template follows slow drift
_KEPT = 1 - 1 / _MEMORY
_DOUBT = 4  # bursts' worth of belief that the model's variances hold for this unit


def odds_root(embedding: Any, variance: Any, mean: Any, precision: Any, count: Any) -> Any:
    """For each dimension, the ROOTth root of the odds on a template against anyone else.

    The template is the `mean` of `count` bursts whose precisions add up to `precision`.
    Only arithmetic is used, so that training can optimise this very score in torch.
    """
    same = variance + (1 + _LASTING * count) / precision
    other = variance + 1
    fit = (_TAIL + embedding**2 / other) / (_TAIL + (embedding - mean) ** 2 / same)
    return fit * (other / same) ** (0.5 / ROOT)


_odds_root = brief_kernel(odds_root)


class Template:
    """A running, precision-weighted mean that also learns how much its unit scatters."""

    def __init__(self, embedding: Floats, variance: Floats) -> None:
        self.taught = 1
        # Rows: mean, precision, and observed over claimed variance, which is far above 1
        # for real units that never repeat themselves.
        self._state = np.array([embedding, 1 / variance, np.ones(len(embedding))], float)

    def score(self, embedding: Floats, variance: Floats) -> float:
        """Nats in favour of this template over any other transmitter."""
        return _score(self._state, _weight(self.taught), embedding, variance)

    def teach(self, embedding: Floats, variance: Floats) -> None:
        _teach(self._state, _weight(self.taught), embedding, variance)
        self.taught += 1


def _weight(taught: int) -> float:
    """How many bursts a template is worth, the older ones having faded."""
    return _MEMORY * (1 - _KEPT**taught)


@brief_kernel
def _score(state: Floats, count: float, embedding: Floats, variance: Floats) -> float:
    if len(embedding) != state.shape[1]:
        raise ValueError("the embedding is another model's")
    total = 0.0
    for k in range(len(embedding)):
        mean, precision, widening = state[0, k], state[1, k], max(state[2, k], 1)
        root = _odds_root(embedding[k], variance[k] * widening, mean, precision / widening, count)
        total += math.log(root)
    return ROOT * total


@brief_kernel
def _teach(state: Floats, count: float, embedding: Floats, variance: Floats) -> None:
    mean, precision, scatter = state[0], state[1], state[2]
    offset = embedding - mean
    scatter += (offset**2 / (variance + 1 / precision) - scatter) / (count + _DOUBT)
    precision[:] = _KEPT * precision + 1 / variance
    mean += offset / (variance * precision)
