"""Measures the ADS-B receiver: on the real recordings, and on simulated transponders."""

import argparse
import functools
import itertools
import os
import subprocess
import tempfile
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from scipy.signal import resample_poly
from sklearn.metrics import roc_curve

from rffid.adsb.aircraft import LEARNING_FRAMES
from rffid.adsb.finder import FrameFinder
from rffid.adsb.reporter import FrameReporter
from rffid.burst import Burst
from rffid.iq.opening import open_recording
from rffid.model import Model
from rffid.sim.draws import white_noise
from rffid.sim.receiver import Receiver
from rffid.sim.sky import draw_aircraft, ghosts_of_one_radio, sky
from rffid.template import Template
from timing import encoded

RECORDINGS = {
    "two-aircraft.cu8": 2e6,
    "busy-1.cu8": 2.4e6,
    "busy-2.cu8": 2.4e6,
    "adsb_offair_2m": 2e6,
}
PER_S = 3000  # of one sender: time doesn't matter to the verifier, and silence is slow
RATES = (2.4e6, 8e6)
HAZES = np.geomspace(0.005, 0.12, 300)  # of full scale
model = functools.cache(lambda: Model.for_receiver("adsb", None))


def frames_in(chunks, rate):
    """The extended squitters, fingerprinted."""
    finder = FrameFinder(rate)
    frames = [frame for chunk in chunks for frame in finder.push(chunk)] + finder.flush()
    return [frame for frame in model().infer(frames) if "embedding" in frame.fields]


def heard(sender, count, receiver, rng):
    scene = sky([replace(sender, per_s=PER_S)], receiver, count / PER_S, rng, mode_ac_per_s=500)
    return frames_in(scene, receiver.rate)


def alerts_in(frames):
    """Each alert's `sample` is the index of the frame that raised it."""
    reporter = FrameReporter(model())
    numbered = (Burst(cut, fields | {"sample": at}) for at, (cut, fields) in enumerate(frames))
    return [event for frame in numbered for event in reporter.report(frame)[1:]]


def prints(frames):
    return np.array([each.fields["_print"] for each in frames])


def clean(frames):
    return [
        each
        for each in frames
        if not each.fields["repaired_bits"] and each.fields["clipped"] < 0.02
    ]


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
        by_address[frame.fields["message"][1:4].hex().upper()].append(frame)
    reporter, thresholds = FrameReporter(model()), model().card.thresholds
    print("Verdicts:", dict(Counter(reporter.report(each)[0]["verdict"] for each in frames)))
    for own, other in (("7C4EE8", "7C6A57"), ("7C6A57", "7C4EE8")):
        teachers = clean(by_address[own])[:LEARNING_FRAMES]
        template, taught_at = Template.of(prints(teachers)), teachers[-1].fields["sample"]
        later = [each for each in by_address[own] if each.fields["sample"] > taught_at]
        genuine, impostor = (
            np.array([template.score(each[None]) for each in prints(tested)])
            for tested in (later, by_address[other])
        )
        print(
            f"{own}'s template: {np.mean(genuine >= thresholds['match']):.1%} of its "
            f"{len(genuine)} frames match, {np.mean(impostor < thresholds['mismatch']):.1%} "
            f"of {other}'s {len(impostor)} mismatch"
        )
    sent = {frame.fields["message"] for frame in frames}
    noisy = [frames_in([samples + 0.177 * white_noise(rng, len(samples))], 2e6) for _ in range(10)]
    wrong = sum(frame.fields["message"] not in sent for each in noisy for frame in each)
    alerts = sum(len(alerts_in(each)) for each in noisy)
    print(
        f"With noise, ten seeds: {np.mean([len(each) for each in noisy]):.0f} frames each; "
        f"{wrong} wrong and {alerts} alerts in all"
    )
    # Slight noise hides what shows that a frame has met echoes, but not what they did to it.
    hazy = (samples + np.float32(rms) * white_noise(rng, len(samples)) for rms in HAZES)
    counts = [(len(each), len(alerts_in(each))) for each in (frames_in([x], 2e6) for x in hazy)]
    print("With less noise, {} runs: {:,} frames, {} alerts".format(len(HAZES), *np.sum(counts, 0)))


def _one_aircraft(job):
    """Its false alerts, how many of an impostor's frames raise one, and scores for the EER."""
    rate, seed = job
    rng = np.random.default_rng(seed)
    receiver = Receiver.draw(rng, rate)
    victim = replace(draw_aircraft(rng, 1)[0], antennas=1 + (rng.random() < 0.25))
    genuine = heard(victim, 520, receiver, rng)
    forged = heard(victim.impostor(rng, 0), 14, receiver, rng)[:10]
    mixed = [frame for pair in zip(forged, genuine[100:], strict=False) for frame in pair]
    caught = [
        any(alert["sample"] >= 100 for alert in alerts_in(genuine[:100] + later))
        for later in (forged, mixed)
    ]
    teachers, scores = clean(genuine[:100]), defaultdict(list)
    if is_learnt := len(teachers) >= LEARNING_FRAMES:
        template = Template.of(prints(teachers))
        for size, (side, frames) in itertools.product(
            (1, 10), enumerate((genuine[100:200], forged))
        ):
            starts = range(0, len(frames) - size + 1, size)
            scores[size, side] = [template.score(prints(frames[at : at + size])) for at in starts]
    counts = *caught, is_learnt, victim.transponder.coherent, len(alerts_in(genuine)), len(genuine)
    return counts, scores


def _equal_error_rate(genuine, impostor):
    false, true, _ = roc_curve(
        np.arange(len(genuine + impostor)) < len(genuine), genuine + impostor
    )
    return np.maximum(false, 1 - true).min()


