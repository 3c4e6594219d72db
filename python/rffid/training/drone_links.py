"""Trains the shipped drone model: python -m rffid.training.drone_links.

It is two networks in one file: one names the link, and one tells units apart.
"""

from pathlib import Path

import torch
from torch import Tensor, nn

from rffid.card import Card
from rffid.denoise import Denoiser
from rffid.training import drone_bursts, drone_fleet, embedding
from rffid.training.export import export
from rffid.training.networks import links
from rffid.training.recipe import rebuild

_WIDTH, _DIMENSIONS = 96, 8


class _Both(nn.Module):
    def __init__(self, link: links.LinkNetwork, unit: embedding.Embedder) -> None:
        super().__init__()
        self.link, self.unit = link, unit

    def forward(self, features: Tensor, turn_on: Tensor) -> tuple[Tensor, ...]:
        return *self.link(features), *self.unit(turn_on)


def train(sites: int, epochs: int, path: Path, denoise: Denoiser | None = None) -> None:
    held_out = range(sites, sites + max(sites // 15, 1))
    features, labels = map(torch.from_numpy, drone_bursts.simulate_sites(range(sites), denoise))
    checks, answers = map(torch.from_numpy, drone_bursts.simulate_sites(held_out, denoise))
    link = links.fit(features, labels, epochs)
    threshold = links.calibrate(link, checks, answers)
    accuracy = (links.classify(link, checks)[1] == answers).float().mean()
    print(f"validation accuracy {accuracy:.2%}; it will name from confidence {threshold}")

    models = sites * 8 // 9
    fleet = torch.from_numpy(
        drone_fleet.simulate_sites(range(models + max(models // 20, 4)), denoise)
    )
    unit = embedding.Embedder(fleet[:models], _WIDTH, _DIMENSIONS)
    embedding.fit(unit, fleet[:models], fleet[models:], epochs)

    card = Card(
        receiver="drone",
        front_end="drone-modulation",
        front_end_version=2,
        denoise=denoise,
        labels=drone_bursts.LABELS,
        thresholds={"confidence": threshold},
        trained_on=f"{len(labels)} simulated bursts for the links, "
        f"and {models * drone_fleet.UNITS} simulated units for the embedding",
    )
    turn_ons = fleet[models].flatten(0, 1).nan_to_num()
    examples = {"features": checks[:16], "turn_on": turn_ons[:16]}
    export(_Both(link, unit), examples, ["logits", *embedding.OUTPUTS], card, path)


if __name__ == "__main__":
    rebuild(train, sites=4500, epochs=25)
