import sqlite3
import subprocess
import time

import numpy as np
import pytest

from iiod import Iiod
from rffid import gallery as galleries
from rffid.adsb.reporter import FrameReporter
from rffid.drone.finder import BurstFinder
from rffid.drone.reporter import BurstReporter
from rffid.drone.units import enrol
from rffid.errors import InputError
from rffid.gallery import Gallery, Key
from rffid.model import Model
from rffid.resources import MODELS
from rffid.sim.band import Station, band, hops, office
from rffid.sim.links import MODES
from rffid.sim.radio import Radio
from rffid.sim.receiver import Receiver
from support import RFFID, ROOT, events_from, frames_in, of_type, read_all, rffid, through

RAW = "-", "--rate", "2.4M", "--format", "cf32"


@pytest.fixture(scope="module")
def halves(hijack):
    """Before and after the hijack."""
    return np.split(read_all(hijack.path, rate=2.4e6), 2)


@pytest.fixture
def learnt(halves, tmp_path):
    events_from("adsb", *RAW, "--gallery", tmp_path / "g", input=halves[0].tobytes())
    return tmp_path / "g"


def judged(model, path, samples, rate=2.4e6):
    reporter = FrameReporter(model, gallery=Gallery(path))
    frames = model.infer(map(model.card.denoised, frames_in(samples, rate)))
    events = [event for frame in frames for event in reporter.report(frame)]
    reporter.tick({"final": True})
    verdicts = {each["verdict"] for each in of_type(events, "adsb.frame")}
    return "learning" in verdicts, [each["icao"] for each in of_type(events, "adsb.alert")]


def test_an_impostor_after_a_restart_is_caught_until_its_address_is_forgotten(
    hijack, halves, learnt, fingerprint
):
    assert judged(fingerprint, learnt, halves[1]) == (False, [hijack.victim])
    assert hijack.victim.encode() in rffid("gallery", "list", "--gallery", learnt).stdout
    assert (
        b"2.4 MS/s"
        in rffid("gallery", "inspect", hijack.victim.lower(), "--gallery", learnt).stdout
    )
    assert [
        rffid("gallery", "forget", hijack.victim, "--gallery", learnt).returncode for _ in range(2)
    ] == [0, 2]
    assert judged(fingerprint, learnt, halves[1]) == (True, [])


def test_a_running_sensor_notices_that_an_address_was_forgotten(
    hijack, halves, learnt, fingerprint
):
    reporter, frames = (
        FrameReporter(fingerprint, gallery=Gallery(learnt)),
        frames_in(halves[1], 2.4e6),
    )
    frames = fingerprint.infer(
        each for each in frames if f"{each.fields['address']:06X}" == hijack.victim
    )
    assert reporter.report(frames[0])[0]["verdict"] == "mismatch"
    Gallery(learnt).forget(hijack.victim)
    for _ in range(10):
        reporter.tick({"final": False})
    assert reporter.report(frames[1])[0]["verdict"] == "learning"


def test_another_model_loses_nothing(hijack, halves, learnt, tmp_path):
    onnx = pytest.importorskip("onnx")
    mirrored = onnx.load(MODELS / "adsb-fingerprint.onnx")
    for node in mirrored.graph.node:
        node.output[:] = ["before" if name == "embedding" else name for name in node.output]
    mirrored.graph.node.append(onnx.helper.make_node("Neg", ["before"], ["embedding"]))
    onnx.save(mirrored, tmp_path / "m.onnx")
    assert judged(Model(tmp_path / "m.onnx"), learnt, halves[1]) == (False, [hijack.victim])


def test_another_rate_relearns_and_keeps_what_there_was(live_sky, learnt, fingerprint):
    later = np.split(live_sky.heard, 2)[1]
    assert judged(fingerprint, learnt, later, 4e6) == (True, [])
    settings = [each.key.settings for each in Gallery(learnt).entries()]
    assert sorted(settings) == ["2.4 MS/s"] * 3 + ["4 MS/s"] * 3


def test_a_live_run_keeps_a_gallery_and_a_replay_none(live_sky, hijack, own_data_folder):
    events_from("adsb", hijack.path, "--rate", "2.4M")
    assert list(own_data_folder.iterdir()) == []
    with Iiod(live_sky.heard, 4e6) as server:
        events_from("adsb", f"pluto:{server.uri}", "--seconds", 0.5)
    assert rffid("gallery", "list").stdout.count(b"PlutoSDR, 4 MS/s") == 3


