"""Trains the shipped ADS-B fingerprint: python -m rffid.training.adsb_fingerprint."""

from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import silu, softplus

from rffid.adsb.front_end import FEATURES
from rffid.denoise import Denoiser
from rffid.model import Card
from rffid.template import ROOT, odds_root
from rffid.training.adsb_fleet import FRAMES, UNITS, simulate_sites
from rffid.training.export import export
from rffid.training.recipe import rebuild

_DIMENSIONS = 16
_WIDTH = 160
_SITES_PER_STEP = 16
_FALSE_MISMATCH = 0.01  # of genuine frames, on validation data


class Fingerprint(nn.Module):
    """From a frame's fitted features to an embedding and its variance."""

    centre: Tensor
    scale: Tensor

    def __init__(self, features: Tensor) -> None:
        super().__init__()
        centre = features.median(0).values
        self.register_buffer("centre", centre)
        self.register_buffer("scale", 1 / ((features - centre).abs().mean(0) + 1e-6))
        self.enter = nn.Linear(FEATURES, _WIDTH)
        self.middle = nn.ModuleList(nn.Linear(_WIDTH, _WIDTH) for _ in range(2))
        self.leave = nn.Linear(_WIDTH + FEATURES, 2 * _DIMENSIONS)

    def forward(self, features: Tensor) -> tuple[Tensor, Tensor]:
        # A few units bend ten times as far as the rest; asinh keeps both in range.
        inputs = torch.asinh((features - self.centre) * self.scale)
        hidden = silu(self.enter(inputs))
        for layer in self.middle:
            hidden = hidden + silu(layer(hidden))
        embedding, spread = self.leave(torch.cat([hidden, inputs], -1)).chunk(2, -1)
        return embedding, 0.002 + softplus(spread) ** 2


def trial_scores(network: Fingerprint, sites: Tensor) -> tuple[Tensor, Tensor]:
    """Scores of each unit's later frames against its own template, and its neighbours'."""
    heard = ~sites[..., 0].isnan()
    embedding, variance = network(sites.nan_to_num())
    taught, tested = slice(FRAMES // 2), slice(FRAMES // 2, None)
    weight = (heard[..., None] / variance)[:, :, taught]
    precision, count = weight.sum(2) + 1e-6, heard[:, :, taught, None].sum(2)
    mean = (weight * embedding[:, :, taught]).sum(2) / precision
    # Axes: site, template's unit, frame's unit, frame.
    frames = (part[:, None, :, tested] for part in (embedding, variance))
    templates = (part[:, :, None, None] for part in (mean, precision, count))
    scores = ROOT * odds_root(*frames, *templates).log().sum(-1)
    valid = heard[:, None, :, tested] & (count > 1)[..., None]
    own = torch.eye(UNITS, dtype=torch.bool)[..., None]
    return scores[valid & own], scores[valid & ~own]


def _loss(genuine: Tensor, impostor: Tensor) -> Tensor:
    """Cross-entropy where genuine frames are the rule, so that crying wolf costs most."""
    prior = 1.5
    loss: Tensor = (
        softplus(-genuine - prior).mean() * np.exp(prior) + softplus(impostor + prior).mean()
    )
    return loss


def equal_error_rate(genuine: Tensor, impostor: Tensor) -> float:
    ordered = genuine.sort().values
    rejected = torch.arange(len(ordered)) / len(ordered)
    accepted = 1 - torch.searchsorted(impostor.sort().values, ordered) / len(impostor)
    return float(torch.maximum(rejected, accepted).min())


def fit(training: Tensor, validation: Tensor, epochs: int) -> Fingerprint:
    frames = training.reshape(-1, FEATURES)
    network = Fingerprint(frames[~frames[:, 0].isnan()])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.05)
    steps = epochs * -(-len(training) // _SITES_PER_STEP)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, steps, pct_start=0.1)
    for epoch in range(epochs):
        for batch in torch.randperm(len(training)).split(_SITES_PER_STEP):
            optimiser.zero_grad()
            _loss(*trial_scores(network, training[batch])).backward()
            nn.utils.clip_grad_norm_(network.parameters(), 1.0)
            optimiser.step()
            schedule.step()
        with torch.no_grad():
            scores = trial_scores(network, validation)
        print(
            f"epoch {epoch + 1}: loss {_loss(*scores):.4f}, EER {equal_error_rate(*scores):.2%}",
            flush=True,
        )
    return network


def train(sites: int, epochs: int, path: Path, denoise: Denoiser | None = None) -> None:
    torch.manual_seed(0)
    held_out = max(sites // 20, 4)
    fleet = torch.from_numpy(simulate_sites(range(sites + held_out), denoise))
    training, validation = fleet[:sites], fleet[sites:]
    network = fit(training, validation, epochs)
    with torch.no_grad():
        genuine, _ = trial_scores(network, validation)
    card = Card(
        receiver="adsb",
        front_end="adsb-pulse-fit",
        front_end_version=1,
        denoise=denoise,
        thresholds={"match": 0.0, "mismatch": min(float(genuine.quantile(_FALSE_MISMATCH)), 0)},
        trained_on=f"{sites * UNITS} simulated transponders at {sites} simulated receivers",
    )
    examples = {"features": validation[0].reshape(-1, FEATURES).nan_to_num()}
    export(network, examples, ["embedding", "variance"], card, path)


if __name__ == "__main__":
    rebuild(train, sites=16_000, epochs=16)
