"""Our own networks: dense layers over features that a front end has fitted.

The front ends take out what tells nothing (bits, phase, hop channel), which a network
on raw samples spends most of its data on learning to ignore.
"""

from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout, silu

from rffid.training.networks.classifier import LOST_TO_UNKNOWN, Batch, Classifier

_WIDTH = 192
_CARRIER_PERIODS_HZ = 32e3 * 2.0 ** torch.arange(7)
_BLOCK = 10  # neighbouring features, which tend to describe one trait
_STRANGERS = 0.15  # their weight in the loss


class Standardise(nn.Module):
    centre: Tensor
    scale: Tensor

    def __init__(self, features: Tensor) -> None:
        super().__init__()
        centre = features.median(0).values
        spread = (features - centre).abs().mean(0)
        self.register_buffer("centre", centre)
        # What never varied in training, such as the sample rate, mustn't decide later.
        self.register_buffer("scale", torch.where(spread > 1e-6, 1 / spread, 0))

    def forward(self, features: Tensor) -> Tensor:
        # A few units are ten times as far out as the rest; asinh keeps both in range.
        return torch.asinh((features - self.centre) * self.scale)


class Dense(Classifier):
    """Learns `unknown` from strangers that it makes up out of the classes' own traits."""

    rejects = True
    means: Tensor

    def __init__(self, classes: int, examples: Batch) -> None:
        super().__init__()
        joined = self.joined(*examples[0])
        self.standardise = Standardise(joined)
        means = torch.zeros(classes, joined.shape[1])
        means.index_add_(0, examples[1], self.standardise(joined))
        counts = examples[1].bincount(minlength=classes).clamp(min=1)
        self.register_buffer("means", means / counts[:, None], persistent=False)
        self.enter = nn.Linear(joined.shape[1], _WIDTH)
        self.middle = nn.ModuleList(nn.Linear(_WIDTH, _WIDTH) for _ in range(2))
        self.leave = nn.Linear(_WIDTH, classes + 1)

    def joined(self, features: Tensor, more: Tensor) -> Tensor:
        return torch.cat([features, more], 1)

    def forward(self, features: Tensor, more: Tensor) -> tuple[Tensor]:
        return (self._logits(self.standardise(self.joined(features, more))),)

    def loss(self, inputs: list[Tensor], classes: Tensor) -> Tensor:
        known = self.standardise(self.joined(*inputs))
        count, width = known[::2].shape
        others = torch.randint_like(classes[::2], 1, len(self.means))
        apart = self.means[(classes[::2] + others) % len(self.means)] - self.means[classes[::2]]
        towards = 0.5 + 0.6 * torch.randn(count, width // _BLOCK + 1, device=known.device)
        strangers = known[::2] + apart * towards.repeat_interleave(_BLOCK, 1)[:, :width]
        logits = self._logits(torch.cat([known, strangers]))
        rejection = -logits[len(known) :].log_softmax(1)[:, -1].mean()
        return cross_entropy(logits[: len(known)], classes) + _STRANGERS * rejection

    def finish(self, validation: Iterable[Batch]) -> None:
        """Hold `unknown` back until it takes hardly any burst of a known class."""
        logits = torch.cat([self(*inputs)[0] for inputs, _ in validation])
        leads = logits[:, -1] - logits[:, :-1].amax(1)
        self.leave.bias[-1] -= leads.quantile(1 - LOST_TO_UNKNOWN).clamp(min=0)

    def _logits(self, inputs: Tensor) -> Tensor:
        hidden = silu(self.enter(dropout(inputs, 0.05, self.training)))
        for layer in self.middle:
            hidden = hidden + silu(layer(dropout(hidden, 0.1, self.training)))
        logits: Tensor = self.leave(hidden)
        return logits


class DenseWithCarrier(Dense):
    """Offsets lie a few kHz apart in a range of 2 MHz: hard to learn from one number."""

    def joined(self, features: Tensor, more: Tensor) -> Tensor:
        angles = more * (2 * torch.pi / _CARRIER_PERIODS_HZ.to(more.device))
        return torch.cat([features, more, angles.cos(), angles.sin()], 1)
