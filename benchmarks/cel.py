"""Repeats the CEL paper's experiments on a folder of labelled 2.4 GHz bursts."""

import math
from dataclasses import replace

import rivals
from experiments import Experiment, budget, options
from rffid.card import Card
from rffid.denoise import Denoiser
from rffid.training.architectures import ARCHITECTURES

CEL, OURS = ARCHITECTURES["drone"]["cel"], ARCHITECTURES["drone"]["default"]
RIVAL = replace(CEL, card=Card("drone", "iq", 1, {"rate": 20e6, "length": 2000}), epochs=10)
PUBLISHED_BY_BATCH = {8: 96.56, 16: 97.89, 32: 98.22, 64: 97, 128: 98.33, 256: 99}
PUBLISHED = {"CEL": "over 98 % from 0 or 5 dB"} | {
    f"CEL, batch {size}": f"{share} %" for size, share in PUBLISHED_BY_BATCH.items()
}

# `per_epoch` fits each method to its budget on one core.
METHODS = {
    "Ours": replace(OURS, per_epoch=12_000),
    "Ours, denoised": replace(OURS, card=replace(OURS.card, denoise=Denoiser()), per_epoch=12_000),
    "CEL": replace(CEL, per_epoch=5120),
    "T-CNN": replace(RIVAL, network=rivals.iq_cnn, per_epoch=18_000),
    "TF-CNN (STFT)": replace(RIVAL, network=rivals.stft_cnn, per_epoch=13_000),
    "TF-CNN (DWT)": replace(RIVAL, network=rivals.dwt_cnn, per_epoch=26_000),
    "DenseNet": replace(RIVAL, network=rivals.densenet, per_epoch=16_000),
    "VGG16": replace(RIVAL, network=rivals.vgg16, per_epoch=14_000),
} | {
    f"CEL, batch {size}": replace(CEL, batch=size, epochs=1, per_epoch=1024)
    for size in PUBLISHED_BY_BATCH
}


def to_own_band(fields):
    """The paper's SNR is over the 20 MHz that it samples."""
    return 10 * math.log10(20e6 / min(max(fields["bandwidth_hz"], 50e3), 20e6))


def main():
    experiment = Experiment(options(__doc__, list(METHODS)).parse_args(), to_own_band)
    experiment.table(
        experiment.results(METHODS, exported=("Ours", "CEL")),
        list(experiment.tests),
        **{"Trained on": budget, "us a burst": lambda name, row: experiment.microseconds(name)},
        Published=lambda name, row: PUBLISHED.get(name),
    )


if __name__ == "__main__":
    main()
