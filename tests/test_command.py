import json
import re
import signal
import socket
import subprocess
import sys

import numpy as np
import pytest
import sigmf
import soundfile

from rffid.adsb.mode_s import chips_of, with_parity
from rffid.sim.draws import white_noise
from support import RFFID, ROOT, SCHEMA, events_from, free_port, of_type, read_all, rffid

SUBSCRIBER = """
import json, sys, time, zmq
socket = zmq.Context().socket(zmq.SUB)
socket.rcvhwm = 1
socket.subscribe("adsb")
socket.subscribe("status")
time.sleep(float(sys.argv[2]))
socket.connect(sys.argv[1])
while True:
    topic, body = socket.recv_multipart()
    event = json.loads(body)
    assert event["type"] == topic.decode()
    print(body.decode())
    if event.get("final"):
        break
"""


@pytest.fixture(scope="module")
def events(hijack_events):
    return hijack_events


def test_a_hijack_is_caught(hijack, events):
    (alert,) = of_type(events, "adsb.alert")
    assert (alert["icao"], alert["reason"]) == (hijack.victim, "fingerprint_mismatch")
    assert alert["sample"] > 0.6 * 2.4e6
    sent = {each["rffid:hex"] for each in hijack.truth}
    heard = [frame["hex"] for frame in of_type(events, "adsb.frame")]
    assert set(heard) <= sent
    assert len(heard) >= 0.95 * len(hijack.truth)


def test_events_follow_the_schema_and_are_numbered(events):
    for event in events:
        SCHEMA.validate(event)
    for kind in ("adsb.frame", "status"):
        numbers = [event["seq"] for event in of_type(events, kind)]
        assert numbers == list(range(len(numbers)))
    assert [each["samples"] for each in of_type(events, "status")] == [2_400_000, 2_880_000]
    assert events[-1]["noise_dbfs"] == pytest.approx(-42, abs=0.5)


def test_positions_are_decoded(events):
    decoded = [frame["decoded"] for frame in of_type(events, "adsb.frame")]
    places = [(each["latitude"], each["longitude"]) for each in decoded if each.get("latitude")]
    assert len(places) > 20
    assert np.abs(np.array(places) - (52, 5)).max() < 1.6


def test_a_pipe_and_other_formats_give_the_same_events(hijack, events, tmp_path):
    parts = read_all(hijack.path, rate=2.4e6).view(np.float32)
    codes = (parts * 32768).astype("<i2")
    soundfile.write(tmp_path / "x.wav", codes.reshape(-1, 2), 2_400_000)
    assert events_from("adsb", tmp_path / "x.wav") == events
    options = ("--rate", "2400k", "--format", "cs16")
    assert events_from("adsb", "-", *options, input=codes.tobytes() + b"x") == events


def test_seconds_and_no_fingerprint(hijack):
    events = events_from(
        "adsb", hijack.path, "--rate", "2.4M", "--seconds", 0.5, "--no-fingerprint"
    )
    assert {frame["verdict"] for frame in of_type(events, "adsb.frame")} == {"unchecked"}
    assert events[-1]["samples"] == 1_200_000


def test_plain_subscribers_get_every_event(hijack, events):
    endpoint = f"tcp://127.0.0.1:{free_port()}"
    subscribers = [
        subprocess.Popen(
            [sys.executable, "-c", SUBSCRIBER, endpoint, delay], stdout=subprocess.PIPE
        )
        for delay in ("0", "3")
    ]
    try:
        done = rffid("adsb", hijack.path, "--rate", "2.4M", "--zmq", endpoint, "--wait-for", 2)
        assert done.returncode == 0
        for subscriber in subscribers:
            lines = subscriber.communicate(timeout=20)[0].splitlines()
            assert [json.loads(line) for line in lines] == events
    finally:
        for subscriber in subscribers:
            subscriber.kill()


def test_the_flowgraph_in_the_docs(hijack, events, tmp_path):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/blocks.md").read_text(), re.S)
    assert (
        rffid("capture", hijack.path, "--rate", "2.4M", "--out", tmp_path / "sky").returncode == 0
    )
    done = subprocess.run(
        [sys.executable, "-c", code], cwd=tmp_path, capture_output=True, check=True
    )
    assert [json.loads(line) for line in done.stdout.splitlines()] == events


def test_a_person_gets_a_table_and_a_summary(hijack):
    done = rffid("adsb", hijack.path, "--rate", "2.4M")
    assert f"ALERT {hijack.victim}" in done.stdout.decode()
    assert "from 3 aircraft, 1 alert in 1.20 s" in done.stderr.decode()


