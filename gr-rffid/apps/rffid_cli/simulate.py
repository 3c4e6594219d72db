"""rffid simulate"""

import argparse
import contextlib
from pathlib import Path

import numpy as np

from rffid.adsb.finder import check_tuning
from rffid.drone.finder import check_rate
from rffid.errors import InputError
from rffid.iq.recording import Capture
from rffid.iq.sigmf import SigmfWriter
from rffid.sim.band import FIVE_CONTROLLERS, band, controllers, office
from rffid.sim.links import MODES
from rffid.sim.receiver import Receiver
from rffid.sim.scene import Scene
from rffid.sim.sky import draw_aircraft, ghosts_of_one_radio, hijacked, sky
from rffid_cli import display, options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    bands = parser.add_subparsers(title="receivers", metavar="RECEIVER", required=True)

    def add_band(name: str, summary: str, rate: str, seconds: float) -> argparse.ArgumentParser:
        scene = bands.add_parser(name, help=summary, description=summary)
        scene.add_argument("--out", type=Path, required=True, metavar="NAME")
        scene.add_argument("--rate", type=options.hertz, default=rate, help=f"default: {rate}")
        scene.add_argument(
            "--seconds", type=options.positive, default=seconds, help=f"default: {seconds}"
        )
        scene.add_argument("--snr", type=float, metavar="DB", help="default: 15 to 30")
        scene.add_argument("--seed", type=options.count, default=0)
        return scene

    adsb = add_band("adsb", "aircraft at 1090 MHz", "2.4M", 6)
    adsb.add_argument("--aircraft", type=options.count, default=10, help="default: 10")
    adsb.add_argument(
        "--hijacks", type=options.count, default=0, help="addresses taken over half-way"
    )
    adsb.add_argument(
        "--ghosts", type=options.count, default=0, help="more addresses, all from one radio"
    )
    adsb.set_defaults(make_scene=_sky)

    drone = add_band("drone", "controllers at 2.4 GHz, in an office", "20M", 1)
    drone.add_argument("--freq", type=options.hertz, default="2437M", help="default: 2437M")
    drone.add_argument(
        "--links",
        nargs="*",
        choices=[name for name, mode in MODES.items() if mode.period_us],
        default=FIVE_CONTROLLERS,
        metavar="LINK",
        help="a controller of each, from: %(choices)s",
    )
    drone.add_argument("--no-office", action="store_true", help="no Wi-Fi, Bluetooth or ZigBee")
    drone.set_defaults(make_scene=_band)


def run(args: argparse.Namespace) -> None:
    if args.snr is not None and not -30 <= args.snr <= 80:
        raise InputError("--snr is from -30 to 80 dB")
    scene: Scene = args.make_scene(args, (15, 30) if args.snr is None else (args.snr, args.snr))
    about = {"core:description": f"Simulated, seed {args.seed}"}
    with (
        contextlib.closing(SigmfWriter(args.out, args.rate, about)) as writer,
        display.progress("Simulating", scene.length) as advance,
    ):
        for chunk in scene:
            writer.write(chunk)
            advance(len(chunk))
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
    senders += ghosts_of_one_radio(rng, args.ghosts) if args.ghosts else []
    return sky(senders, Receiver(args.rate), args.seconds, rng, mode_ac_per_s=100)


def _band(args: argparse.Namespace, snr_db: tuple[float, float]) -> Scene:
    check_rate(args.rate)
    rng = np.random.default_rng(args.seed)
    stations = controllers(args.links, rng, snr_db) + ([] if args.no_office else office(rng))
    return band(stations, Receiver(args.rate), args.freq, args.seconds, rng)
