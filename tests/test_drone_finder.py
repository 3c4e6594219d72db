import json
import tracemalloc

import numpy as np
import pytest

from rffid.drone.downmix import RATES, resamplers_for
from rffid.drone.finder import BurstFinder
from rffid.drone.links import LINKS
from rffid.drone.zoom import Zoom, spectrum_around
from rffid.errors import InputError
from rffid.sim.band import FIVE_CONTROLLERS, band, controllers, office
from rffid.sim.draws import white_noise
from rffid.sim.links import MODES
from rffid.sim.radio import Radio
from rffid.sim.receiver import Receiver
from rffid.sim.scene import Scene, overlap
from rffid.sim.strangers import draw_stranger, microwave_oven
from support import read_all, through


def scene_of(bursts, rate=20e6, seconds=0.03, seed=0):
    """Each burst is (mode, start in ms, offset in MHz, SNR), and may add a length in ms."""
    rng, receiver = np.random.default_rng(seed), Receiver(rate, noise_dbfs=-55, bits=16)
    emissions = []
    for mode, at_ms, offset_mhz, snr_db, *length in bursts:
        mode = MODES.get(mode) if isinstance(mode, str) else mode
        duration_s = length[0] / 1e3 if length else np.mean(mode.duration_us) / 1e6
        emissions.append(
            Radio.draw(mode, rng).send(
                at_ms / 1e3, duration_s, offset_mhz * 1e6, snr_db, receiver, rng
            )
        )
    scene = Scene(receiver, 0, round(seconds * rate), emissions, rng)
    return scene.samples(), scene.truth


def bursts_in(samples, rate=20e6, chunk=None, model=None):
    bursts = through(BurstFinder(rate), samples, chunk)
    return sorted(
        (burst.fields for burst in (model.infer(bursts) if model else bursts)),
        key=lambda each: each["sample"],
    )


def assert_one_each(bursts, truth):
    assert len(bursts) == len(truth)
    for sent in truth:
        assert (
            sum(overlap(each, sent)[0] > 0.9 and overlap(each, sent)[1] > 0.5 for each in bursts)
            == 1
        )


@pytest.mark.parametrize("name", MODES)
def test_each_link_is_one_burst_with_its_name_at_10_db(links, name):
    offsets = (-0.5, 0, 0.7) if MODES[name].bandwidth_hz > 5e6 else (-7.3, 0, 3.1)
    samples, truth = scene_of(
        [(name, 1 + 12 * n, mhz, 10) for n, mhz in enumerate(offsets)], seconds=0.04
    )
    bursts = bursts_in(samples, model=links)
    assert_one_each(bursts, truth)
    assert [each["label"] for each in bursts] == [MODES[name].label] * 3


@pytest.mark.parametrize("rate", [2e6, 2.4e6, 4e6, 7.68e6, 61.44e6, 100e6])
def test_names_do_not_depend_on_the_rate_or_the_level(links, rate):
    sent = [
        ("afhds", 1, 0.2, 15),
        ("sfhss", 3, -0.4, 45),
        ("elrs-500", 6, 0.1, 25),
        ("ble", 9, -0.1, 20),
    ]
    samples, truth = scene_of(sent, rate, 0.012)
    for scale in (1e-4, 1e4):
        bursts = bursts_in(samples * np.float32(scale), rate, model=links)
        assert_one_each(bursts, truth)
        assert [each["label"] for each in bursts] == ["afhds", "sfhss", "elrs-lora", "bluetooth"]


def test_strangers_are_unknown(links):
    rng = np.random.default_rng(4)
    modes = [microwave_oven(rng), *(draw_stranger(rng) for _ in range(60))]
    samples, _ = scene_of([(mode, 1 + 10 * n, 1, 20) for n, mode in enumerate(modes)], seconds=0.62)
    labels = [each["label"] for each in bursts_in(samples, model=links)]
    assert len(labels) >= 60
    assert labels.count("unknown") >= 0.93 * len(labels)


def test_the_model_knows_the_designs_labels(links):
    assert links.card.labels == list(LINKS)


def test_bursts_at_once_on_different_channels_are_separate():
    sent = [("accst", 2, -6, 35), ("ble", 2, -1, 30, 1), ("ble", 2, 1, 30, 1), ("afhds", 3, 7, 12)]
    samples, truth = scene_of(sent)
    assert_one_each(bursts_in(samples), truth)


