import json
import os
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from statistics import mode

import numpy as np
import pytest
import sigmf
from gnuradio import rffid as blocks

from iiod import Iiod
from rffid.resources import FLOWGRAPHS, GRC_BLOCKS
from rffid.sim.band import band, controllers
from rffid.sim.receiver import Receiver
from rffid.sim.sky import draw_aircraft, sky
from support import ROOT, events_from, of_type, rffid

pytestmark = pytest.mark.skipif(
    not (shutil.which("grcc", path=f"{sys.base_prefix}/bin") and shutil.which("Xvfb")),
    reason="needs GNU Radio Companion and Xvfb",
)
NAMES = sorted(path.stem for path in FLOWGRAPHS.glob("*.grc"))
BRIEFLY = {"elwam": ("--epochs", 8), "cel": ("--epochs", 6, "--batch", 8)}


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compiled")
    environment = os.environ | {"GRC_BLOCKS_PATH": str(GRC_BLOCKS)}
    grcc = shutil.which("grcc", path=f"{sys.base_prefix}/bin")
    files = [*FLOWGRAPHS.glob("*.grc"), ROOT / "tests/other_blocks.grc"]
    subprocess.run([sys.executable, grcc, "-o", folder, *files], env=environment, check=True)
    return folder


@pytest.fixture(scope="module")
def screen():
    with subprocess.Popen(
        ["Xvfb", "-displayfd", "1", "-nolisten", "tcp"], stdout=subprocess.PIPE
    ) as server:
        yield os.environ | {"DISPLAY": f":{server.stdout.readline().decode().strip()}"}
        server.terminate()


@pytest.fixture
def play(compiled, screen, tmp_path):
    def events_until(is_enough, name, *options):
        """Then the window is closed, as by Ctrl-C."""
        command = [
            sys.executable,
            compiled / f"{name}.py",
            "--print-json=1",
            "--endpoint=",
            *map(str, options),
        ]
        environment = screen | {"GR_CONF_LOG_LOG_FILE": "stderr"}
        environment |= {f"XDG_{kind}_HOME": str(tmp_path) for kind in ("CONFIG", "DATA")}
        events = []
        with subprocess.Popen(
            command, stdout=subprocess.PIPE, env=environment, cwd=tmp_path
        ) as process:
            try:
                for line in process.stdout:
                    events += [json.loads(line)] if line.startswith(b"{") else []
                    if events and events[-1].get("final"):
                        break
                    if events and is_enough and is_enough(events[-1]):
                        process.send_signal(signal.SIGTERM)
                        is_enough = None
                if "--address" in options:
                    assert process.wait(timeout=20) == 0
            finally:
                process.kill()
        return events

    return events_until


