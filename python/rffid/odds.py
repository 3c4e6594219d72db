"""The odds that two sets of bursts came from one transmitter.

A model gives each burst an embedding and, for each of its dimensions, two variances:
`variance`, which averaging removes, as with noise; and `lasting`, which it doesn't, as
with an echo. Over all transmitters each dimension has about unit variance, which is
what a burst from anyone else is expected to look like.
"""

from typing import Any

_TAIL = 8  # degrees of freedom: one wild dimension mustn't decide alone
POWER = (_TAIL + 1) / 2
_BURSTS_PER_ECHO = 16


def odds_factors(mean: Any, variance: Any, known_mean: Any, known_variance: Any) -> Any:
    """Each dimension's odds on the known one against anyone else: fit^POWER * spread^0.5.

    Only arithmetic is used, so that training can optimise this very score in torch.
    """
    same, other = variance + known_variance, variance + 1
    return (_TAIL + mean * mean / other) / (_TAIL + (mean - known_mean) ** 2 / same), other / same


def template_variance(precision: Any, lasting: Any, count: Any) -> Any:
    """Of the mean of `count` bursts, over which the echoes have had time to change."""
    return 1 / precision + lasting / (1 + count / _BURSTS_PER_ECHO)
