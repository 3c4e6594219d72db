"""Times each receiver beside its peers, on scenes made from a fresh seed.

Needs Debian's gr-air-modes and dump1090-mutability. Each command runs on a long file and
on a very short one, and the difference takes start-up out.
"""

import argparse
import re
import resource
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from rffid.sim.band import FIVE_CONTROLLERS, band, controllers, office
from rffid.sim.receiver import Receiver
from rffid.sim.sky import draw_aircraft, sky

PEERS = f"{sys.executable} {Path(__file__).with_name('peers.py')}"
ADSB, DRONE = (f"rffid {name} {{file}} --rate {{rate}} --json" for name in ("adsb", "drone"))
SCENE_S = 4
DF17 = re.compile(rb'(?:^\*?|"hex":")(8d[0-9a-f]{26})', re.IGNORECASE | re.MULTILINE)


def crowded_sky(rate, rng):
    """500 frames a second."""
    receiver = Receiver(rate, noise_dbfs=-36)
    return sky(draw_aircraft(rng, 100), receiver, SCENE_S, rng)


def five_controllers(rate, rng):
    stations = controllers(FIVE_CONTROLLERS, rng) + office(rng, busy=0.5)
    return band(stations, Receiver(rate), 2437e6, SCENE_S, rng)


# Name: the scene, its rate and format, how often it repeats, and who runs on it.
CASES = {
    "ADS-B, 8 MS/s": (
        crowded_sky,
        8e6,
        "cf32",
        6,
        {"rffid adsb": ADSB, "gr-air-modes rx_path": PEERS + " air-modes {file} {rate}"},
    ),
    "ADS-B, 2.4 MS/s": (
        crowded_sky,
        2.4e6,
        "cu8",
        12,
        {
            "rffid adsb": ADSB,
            "rffid adsb --no-fingerprint": ADSB + " --no-fingerprint",
            "dump1090-mutability --fix": "dump1090-mutability --ifile {file} --raw --fix",
        },
    ),
    "2.4 GHz, 20 MS/s": (
        five_controllers,
        20e6,
        "cf32",
        3,
        {
            "rffid drone": DRONE,
            "rffid drone --no-classify": DRONE + " --no-classify",
            "stock FFT chain": PEERS + " fft-chain {file} {rate}",
        },
    ),
}


def encoded(samples, extension):
    if extension == "cf32":
        return samples
    return np.clip(np.rint(samples.view(np.float32) * 128 + 127.5), 0, 255).astype(np.uint8)


def timed(command, file, rate):
    """Wall and CPU seconds, and what the command printed."""
    words = [word.format(file=file, rate=rate) for word in command.split()]
    with tempfile.TemporaryFile() as output:
        before, started = (resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter())
        subprocess.run(words, stdout=output, stderr=subprocess.DEVNULL, check=True)
        wall, after = (time.perf_counter() - started, resource.getrusage(resource.RUSAGE_CHILDREN))
        output.seek(0)
        return wall, sum(after[:2]) - sum(before[:2]), output.read()


def run_case(name, folder, rng, runs):
    make_scene, rate, extension, repeats, commands = CASES[name]
    scene = make_scene(rate, rng)
    samples = scene.samples()
    long, short = folder / f"long.{extension}", folder / f"short.{extension}"
    encoded(samples[: round(rate / 20)], extension).tofile(short)
    with long.open("wb") as file:
        for _ in range(repeats):
            encoded(samples, extension).tofile(file)
    extra = (repeats * len(samples) - rate / 20) / 1e6
    sent = {each["rffid:hex"].encode() for each in scene.truth if "rffid:hex" in each}
    starts, wholes = defaultdict(list), defaultdict(list)
    for command in commands.values():
        timed(command, long, rate)  # compiles the kernels, on a first run
    # By turns, so that all meet the same state of the machine.
    for _ in range(runs):
        for who, command in commands.items():
            starts[who].append(timed(command, short, rate))
            wholes[who].append(timed(command, long, rate))
    for who in commands:
        start, whole = starts[who], wholes[who]
        start_s, start_cpu, wall, cpu = (
            statistics.median(each[part] for each in results)
            for results in (start, whole)
            for part in (0, 1)
        )
        right = sum(frame.upper() in sent for frame in DF17.findall(whole[0][2]))
        found = f"{right / (repeats * len(scene.truth)):.1%}" if sent else ""
        if bursts := whole[0][2].count(b'"drone.burst"'):
            found = f"{bursts / (repeats * SCENE_S):.0f} bursts/s"
        speeds = f"{extra / (wall - start_s):.0f} | {extra / (cpu - start_cpu):.0f}"
        print(f"| {name} | `{who}` | {speeds} | {start_s:.2f} | {found} |", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="part of a case's name")
    parser.add_argument("--runs", type=int, default=5)
    args = parser.parse_args()
    print("| Scene | Receiver | MS/s | MS per CPU-second | Start-up (s) | Found |")
    print("|---|---|--:|--:|--:|--:|")
    for name in CASES:
        if args.only in name:
            with tempfile.TemporaryDirectory() as folder:
                run_case(name, Path(folder), np.random.default_rng(), args.runs)


if __name__ == "__main__":
    main()
