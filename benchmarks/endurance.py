"""Replays millions of frames from ever new addresses, and watches the sensor's memory."""

import argparse
import subprocess
import tempfile
from pathlib import Path

import numpy as np

from rffid.adsb.mode_s import chips_of
from rffid.arrays import phasors
from rffid.sim.draws import white_noise
from rffid.sim.flight import Flight
from timing import encoded, megabytes_used

TOGETHER, FRAMES_EACH, GAP = 200, 100, 80  # aircraft in the sky at once; samples between frames


def one_sky(rng):
    """Square pulses at 2 MS/s, each aircraft's on its own carrier: the simulator is too slow."""
    flights = [Flight.draw(rng) for _ in range(TOGETHER)]
    chips = np.array([[chips_of(each.message(turn, 0)) for each in flights] for turn in range(5)])
    times = np.linspace(-1, 1, chips.shape[-1])
    phases = rng.normal(0, [6, 0.3, 0.2, 0.2], (TOGETHER, 4)) @ times ** np.arange(1, 5)[:, None]
    frames = np.pad(0.4 * chips * phasors(phases), ((0, 0), (0, 0), (GAP, 0))).ravel()
    twice = np.tile(frames, 2).astype(np.complex64)
    return encoded(twice + np.float32(0.015) * white_noise(rng, len(twice)), "cs8").tobytes() * (
        FRAMES_EACH // 10
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--addresses", type=int, default=100_000)
    skies, rng = parser.parse_args().addresses // TOGETHER, np.random.default_rng()
    with tempfile.TemporaryDirectory() as folder:
        gallery = Path(folder, "gallery")
        command = [
            "rffid",
            "adsb",
            "-",
            "--rate",
            "2M",
            "--format",
            "cs8",
            "--json",
            "--gallery",
            gallery,
        ]
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
            counter = subprocess.Popen(
                ["grep", "-cF", '"adsb.frame"'], stdin=process.stdout, stdout=subprocess.PIPE
            )
            for sky in range(1, skies + 1):
                process.stdin.write(one_sky(rng))
                if sky % max(skies // 10, 1) == 0:
                    megabytes = megabytes_used(process.pid)
                    sizes = f"{megabytes:.0f} MB, gallery {gallery.stat().st_size / 1e6:.0f} MB"
                    print(f"{sky * TOGETHER * FRAMES_EACH:,} frames: {sizes}", flush=True)
            process.stdin.close()
            print(f"{int(counter.communicate()[0]):,} came out")


if __name__ == "__main__":
    main()
