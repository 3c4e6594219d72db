import os
from pathlib import Path

import numpy as np
import pytest

from rffid.model import Model
from rffid.sim.band import band, controllers
from rffid.sim.receiver import Receiver
from rffid.sim.sky import draw_aircraft, hijacked, sky
from support import events_from, read_all


@pytest.fixture(autouse=True)
def own_data_folder(tmp_path_factory, monkeypatch):
    """A live run keeps a gallery there."""
    folder = tmp_path_factory.mktemp("data")
    monkeypatch.setenv("XDG_DATA_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def recordings():
    folder = os.environ.get("RFFID_RECORDINGS")
    if not folder or not Path(folder).is_dir():
        pytest.skip("set RFFID_RECORDINGS to the folder that docs/development.md describes")
    return Path(folder)


@pytest.fixture(scope="session")
def two_aircraft(recordings):
    return read_all(recordings / "adsb/two-aircraft.cu8", rate=2e6)


@pytest.fixture(scope="session")
def fingerprint():
    return Model.for_receiver("adsb", None)


@pytest.fixture(scope="session")
def hijack(tmp_path_factory):
    """A 2.4 MS/s cf32 file of 1.2 s in which one of three addresses is taken over."""
    rng = np.random.default_rng(5)
    senders = draw_aircraft(rng, 3, snr_db=(22, 28), per_s=50)
    scene = sky(hijacked(senders, 1, 0.6, rng), Receiver(2.4e6), 1.2, rng)
    scene.path = tmp_path_factory.mktemp("hijack") / "sky.cf32"
    scene.samples().tofile(scene.path)
    scene.victim = f"{senders[0].flight.address:06X}"
    return scene


@pytest.fixture(scope="session")
def live_sky():
    """The same at a Pluto's 4 MS/s, in memory."""
    rng = np.random.default_rng(5)
    senders = draw_aircraft(rng, 3, snr_db=(22, 28), per_s=50)
    scene = sky(hijacked(senders, 1, 0.6, rng), Receiver(4e6), 1.2, rng)
    scene.heard, scene.victim = scene.samples(), f"{senders[0].flight.address:06X}"
    return scene


@pytest.fixture(scope="session")
def live_band():
    """A second of a FlySky controller at 4 MS/s."""
    rng = np.random.default_rng(6)
    return band(controllers(["afhds"], rng), Receiver(4e6), 2437e6, 1, rng).samples()


@pytest.fixture(scope="session")
def links():
    return Model.for_receiver("drone", None)


@pytest.fixture(scope="session")
def hijack_events(hijack):
    return events_from("adsb", hijack.path, "--rate", "2.4M")


@pytest.fixture(scope="session")
def emitter(live_band):
    """A drone.emitter event."""
    events = events_from(
        "drone", "-", "--rate", "4M", "--format", "cf32", input=live_band.tobytes()
    )
    return next(event for event in events if event["type"] == "drone.emitter")
