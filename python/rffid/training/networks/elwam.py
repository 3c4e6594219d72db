"""The ELWAM paper's ensemble: a ResNet for each of Sets 1 and 2, a VGG for 3.1 and 3.2."""

import itertools
from collections.abc import Iterable

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, relu

from rffid.training.networks.classifier import Batch, Classifier

_WEIGHT_STEPS = 12  # a multiple of four, so that the direct average is among those tried


def _convolution(entering: int, leaving: int, size: tuple[int, int], stride: int = 1) -> nn.Module:
    padding = size[0] // 2, size[1] // 2
    layer = nn.Conv2d(entering, leaving, size, (1, stride), padding, bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(leaving))


class _Residual(nn.Module):
    def __init__(self, entering: int, leaving: int) -> None:
        super().__init__()
        self.first = _convolution(entering, leaving, (3, 3), 2)
        self.second = _convolution(leaving, leaving, (3, 3))
        self.skip = _convolution(entering, leaving, (1, 1), 2)

    def forward(self, image: Tensor) -> Tensor:
        return relu(self.second(relu(self.first(image))) + self.skip(image))


def resnet(rows: int, length: int, classes: int) -> nn.Module:
    """Two-dimensional kernels over the rows as one image."""
    return nn.Sequential(
        nn.Unflatten(1, (1, rows)),
        _convolution(1, 16, (3, 7)),
        nn.ReLU(),
        *(_Residual(*widths) for widths in itertools.pairwise((16, 16, 32, 32))),
        nn.AvgPool2d((1, 2)),
        nn.Flatten(),
        nn.Linear(32 * rows * (length // 16), classes),
    )


def vgg(rows: int, length: int, classes: int) -> nn.Module:
    """Seven convolutions of 1 by 6, with the rows as channels, and three dense layers."""
    layers: list[nn.Module] = []
    for index, widths in enumerate(itertools.pairwise((rows, 16, 16, 32, 32, 64, 64, 64))):
        layers += nn.Conv1d(*widths, 6, padding=3, bias=False), nn.BatchNorm1d(widths[1]), nn.ReLU()
        length += 1
        if index in (1, 2, 3, 5, 6):
            layers.append(nn.MaxPool1d(2))
            length //= 2
    dense = nn.Linear(64 * length, 128), nn.ReLU(), nn.Linear(128, 64), nn.ReLU()
    return nn.Sequential(*layers, nn.Flatten(), *dense, nn.Linear(64, classes))


class Elwam(Classifier):
    """Fused by weighted average. Each primary classifier is trained on its own loss."""

    weights: Tensor

    def __init__(self, classes: int, examples: Batch) -> None:
        super().__init__()
        kinds = zip((resnet, resnet, vgg, vgg), examples[0], strict=True)
        self.primaries = nn.ModuleList(
            kind(each.size(1), each.size(2), classes) for kind, each in kinds
        )
        self.register_buffer("weights", torch.full((4,), 1 / 4))

    def forward(self, set1: Tensor, set2: Tensor, set31: Tensor, set32: Tensor) -> tuple[Tensor]:
        opinions = self.opinions([set1, set2, set31, set32]).softmax(2)
        return (self.fused(opinions).clamp(min=1e-9).log(),)

    def opinions(self, sets: list[Tensor]) -> Tensor:
        """Logits by frame, primary classifier and class."""
        return torch.stack([net(each) for net, each in zip(self.primaries, sets, strict=True)], 1)

    def fused(self, opinions: Tensor) -> Tensor:
        return (opinions * self.weights[:, None]).sum(1)

    def loss(self, inputs: list[Tensor], classes: Tensor) -> Tensor:
        opinions = self.opinions(inputs).transpose(1, 2)
        return 4 * cross_entropy(opinions, classes[:, None].expand(-1, 4))

    def finish(self, validation: Iterable[Batch]) -> None:
        """The weights that get most right, and of those the nearest to equal."""
        grid = itertools.product(range(_WEIGHT_STEPS + 1), repeat=4)
        tried = torch.tensor([each for each in grid if sum(each) == _WEIGHT_STEPS]) / _WEIGHT_STEPS
        tried = tried.to(self.weights.device)
        right = -tried.square().sum(1) / 2
        for inputs, classes in validation:
            fused = torch.einsum("tp,fpc->tfc", tried, self.opinions(inputs).softmax(2))
            right += (fused.argmax(2) == classes).sum(1)
        self.weights.copy_(tried[right.argmax()])


class Elvm(Elwam):
    """Fused by vote. The direct average breaks a tie."""

    def fused(self, opinions: Tensor) -> Tensor:
        votes = (opinions == opinions.amax(2, keepdim=True)).float()
        return (votes + 0.01 * opinions).mean(1)

    def finish(self, validation: Iterable[Batch]) -> None:
        """A vote has no weights."""
