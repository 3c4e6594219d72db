import contextlib
import json
import shutil
import socket
import sys
import threading
import time
from pathlib import Path

import pytest
import sigmf
import zmq

from rffid.events import encode
from rffid.outlets.beast import BeastOutlet, beast_frame
from rffid.outlets.log import EventLog
from rffid.outlets.zeromq import ZmqOutlet
from support import RFFID, events_from, free_port, of_type, rffid, running


def connect(port):
    for _ in range(600):
        with contextlib.suppress(ConnectionRefusedError):
            return socket.create_connection(("127.0.0.1", port), timeout=60)
        time.sleep(0.1)
    raise TimeoutError


def test_a_beast_frame_is_stamped_at_bit_56_and_escaped():
    event = {"hex": "8D1A" + "00" * 12, "sample": 2_000_000, "level_dbfs": -6.02}
    stamp = (12_000_000 + 768).to_bytes(6)
    assert beast_frame(event, 2e6) == b"\x1a3" + stamp + b"\x80\x8d\x1a\x1a" + bytes(12)


@pytest.mark.skipif(not shutil.which("dump1090-mutability"), reason="needs dump1090-mutability")
def test_dump1090_and_pymodes_read_the_same_frames_from_our_feed(recordings):
    source = (recordings / "adsb/two-aircraft.cu8", "--rate", "2M")
    frames = [each["hex"] for each in of_type(events_from("adsb", *source), "adsb.frame")]
    ours, beast_in, raw_out = free_port(), free_port(), free_port()
    ports = {"bi": beast_in, "ro": raw_out, "ri": 0, "bo": 0, "sbs": 0}
    options = [word for name, port in ports.items() for word in (f"--net-{name}-port", port)]
    with (
        running(
            "dump1090-mutability",
            "--net-only",
            "--net-verbatim",
            "--quiet",
            "--net-bind-address",
            "127.0.0.1",
            *options,
        ),
        connect(raw_out) as decoded,
        connect(beast_in) as decoder,
        running(RFFID, "adsb", *source, "--beast", ours, "--wait-for", 2),
        connect(ours) as feed,
        running(
            sys.executable, "-um", "pyModeS.cli", "live", "--network", f"127.0.0.1:{ours}"
        ) as modes,
    ):
        # dump1090-mutability only listens, so its feed has to be carried to it.
        decoder.sendall(feed.makefile("rb").read())
        lines = decoded.makefile()
        assert [lines.readline().strip("*;\n") for _ in frames] == frames
        assert [json.loads(modes.stdout.readline())["raw_msg"].upper() for _ in frames] == frames


def resident_bytes():
    return int(Path("/proc/self/statm").read_text().split()[1]) * 4096


@pytest.mark.parametrize("kind", ["zmq", "beast"])
def test_a_reader_that_stops_reading_blocks_nothing_and_grows_no_memory(hijack_events, kind):
    port, batch = free_port(), [(hijack_events[0], encode(hijack_events[0]))] * 100
    with contextlib.ExitStack() as stack:
        if kind == "zmq":
            outlet = ZmqOutlet(str(port))
            reader = stack.enter_context(stack.enter_context(zmq.Context()).socket(zmq.SUB))
            reader.subscribe("")
            reader.connect(f"tcp://127.0.0.1:{port}")
        else:
            outlet = BeastOutlet(str(port), 2.4e6)
            reader = stack.enter_context(connect(port))
        stack.callback(outlet.close)
        time.sleep(0.3)
        sizes = []
        for _ in range(2):
            for _ in range(5000):
                outlet.send(batch)
            sizes.append(resident_bytes())
        assert sizes[1] - sizes[0] < 3e6
        assert reader.recv() if kind == "zmq" else reader.recv(1) == b"\x1a"


def test_the_log_keeps_every_event_and_each_alerts_iq(hijack, hijack_events, tmp_path):
    for run in (1, 2):
        assert rffid("adsb", hijack.path, "--rate", "2.4M", "--log", tmp_path).returncode == 0
        lines = (tmp_path / f"events-00000{run}.jsonl").read_text().splitlines()
        assert [json.loads(line) for line in lines] == hijack_events
    (alert,) = of_type(hijack_events, "adsb.alert")
    (kept,) = sigmf.fromfile(str(tmp_path / "alerts/bursts-00001")).get_annotations()
    assert (kept["rffid:sample"], kept["core:label"]) == (alert["sample"], alert["icao"])
    (frame,) = of_type(events_from("adsb", tmp_path / "alerts/bursts-00002"), "adsb.frame")
    assert frame["hex"] == kept["rffid:hex"]


def test_the_log_rotates_and_deletes_only_its_own_oldest_files(tmp_path):
    (tmp_path / "events-notes.jsonl").write_bytes(bytes(1000))
    with contextlib.closing(EventLog(tmp_path, file_bytes=100, most_bytes=350)) as log:
        for _ in range(11):
            log.send([({}, b"x" * 49)])
    names = sorted(path.stem for path in tmp_path.iterdir())
    assert names == ["events-000004", "events-000005", "events-000006", "events-notes"]


def test_a_full_disk_ends_the_run_with_status_1(hijack):
    with (
        Path("/dev/full").open("wb") as full,
        running(RFFID, "adsb", hijack.path, "--rate", "2.4M", "--json", stdout=full) as process,
    ):
        assert process.wait(60) == 1


def test_a_sensor_that_waits_loses_nothing_to_a_subscriber_that_falls_far_behind(hijack_events):
    port, batch = free_port(), [(hijack_events[0], encode(hijack_events[0]))] * 100
    outlet = ZmqOutlet(str(port), wait_for=1)

    def publish():
        for _ in range(500):
            outlet.send(batch)
        outlet.close()

    with zmq.Context() as context, context.socket(zmq.SUB) as subscriber:
        subscriber.rcvtimeo = 20_000
        subscriber.subscribe("")
        subscriber.connect(f"tcp://127.0.0.1:{port}")
        publishing = threading.Thread(target=publish, daemon=True)
        publishing.start()
        time.sleep(2)
        assert publishing.is_alive()
        assert sum(len(subscriber.recv_multipart()) == 2 for _ in range(50_000)) == 50_000
        publishing.join()
