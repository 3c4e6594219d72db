"""Trains an embedding on sites: arrays by site, unit, burst and feature, NaN where unheard.

The first half of a unit's bursts make its template. The rest are scored against it, and
against those of the other units at the same receiver, alone and pooled.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn.functional import silu, softplus

from rffid.odds import POWER, odds_factors, template_variance
from rffid.training.networks.dense import Standardise

OUTPUTS = "embedding", "variance", "lasting"
_SITES_PER_STEP = 8
# Nats in favour of the genuine, so that crying wolf costs most, and above all when pooled.
_PRIORS = {"alone": 1.5, "pooled": 3.5}

Trials = tuple[Tensor, Tensor]  # genuine scores, and impostors'


class Embedder(nn.Module):
    """From a burst's features to its embedding, variance and lasting variance."""

    def __init__(self, sites: Tensor, width: int, dimensions: int) -> None:
        super().__init__()
        features = sites[:1000].flatten(0, 2)
        self.standardise = Standardise(features[~features[:, 0].isnan()])
        self.enter = nn.Linear(features.shape[1], width)
        self.middle = nn.ModuleList(nn.Linear(width, width) for _ in range(2))
        self.leave = nn.Linear(width + features.shape[1], 3 * dimensions)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        inputs = self.standardise(features)
        hidden = silu(self.enter(inputs))
        for layer in self.middle:
            hidden = hidden + silu(layer(hidden))
        embedding, spread, lasting = self.leave(torch.cat([hidden, inputs], -1)).chunk(3, -1)
        return embedding, 0.002 + softplus(spread) ** 2, 0.001 + softplus(lasting - 1) ** 2


def trials(network: Embedder, sites: Tensor) -> dict[str, Trials]:
    heard = ~sites[..., :1].isnan()
    embedding, variance, lasting = network(sites.nan_to_num())
    # Axes: site, unit, half, burst, dimension.
    heard, embedding, variance, lasting = (
        each.unflatten(2, (2, -1)) for each in (heard, embedding, variance, lasting)
    )
    weight, count = heard / variance, heard.sum(3, keepdim=True)
    precision = weight.sum(3, keepdim=True) + 1e-6
    mean, lasts = (
        (weight * each).sum(3, keepdim=True) / precision for each in (embedding, lasting)
    )
    known = mean[:, :, :1], template_variance(precision, lasts, count)[:, :, :1]

    def scored(mean: Tensor, variance: Tensor, is_heard: Tensor) -> Trials:
        # Axes: site, template's unit, burst's unit, burst.
        fit, spread = odds_factors(mean[:, None, :, 1], variance[:, None, :, 1], *known)
        scores = (POWER * fit.log() + spread.log() / 2).sum(-1)
        valid = is_heard[:, None, :, 1, :, 0] & (count[:, :, :1, :, 0] > 1)
        own = torch.eye(sites.shape[1], dtype=torch.bool)[..., None]
        return scores[valid & own], scores[valid & ~own]

    return {
        "alone": scored(embedding, variance + lasting, heard),
        "pooled": scored(mean, 1 / precision + lasts, count > 1),
    }


def equal_error_rate(genuine: Tensor, impostor: Tensor) -> float:
    ordered = genuine.sort().values
    rejected = torch.arange(len(ordered)) / len(ordered)
    accepted = 1 - torch.searchsorted(impostor.sort().values, ordered) / len(impostor)
    return float(torch.maximum(rejected, accepted).min())


def fit(network: Embedder, training: Tensor, validation: Tensor, epochs: int) -> None:
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.1)
    steps = epochs * math.ceil(len(training) / _SITES_PER_STEP)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, steps, pct_start=0.1)
    for epoch in range(epochs):
        for batch in torch.randperm(len(training)).split(_SITES_PER_STEP):
            optimiser.zero_grad()
            _loss(trials(network, training[batch])).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            schedule.step()
        with torch.no_grad():
            tried = trials(network, validation)
        rates = (f"{equal_error_rate(*each):.2%} {name}" for name, each in tried.items())
        print(f"epoch {epoch + 1}: loss {_loss(tried):.4f}, EER", ", ".join(rates), flush=True)


def _loss(tried: dict[str, Trials]) -> Tensor:
    losses = [
        softplus(-genuine - prior).mean() * math.exp(prior) + softplus(impostor + prior).mean()
        for (genuine, impostor), prior in zip(tried.values(), _PRIORS.values(), strict=True)
    ]
    return torch.stack(losses).sum()
