"""Mends a long frame's CRC, in the terms of trellis.py.

Errors come as runs of flipped bits, whose costs add, so the cheapest sets of runs are
tried against the CRC.
"""

import math

import numpy as np

from rffid.adsb.mode_s import SYNDROMES
from rffid.adsb.trellis import surprise
from rffid.arrays import Floats, Integers, bare_kernel, kernel

# No more than 1 / LEAST_PROBABILITY readings can be this likely, which bounds the
# chance that a wrong one passes the 24-bit CRC.
LEAST_PROBABILITY = 2e-4
_MOST_NATS = -math.log(LEAST_PROBABILITY)
_MOST_RUNS = 48
_LONGEST_RUN = 24


@bare_kernel
def syndrome_of(bits: Integers) -> int:
    syndrome = 0
    for index in range(1, len(bits)):
        syndrome ^= SYNDROMES[index - len(bits)] * (bits[index] > 0)
    return syndrome


@kernel
def _cheapest_runs(
    pull: Floats, bond: Floats, bits: Integers, limit: float
) -> tuple[Floats, Integers]:
    """The likeliest errors: their costs in nats, and their first bit, last bit and CRC."""
    costs = np.full(_MOST_RUNS, limit)
    runs = np.zeros((_MOST_RUNS, 3), np.int64)
    count = 0
    for first in range(1, len(bits)):
        inside, syndrome = 2 * bond[first] * bits[first - 1] * bits[first], 0
        for last in range(first, min(first + _LONGEST_RUN, len(bits))):
            inside += 2 * pull[last] * bits[last]
            syndrome ^= SYNDROMES[last - 1]
            edge = 2 * bond[last + 1] * bits[last] * bits[last + 1] if last + 1 < len(bits) else 0
            cost = inside + edge
            if cost < costs[-1]:
                place = min(count, _MOST_RUNS - 1)
                while place and costs[place - 1] > cost:
                    costs[place] = costs[place - 1]
                    for column in range(3):
                        runs[place, column] = runs[place - 1, column]
                    place -= 1
                costs[place] = cost
                runs[place, 0], runs[place, 1], runs[place, 2] = first, last, syndrome
                count = min(count + 1, _MOST_RUNS)
            # A longer run adds another's cost, which is never negative, less both their edges.
            elif inside - edge >= costs[-1]:
                break
    return costs[:count], runs[:count]


@kernel
def repair(pull: Floats, bond: Floats, bits: Integers) -> tuple[int, float]:
    """Flip the likeliest runs that mend the CRC. Returns bits flipped and probability."""
    as_read = surprise(pull, bond, bits)
    if not as_read < _MOST_NATS:
        return 0, 0.0
    costs, runs = _cheapest_runs(pull, bond, bits, _MOST_NATS - as_read)
    best, cost = _cheapest_set(costs, runs, syndrome_of(bits), _MOST_NATS - as_read)
    flipped = 0
    for run in range(len(costs)):
        if best >> run & 1:
            for index in range(runs[run, 0], runs[run, 1] + 1):
                bits[index] = -bits[index]
            flipped += runs[run, 1] + 1 - runs[run, 0]
    return flipped, math.exp(-as_read - cost) if best else 0.0


@kernel
def _cheapest_set(costs: Floats, runs: Integers, syndrome: int, limit: float) -> tuple[int, float]:
    """The runs that give `syndrome` at the least cost under `limit`, as a bit mask."""
    touching, best = _touching(runs), 0
    # Depth first: at each depth, the run that is being tried and the cost before it.
    tried, spent = np.zeros(len(costs) + 1, np.int64), np.zeros(len(costs) + 1)
    depth = chosen = run = 0
    while True:
        if run < len(costs) and spent[depth] + costs[run] < limit:
            if not chosen & touching[run]:
                tried[depth], spent[depth + 1] = run, spent[depth] + costs[run]
                depth, chosen, syndrome = depth + 1, chosen ^ 1 << run, syndrome ^ runs[run, 2]
                if not syndrome:
                    best, limit = chosen, spent[depth]
        elif depth:
            run = tried[depth - 1]
            depth, chosen, syndrome = depth - 1, chosen ^ 1 << run, syndrome ^ runs[run, 2]
        else:
            return best, limit
        run += 1


@kernel
def _touching(runs: Integers) -> Integers:
    """A mask of the runs that each one meets: together they are another run, or none."""
    masks = np.zeros(len(runs), np.int64)
    for run in range(len(runs)):
        mask = 0
        for other in range(run):
            meets = (runs[other, 0] <= runs[run, 1] + 1) & (runs[run, 0] <= runs[other, 1] + 1)
            mask |= meets << other
        masks[run] = mask
    return masks
