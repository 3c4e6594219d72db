"""The command line that rebuilds a shipped model."""

import argparse
from collections.abc import Callable
from pathlib import Path

from rffid.denoise import Denoiser


def rebuild(
    train: Callable[[int, int, Path, Denoiser | None], None], sites: int, epochs: int
) -> None:
    """`sites` and `epochs` are those of the model that ships."""
    parser = argparse.ArgumentParser(description="Trains a model on simulated signals.")
    parser.add_argument("out", type=Path, metavar="FILE.onnx")
    parser.add_argument("--sites", type=int, default=sites, help="simulated receivers")
    parser.add_argument("--epochs", type=int, default=epochs)
    parser.add_argument("--denoise", action="store_true")
    args = parser.parse_args()
    train(args.sites, args.epochs, args.out, Denoiser() if args.denoise else None)
