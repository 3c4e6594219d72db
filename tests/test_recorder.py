import resource
import signal
import subprocess
import time

import numpy as np
import sigmf

from rffid.sim.band import band, controller, office
from rffid.sim.links import MODES
from rffid.sim.receiver import Receiver
from support import RFFID, events_from, of_type, rffid


def recorded(folder):
    notes = []
    for path in sorted(folder.glob("*.sigmf-meta")):
        recording = sigmf.fromfile(str(path))
        recording.validate()
        notes += recording.get_annotations()
    return notes


def test_frames_are_labelled_by_address_and_a_second_run_adds(hijack, tmp_path):
    command = "adsb", hijack.path, "--rate", "2.4M", "--record", tmp_path
    frames = of_type(events_from(*command), "adsb.frame")
    first = (tmp_path / "bursts-00001.sigmf-data").read_bytes()
    assert b"Recorded %d bursts" % len(frames) in rffid(*command).stderr
    assert [each["core:label"] for each in recorded(tmp_path)] == 2 * [
        each["icao"] for each in frames
    ]
    assert (tmp_path / "bursts-00001.sigmf-data").read_bytes() == first


def test_a_label_keeps_only_the_strongest_controller(tmp_path):
    rng = np.random.default_rng(1)
    ours, neighbour = (
        controller(*each, rng)
        for each in (("ours", MODES["afhds2a"], 27), ("next door", MODES["afhds"], 17))
    )
    scene = band([ours, neighbour, *office(rng, busy=0.5)], Receiver(20e6), 2437e6, 1.3, rng)
    source = "-", "--rate", "20M", "--format", "cf32"
    done = rffid(
        "drone", *source, "--record", tmp_path, "--label", "<mine>", input=scene.samples().tobytes()
    )
    sent = np.array(
        [each["core:sample_start"] for each in scene.truth if each["rffid:transmitter"] == "ours"]
    )
    notes = recorded(tmp_path)
    assert {each["core:label"] for each in notes} == {"<mine>"}
    assert np.mean([abs(sent - each["rffid:sample"]).min() < 600 for each in notes]) >= 0.98
    assert len(notes) > len(sent) / 2
    assert all(kind in done.stderr for kind in (b"discarded", b"wifi", b"bluetooth", b"afhds"))


def test_a_label_keeps_only_the_strongest_aircraft(hijack, hijack_events, tmp_path):
    done = rffid("adsb", hijack.path, "--rate", "2.4M", "--record", tmp_path, "--label", "mine")
    assert len({each["rffid:hex"][2:8] for each in recorded(tmp_path)}) == 1
    assert b"other aircraft" in done.stderr


def test_the_size_cap_stops_the_recording_but_not_the_receiver(hijack, hijack_events, tmp_path):
    command = "adsb", hijack.path, "--rate", "2.4M", "--record", tmp_path, "--record-limit", 0.1
    assert events_from(*command) == hijack_events
    assert 90_000 < (tmp_path / "bursts-00001.sigmf-data").stat().st_size <= 100_000


def test_a_crash_loses_no_more_than_the_last_second(hijack, hijack_events, tmp_path):
    command = [
        RFFID,
        "adsb",
        "-",
        "--rate",
        "2.4M",
        "--format",
        "cf32",
        "--json",
        "--record",
        tmp_path,
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        process.stdin.write(hijack.path.read_bytes())
        process.stdin.flush()
        while process.poll() is None and not list(tmp_path.glob("*.sigmf-meta")):
            time.sleep(0.05)
        process.kill()
    early = [each for each in of_type(hijack_events, "adsb.frame") if each["sample"] < 0.98 * 2.4e6]
    assert len(recorded(tmp_path)) >= len(early) > 100


def test_a_full_disk_is_an_error_that_leaves_what_was_saved(hijack, tmp_path):
    def little_room():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4_400_000, 4_400_000))

    source = "-", "--rate", "2.4M", "--format", "cf32"
    samples = hijack.path.read_bytes() * 11
    done = rffid("adsb", *source, "--record", tmp_path, input=samples, preexec_fn=little_room)
    assert done.returncode == 1
    assert b"can't record in" in done.stderr
    assert b"Recorded" not in done.stderr
    assert len(recorded(tmp_path)) > 100


def test_a_label_needs_a_folder(hijack):
    assert rffid("adsb", hijack.path, "--rate", "2.4M", "--label", "x").returncode == 2
