"""The training loop: seeded, resumable, on a GPU if there is one, and under torchrun."""

import contextlib
import hashlib
import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, distributed, nn
from torch.nn.functional import cross_entropy

from rffid.card import Card
from rffid.errors import RunError
from rffid.model import UNKNOWN
from rffid.training.architectures import Architecture
from rffid.training.export import export
from rffid.training.feeding import Feed
from rffid.training.networks.classifier import LOST_TO_UNKNOWN, Batch, Classifier
from rffid.training.splits import Split

_WATCHED = 2000  # validation bursts for each epoch's figures, at most

History = dict[str, list[float]]


class Trained(NamedTuple):
    network: Classifier
    card: Card
    examples: list[Tensor]

    def export(self, path: Path) -> None:
        examples = dict(zip(self.card.front.shapes, self.examples, strict=True))
        export(self.network, examples, ["logits"], self.card, path)


class _Objective(nn.Module):
    """The loss as a forward pass, which is what distributed training can wrap."""

    def __init__(self, network: Classifier) -> None:
        super().__init__()
        self.network = network

    def forward(self, inputs: list[Tensor], classes: Tensor) -> Tensor:
        return self.network.loss(inputs, classes)


class Trainer:
    """With a `checkpoint`, it goes on from the last whole epoch of the same job."""

    def __init__(
        self, architecture: Architecture, split: Split, seed: int, checkpoint: Path | None = None
    ) -> None:
        self._architecture, self._split, self._seed = architecture, split, seed
        self._checkpoint, self._labels = checkpoint, sorted(split.training.counts)
        self._feed = Feed(split.training, self._labels, architecture)
        self.steps = architecture.epochs * self._feed.steps
        self.rank, self._workers = int(os.getenv("RANK", 0)), int(os.getenv("WORLD_SIZE", 1))
        on_gpu = torch.cuda.is_available()
        self.device = torch.device(f"cuda:{os.getenv('LOCAL_RANK', 0)}" if on_gpu else "cpu")

        torch.manual_seed(seed)
        rng = np.random.default_rng(seed)
        self._examples = self._feed.batch(np.resize(self._feed.epoch(rng), 2048), rng)
        self._network = architecture.network(len(self._labels), self._examples).to(self.device)
        self._schedule = architecture.schedule(self._network.parameters(), self.steps)
        self.history: History = {"loss": [], "validation_loss": [], "validation_accuracy": []}
        self._resume()

    @property
    def epochs_done(self) -> int:
        return len(self.history["loss"])

    def fit(self, on_step: Callable[[], None] = lambda: None) -> Iterator[History]:
        """Yields after each epoch."""
        watched = self._split.validation.thinned(min(_WATCHED, 200 + self._feed.steps * 4))
        with self._objective() as objective:
            while self.epochs_done < self._architecture.epochs:
                loss = self._train_epoch(objective, on_step)
                logits, classes = self._answers(Feed(watched, self._labels, self._architecture))
                accuracy = (logits.argmax(1) == classes).float().mean()
                figures = loss, cross_entropy(logits, classes).item(), accuracy.item()
                for values, figure in zip(self.history.values(), figures, strict=True):
                    values.append(round(figure, 4))
                self._save()
                yield self.history

    def result(self) -> Trained:
        validation = Feed(self._split.validation, self._labels, self._architecture)
        # Augmented if training was, since validation data alone shows too few conditions.
        rng = np.random.default_rng(self._seed)
        varied = (validation.batch(indices, rng) for indices in validation.epoch(rng))
        with torch.no_grad():
            batches = varied if self._architecture.augments else validation
            self._network.eval().finish(map(self._on_device, batches))
        counts = self._split.training.counts
        card = replace(
            self._architecture.card,
            labels=self._labels + [UNKNOWN] * self._network.rejects,
            thresholds={"confidence": _least_confidence(*self._answers(validation))},
            trained_on=f"{counts.total():,} bursts of {len(counts)} classes",
            history=self.history,
            seen=self._split.seen(),
        )
        return Trained(self._network.cpu(), card, [each[:16] for each in self._examples[0]])

    @contextlib.contextmanager
    def _objective(self) -> Iterator[nn.Module]:
        if self._workers == 1:
            yield _Objective(self._network)
            return
        distributed.init_process_group("nccl" if self.device.type == "cuda" else "gloo")
        yield nn.parallel.DistributedDataParallel(_Objective(self._network))
        distributed.destroy_process_group()

    def _train_epoch(self, objective: nn.Module, on_step: Callable[[], None]) -> float:
        # Seeds that depend on the epoch alone make a resumed run the same as a whole one.
        order = self._feed.epoch(np.random.default_rng([self._seed, self.epochs_done]))
        rng = np.random.default_rng([self._seed, self.epochs_done, self.rank + 1])
        torch.manual_seed(int(rng.integers(1 << 62)))
        optimiser, total = self._schedule.optimizer, 0.0
        objective.train()
        for indices in order:
            ours = indices[self.rank % len(indices) :: self._workers]
            loss = objective(*self._on_device(self._feed.batch(ours, rng)))
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()
            self._schedule.step()
            total += loss.item()
            on_step()
        if not np.isfinite(total):
            raise RunError("training diverged; try another --seed")
        return total / len(order)

    @torch.no_grad()
    def _answers(self, batches: Iterable[Batch]) -> tuple[Tensor, Tensor]:
        self._network.eval()
        on_device = map(self._on_device, batches)
        pairs = [(self._network(*inputs)[0], classes) for inputs, classes in on_device]
        logits, classes = (torch.cat(each).cpu() for each in zip(*pairs, strict=True))
        return logits, classes

    def _on_device(self, batch: Batch) -> Batch:
        return [each.to(self.device) for each in batch[0]], batch[1].to(self.device)

    def _job(self) -> str:
        """What a checkpoint must share with this run to be of any use."""
        chosen = self._architecture
        kind = type(self._network).__name__, chosen.card, chosen.augments, chosen.batch
        about = kind, self.steps, self._seed, len(self._split.training), self._split.seen()
        return hashlib.sha256(repr(about).encode()).hexdigest()

    def _parts(
        self,
    ) -> dict[str, nn.Module | torch.optim.Optimizer | torch.optim.lr_scheduler.LRScheduler]:
        schedule = self._schedule
        return {"network": self._network, "optimiser": schedule.optimizer, "schedule": schedule}

    def _save(self) -> None:
        if self._checkpoint and not self.rank:
            states = {name: part.state_dict() for name, part in self._parts().items()}
            draft = Path(f"{self._checkpoint}.part")
            with draft.open("wb") as file:
                torch.save({"job": self._job(), "history": self.history, **states}, file)
            draft.replace(self._checkpoint)

    def _resume(self) -> None:
        if self._checkpoint and self._checkpoint.exists():
            saved = torch.load(self._checkpoint, self.device, weights_only=True)
            if saved["job"] == self._job():
                self.history = saved["history"]
                for name, part in self._parts().items():
                    part.load_state_dict(saved[name])


def _least_confidence(logits: Tensor, classes: Tensor) -> float:
    """The threshold for `unknown`: as high as keeps nearly all of the right answers."""
    confidence, named = logits.softmax(1).max(1)
    right = confidence[named == classes].sort().values
    rank = int(LOST_TO_UNKNOWN * len(right))
    # Too few answers can't show that a threshold above a half would be safe.
    return round(min(float(right[rank]) - 1e-3, 0.9 if rank else 0.5), 3) if len(right) else 0.5
