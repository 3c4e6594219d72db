"""A model: one .onnx file whose metadata says how to feed it and how to read it."""

import os
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import onnxruntime
import orjson

from rffid.arrays import Floats
from rffid.burst import Burst, Fields
from rffid.denoise import Denoiser
from rffid.errors import InputError
from rffid.front_ends import FRONT_ENDS
from rffid.resources import MODELS

METADATA_KEY = "rffid"
FORMAT = 1
UNKNOWN = "unknown"
_BATCH = 64
SHIPPED = {"adsb": "adsb-fingerprint.onnx", "drone": "drone-links.onnx"}


@dataclass(frozen=True)
class Card:
    """A model's metadata. docs/models.md describes each field."""

    receiver: str
    front_end: str
    front_end_version: int
    denoise: Denoiser | None = None
    labels: list[str] = field(default_factory=list)
    thresholds: dict[str, float] = field(default_factory=dict)
    trained_on: str = ""

    def to_json(self) -> str:
        return orjson.dumps({"format": FORMAT, **asdict(self)}).decode()

    @classmethod
    def from_json(cls, text: str) -> Self:
        try:
            given = orjson.loads(text)
            if given["format"] != FORMAT:
                raise InputError(f"its format is {given['format']!r}; upgrade gr-rffid")
            denoise, thresholds = given.get("denoise"), given.get("thresholds", {})
            return cls(
                receiver=str(given["receiver"]),
                front_end=str(given["front_end"]),
                front_end_version=int(given["front_end_version"]),
                denoise=Denoiser(**denoise) if denoise else None,
                labels=[str(label) for label in given.get("labels", [])],
                thresholds={name: float(value) for name, value in thresholds.items()},
                trained_on=str(given.get("trained_on", "")),
            )
        except InputError:
            raise
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise InputError(f"its metadata is damaged ({error!r})") from error


class Prepared(NamedTuple):
    burst: Burst
    inputs: dict[str, Floats]


class Model:
    """Runs a classifier, an embedding or both."""

    def __init__(self, path: str | os.PathLike[str], receiver: str | None = None) -> None:
        try:
            self._session = _open(Path(path))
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
        """The bursts, with the model's label, embedding or both among their fields."""
        return self.run([self.prepare(burst) for burst in bursts])

    def prepare(self, burst: Burst) -> Prepared:
        """`burst` must have been denoised as the card says."""
        wanted = str(self.card.denoise) if self.card.denoise else None
        if (done := burst.fields.get("denoised")) != wanted:
            raise ValueError(f"the model wants denoising {wanted}, and the burst had {done}")
        inputs = self._front_end.prepare(*burst)
        return Prepared(Burst(burst.samples, burst.fields | self._front_end.shown(inputs)), inputs)

    def run(self, prepared: Sequence[Prepared]) -> list[Burst]:
        """A burst for which the front end has no inputs is passed on as it is."""
        fed = [inputs for _, inputs in prepared if inputs]
        findings = (
            found
            for first in range(0, len(fed), self._batch)
            for found in self._findings(fed[first : first + self._batch])
        )
        return [
            Burst(burst.samples, burst.fields | next(findings)) if inputs else burst
            for burst, inputs in prepared
        ]

    def _findings(self, batch: list[dict[str, Floats]]) -> Iterable[Fields]:
        feed = {name: np.concatenate([each[name] for each in batch]) for name in batch[0]}
        for values in zip(*self._session.run(self._outputs, feed), strict=True):
            found = dict(zip(self._outputs, values, strict=True))
            if "logits" in found:
                found["label"], found["confidence"] = self._classify(found.pop("logits"))
            yield found

    def _classify(self, logits: Floats) -> tuple[str, float]:
        best = int(logits.argmax())
        confidence = float(1 / np.exp(logits - logits[best]).sum())
        sure = confidence >= self.card.thresholds.get("confidence", 0)
        return self.card.labels[best] if sure else UNKNOWN, confidence

    def _check_front_end(self) -> None:
        name, version = self.card.front_end, self.card.front_end_version
        front_end = FRONT_ENDS.get((name, version))
        if front_end is None or front_end.receiver != self.card.receiver:
            raise InputError(f"this release has no front end {name} version {version}")
        self._front_end = front_end
        inputs = self._session.get_inputs()
        shapes = {each.name: tuple(each.shape[1:]) for each in inputs}
        if shapes != front_end.shapes or any(each.type != "tensor(float)" for each in inputs):
            raise InputError(f"it takes {shapes}, and {name} gives float {front_end.shapes}")
        batches = {each.shape[0] for each in inputs if isinstance(each.shape[0], int)}
        if batches - {1}:
            raise InputError("its batch size must be 1 or left open")
        self._batch = 1 if batches else _BATCH

    def _check_outputs(self) -> None:
        shapes = {each.name: each.shape[1:] for each in self._session.get_outputs()}
        self._outputs = [name for name in ("logits", "embedding", "variance") if name in shapes]
        if "logits" not in shapes and "embedding" not in shapes:
            raise InputError("it has no output named logits or embedding")
        if shapes.get("logits", [len(self.card.labels)]) != [len(self.card.labels)]:
            raise InputError(f"its logits don't fit its {len(self.card.labels)} labels")
        if "variance" in shapes and shapes["variance"] != shapes.get("embedding"):
            raise InputError("its variance doesn't fit its embedding")


def _open(path: Path) -> Any:
    options = onnxruntime.SessionOptions()
    # Worker threads would spin between bursts and starve the rest of the chain.
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4
    try:
        content = path.read_bytes()
        return onnxruntime.InferenceSession(content, options, ["CPUExecutionProvider"])
    except OSError as error:
        raise InputError(error.strerror) from error
    except Exception as error:  # ONNX Runtime's errors share no narrower base.
        raise InputError("it isn't an ONNX file that ONNX Runtime can load") from error
