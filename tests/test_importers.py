"""On files built to the published layouts; no original file has been tried."""

import json
import pickle
import re

import numpy as np
import pytest
import sigmf
from scipy import io

from rffid.sim.band import band, controllers, office
from rffid.sim.flight import Flight
from rffid.sim.receiver import Receiver
from rffid.sim.transponder import Transponder
from support import rffid, transmit

h5py = pytest.importorskip("h5py")

from rffid.training.data_set import DataSet  # noqa: E402
from rffid.training.importers.jobs import import_file, jobs_for  # noqa: E402


def imported(kind, folder, out):
    outcomes = [import_file(job) for job in jobs_for(kind, folder, out)]
    data = DataSet.open([out])
    bursts = [(entry.label, data[index].fields) for index, entry in enumerate(data.entries)]
    return bursts, {each.path.name: each.skipped for each in outcomes if each.skipped}


def made(path):
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def scope_codes(carrier_hz, onset_s, amplitude=8000):
    """250 us at 20 GS/s, with FSK of 500 kb/s from the onset."""
    rng = np.random.default_rng(int(carrier_hz))
    times = np.arange(5_000_000) / 20e9
    tones = np.repeat(rng.choice([-186e3, 186e3], 125), 40_000)
    phase = 2 * np.pi * (carrier_hz * times + tones.cumsum() / 20e9)
    volts = amplitude * np.cos(phase) * (times > onset_s) + amplitude / 50 * rng.standard_normal(
        len(times), np.float32
    )
    return (volts + 300).astype(np.int16)


def save_mpact(path, codes):
    scope = {
        "Data": codes[:, None],
        "XInc": 5e-11,
        "YInc": 6.6e-6,
        "YOrg": 0.01,
        "NumPoints": len(codes),
    }
    io.savemat(made(path), {"data": scope})


@pytest.fixture(scope="module")
def mpact(tmp_path_factory):
    root = tmp_path_factory.mktemp("MPACT_DroneRC_RF_Dataset")
    save_mpact(root / "FlySky_FST6/FlySky_FST6_0001.mat", scope_codes(2403.5e6, 101e-6))
    save_mpact(root / "Turnigy_9X/Turnigy_9X_0001.mat", scope_codes(2478e6, 138e-6, 800))
    whole = (root / "Turnigy_9X/Turnigy_9X_0001.mat").read_bytes()
    (root / "Turnigy_9X/Turnigy_9X_0002.mat").write_bytes(whole[:100_000])
    return root


def test_mpact_is_mixed_down_from_its_carrier(mpact, tmp_path):
    bursts, skipped = imported("mpact", mpact, tmp_path)
    assert list(skipped) == ["Turnigy_9X_0002.mat"]
    first, second = dict(bursts)["FlySky_FST6"], dict(bursts)["Turnigy_9X"]
    for fields, carrier_hz, onset_s in ((first, 2403.5e6, 101e-6), (second, 2478e6, 138e-6)):
        assert fields["offset_hz"] + 2441.75e6 == pytest.approx(carrier_hz, abs=150e3)
        assert fields["duration_s"] == pytest.approx(250e-6 - onset_s, abs=1e-6)
        assert 0.3e6 < fields["bandwidth_hz"] < 1e6
    assert first["level_db"] == pytest.approx(second["level_db"], abs=1.5)  # not the scope's range
    sigmf.fromfile(str(next(tmp_path.rglob("*.sigmf-meta")))).validate()


def test_the_command_reports_damage_and_imports_nothing_twice(mpact, tmp_path):
    first, again = (rffid("import", "mpact", mpact, "--out", tmp_path) for _ in range(2))
    assert (first.returncode, again.returncode) == (0, 0)
    assert re.search(rb"Skipped .*Turnigy_9X_0002.mat: it is damaged", first.stderr)
    assert b"2 there already" in again.stderr
    assert len(DataSet.open([tmp_path])) == 2
    assert rffid("import", "cardrf", mpact, "--out", tmp_path).returncode == 2


def test_two_workers_import_what_one_does(mpact, tmp_path):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    options["scheduler_kwargs"] = {"dashboard_address": "127.0.0.1:0"}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        address = cluster.scheduler_address
        done = rffid("import", "mpact", mpact, "--out", tmp_path / "two", "--scheduler", address)
    assert done.returncode == 0, done.stderr
    imported("mpact", mpact, tmp_path / "one")
    one, two = (
        {path.parent.name: path.read_bytes() for path in (tmp_path / name).rglob("*-data")}
        for name in ("one", "two")
    )
    assert len(one) == 2
    assert one == two


def test_cardrf_tells_a_drone_from_its_controller(tmp_path):
    codes, root = scope_codes(2440e6, 125e-6), tmp_path / "CARDRF"
    for name in ("UAV/DJI_M600/FLYING", "UAV_Controller/DJI_M600", "BLUETOOTH/APPLE_IPAD3"):
        with h5py.File(
            made(root / "LOS/Train" / name / "x_00001.mat"), "w", userblock_size=512
        ) as file:
            file["Channel_1/Data"], file["Channel_1/XInc"] = codes[None], [[5e-11]]
    made(root / "__MACOSX/LOS/x_00001.mat").write_bytes(b"resource fork")
    bursts, skipped = imported("cardrf", root, tmp_path / "out")
    assert sorted(dict(bursts)) == ["DJI_M600", "DJI_M600_controller", "bluetooth"]
    assert not skipped


def wide_scene(rate, rng):
    stations = controllers(["afhds"], rng, (25, 25)) + office(rng, busy=2)
    return band(stations, Receiver(rate), 2437.5e6, 0.03, rng).samples()


