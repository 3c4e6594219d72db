"""Seeded properties of the finders, and fuzzing of the readers."""

import contextlib
import functools
import io
import json
import math

import numpy as np
import pytest
import soundfile
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from rffid.adsb.finder import FrameFinder
from rffid.card import Card
from rffid.denoise import Denoiser
from rffid.drone.finder import BurstFinder
from rffid.errors import InputError
from rffid.events import rfc3339
from rffid.iq.opening import open_recording
from rffid.model import Model
from rffid.sim.band import band, controllers, office
from rffid.sim.receiver import Receiver
from rffid.sim.sky import draw_aircraft, sky
from support import read_all, through

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")

FINDERS = {"adsb": FrameFinder, "drone": BurstFinder}
RECEIVERS = st.sampled_from(list(FINDERS))
NASTY = [
    None,
    True,
    0,
    -1,
    7,
    2**63,
    10**400,
    1e308,
    0.5,
    math.nan,
    math.inf,
    "",
    ".",
    "\0",
    "x" * 999,
]
NASTY += ["0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-14:00", [], [1], {}, {"a": None}]


@functools.cache
def scene(receiver):
    rng = np.random.default_rng(0)
    if receiver == "adsb":
        made = sky(draw_aircraft(rng, 30, (8, 30), per_s=50), Receiver(4e6), 0.05, rng)
    else:
        made = band(
            controllers(["elrs-f1000"], rng) + office(rng, 3), Receiver(4e6), 2437e6, 0.1, rng
        )
    samples = made.samples()
    bursts = through(FINDERS[receiver](4e6), samples)
    assert len(bursts) > 10
    return samples, bursts


@settings(max_examples=30)
@given(RECEIVERS, st.lists(st.integers(0, 400_000), max_size=12))
def test_any_chunking_gives_the_same_bursts(receiver, cuts):
    (samples, whole), finder = scene(receiver), FINDERS[receiver](4e6)
    found = [each for chunk in np.split(samples, sorted(cuts)) for each in finder.push(chunk)]
    for ours, theirs in zip(found + finder.flush(), whole, strict=True):
        assert ours.fields == theirs.fields
        np.testing.assert_array_equal(ours.samples, theirs.samples)


@settings(max_examples=20)
@given(RECEIVERS, st.integers(1, 200_000), st.lists(st.integers(0, 200_000), max_size=6))
def test_each_clipped_value_is_counted_once(receiver, length, cuts):
    parts = np.clip(np.random.default_rng(length).normal(0, 0.5, 2 * length), -1, 1).astype("f4")
    finder = FINDERS[receiver](4e6)
    for chunk in np.split(parts.view(np.complex64), sorted(cuts)):
        finder.push(chunk)
    finder.flush()
    assert finder.clipped == np.sum(abs(parts) >= np.float32(0.99))


@settings(max_examples=20)
@given(RECEIVERS, st.integers(-20, 16))
def test_any_scale_gives_the_same_bursts_and_findings(receiver, power):
    (samples, whole), model = scene(receiver), Model.for_receiver(receiver, None)
    scaled = through(FINDERS[receiver](4e6), samples * np.float32(2.0**power))
    for (_, ours), (_, theirs) in zip(model.infer(scaled), model.infer(whole), strict=True):
        assert (ours["sample"], ours.get("label")) == (theirs["sample"], theirs.get("label"))
        assert ours["embedding"] == pytest.approx(theirs["embedding"], abs=0.02)


@settings(max_examples=10)
@given(RECEIVERS, st.integers(1, 70))
def test_any_batching_gives_the_same_findings(receiver, size):
    (_, bursts), model = scene(receiver), Model.for_receiver(receiver, None)
    apart = [
        each for at in range(0, len(bursts), size) for each in model.infer(bursts[at : at + size])
    ]
    for ours, theirs in zip(apart, model.infer(bursts), strict=True):
        np.testing.assert_array_equal(ours.fields["_print"], theirs.fields["_print"])


