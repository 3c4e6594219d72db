"""The onnx_inference block."""

from collections.abc import Sequence

from rffid.burst import Burst
from rffid.model import Model

from ._flow import PduBlock


class onnx_inference(PduBlock):
    """Adds a model's label, embedding or both to each burst."""

    def __init__(self, model: Model) -> None:
        super().__init__("onnx_inference")
        self._model = model

    def handle_batch(self, items: Sequence[Burst]) -> list[Burst]:
        prepared = self.gather(lambda burst: [self._model.prepare(burst)], items)
        return self.gather(self._model.run, [prepared])
