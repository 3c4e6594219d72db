"""How a model does on labelled bursts that it hasn't been trained on."""

import itertools
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax
from sklearn import metrics

from rffid.adsb.aircraft import LEARNING_FRAMES
from rffid.adsb.carrier import COHERENT
from rffid.arrays import Floats
from rffid.burst import Burst
from rffid.errors import InputError
from rffid.model import UNKNOWN, Model, prints_in
from rffid.template import Template
from rffid.training.controls import SHORTCUTS, resent, shortcut_accuracy
from rffid.training.data_set import DataSet
from rffid.training.impairments import at_snr, shifted

_SWEPT = 1000  # bursts for each point of a curve, and for each control
_SNRS_DB = (0, 5, 10, 15, 20, 25, 30)
_OFFSETS_HZ = (-8e3, -4e3, -2e3, 0, 2e3, 4e3, 6e3, 8e3)


class Answers(NamedTuple):
    named: NDArray[np.str_]
    scores: Floats  # by burst and known label: higher is likelier
    points: Floats  # where the model puts each burst


class ClassFigures(NamedTuple):
    label: str
    precision: float
    recall: float
    f1: float
    bursts: int


class OpenSet(NamedTuple):
    false_rate: Floats
    true_rate: Floats
    area: float
    strangers: str  # what stood in for them


