import json
import shutil

import numpy as np
import pytest

from rffid.adsb.front_end import FEATURES
from rffid.card import Card
from rffid.denoise import Denoiser
from rffid.errors import InputError
from rffid.front_ends import FRONT_ENDS
from rffid.gallery import Gallery
from rffid.model import Model
from support import ROOT, events_from, frames_in, of_type, read_all, rffid

onnx = pytest.importorskip("onnx")


def constant_model(path, output="logits", values=(0, 2), width=FEATURES, **changes):
    """A model that always answers `values`."""
    make = onnx.helper
    weights = {"w": np.zeros((width, len(values))), "b": np.array(values)}
    graph = make.make_graph(
        [make.make_node("Gemm", ["features", "w", "b"], [output])],
        "constant",
        [make.make_tensor_value_info("features", onnx.TensorProto.FLOAT, [1, width])],
        [make.make_tensor_value_info(output, onnx.TensorProto.FLOAT, [1, len(values)])],
        [onnx.numpy_helper.from_array(value.astype("f4"), name) for name, value in weights.items()],
    )
    model = make.make_model(graph, ir_version=9, opset_imports=[make.make_opsetid("", 18)])
    card = json.loads(Card("adsb", "adsb-pulse-fit", 1, labels=["a", "b"]).to_json())
    make.set_model_props(model, {changes.pop("key", "rffid"): json.dumps(card | changes)})
    onnx.save(model, path)
    return path


@pytest.fixture(scope="module")
def frame(hijack):
    return frames_in(read_all(hijack.path, rate=2.4e6), 2.4e6)[0]


@pytest.mark.parametrize(("needed", "label"), [(0.5, "b"), (0.9, "unknown")])
def test_a_classifier_names_a_label_when_it_is_sure(tmp_path, frame, needed, label):
    model = Model(constant_model(tmp_path / "m.onnx", thresholds={"confidence": needed}))
    for _, fields in model.infer([frame, frame]):
        assert (fields["label"], round(fields["confidence"], 4)) == (label, 0.8808)


def test_a_burst_that_was_not_denoised_as_the_model_asks_is_refused(tmp_path, frame):
    model = Model(constant_model(tmp_path / "m.onnx", denoise={"wavelet": "haar"}))
    assert model.card.denoise == Denoiser("haar")
    with pytest.raises(ValueError, match="haar"):
        model.infer([frame])


def test_the_chain_configures_itself_from_the_model(tmp_path, hijack):
    path = constant_model(tmp_path / "m.onnx", denoise={"wavelet": "haar"})
    events = events_from("adsb", hijack.path, "--rate", "2.4M", "--model", path)
    assert {frame["label"] for frame in of_type(events, "adsb.frame")} == {"b"}
    assert events[-1]["errors"] == 0


def test_an_embedding_needs_no_variance(tmp_path, hijack):
    path = constant_model(tmp_path / "m.onnx", output="embedding")
    events = events_from("adsb", hijack.path, "--rate", "2.4M", "--model", path)
    assert of_type(events, "adsb.frame")[-1]["verdict"] == "match"


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"key": "other"}, "no rffid metadata"),
        ({"format": 2}, "upgrade"),
        ({"receiver": "drone"}, "for the drone receiver"),
        ({"front_end_version": 99}, "no front end"),
        ({"width": 3}, "it takes"),
        ({"output": "scores"}, "no output named"),
        ({"labels": ["a"]}, "1 labels"),
        ({"thresholds": [1]}, "damaged"),
        ({"denoise": {"wavelet": "x"}}, "wavelet"),
    ],
)
def test_a_model_that_cannot_be_fed_is_refused(tmp_path, changes, cause):
    with pytest.raises(InputError, match=cause):
        Model(constant_model(tmp_path / "m.onnx", **changes), "adsb")


def test_training_exports_a_model_that_runs(tmp_path, frame):
    pytest.importorskip("torch")
    from rffid.training.adsb_fingerprint import train

    train(sites=8, epochs=1, path=tmp_path / "m.onnx")
    result = Model(tmp_path / "m.onnx", "adsb").infer([frame])[0].fields
    assert result["embedding"].shape == result["variance"].shape == (16,)
    assert b"rffid/training" not in (tmp_path / "m.onnx").read_bytes()


def foreign_model(path, shape):
    """As Keras might export it: its own names, and a softmax. It answers 1 to 4."""
    make, real = onnx.helper, onnx.TensorProto.FLOAT
    weights = {"w": np.zeros((np.prod(shape), 2)), "b": np.log([1, 4])}
    nodes = [
        make.make_node("Flatten", ["input_1"], ["flat"]),
        make.make_node("Gemm", ["flat", "w", "b"], ["logits"]),
        make.make_node("Softmax", ["logits"], ["dense_2"]),
    ]
    graph = make.make_graph(
        nodes,
        "foreign",
        [make.make_tensor_value_info("input_1", real, ["N", *shape])],
        [make.make_tensor_value_info("dense_2", real, ["N", 2])],
        [onnx.numpy_helper.from_array(value.astype("f4"), name) for name, value in weights.items()],
    )
    onnx.save(make.make_model(graph, ir_version=9, opset_imports=[make.make_opsetid("", 18)]), path)
    return path


@pytest.mark.parametrize("shape", [(2, 960), (960, 2, 1), (1920,)])
def test_a_model_from_elsewhere_runs_once_annotated(tmp_path, frame, shape):
    source, out = foreign_model(tmp_path / "theirs.onnx", shape), tmp_path / "ours.onnx"
    command = "model", "annotate", source, "--out", out, "--receiver", "adsb", "--rate", "8M"
    refused = rffid(*command, "--labels", "a", "b", "c")
    assert (refused.returncode, out.exists()) == (2, False)
    assert rffid(*command, "--labels", "a", "b").returncode == 0
    (result,) = Model(out).infer([frame])
    assert (result.fields["label"], result.fields["confidence"]) == ("b", pytest.approx(0.8))


@pytest.mark.parametrize("key", FRONT_ENDS)
def test_a_released_front_end_computes_what_it_did(tmp_path, key):
    gallery = Gallery(shutil.copy(ROOT / "tests/released/gallery-1.sqlite", tmp_path))
    bursts = gallery.bursts(gallery.entries(key[0])[0].key)[:2]
    settings = {"rate": 8e6, "length": 200} if key[1] == "iq" else {}
    with np.load(ROOT / "tests/released/front-ends.npz") as released:
        for name, values in FRONT_ENDS[key](**settings).prepare(bursts).items():
            assert values == pytest.approx(released[f"{key} {name}"], rel=1e-3, abs=2e-3)
