"""From a torch network to a model file."""

import logging
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch

from rffid.card import METADATA_KEY, Card
from rffid.errors import RunError


def export(
    network: torch.nn.Module,
    examples: dict[str, torch.Tensor],
    outputs: Sequence[str],
    card: Card,
    path: Path,
) -> None:
    """Write `network` with its card, once ONNX Runtime agrees with torch on `examples`."""
    network.eval()
    batch = torch.export.Dim("batch")
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):  # it remarks on its own internals
        program = torch.onnx.export(
            network,
            tuple(examples.values()),
            dynamic_shapes=[{0: batch} for _ in examples],
            input_names=list(examples),
            output_names=list(outputs),
            opset_version=18,
            verbose=False,
        )
    assert program is not None
    model = program.model_proto
    # The exporter's notes hold stack traces, with the paths of the machine that trained.
    graph = model.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.value_info):
        del part.metadata_props[:]
    onnx.helper.set_model_props(model, {METADATA_KEY: card.to_json()})
    content = model.SerializeToString()

    session = onnxruntime.InferenceSession(content, providers=["CPUExecutionProvider"])
    feed = {name: example.numpy() for name, example in examples.items()}
    with torch.no_grad():
        pairs = zip(session.run(None, feed), network(*examples.values()), strict=True)
    if not all(np.allclose(ours, torchs, rtol=1e-3, atol=1e-3) for ours, torchs in pairs):
        raise RunError("the exported model doesn't compute what torch does")
    draft = Path(f"{path}.part")
    draft.write_bytes(content)
    draft.replace(path)