def test_a_hopper_is_seen_through_a_wifi_frame():
    samples, truth = scene_of([("wifi-g", 2, 0, 15, 2), ("afhds", 2.7, 3, 28)])
    assert_one_each(bursts_in(samples), truth)


def test_a_burst_is_measured_centred_and_starts_with_its_turn_on():
    samples, (truth,) = scene_of([("elrs-500", 5, 4.2, 30)])
    (burst,) = through(BurstFinder(20e6, 2437e6), samples)
    assert burst.fields["freq_hz"] == pytest.approx(2441.2e6, abs=60e3)
    assert burst.fields["bandwidth_hz"] == pytest.approx(812e3, rel=0.15)
    assert burst.fields["snr_db"] == pytest.approx(30, abs=1.5)
    assert burst.fields["sample"] == pytest.approx(truth["core:sample_start"], abs=130)
    level = abs(burst.samples) / np.median(abs(burst.samples))
    assert level[:16].max() < 0.2 < 0.5 < level[80:-80].min()


@pytest.mark.parametrize("decimation", [1, 2, 5, 14, 25])
@pytest.mark.parametrize("place", [-0.49, -0.2, 0, 0.31, 0.5])
def test_a_zoomed_spectrum_is_that_of_one_long_fft(decimation, place):
    length, delay = 1024 * decimation, 30 * decimation
    samples = white_noise(np.random.default_rng(5), length * 3 // 4)
    centre = round(place * length)
    first, zoomed = spectrum_around(Zoom.of(decimation, 1024), samples, delay, centre)
    bins = first + np.arange(len(zoomed))
    wanted, is_near = (
        np.fft.fft(np.pad(samples, (delay, 0)), length)[bins],
        abs(bins - centre) < 300,
    )
    assert is_near.sum() >= 299
    assert np.linalg.norm((zoomed - wanted)[is_near]) < 1e-3 * np.linalg.norm(wanted[is_near])


@pytest.mark.parametrize("rate", [*np.geomspace(2e6, 100e6, 23), 30.72e6, 56e6, 61.44e6])
def test_bursts_come_at_nearly_the_same_rates_from_any_radio(rate):
    wanted = [each for _, each in RATES]
    assert [each.rate for each in resamplers_for(rate)] == pytest.approx(wanted, rel=2.5e-4)


def test_dc_spikes_and_steady_spurs_are_no_bursts_and_hide_none():
    samples, truth = scene_of([("sfhss", 20, 0, 15), ("afhds", 40, 4, 15)], seconds=0.06)
    spur = 0.01 * np.exp(2j * np.pi * 0.2613 * np.arange(len(samples)))
    assert_one_each(bursts_in((samples + 0.2 - 0.1j + spur).astype(np.complex64)), truth)


@pytest.mark.parametrize("step_db", [-20, 20])
def test_a_gain_step_hides_nothing_and_is_soon_forgotten(links, step_db):
    samples, truth = scene_of([("afhds", 5 + 20 * n, 3, 25) for n in range(10)], seconds=0.2)
    samples[1_000_000:] *= 10 ** (step_db / 20)
    bursts = bursts_in(samples, model=links)
    assert_one_each([each for each in bursts if each["label"] == "afhds"], truth)
    assert len(bursts) <= len(truth) + 4
    assert all(each["label"] == "afhds" for each in bursts if each["sample"] > 2_100_000)


def test_a_band_that_is_nearly_always_busy():
    samples, truth = scene_of(
        [("wifi-g", 0.01 + 0.41 * n, 0, 25, 0.4) for n in range(20)], seconds=0.0082
    )
    assert_one_each(bursts_in(samples), truth)


def test_a_file_that_is_mostly_one_burst():
    samples, truth = scene_of([("elrs-50", 0.1, 2, 20)], seconds=0.0112)
    assert_one_each(bursts_in(samples), truth)


@pytest.mark.parametrize("samples", [np.zeros(100_000), np.ones(5), np.full(100_000, np.nan)])
def test_streams_with_nothing_in_them(samples):
    assert bursts_in(samples.astype(np.complex64)) == []


def test_a_damaged_sample_costs_no_burst():
    samples, truth = scene_of([("afhds", 5, 3, 25), ("afhds", 8, -3, 25)])
    samples[[0, 50_000, 104_000]] = np.nan, np.inf, np.nan
    assert_one_each(bursts_in(samples), truth)


@pytest.mark.parametrize("rate", [2.4e6, 20e6])
def test_noise_gives_no_burst(rate):
    assert bursts_in(white_noise(np.random.default_rng(1), round(2 * rate)), rate) == []


def test_chunking_changes_nothing():
    rng = np.random.default_rng(2)
    samples = band(
        controllers(FIVE_CONTROLLERS, rng) + office(rng), Receiver(20e6), 2437e6, 0.1, rng
    ).samples()
    whole = through(BurstFinder(20e6), samples)
    assert len(whole) > 50
    for chunk in (997, 80_384, 300_001):
        parts = through(BurstFinder(20e6), samples, chunk)
        assert [each.fields for each in parts] == [each.fields for each in whole]
        assert all(np.array_equal(a.samples, b.samples) for a, b in zip(parts, whole, strict=True))


def test_a_carrier_that_never_stops_becomes_the_floor_and_takes_no_memory():
    rng, finder = np.random.default_rng(3), BurstFinder(4e6)
    carrier = 30 * np.exp(0.5j * np.pi * np.arange(400_000)).astype(np.complex64)
    finder.push(white_noise(rng, 400_000))
    assert 1 <= len(finder.push(carrier + white_noise(rng, 400_000))) <= 4
    tracemalloc.start()
    assert sum(len(finder.push(carrier + white_noise(rng, 400_000))) for _ in range(50)) == 0
    assert tracemalloc.get_traced_memory()[0] < 100_000
    tracemalloc.stop()


@pytest.mark.parametrize("rate", [1e6, 200e6])
def test_rates_out_of_range_are_refused(rate):
    with pytest.raises(InputError, match="2 to 100"):
        BurstFinder(rate)


def test_a_real_mavic(recordings, links):
    path = recordings / "ism/mavic_air_2.sigmf-meta"
    bursts = bursts_in(read_all(path), 50e6, model=links)
    for sent in json.loads(path.read_text())["annotations"][:3]:
        (burst,) = (
            each
            for each in bursts
            if abs(each["sample"] - sent["core:sample_start"]) < 20e-6 * 50e6
        )
        centre_hz = (sent["core:freq_lower_edge"] + sent["core:freq_upper_edge"]) / 2 - 2457.5e6
        assert burst["offset_hz"] == pytest.approx(centre_hz, abs=300e3)
        assert burst["duration_s"] == pytest.approx(sent["core:sample_count"] / 50e6, abs=20e-6)
        assert burst["label"] == "droneid"
    uplinks = [each for each in bursts if 0.8e6 < each["bandwidth_hz"] < 1.3e6]
    assert [each["offset_hz"] for each in uplinks] == pytest.approx([2.5e6, -7.5e6], abs=100e3)
    assert [each["label"] for each in uplinks] == ["ocusync"] * 2


@pytest.mark.parametrize(
    ("name", "rate", "label", "fewest"),
    [
        ("wifi-1.cs16", 20e6, "wifi", 45),
        ("wifi-2.cs16", 20e6, "wifi", 16),
        ("ble.cf32", 10e6, "bluetooth", 1),
        ("ble-two-at-once.cf32", 10e6, "bluetooth", 2),
        ("ieee802154.cf32", 10e6, "802.15.4", 1),
    ],
)
def test_real_office_signals_are_covered_by_separate_named_bursts(
    recordings, links, name, rate, label, fewest
):
    samples = read_all(recordings / "ism" / name, rate=rate)
    power = np.convolve(abs(samples) ** 2, np.ones(32), "same")
    on_air = power > power.max() / 300
    covered, bursts = np.zeros(len(samples), bool), bursts_in(samples, rate, model=links)
    # A burst that holds a silence is two transmissions run together.
    named = [
        (each["sample"], round(each["duration_s"] * rate))
        for each in bursts
        if each["label"] == label
    ]
    separate = [(at, count) for at, count in named if on_air[at + 100 : at + count - 100].all()]
    for at, count in separate:
        covered[at : at + count] = True
    assert covered[on_air].mean() >= 0.8
    assert len(separate) >= fewest
    assert all(LINKS[each["label"]].category != "drone" for each in bursts)
