"""Makes an ONNX file from elsewhere into a model that the blocks can run."""

import math
from dataclasses import replace
from pathlib import Path

import onnx
from google.protobuf.message import DecodeError
from onnx import helper

from rffid.card import METADATA_KEY, Card
from rffid.errors import InputError
from rffid.model import Model


def annotate(source: Path, card: Card, out: Path) -> None:
    """The first output becomes the logits if `card` has labels, and else the embedding.

    For the `iq` front end, the length and layout are read from the input's shape.
    """
    try:
        model = onnx.load(source, "protobuf")
    except OSError as error:
        raise InputError(f"can't read {source}: {error.strerror}") from error
    except (DecodeError, onnx.checker.ValidationError) as error:
        raise InputError(f"{source} isn't a whole ONNX file") from error
    graph = model.graph
    weights = {each.name for each in graph.initializer}
    inputs = [each for each in graph.input if each.name not in weights]
    if not (inputs and graph.output):
        raise InputError(f"{source} has no inputs or no outputs")
    if card.front_end == "iq":
        card = replace(card, settings=card.settings | _iq_settings(_shape(inputs[0])[1:]))
    if len(inputs) != len(card.front.shapes):
        raise InputError(
            f"it has {len(inputs)} inputs, and {card.front_end} gives {card.front.shapes}"
        )
    for given, name in zip(inputs, card.front.shapes, strict=True):
        _adapt_input(graph, given, name, card.front.shapes[name])
    _adapt_output(graph, "logits" if card.labels else "embedding")
    kept = {each.key: each.value for each in model.metadata_props}
    helper.set_model_props(model, kept | {METADATA_KEY: card.to_json()})
    draft = Path(f"{out}.part")
    try:
        draft.write_bytes(model.SerializeToString())
        Model(draft)
        draft.replace(out)
    except InputError as error:
        raise InputError(str(error).replace(str(draft), str(source))) from error
    finally:
        draft.unlink(missing_ok=True)


def _shape(value: onnx.ValueInfoProto) -> list[int]:
    return [each.dim_value for each in value.type.tensor_type.shape.dim]


def _iq_settings(shape: list[int]) -> dict[str, object]:
    sizes = [size for size in shape if size != 1]
    if len(sizes) == 1 and sizes[0] and sizes[0] % 2 == 0:
        return {"length": sizes[0] // 2, "layout": "interleaved"}
    if len(sizes) == 2 and 2 in sizes and all(sizes):
        return {"length": math.prod(sizes) // 2, "layout": "rows" if sizes[0] == 2 else "columns"}
    raise InputError(f"an input of shape {shape} isn't a fixed number of I and Q values")


def _adapt_input(
    graph: onnx.GraphProto, given: onnx.ValueInfoProto, name: str, shape: tuple[int, ...]
) -> None:
    """Ours is named as the front end names it, and lacks any axes of length 1."""
    batch, *theirs = _shape(given) or [0]
    if math.prod(theirs) != math.prod(shape):
        raise InputError(f"its input {given.name} takes {theirs}, and the front end gives {shape}")
    inner = _renamed(graph, given.name)
    _renamed(graph, name)
    target = helper.make_tensor(
        f"{inner}/shape", onnx.TensorProto.INT64, [len(theirs) + 1], [-1, *theirs]
    )
    graph.node.insert(0, helper.make_node("Reshape", [name, target.name], [inner]))
    graph.node.insert(0, helper.make_node("Constant", [], [target.name], value=target))
    kind = given.type.tensor_type.elem_type
    given.CopyFrom(helper.make_tensor_value_info(name, kind, [batch or "batch", *shape]))


def _adapt_output(graph: onnx.GraphProto, name: str) -> None:
    first = graph.output[0]
    inner = _renamed(graph, first.name)
    _renamed(graph, name)
    makers = {output: node for node in graph.node for output in node.output}
    last = makers.get(inner)
    while last and last.op_type == "Identity":
        last = makers.get(last.input[0])
    # A softmax applied twice would flatten every confidence.
    is_softmax = name == "logits" and last and last.op_type == "Softmax"
    graph.node.append(helper.make_node("Log" if is_softmax else "Identity", [inner], [name]))
    first.name = name
    del graph.output[1:]


def _renamed(graph: onnx.GraphProto, name: str) -> str:
    """Frees `name` for our own use."""
    new = f"{name}/original"
    for node in graph.node:
        for names in (node.input, node.output):
            names[:] = [new if each == name else each for each in names]
    return new
