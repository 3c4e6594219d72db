from dataclasses import replace

import numpy as np
import pytest

from rffid.adsb.aircraft import LEARNING_FRAMES
from rffid.adsb.mode_s import with_parity
from rffid.adsb.reporter import FrameReporter
from rffid.burst import Burst
from rffid.sim.draws import white_noise
from rffid.sim.flight import Flight
from rffid.sim.receiver import Receiver
from rffid.sim.sky import draw_aircraft, ghosts_of_one_radio, sky
from rffid.sim.transponder import Transponder
from rffid.template import Template
from support import frames_in, of_type, transmit


def fingerprinted(model, samples, rate):
    return model.infer(frames_in(samples, rate))


def reported(model, frames):
    reporter = FrameReporter(model)
    return [event for frame in frames for event in reporter.report(frame)]


def scores(teachers, frames):
    """Against a template that, unlike the verifier's, never learns any more."""
    clean = [each for _, each in teachers if not each["repaired_bits"] and not each["clipped"]]
    template = Template.of([each["_print"] for each in clean[:LEARNING_FRAMES]])
    return np.array([template.score(each["_print"][None]) for _, each in frames])


@pytest.mark.parametrize("same_offset", [False, True])
def test_real_aircraft_are_told_apart(two_aircraft, fingerprint, same_offset):
    frames = [each for each in frames_in(two_aircraft, 2e6) if each.fields["message"][0] >> 3 == 17]
    by_address = {"7c4ee8": [], "7c6a57": [], "7c6a53": []}
    for cut, fields in frames:
        if same_offset:
            turns = fields["cfo_hz"] / 2e6 * np.arange(len(cut))
            cut = (cut * np.exp(-2j * np.pi * turns)).astype(np.complex64)
            fields = fields | {"cfo_hz": 0.0}
        (frame,) = fingerprint.infer([Burst(cut, fields)])
        by_address[fields["message"][1:4].hex()].append(frame)
    first, second, _ = by_address.values()
    thresholds = fingerprint.card.thresholds
    for own, other in ((first, second), (second, first)):
        assert np.mean(scores(own, own[2 * LEARNING_FRAMES :]) >= thresholds["match"]) >= 0.95
        assert np.mean(scores(own, other) < thresholds["mismatch"]) >= 0.95


@pytest.mark.parametrize("noise", [0, 0.05, 0.177])
def test_real_aircraft_raise_no_alert(two_aircraft, fingerprint, noise):
    added = np.random.default_rng(0).normal(0, noise / 2**0.5, 2 * len(two_aircraft))
    samples = two_aircraft + added.astype(np.float32).view(np.complex64)
    events = reported(fingerprint, fingerprinted(fingerprint, samples, 2e6))
    assert len(events) > 250
    assert of_type(events, "adsb.alert") == []


def test_real_fades_raise_no_alert_when_slight_noise_hides_their_echoes(two_aircraft, fingerprint):
    for rng in map(np.random.default_rng, range(50)):
        samples = two_aircraft + np.float32(0.03) * white_noise(rng, len(two_aircraft))
        events = reported(fingerprint, fingerprinted(fingerprint, samples, 2e6))
        assert of_type(events, "adsb.alert") == []


@pytest.mark.parametrize("interleaved", [False, True])
@pytest.mark.parametrize(("rate", "least_caught"), [(2.4e6, 16), (8e6, 19)])
def test_the_same_bits_from_other_hardware_raise_one_alert(
    fingerprint, rate, least_caught, interleaved
):
    rng, caught = np.random.default_rng(11), 0
    for _ in range(20):
        victim, flight = Transponder.draw(rng), Flight.draw(rng)
        impostor = replace(
            Transponder.draw(rng), offset_hz=victim.offset_hz, coherent=victim.coherent
        )
        units = [victim] * 20 + ([impostor, victim] if interleaved else [impostor]) * 20
        sent = [(unit, flight.message(n % 20, 0)) for n, unit in enumerate(units)]
        frames = fingerprinted(fingerprint, transmit(sent, Receiver(rate), rng), rate)
        alerts = of_type(reported(fingerprint, frames), "adsb.alert")
        assert all(alert["sample"] > 20 * 211.3e-6 * rate for alert in alerts)
        caught += len(alerts) == 1
    assert caught >= least_caught


