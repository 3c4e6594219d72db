import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from rffid.adsb.mode_s import with_parity
from rffid.errors import InputError
from rffid.iq.burst_store import BurstStore
from rffid.model import Model
from rffid.sim.flight import Flight
from rffid.sim.receiver import Receiver
from rffid.sim.transponder import Transponder
from support import events_from, frames_in, free_port, of_type, rffid, transmit

torch = pytest.importorskip("torch")

from rffid.training.architectures import ARCHITECTURES  # noqa: E402
from rffid.training.controls import resent  # noqa: E402
from rffid.training.data_set import DataSet  # noqa: E402
from rffid.training.evaluation import Evaluation  # noqa: E402
from rffid.training.fitting import Trainer  # noqa: E402
from rffid.training.impairments import at_snr, shifted  # noqa: E402
from rffid.training.networks.elwam import Elvm, Elwam  # noqa: E402
from rffid.training.report import report  # noqa: E402
from rffid.training.splits import split, usable  # noqa: E402

OURS = ARCHITECTURES["adsb"]["default"]


def store(folder, frames, label=None):
    bursts = BurstStore(folder, label, np.inf)
    for frame in frames:
        bursts.add(frame)
    bursts.close()
    return folder


def frames_of(unit, count, rng, snr_db=25):
    sent = [(unit, Flight.draw(rng).message(n, 0)) for n in range(count)]
    return frames_in(transmit(sent, Receiver(4e6), rng, snr_db), 4e6)


@pytest.fixture(scope="module")
def fleet(tmp_path_factory):
    """Labels with four recordings, with two and with one, and one with too few frames."""
    folder, rng = tmp_path_factory.mktemp("fleet"), np.random.default_rng(1)
    for label, sizes in {"four": [30] * 4, "two": [60, 40], "<b>$one$": [100], "few": [9]}.items():
        unit = Transponder.draw(rng)
        for size in sizes:
            store(folder, frames_of(unit, size, rng), label)
    return folder


@pytest.fixture(scope="module")
def parts(fleet):
    return split(usable(DataSet.open([fleet]), 0, 0))


def test_from_a_simulated_sky_to_a_replay_with_the_new_model(tmp_path):
    scene, bursts, model = tmp_path / "sky", tmp_path / "bursts", tmp_path / "m.onnx"
    options = "--aircraft", 3, "--seconds", 14, "--rate", "2M", "--snr", 22
    assert rffid("simulate", "adsb", "--out", scene, *options).returncode == 0
    assert rffid("adsb", scene, "--seconds", 10, "--record", bursts).returncode == 0
    trained = rffid("train", bursts, "--out", model, "--epochs", 4)
    assert trained.returncode == 0, trained.stderr
    assert b"Split by time with a gap" in trained.stderr
    assert b"Epoch 4/4" in trained.stderr
    assert rffid("train", bursts, "--out", model).returncode == 2  # it would replace the model
    tested = rffid("evaluate", model, bursts, "--report", tmp_path / "report.html")
    assert b"Left out" in tested.stderr
    assert b"Accuracy" in tested.stdout
    assert (tmp_path / "report.html").read_text().count("data:image/png") == 8
    assert b"adsb-pulse-fit, version 2" in rffid("model", "describe", model).stdout

    events = events_from("adsb", scene, "--model", model)
    later = [each for each in of_type(events, "adsb.frame") if each["sample"] > 10 * 2e6]
    assert np.mean([each["label"] == each["icao"] for each in later]) >= 0.9
    assert of_type(events, "adsb.alert") == []


