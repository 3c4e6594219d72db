import itertools
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from rffid.drone.emitter import Sighting
from rffid.drone.finder import BurstFinder
from rffid.drone.reporter import BurstReporter
from rffid.drone.tracker import Tracker
from rffid.sim.band import FIVE_CONTROLLERS, band, controllers, office
from rffid.sim.links import MODES
from rffid.sim.receiver import Receiver
from support import SCHEMA, events_from, of_type, rffid

HOPPERS = [name for name, mode in MODES.items() if mode.period_us and name not in ("jeti", "dsm2")]


def sighting(at_s, label, mhz=2437.0, duration_s=500e-6):
    return Sighting(
        at_s, duration_s, mhz * 1e6, 1e6, -30, False, label, True, round(at_s * 20e6), None
    )


def heard(name, seconds, width_mhz=18, seed=0, jitter_s=2e-6):
    """What a perfect finder would give for one controller."""
    rng = np.random.default_rng(seed)
    (station,) = controllers([name], rng)
    slots = itertools.takewhile(lambda slot: slot.at_s < seconds, station.slots)
    return [
        sighting(
            slot.at_s + rng.normal(0, jitter_s),
            MODES[name].label,
            slot.freq_hz / 1e6,
            slot.duration_s,
        )
        for slot in slots
        if abs(slot.freq_hz - 2437e6) < width_mhz / 2 * 1e6
    ]


def track(sightings, until_s=None):
    tracker, events, second = Tracker(), [], 1
    ordered = sorted(sightings, key=lambda each: each.at_s)
    for each in ordered:
        while second <= each.at_s:
            events += tracker.tick(second)
            second += 1
        events += tracker.add(each)
    for second in range(second, (until_s or second) + 1):  # noqa: B020
        events += tracker.tick(second)
    return events


def latest(events):
    return list({event["emitter"]: event for event in events if "emitter" in event}.values())


@pytest.mark.parametrize("name", HOPPERS)
def test_one_emitter_for_each_link_with_its_period_and_channels(name):
    sightings = heard(name, 8, width_mhz=60 if "droneid" in name else 18)
    (emitter,) = latest(track(sightings))
    assert emitter["label"] == MODES[name].label
    assert emitter["category"] == ("unknown" if name == "lightbridge" else "drone")
    assert emitter["bursts"] >= 0.9 * len(sightings)
    if "droneid" not in name:
        assert emitter["period_s"] == pytest.approx(MODES[name].period_us / 1e6, rel=1e-3)
    assert emitter["channels_hz"] == pytest.approx(
        sorted({each.freq_hz for each in sightings}), abs=1e3
    )


@pytest.mark.parametrize("name", ["afhds", "afhds2a", "dsmx", "sfhss", "hott", "accst", "elrs-250"])
def test_a_narrow_radio_reports_by_the_eighth_burst(name):
    for seed in range(5):
        sightings = heard(name, 10, width_mhz=3.6, seed=seed)
        assert len(sightings) < 8 or track(sightings[:8])[0]["state"] == "new"
        assert len(latest(track(sightings))) == bool(sightings)


@pytest.mark.parametrize("name", ["afhds", "hott", "elrs-500", "lightbridge"])
def test_two_of_one_model_are_two_emitters(name):
    assert len(latest(track(heard(name, 3, seed=1) + heard(name, 3, seed=2)))) == 2


@pytest.mark.parametrize("jitter_s", [20e-6, 80e-6, 1e-3])
def test_a_sloppy_controller_is_still_one_emitter(jitter_s):
    assert len(latest(track(heard("fasst", 10, jitter_s=jitter_s)))) == 1


def test_lost_samples_make_no_more_emitters():
    sightings = [
        each for seed, name in enumerate(FIVE_CONTROLLERS) for each in heard(name, 6, seed=seed)
    ]
    shifted = [replace(each, at_s=each.at_s + 0.0041 * int(each.at_s)) for each in sightings]
    emitters = latest(track(shifted))
    assert len(emitters) == 5
    assert sum(each["bursts"] for each in emitters) > 0.9 * len(shifted)