@given(
    st.sampled_from(["ci8", "ci16_le", "ci16_be", "ci32_le", "cf32_be", "cf64_le"]),
    st.lists(st.tuples(st.integers(1, 50), st.integers(0, 9)), min_size=1, max_size=4),
)
def test_any_layout_of_captures_reads_back(tmp_path, datatype, captures):
    kind, _, order = datatype[1:].partition("_")
    dtype = np.dtype(f"{'>' if order == 'be' else '<'}{kind[0]}{int(kind[1:]) // 8}")
    starts = np.cumsum([0] + [length for length, _ in captures])
    values = np.random.default_rng(0).integers(-128, 128, (starts[-1], 2)) / 128
    coded = (values * (1 if dtype.kind == "f" else 2 ** (8 * dtype.itemsize - 1))).astype(dtype)
    parts = zip(np.split(coded, starts[1:-1]), captures, strict=True)
    (tmp_path / "x.sigmf-data").write_bytes(
        b"".join(bytes(skip) + part.tobytes() for part, (_, skip) in parts)
    )
    described = [
        {"core:sample_start": int(start), "core:header_bytes": skip}
        for start, (_, skip) in zip(starts, captures, strict=False)
    ]
    meta = {"global": {"core:datatype": datatype, "core:sample_rate": 2e6}, "captures": described}
    (tmp_path / "x.sigmf-meta").write_text(json.dumps(meta))
    np.testing.assert_array_equal(read_all(tmp_path / "x"), values.view(complex).ravel())


def replays_or_is_refused(path):
    with contextlib.suppress(InputError):
        recording = open_recording(path)
        recording.reader.close()
        assert 0 < recording.rate < math.inf
        for each in recording.captures:
            assert each.freq is None or 0 < each.freq < math.inf
            assert each.time is None or rfc3339(each.time + 86_400)
        assert len(read_all(path)) <= 400


def mutants(document):
    """`document` with each of its parts in turn replaced by each nasty value."""
    yield from NASTY
    if isinstance(document, dict):
        for key, part in document.items():
            yield from (document | {key: each} for each in mutants(part))
    elif isinstance(document, list):
        for at, part in enumerate(document):
            yield from ([*document[:at], each, *document[at + 1 :]] for each in mutants(part))


def test_fuzzed_sigmf_replays_or_is_refused(tmp_path):
    def core(**values):
        return {f"core:{key}": value for key, value in values.items()}

    header = core(datatype="ci16_le", sample_rate=2e6, num_channels=1, offset=0, hw="radio")
    header |= core(trailing_bytes=0, dataset="x.bin")
    about = core(header_bytes=4, frequency=1e9, datetime="2026-01-01T00:00:00Z")
    captures = [core(sample_start=start) | about for start in (0, 40)]
    (tmp_path / "x.bin").write_bytes(bytes(400))
    for meta in mutants({"global": header, "captures": captures}):
        (tmp_path / "x.sigmf-meta").write_text(json.dumps(meta))
        replays_or_is_refused(tmp_path / "x.sigmf-meta")


@settings(max_examples=400)
@given(
    st.sampled_from(["WAV", "RF64"]),
    st.dictionaries(st.integers(0, 110), st.integers(0, 255), max_size=4),
    st.integers(0, 400),
)
def test_fuzzed_wav_replays_or_is_refused(tmp_path, container, changes, lost):
    file = io.BytesIO()
    soundfile.write(file, np.zeros((100, 2)), 2_000_000, "PCM_16", format=container)
    content = bytearray(file.getvalue())
    for place, value in changes.items():
        content[place] = value
    (tmp_path / "x.wav").write_bytes(content[: len(content) - lost])
    replays_or_is_refused(tmp_path / "x.wav")


def test_fuzzed_model_metadata_can_be_used_or_is_refused():
    settings = {"rate": 8e6, "length": 960, "layout": "rows"}
    sound = Card(
        "adsb", "iq", 1, settings, Denoiser(), ["a"], {"match": 0}, "", {"loss": [1]}, {"a": 1}
    )
    used = 0
    for given_card in mutants(json.loads(sound.to_json())):
        with contextlib.suppress(InputError):
            card = Card.from_json(json.dumps(given_card))
            inputs = card.front.prepare([card.denoised(scene("adsb")[1][0])])
            assert inputs["iq"].shape == (1, *card.front.shapes["iq"])
            used += 1
    assert used > 20


@pytest.mark.parametrize(("name", "opening"), [("x.sigmf-meta", open_recording), ("x.onnx", Model)])
def test_a_file_that_is_far_too_large_is_refused_unread(tmp_path, name, opening):
    with (tmp_path / name).open("wb") as file:
        file.truncate(1 << 36)
    with pytest.raises(InputError, match="MB"):
        opening(tmp_path / name)
