"""From a torch network to a model file."""

import io
import warnings
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import torch
from torch.onnx.utils import register_custom_op_symbolic

from rffid.card import METADATA_KEY, Card
from rffid.errors import RunError

_OPSET = 18
register_custom_op_symbolic("aten::asinh", lambda graph, x: graph.op("Asinh", x), _OPSET)


def export(
    network: torch.nn.Module,
    examples: dict[str, torch.Tensor],
    outputs: Sequence[str],
    card: Card,
    path: Path,
) -> None:
    """Write `network` with its card, once ONNX Runtime agrees with torch on `examples`."""
    network.eval()
    traced = io.BytesIO()
    # The tracing exporter, since the newer one takes most of a minute over an LSTM.
    with warnings.catch_warnings(action="ignore"):
        torch.onnx.export(
            network,
            tuple(examples.values()),
            traced,  # type: ignore[arg-type]
            input_names=list(examples),
            output_names=list(outputs),
            dynamic_axes={name: {0: "batch"} for name in (*examples, *outputs)},
            opset_version=_OPSET,
            dynamo=False,
        )
    model = onnx.load_from_string(traced.getvalue())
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
