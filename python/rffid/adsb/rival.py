"""The evidence that an address's latest frames, or some of them, are one other transmitter's.

An impostor whose hardware is much like its victim's passes frame by frame. Its frames
are all off in the same direction, though, which shows once they are pooled.
"""

import math

import numpy as np

from rffid.arrays import Flags, Floats, bare_kernel, brief_kernel, single
from rffid.prints import add_print
from rffid.template import residuals, score_of_sums

WINDOW = 20  # frames
_SPANS = (5, 7, 10, 14, WINDOW)
_FEWEST = 5  # frames that must lean the same way, so that no few odd ones raise an alert
_WILD = 2.0  # times the expected squared distance from the rest
_PICKING = 0.3  # of the nats that it takes to say which frames were picked


@brief_kernel
def remember(recent: Floats, print_: Floats, doubt: float) -> None:
    """Put a print first in `recent`, with `doubt` added to its lasting variance."""
    if print_.shape != recent.shape[1:]:
        raise ValueError("the embedding is another model's")
    if not (math.isfinite(print_.sum()) and print_[1:].min() > 0):
        raise ValueError("the embedding isn't finite, or its variance isn't positive")
    rows, newest = recent.reshape(len(recent), -1), print_.ravel()
    for age in range(len(rows) - 1, -1, -1):
        row, newer = rows[age], rows[age - 1] if age else newest
        for k in range(len(row)):
            row[k] = newer[k]
    recent[0, 2] += single(doubt)


@brief_kernel
def weigh(state: Floats, taught: int, recent: Floats, count: int) -> tuple[float, float]:
    """The newest print's score, and the nats against the template from the `count` newest."""
    count = min(count, WINDOW)
    offsets, pulls = residuals(state, recent[:count])
    sums, picked = np.empty(recent.shape[1:], np.float32), np.ones(count, np.bool_)
    centre = np.empty((2, recent.shape[2]), np.float32)
    score, evidence = _score(state, taught, recent, picked[:1], sums), -np.inf
    for most in _SPANS:
        span = picked[: min(most, count)]
        span[:] = True
        if _score(state, taught, recent, span, sums) > 12:  # no part of these can be far off
            continue
        # An impostor that has replaced its victim sends them all.
        _centre(offsets, pulls, span, centre)
        _trim(offsets, pulls, span, centre)
        against = -_score(state, taught, recent, span, sums)
        if _pick(offsets, pulls, span, centre, 0.5) >= _FEWEST:
            evidence = max(evidence, against)
        # One that interleaves sends the further half, or all that are nearer to that.
        span[:] = True
        _centre(offsets, pulls, span, centre)
        for reach in (1.0, 0.5):
            _pick(offsets, pulls, span, centre, reach)
            _centre(offsets, pulls, span, centre)
        members = _trim(offsets, pulls, span, centre)
        if _FEWEST <= members < len(span):
            ways = math.lgamma(len(span) + 1) - math.lgamma(members + 1)
            ways -= math.lgamma(len(span) - members + 1)
            evidence = max(evidence, -_score(state, taught, recent, span, sums) - _PICKING * ways)
    return score, evidence


@bare_kernel
def _score(state: Floats, taught: int, recent: Floats, picked: Flags, sums: Floats) -> float:
    sums[:] = 0
    for n in range(len(picked)):
        if picked[n]:
            add_print(sums, recent, n)
    return score_of_sums(state, taught, sums)


@bare_kernel
def _centre(offsets: Floats, pulls: Floats, picked: Flags, centre: Floats) -> None:
    """The mean of the picked frames' offsets, in the first row of `centre`."""
    centre[0], centre[1] = 0, 1e-9
    for n in range(len(picked)):
        if picked[n]:
            for k in range(centre.shape[1]):
                centre[0, k] += offsets[n, k] * pulls[n, k]
                centre[1, k] += pulls[n, k]
    for k in range(centre.shape[1]):
        centre[0, k] /= centre[1, k]


@bare_kernel
def _pick(offsets: Floats, pulls: Floats, picked: Flags, centre: Floats, reach: float) -> int:
    """Pick anew the frames that lie beyond `reach` of the way to the centre."""
    for n in range(len(picked)):
        lean = single(0)
        for k in range(centre.shape[1]):
            lean += (offsets[n, k] - single(reach) * centre[0, k]) * centre[0, k] * pulls[n, k]
        picked[n] = lean > 0
    return int(picked.sum())


@bare_kernel
def _trim(offsets: Floats, pulls: Floats, picked: Flags, centre: Floats) -> int:
    """Leave out a frame that is unlike the rest, as a collision's is, and centre again."""
    worst, most = -1, _WILD * centre.shape[1]
    for n in range(len(picked)):
        distance = single(0)
        for k in range(centre.shape[1]):
            distance += (offsets[n, k] - centre[0, k]) ** 2 * pulls[n, k]
        if picked[n] and distance > most:
            worst, most = n, distance
    if worst >= 0 and picked.sum() > _FEWEST:
        picked[worst] = False
        _centre(offsets, pulls, picked, centre)
    return int(picked.sum())
