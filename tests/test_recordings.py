import json
import tarfile

import numpy as np
import pytest
import soundfile

from rffid.errors import InputError
from rffid.iq.opening import open_recording
from rffid.iq.recording import Capture
from support import read_all

CODES = np.random.default_rng(0).integers(-128, 128, 60_000)
SAMPLES = (CODES / 128).astype(np.float32).view(np.complex64)


def write_sigmf(folder, data, datatype="cf32_le", captures=(), encoding="utf-8", **extra):
    header = {"core:datatype": datatype, "core:sample_rate": 2e6}
    header |= {f"core:{key}": value for key, value in extra.items()}
    meta = folder / "take.1.sigmf-meta"
    meta.write_text(json.dumps({"global": header, "captures": list(captures)}), encoding)
    (folder / extra.get("dataset", "take.1.sigmf-data")).write_bytes(data)
    return meta


def encoded(dtype):
    dtype = np.dtype(dtype)
    full_scale = 1 if dtype.kind == "f" else 2 ** (8 * dtype.itemsize - 1)
    return ((CODES / 128 + (dtype.kind == "u")) * full_scale).astype(dtype).tobytes()


@pytest.mark.parametrize(
    ("extension", "dtype"), [("cf32", "<f4"), ("CS16", "<i2"), ("cs8", "i1"), ("cu8", "u1")]
)
def test_raw_files_by_extension_and_with_a_truncated_last_sample(tmp_path, extension, dtype):
    path = tmp_path / f"x.{extension}"
    path.write_bytes(encoded(dtype) + b"\x01")
    centring = (0.5 + 0.5j) / 128 * (dtype == "u1")
    np.testing.assert_array_equal(read_all(path, rate=2e6), SAMPLES + centring)


@pytest.mark.parametrize("order", ["le", "be"])
@pytest.mark.parametrize("kind", ["f32", "f64", "i16", "i32", "u16", "u32"])
def test_every_complex_sigmf_type(tmp_path, kind, order):
    dtype = f"{'<' if order == 'le' else '>'}{kind[0]}{int(kind[1:]) // 8}"
    meta = write_sigmf(tmp_path, encoded(dtype), f"c{kind}_{order}")
    np.testing.assert_allclose(read_all(meta), SAMPLES, atol=3e-5)


@pytest.mark.parametrize("name", ["take.1", "take.1.sigmf-meta", "take.1.sigmf-data"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_sigmf_by_any_of_its_names(tmp_path, name, encoding):
    write_sigmf(tmp_path, SAMPLES.tobytes(), encoding=encoding)
    np.testing.assert_array_equal(read_all(tmp_path / name), SAMPLES)


def test_sigmf_archive(tmp_path):
    meta = write_sigmf(tmp_path, SAMPLES.tobytes())
    with tarfile.open(tmp_path / "all.sigmf", "w") as archive:
        for path in (meta.with_suffix(".sigmf-data"), meta):
            archive.add(path, f"take/{path.name}")
        archive.add(meta, f"take/._{meta.name}")
    np.testing.assert_array_equal(read_all(tmp_path / "all.sigmf"), SAMPLES)


def test_sigmf_captures_with_headers_in_a_foreign_dataset(tmp_path):
    captures = [
        {"core:sample_start": 0, "core:header_bytes": 3, "core:frequency": 0},
        {
            "core:sample_start": 100,
            "core:header_bytes": 5,
            "core:frequency": 1.09e9,
            "core:datetime": "1970-01-01T00:01:00.25Z",
        },
    ]
    data = b"abc" + SAMPLES[:100].tobytes() + b"defgh" + SAMPLES[100:].tobytes() + bytes(16)
    meta = write_sigmf(tmp_path, data, captures=captures, dataset="x.bin", trailing_bytes=16)
    np.testing.assert_array_equal(read_all(meta), SAMPLES)
    assert open_recording(meta).captures == [Capture(), Capture(100, 1.09e9, 60.25)]


@pytest.mark.parametrize(
    ("container", "subtype"),
    [
        ("WAV", "PCM_U8"),
        ("WAV", "PCM_16"),
        ("WAVEX", "PCM_24"),
        ("WAV", "FLOAT"),
        ("RF64", "PCM_16"),
    ],
)
def test_wav(tmp_path, container, subtype):
    path = tmp_path / "SDRSharp_20260101_120000Z_1090000000Hz_IQ.WAV"
    soundfile.write(path, CODES.reshape(-1, 2) / 128, 2_400_000, subtype, format=container)
    np.testing.assert_allclose(read_all(path), SAMPLES, atol=1e-4)
    recording = open_recording(path)
    assert (recording.rate, recording.freq) == (2.4e6, 1090e6)


def test_gqrx_names_give_format_rate_and_frequency(tmp_path):
    path = tmp_path / "gqrx_20260101_120000_1090000000_4000000_fc.raw"
    SAMPLES.tofile(path)
    recording = open_recording(path)
    assert (recording.rate, recording.freq, recording.length) == (4e6, 1090e6, len(SAMPLES))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("x.cf32", None, "No such file"),
        ("x.cf32", b"", "no samples"),
        ("x.cf32", bytes(80), "--rate"),
        ("x.bin", bytes(80), "--format"),
        ("x.wav", b"RIFF", "WAV"),
        ("x.sigmf", b"junk", "archive"),
        ("x.sigmf-meta", b"{", "isn't JSON"),
        ("x.sigmf-meta", b"[]", "no global"),
        ("x.sigmf-data", bytes(80), "x.sigmf-meta"),
    ],
)
def test_unusable_files_name_the_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=cause):
        open_recording(tmp_path / name)


@pytest.mark.parametrize(
    ("header", "cause"),
    [
        ({"datatype": "rf32_le"}, "real-valued"),
        ({"datatype": 7}, "damaged"),
        ({"num_channels": 2}, "2 channels"),
        ({"sample_rate": None}, "--rate"),
        ({"captures": [{"core:datetime": "noon"}]}, "damaged"),
    ],
)
def test_unusable_sigmf_names_the_cause(tmp_path, header, cause):
    with pytest.raises(InputError, match=cause):
        open_recording(write_sigmf(tmp_path, bytes(80), **header))


def test_a_mono_wav_is_refused(tmp_path):
    soundfile.write(tmp_path / "x.wav", np.zeros(10), 2_000_000)
    with pytest.raises(InputError, match="two channels"):
        open_recording(tmp_path / "x.wav")