def test_a_kill_leaves_a_whole_gallery(hijack, tmp_path):
    command = [RFFID, "adsb", *RAW, "--gallery", tmp_path / "g"]
    reader = Gallery(tmp_path / "g")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        process.stdin.write(hijack.path.read_bytes())
        process.stdin.flush()
        while process.poll() is None and not reader.entries():
            time.sleep(0.01)
        process.kill()
    after = Gallery(tmp_path / "g")
    assert [len(after.bursts(each.key)) for each in after.entries()] == [8] * 3


def test_the_longest_away_make_room_but_no_enrolled_unit(learnt, monkeypatch):
    monkeypatch.setattr(galleries, "_MOST_BYTES", 500_000)
    gallery = Gallery(learnt)
    entry = gallery.entries()[0]
    keys = [Key("drone", "mine", "")] + [Key("adsb", f"{number:06X}", "") for number in range(200)]
    bursts = gallery.bursts(entry.key)
    with gallery.transaction():
        for key in keys:
            gallery.put(key, entry.model, entry.template, bursts)
    kept = [each.key for each in gallery.entries()]
    assert {keys[0], keys[-1]} <= set(kept)
    assert 5 < len(kept) < 25
    gallery.close()
    assert learnt.stat().st_size < 600_000


@pytest.mark.parametrize(
    ("statement", "cause"),
    [("PRAGMA user_version = 2", "upgrade"), ("PRAGMA application_id = 0", "another program")],
)
def test_a_file_that_is_not_ours_to_change_is_left_alone(tmp_path, statement, cause):
    Gallery(tmp_path / "g").close()
    other = sqlite3.connect(tmp_path / "g")
    other.execute(statement)
    other.close()
    before = (tmp_path / "g").read_bytes()
    with pytest.raises(InputError, match=cause):
        Gallery(tmp_path / "g")
    assert (tmp_path / "g").read_bytes() == before


def test_a_gallery_of_format_1_opens_whole(tmp_path, fingerprint, links):
    (tmp_path / "g").write_bytes((ROOT / "tests/released/gallery-1.sqlite").read_bytes())
    gallery = Gallery(tmp_path / "g")
    for entry, model in zip(gallery.entries(), (fingerprint, links), strict=True):
        prints = np.array(model.prints_of(gallery.bursts(entry.key)))
        assert gallery.template(entry, model).score(prints) > 0


def test_an_enrolled_controller_is_named_and_its_twin_is_not(tmp_path):
    rng = np.random.default_rng(3)
    mine, twin = (Radio.draw(MODES["afhds"], rng) for _ in range(2))

    def samples(*radios):
        stations = [
            Station("", each, hops(each, rng), 22 + 6 * (len(radios) == 1)) for each in radios
        ]
        scene = band(stations + office(rng, busy=0.3), Receiver(10e6), 2437e6, 0.8, rng)
        return scene.samples().tobytes()

    source, name = (
        ("-", "--rate", "10M", "--format", "cf32", "--gallery", tmp_path / "g"),
        "[red]Ö'); --",
    )
    assert rffid("enrol", name, *source, input=samples()).returncode == 2
    done = rffid("enrol", name, *source, input=samples(mine))
    assert (done.returncode, b"discarded" in done.stderr) == (0, True)
    assert name in rffid("gallery", "list", *source[-2:]).stdout.decode()
    for radios, wanted in (((mine, twin), [name, None]), ((twin,), [None])):
        emitters = of_type(events_from("drone", *source, input=samples(*radios)), "drone.emitter")
        units = {each["emitter"]: each["unit"] for each in emitters}
        assert sorted(units.values(), key=lambda unit: not unit) == wanted


def test_a_running_sensor_follows_what_is_enrolled_and_forgotten(tmp_path, live_band, links):
    bursts = links.infer(through(BurstFinder(4e6), live_band))
    reporter, other = BurstReporter(0, links, Gallery(tmp_path / "g")), Gallery(tmp_path / "g")

    def unit_after(part):
        for burst in part:
            reporter.report(burst)
        (update,) = reporter.tick({"samples": part[-1].fields["sample"], "rate": 4e6})
        return update["unit"]

    assert unit_after(bursts[:-20]) is None
    enrol("mine", [each for each in bursts if not each.fields["at_edge"]], links, other)
    assert unit_after(bursts[-20:-10]) == "mine"
    other.forget("mine")
    assert unit_after(bursts[-10:]) is None
