"""Measures the ADS-B receiver: on the real recordings, and on simulated transponders."""

import argparse
import os
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from rffid.adsb.finder import FrameFinder
from rffid.adsb.reporter import FrameReporter
from rffid.adsb.verifier import LEARNING_FRAMES
from rffid.iq.opening import open_recording
from rffid.model import Model
from rffid.sim.draws import white_noise
from rffid.sim.receiver import Receiver
from rffid.sim.sky import draw_aircraft, sky
from rffid.template import Template

RECORDINGS = {
    "two-aircraft.cu8": 2e6,
    "busy-1.cu8": 2.4e6,
    "busy-2.cu8": 2.4e6,
    "adsb_offair_2m": 2e6,
}
PER_S = 1000  # of one sender: time doesn't matter to the verifier, and silence is slow


def frames_in(chunks, rate):
    """The extended squitters, fingerprinted."""
    finder, model = FrameFinder(rate), Model.for_receiver("adsb", None)
    frames = [frame for chunk in chunks for frame in finder.push(chunk)] + finder.flush()
    return [frame.fields for frame in model.infer(frames) if "embedding" in frame.fields]


def alerts_in(frames):
    reporter = FrameReporter(Model.for_receiver("adsb", None).card.thresholds)
    return [event for frame in frames for event in reporter.report(frame)[1:]]


def read(name):
    recording = open_recording(Path(os.environ["RFFID_RECORDINGS"], "adsb", name), RECORDINGS[name])
    samples, filled = np.empty(recording.length, np.complex64), 0
    while filled < len(samples):
        filled += recording.reader.read_into(samples[filled:])
    return samples


def real(args, rng):
    """Frames and alerts in each recording, and the two aircraft against each other."""
    for name, rate in RECORDINGS.items():
        frames = frames_in([read(name)], rate)
        print(f"{name}: {len(frames)} frames, {len(alerts_in(frames))} alerts")
    samples = read("two-aircraft.cu8")
    frames, by_address = frames_in([samples], 2e6), defaultdict(list)
    for frame in frames:
        by_address[frame["message"][1:4].hex().upper()].append(frame)
    thresholds = Model.for_receiver("adsb", None).card.thresholds
    for own, other in (("7C4EE8", "7C6A57"), ("7C6A57", "7C4EE8")):
        clean = [each for each in by_address[own] if not (each["repaired_bits"] or each["clipped"])]
        first, *rest = ((each["embedding"], each["variance"]) for each in clean[:LEARNING_FRAMES])
        template = Template(*first)
        for each in rest:
            template.teach(*each)
        later = [each for each in by_address[own] if each["sample"] > clean[len(rest)]["sample"]]
        genuine, impostor = (
            np.array([template.score(each["embedding"], each["variance"]) for each in tested])
            for tested in (later, by_address[other])
        )
        print(
            f"{own}'s template: {np.mean(genuine >= thresholds['match']):.1%} of its "
            f"{len(genuine)} frames match, {np.mean(impostor < thresholds['mismatch']):.1%} "
            f"of {other}'s {len(impostor)} mismatch"
        )
    sent = {frame["message"] for frame in frames}
    noisy = [frames_in([samples + 0.177 * white_noise(rng, len(samples))], 2e6) for _ in range(10)]
    wrong = sum(frame["message"] not in sent for each in noisy for frame in each)
    alerts = sum(len(alerts_in(each)) for each in noisy)
    print(
        f"With noise, ten seeds: {np.mean([len(each) for each in noisy]):.0f} frames each; "
        f"{wrong} wrong and {alerts} alerts in all"
    )


def _one_aircraft(job):
    """Its false alerts, and how many of an impostor's frames it takes to raise one."""
    rate, seed = job
    rng = np.random.default_rng(seed)
    receiver = Receiver.draw(rng, rate)
    (victim,) = draw_aircraft(rng, 1, per_s=PER_S)
    genuine = frames_in(sky([victim], receiver, 500 / PER_S, rng, mode_ac_per_s=500), rate)
    impostor = replace(victim.impostor(rng, 0), last_s=40 / PER_S)
    forged = frames_in(sky([impostor], receiver, 40 / PER_S, rng, mode_ac_per_s=500), rate)
    mixed = [frame for pair in zip(forged, genuine[100:], strict=False) for frame in pair]
    needed = []
    for later, share in ((forged, 1), (mixed, 2)):
        numbered = [each | {"sample": index} for index, each in enumerate(genuine[:100] + later)]
        raised = [alert["sample"] - 100 for alert in alerts_in(numbered) if alert["sample"] >= 100]
        needed.append(raised[0] // share + 1 if raised else np.inf)
    return len(genuine), len(alerts_in(genuine)), *needed


def hijacks(args, rng):
    """An impostor with its victim's messages, level, carrier offset and coherence."""
    print(
        "| Rate | Caught in 10 frames: replacing | interleaving | In 40: replacing | False alerts |"
    )
    print("|--:|--:|--:|--:|--:|")
    with ProcessPoolExecutor() as pool:
        for rate in (2.4e6, 8e6):
            jobs = [(rate, seed) for seed in rng.integers(1 << 62, size=args.count)]
            frames, false, replacing, mixing = np.array(list(pool.map(_one_aircraft, jobs))).T
            shares = " | ".join(
                f"{np.mean(each):.1%}" for each in (replacing <= 10, mixing <= 10, replacing <= 40)
            )
            print(
                f"| {rate / 1e6:g} MS/s | {shares} | {false.sum():.0f} "
                f"in {frames.sum():,.0f} frames |",
                flush=True,
            )


def _garbled(seed, rate=2.4e6, seconds=20):
    """Frames found, and wrong ones, among weak and colliding replies of known aircraft."""
    rng = np.random.default_rng(seed)
    senders = draw_aircraft(rng, 50, snr_db=(3, 12), per_s=10)
    scene, finder = (
        sky(senders, Receiver(rate), seconds, rng, mode_ac_per_s=1000),
        FrameFinder(rate),
    )
    found = [
        frame.fields["message"].hex().upper() for chunk in scene for frame in finder.push(chunk)
    ]
    sent = {each["rffid:hex"] for each in scene.truth}
    return len(scene.truth), len(found), sum(each not in sent for each in found)


def garbage(args, rng):
    """Ten minutes of noise, Mode A/C replies and frames that are mostly beyond repair."""
    with ProcessPoolExecutor() as pool:
        sent, found, wrong = np.sum(
            list(pool.map(_garbled, rng.integers(1 << 62, size=30))), axis=0
        )
    print(f"{sent:,} frames sent, {found:,} found, {wrong} wrong")


def main():
    measures = {each.__name__: each for each in (real, hijacks, garbage)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--seed", type=int)
    parser.add_argument("--count", type=int, default=200, help="of transponders")
    args = parser.parse_args()
    measures[args.measure](args, np.random.default_rng(args.seed))


if __name__ == "__main__":
    main()
