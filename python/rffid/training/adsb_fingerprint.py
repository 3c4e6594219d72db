"""Trains the shipped ADS-B fingerprint: python -m rffid.training.adsb_fingerprint."""

from pathlib import Path

import torch

from rffid.card import Card
from rffid.denoise import Denoiser
from rffid.training.adsb_fleet import UNITS, odd_message, simulate_sites
from rffid.training.embedding import OUTPUTS, Embedder, fit, trials
from rffid.training.export import export
from rffid.training.recipe import rebuild

_WIDTH, _DIMENSIONS = 208, 16
_FALSE_MISMATCH = 0.01  # of genuine frames, on validation data


def train(sites: int, epochs: int, path: Path, denoise: Denoiser | None = None) -> None:
    torch.manual_seed(0)
    fleet = torch.from_numpy(simulate_sites(range(sites + max(sites // 20, 4)), denoise))
    odd = simulate_sites(range(10**6, 10**6 + sites // 12 + 1), denoise, odd_message)
    training, validation = torch.cat([fleet[:sites], torch.from_numpy(odd)]), fleet[sites:]
    network = Embedder(training, _WIDTH, _DIMENSIONS)
    fit(network, training, validation, epochs)
    with torch.no_grad():
        genuine, _ = trials(network, validation)["alone"]
    card = Card(
        receiver="adsb",
        front_end="adsb-pulse-fit",
        front_end_version=1,
        denoise=denoise,
        thresholds={"match": 0.0, "mismatch": min(float(genuine.quantile(_FALSE_MISMATCH)), 0)},
        trained_on=f"{len(training) * UNITS} simulated transponders "
        f"at {len(training)} simulated receivers",
    )
    export(network, {"features": validation[0].flatten(0, 1).nan_to_num()}, OUTPUTS, card, path)


if __name__ == "__main__":
    rebuild(train, sites=22_000, epochs=28)