def test_the_first_half_of_each_real_aircraft_teaches_the_second(two_aircraft, tmp_path):
    frames = [each for each in frames_in(two_aircraft, 2e6) if each.fields["message"][0] >> 3 == 17]
    own = {
        at: [each for each in frames if each.fields["address"] == at] for at in (0x7C4EE8, 0x7C6A57)
    }
    store(tmp_path, [each for frames in own.values() for each in frames[: len(frames) // 2]])
    assert rffid("train", tmp_path, "--out", tmp_path / "m.onnx").returncode == 0
    for address, frames in own.items():
        named = Model(tmp_path / "m.onnx").infer(frames[len(frames) // 2 :])
        assert np.mean([each.fields["label"] == f"{address:06X}" for each in named]) >= 0.98


def test_no_recording_is_on_both_sides_unless_it_is_a_labels_only_one(parts):
    assert parts.by_time == ["<b>$one$"]
    assert "few" not in parts.training.counts
    takes = [{each.take for each in part.entries if each.label == "four"} for part in parts[:3]]
    assert [len(each) for each in takes] == [2, 1, 1]
    assert len(set.union(*takes)) == 4
    assert (
        not {each.take for each in parts.test.entries if each.label == "two"} & parts.seen().keys()
    )
    places = [
        [each.position for each in part.entries if each.label in parts.by_time]
        for part in parts[:3]
    ]
    assert min(places[1]) - max(places[0]) > 2000 < min(places[2]) - max(places[1])


def test_weak_bursts_and_small_classes_can_be_left_out(fleet):
    data = DataSet.open([fleet, fleet])
    assert len(data) == 329
    with pytest.raises(InputError, match="two labels"):
        usable(data, 0, 101)
    with pytest.raises(InputError, match="two labels"):
        usable(data, 40, 0)


def weights(trainer):
    return torch.cat([each.ravel() for each in trainer.result().network.parameters()])


def test_an_interrupted_run_resumes_to_the_same_weights(parts, tmp_path):
    brief = replace(OURS, epochs=2, per_epoch=256)
    whole, other = Trainer(brief, parts, 7), Trainer(brief, parts, 8)
    assert len(list(whole.fit())) == len(list(other.fit())) == 2
    next(Trainer(brief, parts, 7, tmp_path / "checkpoint").fit())
    assert Trainer(brief, parts, 8, tmp_path / "checkpoint").epochs_done == 0
    resumed = Trainer(brief, parts, 7, tmp_path / "checkpoint")
    assert len(list(resumed.fit())) == 1
    assert torch.equal(weights(resumed), weights(whole))
    assert not torch.equal(weights(other), weights(whole))


@pytest.fixture(scope="module")
def evaluation(fleet, tmp_path_factory):
    """Of a model that two workers trained."""
    model = tmp_path_factory.mktemp("torchrun") / "m.onnx"
    command = [
        Path(sys.executable).with_name("torchrun"),
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
    ]
    command += [
        f"--master-port={free_port()}",
        "-m",
        "rffid_cli",
        "train",
        fleet,
        "--out",
        model,
        "--epochs=4",
    ]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo"}
    done = subprocess.run(command, env=environment, capture_output=True, timeout=200)
    assert done.returncode == 0, done.stderr.decode()
    assert done.stderr.count(b"Epoch 4/4") == 1
    return Evaluation(Model(model), DataSet.open([fleet]))


def test_only_what_was_held_out_is_evaluated(evaluation, parts):
    assert evaluation.is_known.sum() == len(parts.test)
    assert evaluation.accuracy >= 0.9
    assert evaluation.classes[-1].label == "unknown"
    assert evaluation.open_set.area > 0.8
    assert evaluation.controls["Address swap: the transmitter is named"] >= 0.9


def test_the_report_needs_nothing_else_and_keeps_labels_as_text(evaluation):
    page = report(evaluation, "m.onnx")
    assert "&lt;b&gt;$one$" in page
    assert not any(word in page for word in ("<b>", "http:", "https:", "<script"))
    for wanted in ("Loss", "SNR", "carrier offset", "F1", "Confusion", "box", "ROC", "Noise only"):
        assert wanted in page


def test_an_embedding_is_evaluated_through_templates(fleet, fingerprint):
    evaluation = Evaluation(fingerprint, DataSet.open([fleet]))
    assert evaluation.left_out == 4 * 8
    assert evaluation.accuracy >= 0.9


def test_a_swapped_frame_decodes_as_the_other_message_and_keeps_its_fingerprint(fingerprint):
    rng = np.random.default_rng(2)
    (frame,) = frames_of(replace(Transponder.draw(rng), coherent=True), 1, rng, 30)
    message = with_parity(b"\x8d" + rng.bytes(10))
    swapped = resent(frame, message)
    assert [each.fields["message"] for each in frames_in(swapped.samples, 4e6)] == [message]
    before, after = fingerprint.prints_of([frame, swapped])
    assert np.all(abs(before[0] - after[0]) < 4 * np.sqrt(before[1] + before[2]))


def test_added_noise_and_offset_are_what_a_finder_then_measures():
    rng = np.random.default_rng(3)
    (frame,) = frames_of(replace(Transponder.draw(rng), coherent=True), 1, rng, 35)
    added = at_snr(frame, 12, rng).samples - frame.samples
    assert frame.fields["level_db"] - 10 * np.log10(np.var(added)) == pytest.approx(12, abs=0.7)
    assert shifted(frame, 6e3).fields["cfo_hz"] - frame.fields["cfo_hz"] == pytest.approx(
        6e3, abs=200
    )


def test_the_ensemble_fuses_by_weight_or_by_vote():
    examples = (
        [
            torch.zeros(1, *shape)
            for shape in ARCHITECTURES["adsb"]["elwam"].card.front.shapes.values()
        ],
        None,
    )
    opinions = torch.tensor([[[0.6, 0.4]] * 3 + [[0.0, 1.0]]])
    assert Elwam(2, examples).fused(opinions)[0].tolist() == pytest.approx([0.45, 0.55])
    assert Elvm(2, examples).fused(opinions)[0].tolist() == pytest.approx([0.75, 0.25], abs=0.01)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.write_text("{"), "damaged"),
        (lambda path: path.with_suffix(".sigmf-data").write_bytes(b""), "cut short"),
        (lambda path: path.with_suffix(".sigmf-data").unlink(), "can't read"),
        (
            lambda path: path.write_text(path.read_text().replace("rffid:sample", "x")),
            "import sigmf",
        ),
        (lambda path: path.write_text(path.read_text().replace("core:label", "x")), "no labelled"),
    ],
)
def test_a_damaged_data_set_is_named(tmp_path, damage, cause):
    rng = np.random.default_rng(4)
    damage(store(tmp_path, frames_of(Transponder.draw(rng), 2, rng)) / "bursts-00001.sigmf-meta")
    with pytest.raises(InputError, match=cause):
        DataSet.open([tmp_path])
