"""What `--arch` chooses: a front end, a network and the way to train it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace

from torch import nn, optim
from torch.optim.lr_scheduler import LambdaLR, LRScheduler, OneCycleLR

from rffid.card import Card
from rffid.denoise import Denoiser
from rffid.errors import InputError
from rffid.training.networks.cel import Cel
from rffid.training.networks.classifier import Batch, Classifier
from rffid.training.networks.dense import Dense, DenseWithCarrier
from rffid.training.networks.elwam import Elvm, Elwam

Parameters = Iterable[nn.Parameter]


@dataclass(frozen=True)
class Architecture:
    card: Card  # as far as it's known before training
    network: Callable[[int, Batch], Classifier]
    schedule: Callable[[Parameters, int], LRScheduler]  # over that many steps
    epochs: int
    batch: int
    augments: bool = False
    balances: bool = False  # draws each class equally often
    per_epoch: int | None = None  # examples; by default, as many as there are


def one_cycle(parameters: Parameters, steps: int) -> LRScheduler:
    return OneCycleLR(optim.AdamW(parameters, weight_decay=0.1), 3e-3, steps + 1, pct_start=0.15)


def adam(parameters: Parameters, steps: int) -> LRScheduler:
    return LambdaLR(optim.Adam(parameters, 1e-3), lambda step: 1)


def stepped_sgd(parameters: Parameters, steps: int) -> LRScheduler:
    """The ELWAM paper's table 3: a fifth of the rate after each 9 of 45 epochs."""
    optimiser = optim.SGD(parameters, 0.01, momentum=0.9, weight_decay=1e-4)
    return LambdaLR(optimiser, lambda step: 0.2 ** (5 * step // steps))


_CEL_INPUT = {"rate": 20e6, "length": 2000, "layout": "interleaved"}
_ELWAM = Architecture(Card("adsb", "adsb-segments", 1), Elwam, stepped_sgd, epochs=45, batch=16)
_OURS = Architecture(
    Card("drone", "drone-modulation", 2), Dense, one_cycle, 30, 128, augments=True, balances=True
)

ARCHITECTURES = {
    "adsb": {
        "default": replace(_OURS, card=Card("adsb", "adsb-pulse-fit", 2), network=DenseWithCarrier),
        "elwam": _ELWAM,
        "elvm": replace(_ELWAM, network=Elvm),
    },
    "drone": {
        "default": _OURS,
        "cel": Architecture(
            Card("drone", "iq", 1, _CEL_INPUT, Denoiser(rule="cel")), Cel, adam, epochs=50, batch=64
        ),
    },
}


def architecture_for(receiver: str, name: str) -> Architecture:
    if name not in (known := ARCHITECTURES[receiver]):
        raise InputError(f"for {receiver} bursts, --arch is one of {', '.join(known)}")
    return known[name]
