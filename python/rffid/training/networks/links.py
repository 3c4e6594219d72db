"""The shipped network that names a burst's link, and its training."""

import torch
from torch import Tensor, nn
from torch.nn.functional import cross_entropy, dropout, silu

from rffid.drone.front_end import FEATURES
from rffid.drone.links import LINKS
from rffid.model import UNKNOWN
from rffid.training.drone_bursts import LABELS

_WIDTH, _BATCH, _KNOTS = 256, 256, 48
_WRONG_WHEN_BARELY_SURE = 0.3  # of the bursts near the threshold, on validation data


class LinkNetwork(nn.Module):
    centre: Tensor
    scale: Tensor
    knots: Tensor
    limits: Tensor

    def __init__(self, features: Tensor, labels: Tensor) -> None:
        super().__init__()
        self.register_buffer("limits", _limits(features[:, :2], labels))
        self.register_buffer("centre", features.mean(0))
        self.register_buffer("scale", 1 / (features.std(0) + 1e-3))
        self.register_buffer("knots", torch.linspace(-2.5, 2.5, _KNOTS))
        self.enter = nn.Linear(FEATURES + 2 * _KNOTS, _WIDTH)
        self.middle = nn.ModuleList(nn.Linear(_WIDTH, _WIDTH) for _ in range(2))
        self.leave = nn.Linear(_WIDTH, len(LABELS))

    def forward(self, features: Tensor) -> tuple[Tensor]:
        inputs = ((features - self.centre) * self.scale).clamp(-6, 6)
        # A link is a narrow range of duration and bandwidth, which is hard to learn from
        # one number each and easy from a row of bumps.
        bumps = 3 * torch.exp(-(((inputs[:, :2, None] - self.knots) * 8) ** 2)).flatten(1)
        hidden = silu(self.enter(torch.cat([dropout(inputs, 0.15, self.training), bumps], 1)))
        for layer in self.middle:
            hidden = hidden + silu(layer(dropout(hidden, 0.1, self.training)))
        logits = self.leave(hidden)
        if self.training:
            return (logits,)
        # However it's modulated, a burst of a size that a link never has isn't that link's.
        size = features[:, None, :2]
        is_outside = ((size < self.limits[0]) | (size > self.limits[1])).any(-1)
        is_unknown = torch.arange(len(LABELS)) == LABELS.index(UNKNOWN)
        ruled_out = logits.masked_fill(~is_outside, -1e4).amax(1, keepdim=True)
        logits = torch.where(is_unknown, torch.maximum(logits, ruled_out), logits)
        return (logits.masked_fill(is_outside, -1e4),)


def _limits(sizes: Tensor, labels: Tensor) -> Tensor:
    """The least and greatest log duration and log bandwidth of each drone link."""
    limits = torch.tensor([-1e4, 1e4])[:, None, None].repeat(1, len(LABELS), 2)
    for index, label in enumerate(LABELS):
        if LINKS[label].category == "drone" and len(own := sizes[labels == index]):
            limits[0, index] = own.quantile(0.002, 0) - 0.05
            limits[1, index] = own.quantile(0.998, 0) + 0.05
    return limits


def fit(features: Tensor, labels: Tensor, epochs: int) -> LinkNetwork:
    torch.manual_seed(0)
    network = LinkNetwork(features, labels)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    steps = epochs * -(-len(labels) // _BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, steps, pct_start=0.15)
    for _ in range(epochs):
        for batch in torch.randperm(len(labels)).split(_BATCH):
            optimiser.zero_grad()
            cross_entropy(network(features[batch])[0], labels[batch]).backward()
            optimiser.step()
            schedule.step()
    return network.eval()


@torch.no_grad()
def classify(network: LinkNetwork, features: Tensor, threshold: float = 0) -> tuple[Tensor, Tensor]:
    """Each burst's confidence and label."""
    confidence, labels = network(features)[0].softmax(1).max(1)
    return confidence, labels.where(confidence >= threshold, LABELS.index(UNKNOWN))


def calibrate(network: LinkNetwork, features: Tensor, labels: Tensor) -> float:
    """The confidence under which a name is wrong too often to be worth giving."""
    confidence, named = classify(network, features)
    is_named = named != LABELS.index(UNKNOWN)
    for threshold in torch.arange(0.5, 0.95, 0.05).tolist():
        near = is_named & (confidence >= threshold) & (confidence < threshold + 0.1)
        if (named != labels)[near].float().mean() < _WRONG_WHEN_BARELY_SURE:
            break
    return round(float(threshold), 2)
