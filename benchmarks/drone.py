"""Measures the drone receiver on simulated scenes, whose units were never trained on."""

import argparse
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path

import numpy as np

from rffid.dominant import Dominant
from rffid.drone.finder import BurstFinder
from rffid.drone.reporter import BurstReporter
from rffid.drone.units import enrol
from rffid.gallery import Gallery
from rffid.model import UNKNOWN, Model
from rffid.sim.band import (
    FIVE_CONTROLLERS,
    Station,
    band,
    controller,
    controllers,
    draw_channel,
    hops,
    office,
)
from rffid.sim.draws import log_uniform
from rffid.sim.links import MODES
from rffid.sim.radio import Radio
from rffid.sim.receiver import Receiver
from rffid.sim.scene import Scene, overlap

CENTRE_HZ = 2437e6
# The CEL paper's controllers, and the link that each most likely uses.
CONTROLLERS = {
    "DJI Inspire 1 Pro, Matrice 100, Matrice 600, Phantom 4 Pro, Phantom 3": "lightbridge",
    "Spektrum DX5e, DX6e, DX6i": "dsmx",
    "JR X9303": "dsm2",
    "Futaba T8FG": "fasst",
    "Graupner MC-32": "hott",
    "HobbyKing HK-T6A, FlySky FS-T6, Turnigy 9X": "afhds",
    "Jeti DC-16": "jeti",
}


def classified(scene):
    """Each burst, as the live chain would have them."""
    model, finder = Model.for_receiver("drone", None), BurstFinder(scene.receiver.rate, scene.freq)
    for chunk in scene:
        yield from model.infer(finder.push(chunk))
    yield from model.infer(finder.flush())


def events_in(scene, gallery=None):
    reporter, second = BurstReporter(0, Model.for_receiver("drone", None), gallery), 0
    for burst in classified(scene):
        if burst.fields["sample"] // scene.receiver.rate > second:
            second += 1
            yield from reporter.tick({"samples": second, "rate": 1})
        yield from reporter.report(burst)
    yield from reporter.tick({"samples": scene.length, "rate": scene.receiver.rate})


def one_at_a_time(label, snr_db, count, rng, rate=20e6):
    """Bursts that don't collide, at `snr_db` after the channel, each from a new unit."""
    modes = [mode for mode in MODES.values() if mode.label == label]
    receiver, emissions, at_s = Receiver(rate, noise_dbfs=-50), [], 3e-4
    for _ in range(count):
        mode, channel = modes[rng.integers(len(modes))], draw_channel(rng)
        room_hz = max(0.45 * rate - mode.bandwidth_hz / 2, 0)
        offset_hz = rng.uniform(-room_hz, room_hz)
        response = channel.response(offset_hz + np.linspace(-0.5, 0.5, 21) * mode.bandwidth_hz)
        sent_db = snr_db - 10 * np.log10(np.mean(abs(response) ** 2))
        duration_s = log_uniform(rng, *mode.duration_us) * 1e-6
        emissions.append(
            Radio.draw(mode, rng).send(at_s, duration_s, offset_hz, sent_db, receiver, rng, channel)
        )
        at_s += len(emissions[-1].samples) / rate + 4e-4
    return Scene(receiver, 0, round(at_s * rate), emissions, rng)


def _found_and_named(job):
    label, snr_db, count, seed = job
    scene = one_at_a_time(label, snr_db, count, np.random.default_rng(seed))
    bursts, found, named = [each.fields for each in classified(scene)], 0, 0
    for truth in scene.truth:
        touching = [each for each in bursts if overlap(each, truth)[0] > 0]
        if len(touching) == 1 and overlap(touching[0], truth)[0] > 0.75:
            found += 1
            named += touching[0]["label"] == label
    return count, found, named


def snr(args, rng):
    """Bursts found and links named, against SNR; and false bursts in noise."""
    from matplotlib.figure import Figure

    labels = sorted({mode.label for mode in MODES.values()} - {UNKNOWN})
    levels, shares = (-5, -2.5, 0, 2.5, 5, 10, 20, 30), []
    print("| SNR (dB) | Bursts | Found, as one burst | Of those, link named |\n|--:|--:|--:|--:|")
    with ProcessPoolExecutor() as pool:
        for level in levels:
            jobs = [
                (label, level, 400 if level == 10 else 80, rng.integers(1 << 62))
                for label in labels
            ]
            sent, found, named = np.sum(list(pool.map(_found_and_named, jobs)), axis=0)
            shares.append((100 * found / sent, 100 * named / max(found, 1)))
            print(
                f"| {level} | {sent} | {shares[-1][0]:.1f} % | {shares[-1][1]:.1f} % |", flush=True
            )
    false = sum(1 for _ in classified(Scene(Receiver(20e6), 0, 20 * 20_000_000, [], rng)))
    print(f"\nFalse bursts in 20 s of noise: {false}")
    figure = Figure(figsize=(6, 3.2), layout="constrained")
    axes = figure.subplots()
    axes.plot(levels, shares, "o-", label=["found, as one burst", "of those, link named"])
    axes.set(xlabel="SNR in the burst's own band (dB)", ylabel="%", title="Simulated, 20 MS/s")
    axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(args.plot, dpi=110)


