"""The decisions alone, on made-up fingerprints."""

import numpy as np
import pytest

from rffid.adsb.aircraft import LEARNING_FRAMES, Fleet
from rffid.adsb.label_check import LabelCheck
from rffid.adsb.verifier import Verifier
from rffid.burst import Burst

FIELDS = {"sample": 0, "rate": 4e6, "snr_db": 20, "cfo_hz": 0, "clipped": 0, "repaired_bits": 0}


def judge(verifier, value, variance=0.01, **fields):
    rows = np.broadcast_to(value, 8), np.full(8, variance), np.full(8, 0.002)
    return verifier.judge("ABCDEF", Burst(None, FIELDS | fields), np.array(rows, np.float32))


@pytest.fixture
def taught():
    verifier = Verifier({"match": 0, "mismatch": -2}, Fleet())
    for _ in range(LEARNING_FRAMES):
        assert judge(verifier, 1).verdict == "learning"
    return verifier


@pytest.mark.parametrize("flaw", [{"repaired_bits": 1}, {"clipped": 0.1}])
def test_repaired_or_clipped_frames_never_teach(flaw):
    verifier = Verifier({}, Fleet())
    assert {judge(verifier, 1, **flaw).verdict for _ in range(30)} == {"learning"}


def test_one_odd_frame_now_and_then_is_no_alert(taught):
    for _ in range(20):
        odd = judge(taught, -1)
        assert (odd.verdict, odd.alerts) == ("mismatch", ())
        assert {judge(taught, 1).verdict for _ in range(5)} == {"match"}


def test_a_weak_genuine_frame_is_no_mismatch(taught):
    rng = np.random.default_rng(0)
    verdicts = [judge(taught, rng.normal(1, 0.7, 8), 0.5, snr_db=7).verdict for _ in range(200)]
    assert verdicts.count("mismatch") <= 4


def test_each_incident_alerts_once_and_teaches_nothing(taught):
    for _ in range(2):
        assert sum(len(judge(taught, -1).alerts) for _ in range(500)) == 1
        assert {judge(taught, 1).verdict for _ in range(50)} == {"match"}


def test_a_near_impostor_shows_once_its_frames_are_pooled(taught):
    rng = np.random.default_rng(1)
    genuine = [judge(taught, rng.normal(1, 0.5, 8), 0.25) for _ in range(200)]
    forged = [judge(taught, rng.normal(0.3, 0.5, 8), 0.25) for _ in range(15)]
    assert not any(each.alerts for each in genuine)
    assert any(each.alerts for each in forged)


def test_slow_drift_is_followed(taught):
    judgements = [judge(taught, value) for value in np.linspace(1, 0.6, 3000)]
    assert {each.verdict for each in judgements} == {"match"}


@pytest.mark.parametrize("frames", [500, 20_000])
def test_a_template_cannot_be_walked_over_to_an_impostor(taught, frames):
    assert sum(len(judge(taught, value).alerts) for value in np.linspace(1, -1, frames)) == 1
    assert judge(taught, -1).verdict == "mismatch"


def test_a_new_rate_means_learning_again(taught):
    assert judge(taught, -1, rate=8e6).verdict == "learning"


def test_a_confident_label_that_contradicts_a_trained_address_leads_to_one_alert():
    check = LabelCheck(["abcdef", "123456"])
    assert check.judge("ABCDEF", "abcdef", 0.9).verdict == "match"
    assert check.judge("ABCDEF", "unknown", 0.3).verdict == "unchecked"
    assert check.judge("FFFFFF", "123456", 0.99).verdict == "unchecked"
    judgements = [check.judge("ABCDEF", "123456", 0.99) for _ in range(50)]
    assert {each.verdict for each in judgements} == {"mismatch"}
    assert [index for index, each in enumerate(judgements) if each.alerts] == [4]