def test_an_emitter_is_new_then_updated_then_lost():
    events = track(heard("afhds", 1.5), until_s=7)
    assert [event["state"] for event in events] == ["new", "update", "update", "lost"]


def test_stray_bursts_raise_nothing():
    labels = ["dsm", "afhds", "hott", "ocusync", "droneid", "elrs-lora"]
    assert track(sighting(1.37 * n, labels[n % 6]) for n in range(300)) == []


def test_a_bursts_alias_across_the_band_does_not_name_its_emitter():
    tracker, events = Tracker(), []
    for each in heard("afhds", 1, width_mhz=5):
        events += tracker.add(replace(each, label="unknown", at_edge=True)) + tracker.add(each)
    assert [event["label"] for event in events] == ["afhds"]


def test_doubtful_labels_raise_nothing_however_regular():
    assert track(replace(each, is_sure=False) for each in heard("ocusync", 5)) == []


def test_a_headset_that_is_misread_now_and_then_raises_nothing():
    rng = np.random.default_rng(0)
    labels = rng.choice(["bluetooth", "elrs-flrc", "unknown"], 8000, p=[0.8, 0.1, 0.1])
    assert (
        track(
            sighting(5e-3 * n, label, rng.integers(2430, 2445), 380e-6)
            for n, label in enumerate(labels)
        )
        == []
    )


@pytest.mark.parametrize(("channels", "categories"), [([2435, 2440], ["drone"]), ([2435], [])])
def test_802_15_4_is_a_drone_only_if_it_hops(channels, categories):
    sightings = [
        sighting(0.01 * n, "802.15.4", channels[n % 5]) for n in range(200) if n % 5 < len(channels)
    ]
    assert [each["category"] for each in latest(track(sightings))] == categories


def through_the_chain(model, stations, rate, seconds, rng):
    finder, reporter = BurstFinder(rate, 2437e6), BurstReporter()
    scene = band(stations, Receiver(rate), 2437e6, seconds, rng)
    bursts = [burst for chunk in scene for burst in model.infer(finder.push(chunk))]
    return [event for burst in bursts for event in reporter.report(burst)]


def test_five_controllers_in_an_office_within_a_second(links):
    rng = np.random.default_rng(1)
    events = through_the_chain(
        links, controllers(FIVE_CONTROLLERS, rng) + office(rng), 20e6, 1, rng
    )
    assert Counter(each["label"] for each in latest(events)) == Counter(
        MODES[name].label for name in FIVE_CONTROLLERS
    )


def test_a_busy_office_is_silent(links):
    rng = np.random.default_rng(2)
    events = through_the_chain(links, office(rng, busy=2), 20e6, 3, rng)
    assert len(of_type(events, "drone.burst")) > 1000
    assert latest(events) == []


def test_an_absurdly_low_rate_is_refused_at_once():
    done = rffid("drone", "-", "--rate", "0.002", "--format", "cf32")
    assert done.returncode == 2
    assert "2 to 100 MS/s" in done.stderr.decode()


def test_the_command_from_a_simulated_scene(tmp_path):
    scene = tmp_path / "band"
    assert (
        rffid(
            "simulate", "drone", "--out", scene, "--seconds", 0.5, "--links", "hott", "--no-office"
        ).returncode
        == 0
    )
    events = events_from("drone", scene)
    for event in events:
        SCHEMA.validate(event)
    (emitter,) = latest(events)
    assert (emitter["label"], emitter["period_s"]) == ("hott", pytest.approx(0.01, rel=1e-3))
    found = events_from("drone", scene, "--no-classify")
    assert [each["sample"] for each in of_type(found, "drone.burst")] == [
        each["sample"] for each in of_type(events, "drone.burst")
    ]
    assert latest(found) == []
    assert "hott" in rffid("drone", scene).stdout.decode()
