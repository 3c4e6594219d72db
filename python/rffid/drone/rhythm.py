"""Finds the period of a hopper of which a radio hears only a burst now and then."""

import math
from typing import NamedTuple

import numpy as np

from rffid.arrays import Floats, brief_kernel, kernel

TOLERANCES_S = (15e-6, 60e-6, 240e-6)  # for firmware that keeps time well, or less so
_PARTNERS = 6
_MOST_DIVISIONS = 100


class Rhythm(NamedTuple):
    evidence: float  # nats against bursts at random times, after allowing for the search
    period_s: float
    tolerance_s: float
    members: int  # a bit for each of the times that is on the beat


@kernel
def find_rhythm(ages: Floats, ranges: Floats, second_s: float) -> Rhythm:
    """The grid that best explains bursts sent `ages` ago, which rise from ages[0] = 0.

    Each row of `ranges` bounds the period. A link may send a second packet `second_s`
    after each beat; we can't tell which of the two the newest burst is.
    """
    best, tried = Rhythm(0.0, 0.0, 0.0, 0), 1
    for partner in ages[1 : _PARTNERS + 1]:
        for shortest, longest in ranges:
            fewest = max(math.ceil(partner / longest), 1)
            for beats in range(fewest, min(int(partner / shortest), fewest + _MOST_DIVISIONS) + 1):
                tried += 1
                for looseness, tolerance in enumerate(TOLERANCES_S):
                    rhythm = _follow(ages, partner, beats, tolerance, second_s)
                    # One sloppy unit is rarer than two exact ones that nearly coincide.
                    evidence = rhythm.evidence - 5 * looseness
                    # Where several fit, the one nearest the nominal period is likeliest.
                    if longest < 2 * shortest:
                        evidence -= abs(2 * rhythm.period_s - shortest - longest) / (
                            longest - shortest
                        )
                    if evidence > best.evidence:
                        best = Rhythm(evidence, rhythm.period_s, tolerance, rhythm.members)
    return Rhythm(best.evidence - math.log(tried), best.period_s, best.tolerance_s, best.members)


@kernel
def _follow(ages: Floats, partner: float, beats: int, tolerance: float, second_s: float) -> Rhythm:
    """Walk into the past, refining the period with each burst that is on the beat."""
    period, baseline = partner / beats, partner
    evidence, members, latest = 0.0, 1, 0.0
    best = Rhythm(0.0, period, tolerance, members)
    for index in range(1, len(ages)):
        age = ages[index]
        allowed = tolerance * max(age / baseline, 1)
        error, shift = beat_error(age, period, second_s)
        chance = 2 * allowed / period * (3 if second_s else 1)
        if abs(error) < allowed and chance < 0.5 and age - latest > 2 * allowed:
            members, latest = members | 1 << index, age
            evidence -= math.log(chance) if age != partner else 0
            if age > baseline and not shift:
                period, baseline = age / round(age / period), age
        else:
            evidence -= 0.7
        if evidence > best.evidence:
            best = Rhythm(evidence, period, tolerance, members)
    return best


@brief_kernel
def beat_error(elapsed: float, period: float, second_s: float) -> tuple[float, float]:
    """How far `elapsed` is from a beat or a second packet, and the shift that was taken."""
    best, taken = math.inf, 0.0
    for shift in (0.0, second_s, -second_s):
        error = elapsed - shift - period * np.rint((elapsed - shift) / period)
        if abs(error) < abs(best):
            best, taken = error, shift
    return best, taken