def _five(job):
    rate, seconds, busy, seed = job
    rng = np.random.default_rng(seed)
    stations = controllers(FIVE_CONTROLLERS, rng) + (office(rng, busy) if busy else [])
    scene = band(stations, Receiver(rate), CENTRE_HZ, seconds, rng)
    started = [each for each in events_in(scene) if each.get("state") == "new"]
    visible = {station.name: [] for station in stations[:5]}
    for truth in scene.truth:
        edges = truth["core:freq_lower_edge"], truth["core:freq_upper_edge"]
        is_ours = truth["rffid:transmitter"] in visible and not truth["rffid:is_reply"]
        if is_ours and max(abs(edge - CENTRE_HZ) for edge in edges) < 0.45 * rate:
            visible[truth["rffid:transmitter"]].append(truth)
    # Each emitter is the station that sent the burst which raised it.
    counts, wanted = [], Counter(each[0]["core:label"] for each in visible.values() if each)
    for emitter in started:
        kin = [
            each for each in visible.values() if each and each[0]["core:label"] == emitter["label"]
        ]
        starts = [np.array([truth["core:sample_start"] for truth in each]) for each in kin]
        if starts:
            own = min(starts, key=lambda each: abs(each - emitter["sample"]).min())
            counts.append(int((own <= emitter["sample"] + 50e-6 * rate).sum()))
    # One that is heard only across the band's edge may be reported too.
    on_air = Counter(station.radio.mode.label for station in stations[:5])
    is_exact = wanted <= Counter(each["label"] for each in started) <= on_air
    return is_exact, max((each["sample"] / rate for each in started), default=0), counts


def scenes(args, rng):
    """Five controllers, two of them the same model."""
    print(
        "| Rate | Office | Scenes with one emitter each | Slowest report | Visible bursts by then |"
    )
    print("|--:|---|--:|--:|--:|")
    with ProcessPoolExecutor() as pool:
        for rate, seconds, busy in ((20e6, 1.5, 0.5), (20e6, 1.5, 1), (4e6, 4, 0), (4e6, 4, 0.5)):
            jobs = [(rate, seconds, busy, seed) for seed in rng.integers(1 << 62, size=args.count)]
            exact, slowest, counts = zip(*pool.map(_five, jobs), strict=True)
            counts = np.concatenate(counts)
            heard = f"median {np.median(counts):.0f}, {np.mean(counts <= 8):.0%} by the eighth"
            print(
                f"| {rate / 1e6:g} MS/s | {busy} | {sum(exact)} of {len(exact)} "
                f"| {max(slowest):.2f} s | {heard} |",
                flush=True,
            )


def _quiet(seed):
    rng = np.random.default_rng(seed)
    centre_hz = float(rng.choice([2412e6, 2425e6, 2437e6, 2450e6, 2462e6]))
    scene = band(office(rng, busy=1.5), Receiver(20e6), centre_hz, 10, rng)
    events = (each for each in events_in(scene) if each.get("state") in (None, "new"))
    return Counter((each["type"], each["category"]) for each in events)


def offices(args, rng):
    """Five minutes of busy offices, ten seconds in each, with no controller."""
    with ProcessPoolExecutor() as pool:
        total = sum(pool.map(_quiet, rng.integers(1 << 62, size=30)), Counter())
    for kind in ("drone.burst", "drone.emitter"):
        print(kind, {category: total[kind, category] for category in ("drone", "other", "unknown")})


def paper(args, rng):
    """What each of the CEL paper's controllers shows as."""
    print("| Controller | Simulated as | Label | Category | Period |\n|---|---|---|---|--:|")
    for name, link in CONTROLLERS.items():
        # A narrow radio may see none of the few channels that these two use.
        mode = MODES[link]
        near = tuple(
            mhz for mhz in mode.channels_mhz if abs(mhz - 2440) < (6 if link == "dsm2" else 13)
        )
        mode = replace(mode, channels_mhz=near) if link in ("dsm2", "jeti") else mode
        scene = band([controller(name, mode, 20, rng)], Receiver(20e6), 2440e6, 2, rng)
        for each in {
            event["emitter"]: event for event in events_in(scene) if "emitter" in event
        }.values():
            print(
                f"| {name} | {link} | `{each['label']}` | {each['category']} "
                f"| {each['period_s'] * 1e3:.2f} ms |"
            )