def test_the_summary_does_not_pass_off_the_boards_limit_as_a_count():
    messages = (with_parity(b"\x8d" + address.to_bytes(3) + bytes(7)) for address in range(1, 2101))
    chips = np.concatenate([np.pad(chips_of(each), 80) for each in messages])
    samples = (chips + white_noise(np.random.default_rng(0), len(chips)) / 50).astype(np.complex64)
    options = "--rate", "2M", "--format", "cf32", "--no-fingerprint"
    done = rffid("adsb", "-", *options, input=samples.tobytes())
    assert b"2,100 frames from at least 2,000 aircraft" in done.stderr


def test_a_wrong_rate_gets_a_hint_and_the_right_one_none(hijack):
    wrong, right = (rffid("adsb", hijack.path, "--rate", rate) for rate in ("8M", "2.4M"))
    assert (b"check that --rate" in wrong.stderr, b"check" in right.stderr) == (True, False)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_flushes_and_stops_a_silent_pipe(hijack, number):
    command = [RFFID, "adsb", "-", "--rate", "2.4M", "--format", "cf32", "--json"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdin.write(hijack.path.read_bytes()[:800_000])
        process.stdin.flush()
        process.stdout.readline()
        process.send_signal(number)
        assert process.wait(timeout=20) == 0
        assert json.loads(process.stdout.readlines()[-1])["final"]


def test_a_reader_that_leaves_ends_the_run_quietly(hijack):
    command = [RFFID, "adsb", hijack.path, "--rate", "2.4M", "--json"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait(timeout=20)) == (b"", 0)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("missing.cf32 --rate 2M", "No such file"),
        ("empty.cf32 --rate 2M", "no samples"),
        ("- --rate 2M --format cu8", "before its first sample"),
        (". --rate 2M", "folder"),
        ("some.cf32", "--rate"),
        ("some.cf32 --rate 2.4", "2 to 61.44"),
        ("some.cf32 --rate fast", "--rate"),
        ("some.cf32 --rate 2M --freq 978M", "1090 MHz"),
        ("some.cf32 --rate 2M --model some.cf32", "ONNX"),
        ("some.cf32 --rate 2M --model missing.onnx", "No such file"),
        ("some.cf32 --rate 2M --wait-for 1", "--zmq"),
        ("some.cf32 --rate 2M --zmq {port}", "in use"),
    ],
)
def test_unusable_input_gets_one_line_and_status_2(tmp_path, arguments, cause):
    (tmp_path / "empty.cf32").touch()
    (tmp_path / "some.cf32").write_bytes(bytes(800))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        arguments = arguments.format(port=taken.getsockname()[1])
        done = rffid("adsb", *arguments.split(), cwd=tmp_path)
    (line,) = done.stderr.decode().splitlines()
    assert (done.returncode, done.stdout) == (2, b"")
    assert cause in line


def test_a_simulated_scene_is_valid_sigmf_and_is_never_overwritten(tmp_path):
    command = ("simulate", "adsb", "--out", tmp_path / "sky", "--seconds", 0.5, "--snr", 25)
    assert rffid(*command).returncode == 0
    scene = sigmf.fromfile(str(tmp_path / "sky"))
    scene.validate()
    heard = of_type(events_from("adsb", tmp_path / "sky"), "adsb.frame")
    assert [each["hex"] for each in heard] == [
        each["rffid:hex"] for each in scene.get_annotations()
    ]
    assert rffid(*command).returncode == 2


def test_the_demo_catches_its_hijack_and_finds_its_controllers():
    events = events_from("demo")
    (alert,) = of_type(events, "adsb.alert")
    assert alert["sample"] > 6 * 4e6
    started = [each for each in of_type(events, "drone.emitter") if each["state"] == "new"]
    assert sorted(each["label"] for each in started) == ["afhds", "dsm", "elrs-lora"]
    for event in events:
        SCHEMA.validate(event)


def test_real_aircraft_through_the_whole_chain(recordings):
    events = events_from("adsb", recordings / "adsb/two-aircraft.cu8", "--rate", "2M")
    frames = of_type(events, "adsb.frame")
    assert sum(frame["df"] == 17 for frame in frames) >= 800
    replies = [frame for frame in frames if frame["df"] != 17]
    assert len(replies) > 400
    assert {(each["verdict"], each["icao"] == each["decoded"]["icao"]) for each in replies} == {
        ("unchecked", True)
    }
    assert events[-1]["errors"] == 0
    assert of_type(events, "adsb.alert") == []
    timed = events_from("adsb", recordings / "adsb/adsb_offair_2m.sigmf-data")
    assert timed[0]["time"].startswith("2026-08-21T01:30:06.6")
