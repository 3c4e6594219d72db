"""A model: one .onnx file whose metadata says how to feed it and how to read it."""

import hashlib
import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np
import onnxruntime

from rffid.adsb.mode_s import is_squitter
from rffid.arrays import Floats
from rffid.burst import Burst, Fields
from rffid.card import METADATA_KEY, Card
from rffid.errors import InputError
from rffid.front_ends import Inputs
from rffid.limits import read_whole
from rffid.resources import MODELS

UNKNOWN = "unknown"
_BATCH = 64
_UNFORESEEN = 0.003  # lasting variance, for what no model's training has shown it
_OUTPUTS = "logits", "embedding", "variance", "lasting"
SHIPPED = {"adsb": "adsb-fingerprint.onnx", "drone": "drone-links.onnx"}


class Model:
    """Runs a classifier, an embedding or both."""

    def __init__(self, path: str | os.PathLike[str], receiver: str | None = None) -> None:
        try:
            self._session, self.digest = _open(Path(path))
            metadata = self._session.get_modelmeta().custom_metadata_map
            if METADATA_KEY not in metadata:
                raise InputError("it has no rffid metadata to say how to feed it")
            self.card = Card.from_json(metadata[METADATA_KEY])
            if receiver not in (None, self.card.receiver):
                raise InputError(f"it is for the {self.card.receiver} receiver")
            self._check_front_end()
            self._check_outputs()
        except InputError as error:
            raise InputError(f"can't use the model {path}: {error}") from error

    @classmethod
    def for_receiver(cls, receiver: str, path: str | os.PathLike[str] | None) -> Self:
        """The model at `path`, or without one the shipped model."""
        return cls(path or MODELS / SHIPPED[receiver], receiver)

    def infer(self, bursts: Iterable[Burst]) -> list[Burst]:
        """The bursts, with the model's label, embedding or both among their fields.

        They must have been denoised as the card says. A reply to a radar, which is too
        short to fingerprint, is passed on as it is.
        """
        inferred = list(bursts)
        taken = [at for at, (_, fields) in enumerate(inferred) if _is_taken(fields)]
        for first in range(0, len(taken), _BATCH):
            places = taken[first : first + _BATCH]
            columns = self._findings([inferred[at] for at in places])
            for at, row in zip(places, zip(*columns.values(), strict=True), strict=True):
                samples, fields = inferred[at]
                fields = fields.copy()
                fields.update(zip(columns, row, strict=True))
                inferred[at] = Burst(samples, fields)
        return inferred

    def inputs_for(self, bursts: Sequence[Burst]) -> Inputs:
        wanted = str(self.card.denoise) if self.card.denoise else None
        for _, fields in bursts:
            if (done := fields.get("denoised")) != wanted:
                raise ValueError(f"the model wants denoising {wanted}, and the burst had {done}")
        return self.card.front.prepare(bursts)

    def compute(self, inputs: Inputs) -> dict[str, Floats]:
        """Each output, with a row for each burst."""
        if self._is_batched:
            return dict(zip(self.outputs, self._session.run(self.outputs, inputs), strict=True))
        rows = zip(*(each[:, None] for each in inputs.values()), strict=True)
        results = (
            self._session.run(self.outputs, dict(zip(inputs, row, strict=True))) for row in rows
        )
        return dict(zip(self.outputs, map(np.concatenate, zip(*results, strict=True)), strict=True))

    def _findings(self, bursts: Sequence[Burst]) -> dict[str, Iterable[Any]]:
        inputs = self.inputs_for(bursts)
        outputs = self.compute(inputs)
        columns: dict[str, Iterable[Any]] = {**outputs, **self.card.front.shown(inputs)}
        if "logits" in outputs:
            columns["label"], columns["confidence"] = self.classify(outputs["logits"])
            del columns["logits"]
        if "embedding" in outputs:
            columns["_print"] = prints_in(outputs, self.card.thresholds)
        return columns

    def prints_of(self, bursts: Iterable[Burst]) -> list[Floats]:
        """Those of bursts as a finder gives them."""
        inferred = self.infer(map(self.card.denoised, bursts))
        return [fields["_print"] for _, fields in inferred if "_print" in fields]

    def classify(self, logits: Floats) -> tuple[list[str], list[float]]:
        """Each row's label and confidence."""
        confidences = (1 / np.exp(logits - logits.max(1, keepdims=True)).sum(1)).tolist()
        least = self.card.thresholds.get("confidence", 0)
        pairs = zip(logits.argmax(1).tolist(), confidences, strict=True)
        return [
            self.card.labels[best] if sure >= least else UNKNOWN for best, sure in pairs
        ], confidences

    def _check_front_end(self) -> None:
        name, front_end = self.card.front_end, self.card.front
        inputs = self._session.get_inputs()
        shapes = {each.name: tuple(each.shape[1:]) for each in inputs}
        if shapes != front_end.shapes or any(each.type != "tensor(float)" for each in inputs):
            raise InputError(f"it takes {shapes}, and {name} gives float {front_end.shapes}")
        batches = {each.shape[0] for each in inputs if isinstance(each.shape[0], int)}
        if batches - {1}:
            raise InputError("its batch size must be 1 or left open")
        self._is_batched = not batches

    def _check_outputs(self) -> None:
        """By a trial, since exporters often leave an output's size unstated."""
        names = {each.name for each in self._session.get_outputs()}
        self.outputs = [name for name in _OUTPUTS if name in names]
        if not names & {"logits", "embedding"}:
            raise InputError("it has no output named logits or embedding")
        wanted = self.card.front.shapes.items()
        try:
            tried = self.compute({name: np.ones((1, *shape), np.float32) for name, shape in wanted})
            shapes = {name: list(each.shape[1:]) for name, each in tried.items()}
        except Exception as error:
            raise InputError(f"it fails when run: {error}") from error
        if shapes.get("logits", [len(self.card.labels)]) != [len(self.card.labels)]:
            raise InputError(f"its logits don't fit its {len(self.card.labels)} labels")
        for name in {"variance", "lasting"} & shapes.keys():
            if shapes[name] != shapes.get("embedding"):
                raise InputError(f"its {name} doesn't fit its embedding")