def unknown(args, rng):
    """Trains without each link in turn, and sees what its bursts come out as."""
    import torch

    from rffid.training.drone_bursts import LABELS, simulate_sites
    from rffid.training.drone_links import calibrate, classify, fit

    features, labels = map(torch.from_numpy, simulate_sites(range(4500)))
    checks, answers = map(torch.from_numpy, simulate_sites(range(4500, 4800)))
    print("| Left out | Bursts | `unknown` | Most often mistaken for |\n|---|--:|--:|---|")
    for index, label in enumerate(LABELS[:-1]):
        network = fit(features[labels != index], labels[labels != index], epochs=3)
        threshold = calibrate(network, checks[answers != index], answers[answers != index])
        named = Counter(
            LABELS[each] for each in classify(network, checks[answers == index], threshold)[1]
        )
        total, right = named.total(), named.pop(UNKNOWN, 0)
        mistaken = "".join(f"`{name}` {count / total:.0%}" for name, count in named.most_common(1))
        print(f"| `{label}` | {total} | {right / total:.0%} | {mistaken} |", flush=True)


def _enrolled(job):
    """Of ten units, five are enrolled at 4 MS/s; each is then met elsewhere, at `rate`."""
    mode, rate, seed = job
    rng, model = np.random.default_rng(seed), Model.for_receiver("drone", None)
    radios = [Radio.draw(MODES[mode], rng) for _ in range(10)]

    def heard(radio, rate, seconds):
        """On the channels that the radio covers, as over a longer time on all of them."""
        near = tuple(CENTRE_HZ / 1e6 + np.array([-1, -0.5, 0.5, 1]) * (rate / 2e6 - 1) * 0.7)
        radio = replace(radio, mode=replace(radio.mode, channels_mhz=near, shifts=1))
        receiver = replace(Receiver.draw(rng, rate), bits=12, noise_dbfs=-45)
        station = Station("", radio, hops(radio, rng), 20)
        return band([station], receiver, CENTRE_HZ, seconds, rng)

    seconds = 40 * MODES[mode].period_us / 1e6
    with tempfile.TemporaryDirectory() as folder:
        gallery = Gallery(Path(folder, "gallery"))
        for index, radio in enumerate(radios[:5]):
            dominant = Dominant()
            for burst in classified(heard(radio, 4e6, 1.5 * seconds)):
                dominant.add(burst)
            enrol(str(index), dominant.sift(0, True), model, gallery)
        outcomes = Counter()
        for index, radio in enumerate(radios):
            events = events_in(heard(radio, rate, seconds), gallery)
            names = {each["emitter"]: each["unit"] for each in events if "emitter" in each}
            for name in names.values():
                wanted = str(index) if index < 5 else None
                outcomes["right" if name == wanted else "wrong" if name else "unnamed"] += 1
    return outcomes


def units(args, rng):
    """Five of ten units of one model are enrolled, and all ten are then met at 20 dB."""
    print("| Link | Emitters | Right name, or rightly none | Left unnamed | Wrong name |")
    print("|---|--:|--:|--:|--:|")
    with ProcessPoolExecutor() as pool:
        for mode in (
            "afhds",
            "afhds2a",
            "dsmx",
            "accst",
            "hott",
            "elrs-250",
            "elrs-f500",
            "ocusync",
        ):
            seeds = rng.integers(1 << 62, size=args.count)
            jobs = [(mode, (4e6, 10e6)[at % 2], seed) for at, seed in enumerate(seeds)]
            counts = sum(pool.map(_enrolled, jobs), Counter())
            shares = (
                f"{counts[each] / counts.total():.1%}" for each in ("right", "unnamed", "wrong")
            )
            print(f"| `{mode}` | {counts.total()} |", " | ".join(shares), "|", flush=True)


def main():
    measures = {each.__name__: each for each in (snr, scenes, offices, paper, unknown, units)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=measures)
    parser.add_argument("--seed", type=int)
    parser.add_argument("--count", type=int, default=20, help="of scenes")
    parser.add_argument("--plot", default="docs/images/drone-snr.png")
    args = parser.parse_args()
    measures[args.measure](args, np.random.default_rng(args.seed))


if __name__ == "__main__":
    main()
