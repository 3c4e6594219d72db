import contextlib
import json
import re
import signal
import socket
import sys
import time
from xml.etree import ElementTree

import pytest
import zmq
from rich.console import Console

from rffid.events import Publisher
from rffid.keys import create_keys
from rffid.monitor.board import Board
from rffid.monitor.cot import CotOutlet
from rffid.monitor.subscriber import Subscriber
from rffid.monitor.terminal import health, tables
from rffid.outlets.zeromq import ZmqOutlet
from support import RFFID, ROOT, free_port, of_type, rffid, running

NASTY = "[red]<b>&\"'\x1b[2J\x00"


def replay(hijack, endpoint, *options):
    done = rffid(
        "adsb", hijack.path, "--rate", "2.4M", "--zmq", endpoint, "--wait-for", 1, *options
    )
    assert done.returncode == 0, done.stderr


def drain(subscriber, seconds=0.5):
    events, until = [], time.monotonic() + seconds
    while time.monotonic() < until:
        events += [event for event, _ in subscriber.receive(0.05)]
    return events


@contextlib.contextmanager
def sensors(count):
    """Bare sockets, and a subscriber that has reached them all."""
    with zmq.Context() as context, contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(context.socket(zmq.XPUB)) for _ in range(count)]
        ports = [each.bind_to_random_port("tcp://127.0.0.1") for each in sockets]
        subscriber = stack.enter_context(contextlib.closing(Subscriber(map(str, ports))))
        for each in sockets:
            each.recv()
        yield subscriber, sockets


def send(socket, event, **changes):
    socket.send_multipart([event["type"].encode(), json.dumps(event | changes).encode()])


def test_the_subscriber_in_the_docs(hijack):
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/subscribers.md").read_text(), re.S)
    assert len(code.splitlines()) <= 12
    endpoint = f"tcp://127.0.0.1:{free_port()}"
    with running(sys.executable, "-c", code, endpoint) as subscriber:
        replay(hijack, endpoint)
        assert subscriber.stdout.readline().decode() == f"{hijack.victim} fingerprint_mismatch\n"


def test_watch_filters_runs_a_command_and_needs_no_gnu_radio(hijack, hijack_events, tmp_path):
    port, program = (
        free_port(),
        "import sys; sys.modules['gnuradio'] = None; import rffid_cli.main as m; m.enter()",
    )
    options = (
        "--json",
        "--topic",
        "adsb.alert",
        "--topic",
        "status",
        "--exec",
        f"tee '{tmp_path}/an alert'",
    )
    with running(sys.executable, "-c", program, "watch", port, *options) as watch:
        replay(hijack, port)
        wanted = [event for event in hijack_events if event["type"] != "adsb.frame"]
        assert [json.loads(watch.stdout.readline()) for _ in wanted] == wanted
        watch.send_signal(signal.SIGINT)
        assert (watch.stdout.read(), watch.wait(10)) == (b"", 0)
    assert [json.loads((tmp_path / "an alert").read_text())] == of_type(hijack_events, "adsb.alert")


def test_watch_shows_a_table(hijack):
    port = free_port()
    with running(RFFID, "watch", port) as watch:
        replay(hijack, port, "--sensor", "roof")
        time.sleep(0.5)
        watch.send_signal(signal.SIGTERM)
        shown = watch.stdout.read().decode()
    assert f"ALERT {hijack.victim}" in shown
    assert "roof adsb: stopped" in shown


def test_sensors_are_merged_and_gaps_restarts_and_rubbish_are_counted(hijack_events):
    status, frame = hijack_events[-1], hijack_events[0]
    with sensors(2) as (subscriber, (first, second)):
        for run, seq in (("a", 4), ("a", 5), ("a", 9), ("b", 0), ("b", 1)):
            send(first, status, run=run, seq=seq)
        for rubbish in ([b"x"], [b"x", b"\xff"], [b"x", b"[]"], [b"a", b"b", b"c"]):
            first.send_multipart(rubbish)
        send(first, frame, snr_db="loud")
        send(first, {name: value for name, value in frame.items() if name != "icao"})
        send(first, frame, type="from.the.future")
        events = drain(subscriber)
        send(second, status, seq=77)
        events += drain(subscriber)
    assert subscriber.troubles == {"lost": 3, "restarts": 1, "malformed": 6}
    assert len(events) == 7
    assert len({event["sensor"] for event in events}) == 2


def test_a_silent_sensor_goes_stale(hijack_events, monkeypatch):
    board, console, now = Board(), Console(record=True), time.monotonic()
    board.send([(hijack_events[-1] | {"final": False}, b"")])
    console.print(health(board))
    monkeypatch.setattr(time, "monotonic", lambda: now + 6)
    console.print(health(board))
    assert re.findall(r"adsb: (\w+)", console.export_text()) == ["ok", "stale"]