def _is_taken(fields: Fields) -> bool:
    return "message" not in fields or is_squitter(fields["message"])


def prints_in(outputs: dict[str, Floats], thresholds: dict[str, float]) -> Floats:
    """For each row of a model's outputs, its embedding, variance and lasting variance."""
    embedding = outputs["embedding"]
    prints = np.empty((len(embedding), 3, embedding.shape[1]), np.float32)
    prints[:, 0] = embedding
    prints[:, 1] = outputs.get("variance", thresholds.get("variance", 0.1))
    prints[:, 2] = outputs["lasting"] if "lasting" in outputs else prints[:, 1] / 4
    prints[:, 2] += _UNFORESEEN
    return prints


def print_of(fields: Fields, thresholds: dict[str, float]) -> Floats | None:
    """That of a burst that has been through a model, and maybe through a PDU since."""
    if "_print" in fields or "embedding" not in fields:
        return fields.get("_print")
    outputs = {name: fields[name][None] for name in _OUTPUTS if name in fields}
    print_: Floats = prints_in(outputs, thresholds)[0]
    return print_


def _open(path: Path) -> tuple[Any, str]:
    """Its session, and a name that only this very model has."""
    options = onnxruntime.SessionOptions()
    # Worker threads would spin between bursts and starve the rest of the chain.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    try:
        content = read_whole(path)
        session = onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
        return session, hashlib.sha256(content).hexdigest()[:16]
    except InputError:
        raise
    except OSError as error:
        raise InputError(error.strerror) from error
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise InputError("it isn't an ONNX file that ONNX Runtime can load") from error
