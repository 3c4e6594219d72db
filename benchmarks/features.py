"""Times each feature as users call it, on an input and on ten times as much."""

import argparse
import sys
import tempfile
from pathlib import Path

import numpy as np
import soundfile

from rffid.iq.recording import Capture
from rffid.iq.sigmf import SigmfWriter
from rffid.sim.receiver import Receiver
from rffid.sim.scene import Scene
from timing import crowded_sky, five_controllers, timed, written

ROOT = Path(__file__).parents[1]
LIBRARY = """
import sys
from rffid.adsb.finder import FrameFinder
from rffid.model import Model
from numpy import fromfile
finder, model, file = FrameFinder(2.4e6), Model.for_receiver("adsb", None), open(sys.argv[1])
while len(chunk := fromfile(file, "c8", 1 << 20)):
    model.infer(finder.push(chunk))
"""
WATCHED = """
rffid dashboard "$1" --listen 127.0.0.1:18090 &
rffid adsb "$0" --rate 2.4M --zmq "$1" --wait-for 1 && kill $! && wait
"""


def jobs(folder, times, scenes):
    """Each job's name and command. Later ones read what earlier ones wrote."""
    sky = scenes["adsb", 2.4e6]
    raw = {
        each: written(folder / f"sky.{each}", sky.heard, times)
        for each in ("cf32", "cs16", "cs8", "cu8")
    }
    for extension, path in raw.items():
        yield f"`adsb`, {extension}", ["rffid", "adsb", path, "--rate", "2.4M", "--json"]
    soundfile.write(
        folder / "sky.wav", np.tile(sky.heard, times).view("f4").reshape(-1, 2), 2_400_000
    )
    yield "`adsb`, WAV", ["rffid", "adsb", folder / "sky.wav", "--json"]
    writer = SigmfWriter(folder / "stream/sky", 2.4e6, {})
    writer.write(np.tile(sky.heard, times))
    notes = [
        each | {"core:sample_start": each["core:sample_start"] + turn * len(sky.heard)}
        for turn in range(times)
        for each in sky.truth
    ]
    writer.describe([Capture(freq=sky.freq)], notes)
    yield "`adsb`, SigMF", ["rffid", "adsb", writer.meta_path, "--json"]
    piped = 'cat "$0" | rffid adsb - --rate 2.4M --format cu8 --json'
    yield "`adsb`, cu8 from a pipe", ["sh", "-c", piped, raw["cu8"]]
    adsb = "rffid", "adsb", raw["cf32"], "--rate", "2.4M", "--json"
    yield "`adsb --gallery`", [*adsb, "--gallery", folder / "gallery"]
    yield "`adsb --record`", [*adsb, "--record", folder / "bursts"]
    yield (
        "`adsb` to `dashboard`, losing nothing",
        ["sh", "-c", WATCHED, raw["cf32"], f"ipc://{folder}/events"],
    )
    compiled = folder / "other_blocks.py"
    timed(["rffid", "grc", ROOT / "tests/other_blocks.grc", "--compile", folder])
    yield (
        "A .grc that also copies and records",
        ["env", "-C", folder, sys.executable, compiled, "--file", raw["cf32"]],
    )
    yield "The library, to embeddings", [sys.executable, "-c", LIBRARY, raw["cf32"]]
    yield (
        "`import sigmf`",
        ["rffid", "import", "sigmf", folder / "stream", "--out", folder / "imported"],
    )
    train = (
        "rffid",
        "train",
        folder / "bursts",
        "--out",
        folder / "m.onnx",
        "--min-bursts",
        20 * times,
    )
    yield "`train --epochs 1`", [*train, "--epochs", 1]
    evaluate = "rffid", "evaluate", folder / "m.onnx", folder / "bursts"
    yield "`evaluate --report`", [*evaluate, "--report", folder / "report.html"]
    for (receiver, rate, *quiet), scene in list(scenes.items())[1:]:
        path = written(folder / "scene.cs16", scene.heard, times)
        name = f"`{receiver}`, {rate / 1e6:g} MS/s, {len(scene.heard) / rate:g} s"
        yield name + ", quiet" * len(quiet), ["rffid", receiver, path, "--rate", rate, "--json"]
    drone = "rffid", "drone", path, "--rate", rate, "--json"
    yield "The same, `--record --label`", [*drone, "--record", folder / "own", "--label", "own"]
    yield (
        "The same, `enrol`",
        ["rffid", "enrol", "own", *drone[2:5], "--gallery", folder / "gallery"],
    )


def main():
    argparse.ArgumentParser(description=__doc__).parse_args()
    rng = np.random.default_rng()
    scenes = {
        ("adsb", 2.4e6): crowded_sky(2.4e6, 5, rng),
        ("adsb", 61.44e6): crowded_sky(61.44e6, 0.25, rng),
        ("adsb", 2e6, "quiet"): Scene(Receiver(2e6), 0, 10_000_000, [], rng),
        ("drone", 20e6, "quiet"): Scene(Receiver(20e6), 0, 10_000_000, [], rng),
        ("drone", 2e6): five_controllers(2e6, 2, rng),
        ("drone", 20e6): five_controllers(20e6, 0.5, rng),
    }
    for scene in scenes.values():
        scene.heard = scene.samples()
    print("| Job | Seconds | At ten times | Peak MB | At ten times |\n|---|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as small, tempfile.TemporaryDirectory() as large:
        both = zip(jobs(Path(small), 1, scenes), jobs(Path(large), 10, scenes), strict=True)
        for (name, first), (_, second) in both:
            one, ten = timed(first), timed(second)
            seconds = f"{one.wall_s:.1f} | {ten.wall_s:.1f}"
            print(f"| {name} | {seconds} | {one.megabytes:.0f} | {ten.megabytes:.0f} |", flush=True)


if __name__ == "__main__":
    main()