@pytest.mark.parametrize("rate", [2e6, 2.4e6, 8e6, 20e6])
def test_other_bits_from_the_same_hardware_keep_the_fingerprint(fingerprint, rate):
    rng, results = np.random.default_rng(12), []
    for _ in range(20):
        unit, flight = Transponder.draw(rng), Flight.draw(rng)
        own = [flight.message(n, 0) for n in range(10)]
        extremes = [with_parity(b"\x8d" + bytes([fill]) * 10) for fill in (0, 0xFF, 0x55, 0x33)]
        others = extremes + [Flight.draw(rng).message(n, 0) for n in range(6)]
        samples = transmit([(unit, message) for message in own + others], Receiver(rate), rng)
        frames = fingerprinted(fingerprint, samples, rate)
        results += list(scores(frames[:10], frames[10:]))
    assert len(results) >= 195
    assert np.mean(np.array(results) >= fingerprint.card.thresholds["match"]) >= 0.95


def heard(model, senders, count, rng, rate=8e6):
    """`count` frames of each, taking turns."""
    scenes = (
        sky([replace(each, per_s=3000)], Receiver(rate), (count + 3) / 3000, rng)
        for each in senders
    )
    frames = [fingerprinted(model, each.samples(), rate)[:count] for each in scenes]
    return [frame for turn in zip(*frames, strict=False) for frame in turn]


def test_two_antennas_raise_no_alert_and_hide_no_hijack(fingerprint):
    rng, caught = np.random.default_rng(14), 0
    for each in draw_aircraft(rng, 12, (22, 30)):
        victim = replace(each, antennas=2)
        genuine = heard(fingerprint, [victim], 120, rng)
        assert of_type(reported(fingerprint, genuine), "adsb.alert") == []
        forged = heard(fingerprint, [victim.impostor(rng, 0)], 10, rng)
        caught += len(of_type(reported(fingerprint, genuine + forged), "adsb.alert"))
    assert caught >= 11


@pytest.mark.parametrize("rate", [2.4e6, 8e6])
def test_ghosts_of_one_radio_are_reported_and_genuine_aircraft_are_not(fingerprint, rate):
    rng = np.random.default_rng(15)
    ghosts = ghosts_of_one_radio(rng, 5)
    frames = heard(fingerprint, draw_aircraft(rng, 40), 20, rng, rate) + heard(
        fingerprint, ghosts, 20, rng, rate
    )
    alerts = of_type(reported(fingerprint, frames), "adsb.alert")
    addresses = sorted(f"{each.flight.address:06X}" for each in ghosts)
    assert sorted(each["icao"] for each in alerts) == addresses
    assert {each["reason"] for each in alerts} == {"shared_fingerprint"}
    assert alerts[-1]["evidence"]["addresses"] == addresses


def test_a_ground_station_may_send_many_addresses(fingerprint):
    rng = np.random.default_rng(16)
    station, flights = Transponder.draw(rng), [Flight.draw(rng) for _ in range(5)]
    sent = [
        (station, with_parity(b"\x92" + each.message(n, 0)[1:11]))
        for n in range(25)
        for each in flights
    ]
    events = reported(
        fingerprint, fingerprinted(fingerprint, transmit(sent, Receiver(4e6), rng), 4e6)
    )
    assert [event["type"] for event in events] == ["adsb.frame"] * 125


def test_a_ground_relay_is_not_fingerprinted(fingerprint):
    rng = np.random.default_rng(13)
    relayed = with_parity(b"\x96" + Flight.draw(rng).message(0, 0)[1:11])
    samples = transmit([(Transponder.draw(rng), relayed) for _ in range(30)], Receiver(4e6), rng)
    events = reported(fingerprint, fingerprinted(fingerprint, samples, 4e6))
    assert [event["verdict"] for event in events] == ["unchecked"] * 30