def hijacks(args, rng):
    """An impostor with its victim's messages, level, carrier offset and coherence."""
    with ProcessPoolExecutor() as pool:
        for rate in RATES:
            jobs = [(rate, seed) for seed in rng.integers(1 << 62, size=args.count)]
            counts, scores = zip(*pool.map(_one_aircraft, jobs), strict=True)
            replacing, mixing, learnt, coherent, false, frames = np.array(counts).T
            print(f"{rate / 1e6:g} MS/s: {false.sum()} false alerts in {frames.sum():,} frames")
            groups = {
                "all": np.ones(len(jobs)),
                "learnt": learnt,
                "learnt and coherent": learnt & coherent,
                "learnt and incoherent": learnt & ~coherent,
            }
            for name, chosen in groups.items():
                shares = (each[chosen > 0].mean() for each in (replacing, mixing))
                print(
                    f"  {name} ({chosen.sum():.0f}):",
                    "{:.1%} replacing, {:.1%} interleaving".format(*shares),
                )
            for size in (1, 10):
                sides = ([each for one in scores for each in one[size, side]] for side in (0, 1))
                print(f"  EER for {size} frames: {_equal_error_rate(*sides):.1%}", flush=True)


def _one_sky(job):
    """Alerts among 200 genuine aircraft, and then how many of each five ghosts are reported."""
    rate, seed = job
    rng = np.random.default_rng(seed)
    receiver = Receiver.draw(rng, rate)

    def by_turns(senders, count):
        turns = zip(
            *(heard(each, count + 8, receiver, rng)[:count] for each in senders), strict=False
        )
        return [frame for turn in turns for frame in turn]

    crowd = [frame for each in draw_aircraft(rng, 200) for frame in heard(each, 22, receiver, rng)]
    reported = []
    for _ in range(10):
        alerts = alerts_in(by_turns(ghosts_of_one_radio(rng, 5), 20))
        reported.append(sum(each["reason"] == "shared_fingerprint" for each in alerts))
    return [each["reason"] for each in alerts_in(crowd)], reported


def ghosts(args, rng):
    """Five addresses from one software radio, and skies of 200 genuine aircraft."""
    with ProcessPoolExecutor() as pool:
        for rate in RATES:
            jobs = [(rate, seed) for seed in rng.integers(1 << 62, size=args.count // 20)]
            skies, reported = zip(*pool.map(_one_sky, jobs), strict=True)
            false, reported = dict(Counter(itertools.chain(*skies))), np.array(reported)
            print(
                f"{rate / 1e6:g} MS/s: all five within 20 frames each for {np.sum(reported == 5)} "
                f"of {reported.size} radios; alerts in {len(skies)} genuine skies: {false}",
                flush=True,
            )


def _right_frames(samples, rate, sent):
    """Ours, and dump1090-mutability's on the same samples as 8 bits at 2.4 MS/s."""
    ours = sum(each.fields["message"] in sent for each in frames_in([samples], rate))
    theirs = resample_poly(samples, 6, 5) if rate == 2e6 else samples
    with tempfile.NamedTemporaryFile() as file:
        encoded(theirs.astype(np.complex64), "cu8").tofile(file.name)
        command = "dump1090-mutability", "--ifile", file.name, "--raw", "--fix"
        lines = subprocess.run(command, capture_output=True, check=True, text=True).stdout.split()
    return ours, sum(bytes.fromhex(line.strip("*;")) in sent for line in lines)


def snr(args, rng):
    """Plots right frames against SNR, beside dump1090-mutability."""
    real = read("two-aircraft.cu8")
    frames = frames_in([real], 2e6)
    sent, level_db = (
        {each.fields["message"] for each in frames},
        np.median([each.fields["level_db"] for each in frames]),
    )
    snrs_db, curves = range(2, 21, 2), defaultdict(list)
    for snr_db in snrs_db:
        noise = np.float32(10 ** ((level_db - snr_db) / 20)) * white_noise(rng, len(real))
        title = "Real: two-aircraft.cu8, median pulse over added noise"
        curves[title].append(_right_frames(real + noise, 2e6, sent))
        senders = [replace(each, fading_db=0) for each in draw_aircraft(rng, 50, (snr_db, snr_db))]
        scene = sky(senders, Receiver(2.4e6, noise_dbfs=-30), 4, rng)
        samples = scene.samples()
        truth = {bytes.fromhex(each["rffid:hex"]) for each in scene.truth}
        curves["Simulated: about 1,000 frames at 2.4 MS/s"].append(
            _right_frames(samples, 2.4e6, truth)
        )
    figure = Figure((9, 3.4), layout="constrained")
    for axes, (title, counts) in zip(figure.subplots(1, 2), curves.items(), strict=True):
        print(title, dict(zip(snrs_db, counts, strict=True)))
        axes.plot(snrs_db, counts, ".-", label=("rffid adsb", "dump1090-mutability --fix"))
        axes.set(xlabel="SNR (dB)", ylabel="Right DF17 frames", xticks=snrs_db)
        axes.set_title(title, fontsize=10)
        axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(args.plot, dpi=100)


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
    measures = {each.__name__: each for each in (real, snr, garbage, hijacks, ghosts)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--seed", type=int)
    parser.add_argument("--count", type=int, default=200, help="of transponders")
    parser.add_argument("--plot", default="docs/images/adsb-snr.png")
    args = parser.parse_args()
    measures[args.measure](args, np.random.default_rng(args.seed))


if __name__ == "__main__":
    main()
