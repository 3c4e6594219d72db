"""From a data set to batches of tensors, through the same front end as on the air."""

from collections.abc import Iterable, Iterator

import numpy as np
import torch
from numpy.random import Generator

from rffid.arrays import Integers
from rffid.burst import Burst
from rffid.errors import InputError
from rffid.training.architectures import Architecture
from rffid.training.data_set import DataSet
from rffid.training.impairments import augmented
from rffid.training.networks.classifier import Batch

_FEWEST_PER_EPOCH = 2048  # where augmentation can make more of a small set


class Feed:
    def __init__(self, data: DataSet, labels: list[str], architecture: Architecture) -> None:
        self._data, self._architecture = data, architecture
        index_of = {label: index for index, label in enumerate(labels)}
        self._classes = np.array([index_of[each.label] for each in data.entries])
        fewest = _FEWEST_PER_EPOCH if architecture.augments else architecture.batch
        self.steps = (architecture.per_epoch or max(len(data), fewest)) // architecture.batch

    def epoch(self, rng: Generator) -> Integers:
        """A row of indices for each step."""
        shape, count = (self.steps, self._architecture.batch), len(self._classes)
        if self._architecture.balances:
            shares = 1 / np.bincount(self._classes)[self._classes]
            return rng.choice(count, shape, p=shares / shares.sum())
        return np.resize(rng.permutation(count), shape)

    def batch(self, indices: Iterable[int], rng: Generator | None = None) -> Batch:
        """With `rng`, it is augmented if the architecture asks for that."""
        indices = list(indices)
        bursts = [self._burst(index, rng) for index in indices]
        try:
            inputs = self._architecture.card.front.prepare(bursts)
        except ValueError as error:
            raise InputError(f"the data set holds a damaged burst: {error}") from error
        return list(map(torch.from_numpy, inputs.values())), torch.tensor(self._classes[indices])

    def __iter__(self) -> Iterator[Batch]:
        indices = range(len(self._classes))
        return (self.batch(indices[first : first + 64]) for first in indices[::64])

    def _burst(self, index: int, rng: Generator | None) -> Burst:
        burst = self._data[index]
        if rng and self._architecture.augments:
            burst = augmented(burst, rng)
        return self._architecture.card.denoised(burst)
