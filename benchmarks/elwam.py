"""Repeats the ELWAM paper's experiments on a folder of labelled ADS-B frames."""

from dataclasses import replace
from pathlib import Path

import numpy as np

import rivals
from experiments import Experiment, budget, noisy, options
from rffid.adsb import segments
from rffid.card import Card
from rffid.denoise import Denoiser
from rffid.front_ends import FRONT_ENDS, FrontEnd, one_by_one
from rffid.training.architectures import ARCHITECTURES
from rffid.training.data_set import DataSet
from rffid.training.impairments import shifted
from rffid.training.networks.elwam import Elvm, Elwam

ELWAM, OURS = ARCHITECTURES["adsb"]["elwam"], ARCHITECTURES["adsb"]["default"]
RIVAL = replace(ELWAM, card=Card("adsb", "iq", 1, {"rate": 8e6, "length": 960}), epochs=15)
OFFSETS_KHZ = (2, 4, 6, 8)
PUBLISHED = {
    "ELWAM": 97.43, "ELVM": 95.79, "ELWAM-IQ": 90.71, "ELVM-IQ": 88.54, "ELWAM-RES": 93.01,
    "ELVM-RES": 91.54, "IQ-CNN": 90.81, "Zero-bias CNN": 90.92, "LSTM": 87.33,
}  # fmt: skip


def ensemble(suffix):
    """One training gives both fusions, and each primary classifier."""

    class Ensemble(Elwam):
        def views(self, inputs):
            opinions = self.opinions(inputs).softmax(2)
            fused = {"ELWAM": self.fused(opinions), "ELVM": Elvm.fused(self, opinions)}
            alone = zip(("1", "2", "3.1", "3.2"), opinions.unbind(1), strict=True)
            primaries = {f"Set {name} alone": each for name, each in alone if not suffix}
            return {name + suffix: each for name, each in fused.items()} | primaries

    return Ensemble


def uniform(suffix, view):
    """The ensemble with all four sets seen in one way."""

    def prepare(samples, fields):
        frame, ideal = segments.frame_and_ideal(samples, fields)
        return {name: view(frame[part], ideal[part]) for name, part in segments.SETS.items()}

    FRONT_ENDS["adsb", suffix, 1] = lambda: FrontEnd(one_by_one(prepare), segments.SHAPES)
    card = Card("adsb", suffix, 1)
    return replace(ELWAM, card=card, network=ensemble(suffix), epochs=15, per_epoch=9000)


# `per_epoch` fits each method to its budget on one core.
METHODS = {
    "Ours": replace(OURS, per_epoch=20_000),
    "Ours, denoised": replace(OURS, card=replace(OURS.card, denoise=Denoiser()), per_epoch=20_000),
    "ELWAM": replace(ELWAM, network=ensemble(""), per_epoch=17_000),
    "ELWAM-IQ": uniform("-IQ", lambda part, _: np.array([part.real, part.imag])),
    "ELWAM-RES": uniform("-RES", segments.residual_spectrum),
    "IQ-CNN": replace(RIVAL, network=rivals.iq_cnn, per_epoch=14_000),
    "Zero-bias CNN": replace(RIVAL, network=rivals.zero_bias_cnn, per_epoch=14_000),
    "LSTM": replace(RIVAL, network=rivals.lstm, per_epoch=24_000),
}


def main():
    parser = options(__doc__, list(METHODS))
    parser.add_argument(
        "--swapped", type=Path, metavar="DIR", help="the same units, sending each other's address"
    )
    args = parser.parse_args()
    experiment = Experiment(args)
    by_snr, clean = list(experiment.tests), experiment.tests["30 dB"]
    for khz in OFFSETS_KHZ:
        moved = clean.altered(lambda burst, _, khz=khz: shifted(burst, khz * 1e3))
        experiment.tests[f"{khz} kHz"] = moved
    by_offset = list(experiment.tests)[len(by_snr) :]
    if args.swapped:
        experiment.tests["Swapped"] = noisy(DataSet.open([args.swapped]), 30)
    rows = experiment.results(METHODS, exported=("Ours", "ELWAM"))
    experiment.table(
        rows,
        by_snr,
        **{"Trained on": budget, "us a frame": lambda name, row: experiment.microseconds(name)},
        Published=lambda name, row: name in PUBLISHED and f"{PUBLISHED[name]} %",
    )
    experiment.table(rows, by_offset)
    if args.swapped:
        experiment.table(rows, ["30 dB", "Swapped"])


if __name__ == "__main__":
    main()