def nasty_events(hijack_events, emitter):
    placed = next(each for each in hijack_events if each.get("decoded", {}).get("latitude"))
    return [
        hijack_events[-1] | {"sensor": NASTY, "receiver": "drone", "position": [52.5, 4.5]},
        placed | {"decoded": placed["decoded"] | {"callsign": NASTY}},
        emitter | {"sensor": NASTY, "unit": NASTY},
    ]


def test_names_stay_text_in_the_terminal(hijack_events, emitter):
    board, console = Board(), Console(record=True, width=200)
    board.send([(event, b"") for event in nasty_events(hijack_events, emitter)])
    console.print(health(board), tables(board))
    assert console.export_text().count("[red]<b>&\"'?[2J?") == 4


def test_cot_is_read_by_a_tak_library_and_names_stay_text(hijack_events, emitter):
    takproto = pytest.importorskip("takproto")
    events = nasty_events(hijack_events, emitter) + of_type(hijack_events, "adsb.alert")
    with socket.socket(type=socket.SOCK_DGRAM) as tak:
        tak.bind(("127.0.0.1", 0))
        tak.settimeout(5)
        with contextlib.closing(CotOutlet(f"udp://127.0.0.1:{tak.getsockname()[1]}")) as outlet:
            outlet.send([(event, b"") for event in events])
        texts = [tak.recv(65536).decode() for _ in range(3)]
    aircraft, drone, alert = (
        takproto.parse_proto(takproto.xml2proto(text)).cotEvent for text in texts
    )
    assert (aircraft.type, drone.type, alert.type) == ("a-n-A-C", "a-u-A-M-F-Q", "b-a")
    assert aircraft.lat == pytest.approx(events[1]["decoded"]["latitude"])
    assert (drone.lat, drone.lon, drone.ce) == (52.5, 4.5, 1000)
    assert aircraft.staleTime - aircraft.sendTime == pytest.approx(60_000, abs=1)
    for text in texts[:2]:
        assert (
            ElementTree.fromstring(text).find("detail/contact").get("callsign")
            == "[red]<b>&\"'?[2J?"
        )


def test_the_cot_command_feeds_a_tcp_server(hijack):
    port = free_port()
    with socket.create_server(("127.0.0.1", 0)) as tak:
        tak.settimeout(30)
        with running(RFFID, "cot", port, "--to", f"tcp://127.0.0.1:{tak.getsockname()[1]}"):
            replay(hijack, port)
            connection, received = tak.accept()[0], b""
            connection.settimeout(10)
            while b"</event>" not in received.partition(b'type="b-a"')[2]:
                received += connection.recv(65536)
            connection.close()
    assert f'uid="rffid-alert-{hijack.victim}"'.encode() in received


def test_only_the_right_key_gets_events(hijack_events, tmp_path):
    for name in ("ours", "theirs", "mixed"):
        create_keys(tmp_path / name)
    # This one knows whom it's talking to, but the sensor doesn't know it.
    (tmp_path / "mixed/subscriber/sensor.key").write_bytes(
        (tmp_path / "ours/subscriber/sensor.key").read_bytes()
    )
    port = str(free_port())
    publisher = Publisher([ZmqOutlet(port, keys=tmp_path / "ours/sensor")])
    folders = [tmp_path / name / "subscriber" for name in ("ours", "theirs", "mixed")]
    subscribers = [Subscriber([port], keys=folder) for folder in [*folders, None]]
    time.sleep(1)
    publisher.publish(hijack_events[:5])
    assert [len(drain(each)) for each in subscribers] == [5, 0, 0, 0]
    for each in [*subscribers, publisher]:
        each.close()
    assert (tmp_path / "ours/sensor/sensor.key_secret").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("keys made", "already holds keys"),
        ("watch {port} --keys made/sensor", "isn't a readable key"),
        ("watch 70000", "1 to 65535"),
        ("watch {port} --exec no-such-program", "no such program"),
        ("dashboard {port} --listen {port}", "in use"),
        ("cot {port} --to ftp://127.0.0.1:1", "udp://HOST:PORT"),
        ("adsb x.cf32 --rate 2M --beast {port}", "in use"),
        ("adsb x.cf32 --rate 2M --zmq {free} --keys made/subscriber", "isn't a readable key"),
        ("adsb x.cf32 --rate 2M --log x.cf32", "can't keep a log"),
    ],
)
def test_a_wrong_call_gets_one_line_and_status_2(tmp_path, arguments, cause):
    create_keys(tmp_path / "made")
    (tmp_path / "x.cf32").write_bytes(bytes(80))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = rffid(
            *arguments.format(port=taken.getsockname()[1], free=free_port()).split(), cwd=tmp_path
        )
    (line,) = done.stderr.decode().splitlines()
    assert done.returncode == 2
    assert cause in line