def test_the_flowgraphs_are_what_the_generator_writes(tmp_path):
    subprocess.run([sys.executable, ROOT / "flowgraphs/generate.py", tmp_path], check=True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {
        path.name: path.read_text() for path in FLOWGRAPHS.glob("*.grc")
    }


def test_every_flowgraph_compiles(compiled):
    assert len(NAMES) == 9
    for name in NAMES:
        compile((compiled / f"{name}.py").read_text(), name, "exec")


def test_every_block_has_a_definition_that_some_flowgraph_uses():
    names = {name for name in blocks.__all__ if name.islower()} - {
        "open_recording",
        "open_gallery",
    } | {"event_view"}
    assert {path.name for path in GRC_BLOCKS.iterdir()} == {
        f"rffid_{name}.block.yml" for name in names
    }
    text = "".join(
        path.read_text() for path in [*FLOWGRAPHS.glob("*.grc"), ROOT / "tests/other_blocks.grc"]
    )
    assert [name for name in names if f"id: rffid_{name}" not in text] == []


def test_the_receiver_blocks_run_from_companion(compiled, hijack, tmp_path):
    command = [sys.executable, compiled / "other_blocks.py", "--file", hijack.path]
    lines = subprocess.run(
        command, capture_output=True, check=True, cwd=tmp_path
    ).stdout.splitlines()
    assert [json.loads(line) for line in lines] == events_from(
        "adsb", hijack.path, "--rate", "2.4M"
    )
    assert (tmp_path / "copy.sigmf-data").read_bytes() == hijack.path.read_bytes()


@pytest.mark.parametrize("receiver", ["adsb", "drone"])
def test_a_replay_gives_the_commands_events(play, tmp_path, receiver):
    scene = tmp_path / "scene"
    assert (
        rffid("simulate", receiver, "--out", scene, "--seconds", 1.1, "--rate", "4M").returncode
        == 0
    )
    events = play(None, f"{receiver}_file", "--file", scene)
    assert len(events) > 40
    assert events == events_from(receiver, scene)


def after_a_second(event):
    return event["type"] == "status"


@pytest.mark.parametrize(("radio", "receivers"), [("pluto", 1), ("zedboard", 2)])
def test_iio_flowgraphs_run_live(play, live_sky, live_band, radio, receivers):
    with Iiod(live_sky.heard, 4e6, receivers) as server:
        events = play(after_a_second, f"adsb_{radio}", "--address", server.uri)
    assert of_type(events, "adsb.alert")[0]["icao"] == live_sky.victim
    assert events[-1]["final"]
    names = ("frequency", "sampling_frequency", "gain_control_mode")
    assert [server.attributes[name] for name in names] == ["1090000000", "4000000", "manual"]
    assert server.masks == ["00000003"]
    with Iiod(live_band, 4e6, receivers) as server:
        events = play(
            lambda event: event["sample"] > 8e6, f"drone_{radio}", "--address", server.uri
        )
    assert of_type(events, "drone.emitter")[0]["label"] == "afhds"
    assert server.attributes["rf_bandwidth"] == "4000000"


def test_a_labelled_data_set_is_recorded_and_added_to(play, live_sky, tmp_path):
    for name in ("bursts-00001", "bursts-00002"):
        with Iiod(live_sky.heard, 4e6) as server:
            events = play(after_a_second, "adsb_record_pluto", "--address", server.uri)
        recording = sigmf.fromfile(str(tmp_path / "adsb-bursts" / name))
        recording.validate()
        labels = [each["core:label"] for each in recording.get_annotations()]
        assert labels == [frame["icao"] for frame in of_type(events, "adsb.frame")]


def trained(folder, arch):
    done = rffid("train", folder, "--out", folder / "m.onnx", "--arch", arch, *BRIEFLY[arch])
    assert done.returncode == 0, done.stderr
    return folder / "m.onnx"


def test_an_elwam_model_checks_identities_live(play, tmp_path):
    rng = np.random.default_rng(7)
    first, second, stranger = draw_aircraft(rng, 3, snr_db=(25, 25), per_s=300)
    first = replace(first, transponder=replace(first.transponder, coherent=True, offset_hz=2e5))
    heard = sky([first, second], Receiver(4e6), 0.5, rng).samples().tobytes()
    rffid("adsb", "-", "--rate", "4M", "--format", "cf32", "--record", tmp_path, input=heard)
    model = trained(tmp_path, "elwam")
    senders = [first, replace(first, flight=second.flight), stranger]
    scene = sky([replace(each, per_s=40) for each in senders], Receiver(4e6), 1.2, rng)
    with Iiod(scene.samples(), 4e6) as server:
        events = play(after_a_second, "adsb_pluto", "--address", server.uri, "--model", model)
    verdicts = [
        mode(each["verdict"] for each in of_type(events, "adsb.frame") if each["icao"] == icao)
        for icao in (f"{each.flight.address:06X}" for each in senders)
    ]
    assert verdicts == ["match", "mismatch", "unchecked"]
    assert [each["icao"] for each in of_type(events, "adsb.alert")] == [
        f"{second.flight.address:06X}"
    ]


def test_a_cel_model_names_controllers_live(play, live_band, tmp_path):
    rng = np.random.default_rng(8)
    other = band(controllers(["elrs-f1000"], rng), Receiver(4e6), 2437e6, 1, rng).samples()
    for label, samples in (("flysky", live_band), ("other", other)):
        source = "-", "--rate", "4M", "--format", "cf32"
        limit = "--record-limit", 1
        rffid(
            "drone",
            *source,
            *limit,
            "--record",
            tmp_path,
            "--label",
            label,
            input=samples.tobytes(),
        )
    model = trained(tmp_path, "cel")
    with Iiod(live_band, 4e6) as server:
        events = play(after_a_second, "drone_pluto", "--address", server.uri, "--model", model)
    assert mode(each["label"] for each in of_type(events, "drone.burst")) == "flysky"
    assert events[-1]["errors"] == 0
