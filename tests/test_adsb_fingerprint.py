from dataclasses import replace

import numpy as np
import pytest

from rffid.adsb.mode_s import with_parity
from rffid.adsb.reporter import FrameReporter
from rffid.adsb.verifier import LEARNING_FRAMES, Print, Verifier
from rffid.burst import Burst
from rffid.sim.flight import Flight
from rffid.sim.receiver import Receiver
from rffid.sim.transponder import Transponder
from rffid.template import Template
from support import frames_in, of_type, transmit


def fingerprinted(model, samples, rate):
    return [frame.fields for frame in model.infer(frames_in(samples, rate))]


def reported(model, frames):
    reporter = FrameReporter(model.card.thresholds)
    return [event for frame in frames for event in reporter.report(frame)]


def scores(teachers, frames):
    """Against a template that, unlike the verifier's, never learns any more."""
    clean = [each for each in teachers if not each["repaired_bits"] and not each["clipped"]]
    first, *rest = ((each["embedding"], each["variance"]) for each in clean[:LEARNING_FRAMES])
    template = Template(*first)
    for each in rest:
        template.teach(*each)
    return np.array([template.score(each["embedding"], each["variance"]) for each in frames])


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
        by_address[fields["message"][1:4].hex()].append(frame.fields)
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


@pytest.mark.parametrize("interleaved", [False, True])
@pytest.mark.parametrize(("rate", "least_caught"), [(2.4e6, 15), (8e6, 18)])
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


def judge(verifier, value, clean=True):
    return verifier.judge("ABCDEF", Print(np.full(8, float(value)), np.full(8, 0.01), 0), clean)


@pytest.fixture
def taught():
    verifier = Verifier({"match": 0, "mismatch": -2})
    for _ in range(LEARNING_FRAMES):
        assert judge(verifier, 1).verdict == "learning"
    return verifier


def test_repaired_or_clipped_frames_never_teach():
    verifier = Verifier({})
    assert {judge(verifier, 1, clean=False).verdict for _ in range(30)} == {"learning"}


def test_one_odd_frame_is_no_alert(taught):
    for _ in range(20):
        odd = judge(taught, -1)
        assert (odd.verdict, odd.alert) == ("mismatch", None)
        assert {judge(taught, 1).verdict for _ in range(5)} == {"match"}


def test_each_incident_alerts_once_and_teaches_nothing(taught):
    for _ in range(2):
        assert sum(judge(taught, -1).alert is not None for _ in range(500)) == 1
        assert {judge(taught, 1).verdict for _ in range(50)} == {"match"}


def test_slow_drift_is_followed(taught):
    assert {judge(taught, value).verdict for value in np.linspace(1, -1, 5000)} == {"match"}


def test_a_ground_relay_is_not_fingerprinted(fingerprint):
    rng = np.random.default_rng(13)
    relayed = with_parity(b"\x96" + Flight.draw(rng).message(0, 0)[1:11])
    samples = transmit([(Transponder.draw(rng), relayed) for _ in range(30)], Receiver(4e6), rng)
    events = reported(fingerprint, fingerprinted(fingerprint, samples, 4e6))
    assert [event["verdict"] for event in events] == ["unchecked"] * 30