class Evaluation:
    """A model that names none of the labels is judged by its embedding.

    Each label's first bursts then make a template, and the rest are tested.
    """

    def __init__(self, model: Model, data: DataSet) -> None:
        self.model, seen = model, model.card.seen
        self.labels = [each for each in model.card.labels if each != UNKNOWN]
        self._templates: list[Template] = []
        self._taught = data.where(lambda each: each.position <= seen.get(each.take, -1))
        self.data = data.where(lambda each: each.position > seen.get(each.take, -1))
        if not data.counts.keys() & set(self.labels):
            self._enrol()
        self.left_out = len(self._taught)
        self._known = self.data.where(lambda each: each.label in self.labels)
        if not self._known:
            raise InputError("all the bursts of the model's labels were used to train it")
        self.truth = np.array([each.label for each in self.data.entries])
        self.is_known = np.isin(self.truth, self.labels)
        self.answers = self._answers(self.data[index] for index in range(len(self.data)))

    @property
    def accuracy(self) -> float:
        return float(np.mean((self.answers.named == self.truth)[self.is_known]))

    @cached_property
    def classes(self) -> list[ClassFigures]:
        """A label that the model doesn't have counts as `unknown`."""
        wanted = np.where(self.is_known, self.truth, UNKNOWN)
        labels = sorted(set(wanted), key=lambda label: (label == UNKNOWN, label))
        figures = metrics.precision_recall_fscore_support(
            wanted, self.answers.named, labels=labels, zero_division=0
        )
        return [ClassFigures(*row) for row in zip(labels, *figures, strict=True)]

    def confusion(self, snr_db: float | None = None) -> Counter[tuple[str, str]]:
        """Counts by true label and answer."""
        if snr_db is None:
            return Counter(zip(self.truth, self.answers.named, strict=True))
        truth, named = self._tried(self._known, self._noise(snr_db))
        return Counter(zip(truth, named, strict=True))

    def by_snr(self) -> dict[float, float]:
        """Accuracy on the bursts that are strong enough to be brought down to each SNR."""
        points = {}
        for snr_db in _SNRS_DB:
            if strong := self._known.where(lambda each: each.snr_db > snr_db - 1):  # noqa: B023
                points[float(snr_db)] = self._accuracy(strong, self._noise(snr_db))
        return points

    def by_offset(self) -> dict[float, float]:
        return {
            hz: self._accuracy(self._known, lambda burst: shifted(burst, hz))  # noqa: B023
            for hz in _OFFSETS_HZ
        }

    @cached_property
    def open_set(self) -> OpenSet | None:
        scores = self.answers.scores
        if self.is_known.all():
            if len(self.labels) < 2:
                return None
            own = np.array(self.labels) == self.truth[:, None]
            strangers = np.where(own, -np.inf, scores).max(1)
            about = "known bursts with their own label struck out, which flatters a classifier"
        else:
            strangers = scores[~self.is_known].max(1)
            about = f"{len(strangers):,} bursts of labels that the model doesn't have"
        best = np.r_[scores[self.is_known].max(1), strangers]
        curve = metrics.roc_curve(np.arange(len(best)) < self.is_known.sum(), best)[:2]
        return OpenSet(curve[0], curve[1], metrics.auc(*curve), about)

    @cached_property
    def controls(self) -> dict[str, float]:
        """Shares of the bursts. The shortcuts should score near chance."""
        tested, taught = _labelled(self._known), _labelled(self._taught)
        if not taught:
            # Without the training data, each label's first half stands in for it.
            groups = [
                list(each) for _, each in itertools.groupby(sorted(tested, key=_label), _label)
            ]
            taught = [each for group in groups for each in group[: (len(group) + 1) // 2]]
            tested = [each for group in groups for each in group[len(group) // 2 :]]
        shortcuts = {
            name: shortcut_accuracy(each, taught, tested) for name, each in SHORTCUTS.items()
        }
        return {"Chance": 1 / len(self._known.counts)} | shortcuts | self._swapped(tested)

    def _swapped(self, frames: Sequence[tuple[str, Burst]]) -> dict[str, float]:
        """Each transmitter sends the message of another."""
        pairs = [
            (own, other)
            for own, other in zip(
                frames, np.roll(np.arange(len(frames)), len(frames) // 2), strict=True
            )
            if own[1].fields.get("coherence", 0) > COHERENT and frames[other][0] != own[0]
        ]
        if not pairs:
            return {}
        sent = (resent(own[1], frames[other][1].fields["message"]) for own, other in pairs)
        named = self._answers(sent).named
        return {
            "Address swap: the transmitter is named": np.mean(
                named == [own[0] for own, _ in pairs]
            ),
            "Address swap: the address is named": np.mean(
                named == [frames[at][0] for _, at in pairs]
            ),
        }

    def _enrol(self) -> None:
        if "embedding" not in self.model.outputs:
            raise InputError(f"the model has none of the labels {sorted(self.data.counts)[:5]}")
        counts, firsts = self.data.counts, dict[str, list[int]]()
        for index, entry in enumerate(self.data.entries):
            own = firsts.setdefault(entry.label, [])
            if counts[entry.label] > LEARNING_FRAMES > len(own):
                own.append(index)
        self.labels = sorted(label for label, own in firsts.items() if own)
        if not self.labels:
            raise InputError(f"no label has more than the {LEARNING_FRAMES} bursts of a template")
        for label in self.labels:
            prints = self.model.prints_of(self.data[index] for index in firsts[label])
            self._templates.append(Template.of(prints))
        taught = {self.data.entries[index] for own in firsts.values() for index in own}
        self._taught = self.data.where(taught.__contains__)
        self.data = self.data.where(lambda each: each not in taught)

    def _answers(self, bursts: Iterable[Burst]) -> Answers:
        model, parts = self.model, []
        denoised = map(model.card.denoised, bursts)
        while batch := list(itertools.islice(denoised, 64)):
            outputs = model.compute(model.inputs_for(batch))
            if self._templates:
                prints = prints_in(outputs, model.card.thresholds)[:, None]
                scores = np.array([[each.score(one) for each in self._templates] for one in prints])
                named = np.where(
                    scores.max(1) >= 0, np.take(self.labels, scores.argmax(1)), UNKNOWN
                )
                parts.append((named, scores, outputs["embedding"]))
            else:
                logits = outputs["logits"]
                scores = softmax(logits.astype(float), 1)[:, np.array(model.card.labels) != UNKNOWN]
                centred = np.maximum(logits - logits.max(1, keepdims=True), -50)
                parts.append((np.array(model.classify(logits)[0]), scores, centred))
        return Answers(*map(np.concatenate, zip(*parts, strict=True)))

    def _tried(
        self, data: DataSet, change: Callable[[Burst], Burst]
    ) -> tuple[list[str], NDArray[np.str_]]:
        labels, bursts = zip(*_labelled(data), strict=True)
        return list(labels), self._answers(map(change, bursts)).named

    def _accuracy(self, data: DataSet, change: Callable[[Burst], Burst]) -> float:
        truth, named = self._tried(data, change)
        return float(np.mean(named == truth))

    def _noise(self, snr_db: float) -> Callable[[Burst], Burst]:
        rng = np.random.default_rng(0)
        return lambda burst: at_snr(burst, snr_db, rng)


def _labelled(data: DataSet) -> list[tuple[str, Burst]]:
    few = data.thinned(_SWEPT)
    return [(entry.label, few[index]) for index, entry in enumerate(few.entries)]


def _label(labelled: tuple[str, Burst]) -> str:
    return labelled[0]
