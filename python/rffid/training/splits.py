"""Which bursts train, which validate and which are left to test.

Bursts of one recording share their echoes, level and drift. Split at random, a model
that had learnt only those would look perfect.
"""

import itertools
from collections import defaultdict
from dataclasses import replace
from typing import NamedTuple

from rffid.errors import InputError
from rffid.training.data_set import DataSet, Entry

FEWEST = 20  # bursts of a class, under which it can't be split
_HELD_OUT, _GAP = 0.15, 0.03  # of a class, for each of validation and test; between parts


class Split(NamedTuple):
    training: DataSet
    validation: DataSet
    test: DataSet
    by_time: list[str]  # the labels that have only one recording

    def seen(self) -> dict[str, int]:
        """For each take, the last position that isn't fit to test on."""
        seen = {each.take: each.position for each in self.training.entries}
        seen |= {each.take: each.position for each in self.validation.entries}
        first_tested = {each.take: each.position for each in reversed(self.test.entries)}
        return {take: first_tested.get(take, last + 1) - 1 for take, last in seen.items()}


def usable(data: DataSet, least_snr_db: float, fewest: int) -> DataSet:
    strong = data.where(lambda each: each.snr_db >= least_snr_db)
    counts = strong.counts
    labels = {label for label, count in counts.items() if count >= max(fewest, FEWEST)}
    if len(labels) < 2:
        raise InputError(
            f"training needs two labels with {max(fewest, FEWEST)} bursts each at "
            f"{least_snr_db:g} dB or more, and the commonest are {dict(counts.most_common(3))}"
        )
    return strong.where(lambda each: each.label in labels)


def split(data: DataSet) -> Split:
    """The same data is always split the same way, so that models can be compared."""
    classes = defaultdict(list)
    for _, group in itertools.groupby(data.entries, lambda each: each.take):
        take = list(group)
        classes[take[0].label].append(take)
    parts: tuple[list[Entry], ...] = [], [], []
    by_time = []
    for label, takes in sorted(classes.items()):
        test, validation = _hold_out(takes), _hold_out(takes)
        if not test:
            by_time.append(label)
        longest = max(takes, key=len)
        test, validation = test or _cut_end(longest), validation or _cut_end(longest)
        for part, entries in zip(parts, (itertools.chain(*takes), validation, test), strict=True):
            part += entries
    training, validating, testing = (replace(data, entries=part) for part in parts)
    return Split(training, validating, testing, by_time)


def _hold_out(takes: list[list[Entry]]) -> list[Entry]:
    """Takes out whole recordings, but never the longest."""
    wanted, longest = _HELD_OUT * sum(map(len, takes)), max(takes, key=len)
    held: list[Entry] = []
    for take in takes[::-1]:
        if take is not longest and len(held) + len(take) / 2 * bool(held) < wanted:
            held += take
            takes.remove(take)
    return held


def _cut_end(take: list[Entry]) -> list[Entry]:
    count, gap = (max(round(share * len(take)), 1) for share in (_HELD_OUT, _GAP))
    end = take[-count:]
    del take[-count - gap :]
    return end