def test_dronedetect_is_labelled_by_folder_and_loses_the_room(tmp_path):
    wide_scene(60e6, np.random.default_rng(1)).tofile(
        made(tmp_path / "BOTH/MP1_FY/MA1_1110_00.dat")
    )
    made(tmp_path / "BOTH/MP1_FY/MA1_1110_01.dat").touch()
    bursts, skipped = imported("dronedetect", tmp_path, tmp_path / "out")
    assert {label for label, _ in bursts} == {"MP1"}
    assert list(skipped) == ["MA1_1110_01.dat"]
    packets = sum(480e-6 < fields["duration_s"] < 630e-6 for _, fields in bursts)
    assert packets >= max(8, len(bursts) / 2)


def test_rfuav_takes_its_rate_from_the_xml_and_its_label_from_the_folder(tmp_path):
    folder = tmp_path / "FLYSKY FS I6X/VTSBW=10"
    wide_scene(100e6, np.random.default_rng(2)).tofile(made(folder / "pack2_0-1s.iq"))
    leaves = "<Drone>other</Drone><CenterFrequency>2437500000.000</CenterFrequency>"
    leaves += "<SampleRate>100000000</SampleRate>"
    (folder / "pack1.xml").write_text(
        f"<SignalHoundIQFile>{leaves}</SignalHoundIQFile>", "utf-8-sig"
    )
    bursts, _ = imported("rfuav", tmp_path, tmp_path / "out")
    assert {(label, fields["stream_rate"]) for label, fields in bursts} == {
        ("FLYSKY FS I6X", 100e6)
    }
    assert sum(480e-6 < fields["duration_s"] < 630e-6 for _, fields in bursts) >= 12


@pytest.mark.parametrize("receiver", ["adsb", "drone"])
def test_annotated_sigmf_keeps_its_labels(tmp_path, receiver):
    options = ("--seconds", 0.2, "--rate", "10M") if receiver == "drone" else ("--seconds", 1)
    assert rffid("simulate", receiver, "--out", tmp_path / "in/scene", *options).returncode == 0
    truth = json.loads((tmp_path / "in/scene.sigmf-meta").read_text())["annotations"]
    bursts, _ = imported("sigmf", tmp_path / "in", tmp_path / "out")
    starts = np.array([each["core:sample_start"] for each in truth])
    nearest = [truth[abs(starts - fields["sample"]).argmin()] for _, fields in bursts]
    right = sum(
        each["core:label"] == label for each, (label, _) in zip(nearest, bursts, strict=True)
    )
    assert right >= 0.85 * len(bursts) > len(truth) / 2


def records(rate, count=6):
    """Rows of exactly 120 us, and their messages."""
    rng = np.random.default_rng(3)
    sent = [(Transponder.draw(rng), Flight.draw(rng).message(n, 0)) for n in range(count)]
    samples = transmit(sent, Receiver(rate), rng, spacing_s=200e-6)
    samples = samples[: count * round(200e-6 * rate)].reshape(count, -1)
    return samples[:, round(40e-6 * rate) : round(160e-6 * rate)], [each for _, each in sent]


def pairs(rows):
    return np.stack([rows.real, rows.imag], -1)


def test_oxford(tmp_path):
    rows, messages = records(20e6)
    with h5py.File(tmp_path / "day1.hdf5", "w") as file:
        file["inds"] = pairs(rows)
        file["outds"] = np.array([[each[1:4].hex()] for each in messages], "S6")
    bursts, _ = imported("oxford", tmp_path, tmp_path / "out")
    assert {label: fields["message"] for label, fields in bursts} == {
        each[1:4].hex().upper(): each for each in messages
    }


@pytest.mark.parametrize(
    ("name", "rate"), [("adsb_records_qt.mat", 8e6), ("adsb_bladerf2_10M_qt0.mat", 10e6)]
)
def test_liu_in_both_of_matlabs_formats(tmp_path, name, rate):
    rows, messages = records(rate)
    addresses = np.array([int.from_bytes(each[1:4]) for each in messages], float)
    variables = {
        "icaoLst": addresses,
        "rawIMatrix": rows.real.ravel(),
        "rawQMatrix": rows.imag.ravel(),
    }
    if rate == 10e6:
        io.savemat(tmp_path / name, variables)
    else:
        with h5py.File(tmp_path / name, "w", userblock_size=512) as file:
            file.update({key: value[:, None] for key, value in variables.items()})
    bursts, _ = imported("liu", tmp_path, tmp_path / "out")
    assert {label: (fields["message"], fields["rate"]) for label, fields in bursts} == {
        each[1:4].hex().upper(): (each, rate) for each in messages
    }


def test_tu_is_sliced_without_its_address_and_never_unpickled(tmp_path, fingerprint):
    rows, messages = records(50e6)
    np.save(tmp_path / "X_train_10Class.npy", pairs(np.delete(rows, np.s_[800:2000], 1)))
    np.save(tmp_path / "Y_train_10Class.npy", np.arange(len(rows)))

    class Bomb:
        def __reduce__(self):
            return (tmp_path / "exploded").touch, ()

    (tmp_path / "X_test_10Class.npy").write_bytes(pickle.dumps(Bomb()))
    bursts, skipped = imported("tu", tmp_path, tmp_path / "out")
    assert list(skipped) == ["X_test_10Class.npy"]
    assert not (tmp_path / "exploded").exists()
    assert {label: fields["message"][:11] for label, fields in bursts} == {
        f"30-{index:02}": each[:1] + each[4:] for index, each in enumerate(messages)
    }
    assert all(20 < fields["snr_db"] < 30 for _, fields in bursts)
    assert len(fingerprint.prints_of([DataSet.open([tmp_path / "out"])[0]])) == 1
