"""rffid simulate"""

import argparse
import contextlib
from pathlib import Path

import numpy as np
from rich.console import Console
from rich.progress import Progress

from rffid.adsb.finder import check_tuning
from rffid.errors import InputError
from rffid.iq.recording import Capture
from rffid.iq.sigmf import SigmfWriter
from rffid.sim.receiver import Receiver
from rffid.sim.scene import Scene
from rffid.sim.sky import draw_aircraft, hijacked, sky
from rffid_cli import display, options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    bands = parser.add_subparsers(title="receivers", metavar="RECEIVER", required=True)

    def add_band(name: str, summary: str, rate: str, seconds: float) -> argparse.ArgumentParser:
        band = bands.add_parser(name, help=summary, description=summary)
        band.add_argument("--out", type=Path, required=True, metavar="NAME")
        band.add_argument("--rate", type=options.hertz, default=rate, help=f"default: {rate}")
        band.add_argument(
            "--seconds", type=options.positive, default=seconds, help=f"default: {seconds}"
        )
        band.add_argument("--snr", type=float, metavar="DB", help="default: 15 to 30")
        band.add_argument("--seed", type=options.count, default=0)
        return band

    adsb = add_band("adsb", "aircraft at 1090 MHz", "2.4M", 6)
    adsb.add_argument("--aircraft", type=options.count, default=10, help="default: 10")
    adsb.add_argument(
        "--hijacks", type=options.count, default=0, help="addresses taken over half-way"
    )
    adsb.set_defaults(make_scene=_sky)


def run(args: argparse.Namespace) -> None:
    if args.snr is not None and not -30 <= args.snr <= 80:
        raise InputError("--snr is from -30 to 80 dB")
    scene: Scene = args.make_scene(args, (15, 30) if args.snr is None else (args.snr, args.snr))
    about = {"core:description": f"Simulated, seed {args.seed}"}
    console = Console(stderr=True)
    with (
        contextlib.closing(SigmfWriter(args.out, args.rate, about)) as writer,
        Progress(console=console, transient=True, disable=not console.is_terminal) as progress,
    ):
        task = progress.add_task("Simulating", total=scene.length)
        for chunk in scene:
            writer.write(chunk)
            progress.advance(task, len(chunk))
        writer.describe([Capture(freq=scene.freq)], scene.truth)
    display.note(f"Wrote {writer.meta_path}: {args.seconds:g} s, {len(scene.truth):,} annotations")


def _sky(args: argparse.Namespace, snr_db: tuple[float, float]) -> Scene:
    check_tuning(args.rate, None)
    if args.hijacks > args.aircraft:
        raise InputError("--hijacks can't be more than --aircraft")
    rng = np.random.default_rng(args.seed)
    senders = hijacked(
        draw_aircraft(rng, args.aircraft, snr_db), args.hijacks, args.seconds / 2, rng
    )
    return sky(senders, Receiver(args.rate), args.seconds, rng, mode_ac_per_s=100)
