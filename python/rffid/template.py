"""What one transmitter's embeddings are like, and how well others fit."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np

from rffid.arrays import Floats, bare_kernel, brief_kernel, single
from rffid.odds import template_variance
from rffid.prints import add_print, factors_of, nats_of

_MEMORY = 100  # bursts, so that a template follows slow drift
_KEPT = 1 - 1 / _MEMORY
_DOUBT = 4  # bursts' worth of belief that the model's variances hold for this unit
# After this many bursts a template is anchored. Its mean may then drift by the leash, where
# units are typically 5 apart, so that it can't be led off to an impostor in small steps.
_SETTLED, _LEASH = 50, 1.0
# Now and then an echo upsets all dimensions at once, by this many lasting variances.
_UPSET, _UPSET_NATS = 8, 5

# Rows of a template's state. Jitter and sway are observed over claimed variance, from
# one burst to the next and around the mean: far above 1 for units that never repeat.
_MEAN, _PRECISION, _LASTING, _JITTER, _SWAY, _LAST, _LAST_VARIANCE = range(7)
_ANCHOR, _SLACK, _MOST_SWAY = range(7, 10)
_ROWS = 10

_template_variance = brief_kernel(template_variance)


class Template:
    """A running, precision-weighted mean that also learns how much its unit scatters."""

    __slots__ = "state", "taught"

    def __init__(self, state: Floats, taught: int) -> None:
        self.state, self.taught = state, taught

    @classmethod
    def of(cls, prints: Sequence[Floats] | Floats) -> Self:
        embedding, variance, lasting = prints[0]
        state = np.ones((_ROWS, len(embedding)), np.float32)
        state[[_MEAN, _PRECISION, _LASTING]] = embedding, 1 / variance, lasting
        state[[_LAST, _LAST_VARIANCE]] = embedding, variance
        template = cls(state, 1)
        for each in prints[1:]:
            template.teach(each)
        return template

    @classmethod
    def from_bytes(cls, stored: bytes, taught: int) -> Self:
        return cls(np.frombuffer(stored, "<f4").reshape(_ROWS, -1).copy(), taught)

    def to_bytes(self) -> bytes:
        return self.state.astype("<f4").tobytes()

    def score(self, prints: Floats) -> float:
        """Nats in favour of this template over any other transmitter, for prints pooled."""
        return _score(self.state, self.taught, prints)

    def teach(self, print_: Floats) -> None:
        _teach(self.state, self.taught, print_)
        self.taught += 1

    def loosen(self, share: float) -> None:
        """Let the anchor follow the mean by this share of the way, as hardware ages."""
        self.state[_ANCHOR] += share * (self.state[_MEAN] - self.state[_ANCHOR])


@brief_kernel
def _score(state: Floats, taught: int, prints: Floats) -> float:
    if prints.shape[2] != state.shape[1]:
        raise ValueError("the embedding is another model's")
    sums = np.zeros((3, state.shape[1]), np.float32)
    for index in range(len(prints)):
        add_print(sums, prints, index)
    return score_of_sums(state, taught, sums)


@bare_kernel
def score_of_sums(state: Floats, taught: int, sums: Floats) -> float:
    count = _weight(taught)
    fit = spread = upset_fit = upset_spread = 1.0
    for k in range(state.shape[1]):
        jitter, sway = max(state[_JITTER, k], 1), max(state[_SWAY, k], 1)
        known = _template_variance(state[_PRECISION, k] / jitter, state[_LASTING, k] * sway, count)
        mean, lasting = sums[0, k] / sums[1, k], sums[2, k] / sums[1, k] * sway
        variance = jitter / sums[1, k] + lasting
        usual = factors_of(mean, variance, state[_MEAN, k], known)
        upset = factors_of(mean, variance, state[_MEAN, k], known + _UPSET * lasting)
        fit, spread = fit * usual[0], spread * usual[1]
        upset_fit, upset_spread = upset_fit * upset[0], upset_spread * upset[1]
    return float(np.logaddexp(nats_of(fit, spread), nats_of(upset_fit, upset_spread) - _UPSET_NATS))


@brief_kernel
def residuals(state: Floats, prints: Floats) -> tuple[Floats, Floats]:
    """How far each print lies from the mean, and the precision of that."""
    offsets, pulls = np.empty((2, len(prints), state.shape[1]), np.float32)
    for n in range(len(prints)):
        for k in range(state.shape[1]):
            jitter, sway = max(state[_JITTER, k], single(1)), max(state[_SWAY, k], single(1))
            offsets[n, k] = prints[n, 0, k] - state[_MEAN, k]
            pulls[n, k] = single(1) / (prints[n, 1, k] * jitter + prints[n, 2, k] * sway)
    return offsets, pulls


@brief_kernel
def _weight(taught: int) -> float:
    """How many bursts a template is worth, the older ones having faded."""
    return _MEMORY * (1 - _KEPT**taught)


@brief_kernel
def _teach(state: Floats, taught: int, print_: Floats) -> None:
    step = 1 / (_weight(taught) + _DOUBT)
    for k in range(state.shape[1]):
        value, variance, lasting = print_[0, k], print_[1, k], print_[2, k]
        offset, jump = value - state[_MEAN, k], value - state[_LAST, k]
        jitter = jump**2 / (variance + state[_LAST_VARIANCE, k] + 0.2 * lasting)
        state[_JITTER, k] += step * (jitter - state[_JITTER, k])
        # What jitter doesn't explain lasts. Weak bursts say little about that.
        noise = (variance + 1 / state[_PRECISION, k]) * max(state[_JITTER, k], 1)
        sway = (offset**2 - noise) / lasting
        state[_SWAY, k] += step * (sway - state[_SWAY, k]) * lasting / (lasting + noise)
        state[_LAST, k], state[_LAST_VARIANCE, k] = value, variance

        state[_PRECISION, k] = _KEPT * state[_PRECISION, k] + 1 / variance
        share = 1 / (variance * state[_PRECISION, k])
        state[_MEAN, k] += share * offset
        state[_LASTING, k] += share * (lasting - state[_LASTING, k])
    if taught < _SETTLED:
        _anchor(state, _weight(taught))
    else:
        _restrain(state)


@bare_kernel
def _anchor(state: Floats, count: float) -> None:
    for k in range(state.shape[1]):
        jitter, sway = max(state[_JITTER, k], 1), max(state[_SWAY, k], 1)
        doubt = _template_variance(state[_PRECISION, k] / jitter, state[_LASTING, k] * sway, count)
        state[_ANCHOR, k], state[_SLACK, k] = state[_MEAN, k], 1.5 * math.sqrt(doubt)
        state[_MOST_SWAY, k] = 4 * max(jitter, sway)


@bare_kernel
def _restrain(state: Floats) -> None:
    strayed = 0.0
    for k in range(state.shape[1]):
        strayed += max(abs(state[_MEAN, k] - state[_ANCHOR, k]) - state[_SLACK, k], 0) ** 2
        state[_SWAY, k] = min(state[_SWAY, k], state[_MOST_SWAY, k])
    if strayed > _LEASH**2:
        for k in range(state.shape[1]):
            away = state[_MEAN, k] - state[_ANCHOR, k]
            beyond = math.copysign(max(abs(away) - state[_SLACK, k], 0), away)
            state[_MEAN, k] -= beyond * (1 - _LEASH / math.sqrt(strayed))
