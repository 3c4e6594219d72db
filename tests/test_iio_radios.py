import json
import signal
import subprocess
import time
from datetime import datetime

import numpy as np
import pytest
import sigmf

from iiod import Iiod
from rffid.sim.band import band, controllers
from rffid.sim.receiver import Receiver
from support import RFFID, SCHEMA, events_from, free_port, of_type, read_all, rffid

pytest.importorskip("gnuradio.iio")


def seconds(event):
    return datetime.fromisoformat(event["time"]).timestamp()


@pytest.mark.parametrize(("radio", "receivers"), [("pluto", 1), ("zedboard", 2)])
def test_a_hijack_is_caught_live_and_the_radio_is_set_up(live_sky, radio, receivers):
    with Iiod(live_sky.heard, 4e6, receivers) as server:
        events = events_from("adsb", f"{radio}:{server.uri}", "--gain", 33, "--seconds", 1.2)
    assert [alert["icao"] for alert in of_type(events, "adsb.alert")] == [live_sky.victim]
    assert len(of_type(events, "adsb.frame")) >= 0.95 * len(live_sky.truth)
    assert abs(seconds(events[-1]) - time.time()) < 10
    assert events[-1]["run"] != "replay"
    SCHEMA.validate(events[-1])
    wanted = {
        "frequency": "1090000000",
        "sampling_frequency": "4000000",
        "rf_bandwidth": "4000000",
        "gain_control_mode": "manual",
    }
    assert {name: server.attributes.get(name) for name in wanted} == wanted
    assert float(server.attributes["hardwaregain"]) == 33
    assert server.masks == ["00000003"]


def test_a_controller_is_found_live(live_band):
    with Iiod(live_band, 4e6) as server:
        events = events_from("drone", f"pluto:{server.uri}", "--seconds", 1)
    assert {(each["emitter"], each["label"]) for each in of_type(events, "drone.emitter")} == {
        (1, "afhds")
    }
    assert server.tunings[-1] == 2437e6


def test_an_overflow_is_counted_and_time_is_right_again(live_sky):
    with Iiod(live_sky.heard, 4e6, fault="overflow", fault_at=2e6) as server:
        events = events_from("adsb", f"pluto:{server.uri}", "--seconds", 3.5)
    first, last = events[0], events[-1]
    assert last["overflows"] >= 1
    lost = seconds(last) - seconds(first) - (last["sample"] - first["sample"]) / 4e6
    assert lost == pytest.approx(0.3, abs=0.1)


@pytest.mark.parametrize(("fault", "cause"), [("stall", "radio has"), ("disconnect", "has gone")])
def test_a_dead_radio_ends_the_command_within_seconds(live_sky, fault, cause):
    with Iiod(live_sky.heard, 4e6, fault=fault, fault_at=2e6) as server:
        done = rffid("adsb", f"pluto:{server.uri}", "--json")
    events = [json.loads(line) for line in done.stdout.splitlines()]
    assert done.returncode == 1
    assert cause in done.stderr.decode().splitlines()[-1]
    assert events[-1]["final"]
    assert time.time() - seconds(events[-1]) < 10


def test_sigterm_stops_a_live_run_cleanly(live_sky):
    with Iiod(live_sky.heard, 4e6) as server:
        command = [RFFID, "adsb", f"pluto:{server.uri}", "--json"]
        with subprocess.Popen(command, stdout=subprocess.PIPE) as process:
            process.stdout.readline()
            process.send_signal(signal.SIGTERM)
            assert json.loads(process.stdout.readlines()[-1])["final"]
            assert process.wait(timeout=10) == 0


@pytest.mark.parametrize(("scale", "health"), [(1e-3, "deaf"), (1e3, "saturated")])
def test_a_deaf_or_saturated_radio_is_flagged(live_sky, scale, health):
    samples = np.clip(live_sky.heard.view(np.float32) * scale, -1, 1).view(np.complex64)
    with Iiod(samples, 4e6) as server:
        done = rffid("adsb", f"pluto:{server.uri}", "--seconds", 1.1, "--json")
    assert json.loads(done.stdout.splitlines()[-1])["health"] == health
    assert "--gain" in done.stderr.decode()


def test_a_rate_that_the_link_cannot_carry_is_heard_in_gaps(live_sky):
    with Iiod(live_sky.heard, 4e6) as server:
        events = events_from("adsb", f"pluto:{server.uri}", "--rate", "16M", "--seconds", 0.6)
    assert of_type(events, "status")[1]["heard"] == pytest.approx(0.25, abs=0.1)
    assert events[-1]["overflows"] == 0


def test_a_sweep_keeps_its_emitter_from_step_to_step():
    def heard_at(freq):
        rng = np.random.default_rng(3)
        return band(controllers(["elrs-500"], rng), Receiver(4e6), freq, 3, rng).samples()

    from rffid_cli.sweep import Sweep

    centres = [2437e6, *Sweep(4e6).centres_hz[:6]]
    scenes = {centre: heard_at(centre) for centre in centres}
    with Iiod(scenes.get, 4e6) as server:
        events = events_from("drone", f"pluto:{server.uri}", "--sweep", "--seconds", 2.9)
    emitters = of_type(events, "drone.emitter")
    assert server.tunings[-4:] == centres[len(server.tunings) - 4 : len(server.tunings)]
    assert {each["emitter"] for each in emitters} == {1}
    channels = np.array(emitters[-1]["channels_hz"])
    assert len(channels) >= 8
    assert np.abs((channels - 0.4e6 + 0.5e6) % 1e6 - 0.5e6).max() < 100e3


def test_capture_keeps_the_samples_the_settings_and_the_gaps(live_sky, tmp_path):
    with Iiod(live_sky.heard, 4e6) as server:
        options = ("--freq", "1090M", "--rate", "8M", "--gain", 20, "--seconds", 0.3)
        assert (
            rffid("capture", f"pluto:{server.uri}", *options, "--out", tmp_path / "x").returncode
            == 0
        )
    recording = sigmf.fromfile(str(tmp_path / "x"))
    recording.validate()
    assert recording.get_global_field("rffid:gain_db") == 20
    assert [each["core:sample_start"] for each in recording.get_captures()] == [0, 1 << 20, 2 << 20]
    np.testing.assert_array_equal(read_all(tmp_path / "x"), live_sky.heard[:2_400_000])


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("drone pluto:{uri}", "can't open"),
        ("drone pluto:{uri} --freq 20M", "70 MHz"),
        ("drone pluto:{uri} --gain 90", "0 to 71"),
        ("adsb pluto:{uri} --freq 978M", "1090 MHz"),
        ("capture pluto:{uri} --freq 1G --out x", "can't open"),
    ],
)
def test_an_unusable_radio_gets_status_2(tmp_path, arguments, cause):
    done = rffid(*arguments.format(uri=f"ip:127.0.0.1:{free_port()}").split(), cwd=tmp_path)
    assert done.returncode == 2
    assert cause in done.stderr.decode().splitlines()[-1]
    assert list(tmp_path.iterdir()) == []
