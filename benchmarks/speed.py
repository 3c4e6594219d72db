"""Times each receiver beside its peers, on scenes made from a fresh seed.

Needs Debian's gr-air-modes, dump1090-mutability and time. Each command runs on a long file
and on a short one, and the difference takes start-up out.
"""

import argparse
import re
import sys
import tempfile
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

from timing import crowded_sky, first_output_s, five_controllers, latencies_s, timed, written

PAGE = Path(__file__).parents[1] / "docs/speed.md"
PEERS = f"{sys.executable} {Path(__file__).with_name('peers.py')}"
ADSB, DRONE = (f"rffid {name} {{file}} --rate {{rate}} --json" for name in ("adsb", "drone"))
DF17 = re.compile(rb'(?:^\*?|"hex":")(8d[0-9a-f]{26})', re.IGNORECASE | re.MULTILINE)
HEADING = (
    "| Scene | Receiver | MS/s | Times the peer | CPU ns a sample | Bursts/s | Frames found "
    "| Latency, 99 % (ms) | Peak MB | First output (s) |\n|---|---|" + "--:|" * 8
)


class Case(NamedTuple):
    make_scene: Callable
    rate: float
    extension: str
    seconds: float
    repeats: int
    commands: dict[str, str]  # the last is the peer


DRONES = {
    "rffid drone": DRONE,
    "rffid drone --no-classify": DRONE + " --no-classify",
    "stock FFT chain": PEERS + " fft-chain {file} {rate}",
}
CASES = {
    "ADS-B, 8 MS/s": Case(
        crowded_sky, 8e6, "cf32", 4, 12,
        {"rffid adsb": ADSB, "gr-air-modes rx_path": PEERS + " air-modes {file} {rate}"},
    ),
    "ADS-B, 2.4 MS/s": Case(
        crowded_sky, 2.4e6, "cu8", 4, 24,
        {
            "rffid adsb": ADSB,
            "rffid adsb --no-fingerprint": ADSB + " --no-fingerprint",
            "dump1090-mutability --fix": "dump1090-mutability --ifile {file} --raw --fix",
        },
    ),
    "2.4 GHz, 20 MS/s": Case(five_controllers, 20e6, "cf32", 2, 8, DRONES),
    "2.4 GHz, 61.44 MS/s": Case(five_controllers, 61.44e6, "cf32", 1, 5, DRONES),
}  # fmt: skip


def rows_for(name, folder, rng, runs):
    make_scene, rate, extension, seconds, repeats, commands = CASES[name]
    scene = make_scene(rate, seconds, rng)
    samples = scene.samples()
    files = [written(folder / f"{count}.{extension}", samples, count) for count in (1, repeats)]
    sent = {each["rffid:hex"].encode() for each in scene.truth if "rffid:hex" in each}

    def words(who, file):
        return [word.format(file=file, rate=rate) for word in commands[who].split()]

    # By turns, so that all meet the same state of the machine. A first run may compile.
    results = defaultdict(list)
    for who in commands:
        timed(words(who, files[0]))
    for _ in range(runs):
        for who in commands:
            results[who].append([timed(words(who, file)) for file in files])
    wall_s, cpu_s = (
        {who: median(long[part] - short[part] for short, long in results[who]) for who in commands}
        for part in (0, 1)
    )
    count, peer = (repeats - 1) * len(samples), list(commands)[-1]
    for who in commands:
        long, is_ours = results[who][0][1], who.startswith("rffid")
        right = sum(frame.upper() in sent for frame in DF17.findall(long.output))
        bursts = (right or long.output.count(b'"drone.burst"')) * (1 - 1 / repeats)
        live = [word for word in words(who, "-") if word != "--json"]
        cells = (
            name,
            f"`{who}`",
            f"{count / wall_s[who] / 1e6:.0f}",
            f"{wall_s[peer] / wall_s[who]:.2f}",
            f"{cpu_s[who] / count * 1e9:.1f}",
            f"{bursts / wall_s[who]:,.0f}" if bursts else "",
            f"{100 * right / (repeats * len(scene.truth)):.1f} %" if sent else "",
            f"{1e3 * np.quantile(latencies_s(live, samples, rate), 0.99):.0f}" if is_ours else "",
            f"{long.megabytes:.0f}",
            f"{first_output_s(words(who, files[0])):.2f}" if is_ours else "",
        )
        yield f"| {' | '.join(cells)} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("only", nargs="?", default="", help="part of a scene's name")
    parser.add_argument("--runs", type=int, default=3)
    args = parser.parse_args()
    print(HEADING)
    rows = [HEADING]
    for name in (each for each in CASES if args.only in each):
        with tempfile.TemporaryDirectory() as folder:
            for row in rows_for(name, Path(folder), np.random.default_rng(), args.runs):
                print(row, flush=True)
                rows.append(row)
    if not args.only:
        table = "\n".join(rows) + "\n"
        PAGE.write_text(
            re.sub(r"(?m)^\| Scene \|.*\n(?:\|.*\n)*", table, PAGE.read_text(), count=1)
        )


if __name__ == "__main__":
    main()
