"""What one transmitter's embeddings are like, and how well another one fits.

A model gives each burst an embedding and, for each of its dimensions, the variance
that noise, echoes and clipping leave. Over all transmitters each dimension has about
unit variance, which is what a burst from anyone else is expected to look like.
"""

from typing import Any

import numpy as np

from rffid.arrays import Floats

_LASTING = 0.25  # of a burst's variance: an echo lasts, so averaging doesn't remove it
_TAIL = 8  # degrees of freedom: one wild dimension mustn't decide alone
_MEMORY = 100  # bursts, so that a template follows slow drift
_DOUBT = 4  # bursts' worth of belief that the model's variances hold for this unit


def log_odds(
    embedding: Any,
    variance: Any,
    mean: Any,
    precision: Any,
    count: Any,
    library: Any = np,
) -> Any:
    """Nats in favour of a template over any other transmitter, summed over the last axis.

    The template is the `mean` of `count` bursts whose precisions add up to `precision`.
    Training passes torch as the `library`, so that it optimises this very score.
    """
    same = variance + (1 + _LASTING * count) / precision
    other = variance + 1
    fit = (_TAIL + embedding**2 / other) / (_TAIL + (embedding - mean) ** 2 / same)
    return ((_TAIL + 1) * library.log(fit) + library.log(other / same)).sum(-1) / 2


class Template:
    """A running, precision-weighted mean that also learns how much its unit scatters."""

    def __init__(self, embedding: Floats, variance: Floats) -> None:
        self.taught = 1
        self.mean = embedding.astype(float)
        self._count = 1.0
        self._precision = 1 / variance.astype(float)
        # Observed over claimed variance. Some real units never repeat themselves.
        self._scatter = np.ones(len(embedding))

    def score(self, embedding: Floats, variance: Floats) -> float:
        widening = np.maximum(self._scatter, 1)
        precision = self._precision / widening
        return float(
            log_odds(embedding, variance * widening, self.mean, precision, self._count)
        )

    def teach(self, embedding: Floats, variance: Floats) -> None:
        offset = embedding - self.mean
        surprise = offset**2 / (variance + 1 / self._precision)
        self._scatter += (surprise - self._scatter) / (self._count + _DOUBT)
        keep = 1 - 1 / _MEMORY
        self._count = keep * self._count + 1
        self._precision = keep * self._precision + 1 / variance
        self.mean += offset / (variance * self._precision)
        self.taught += 1
