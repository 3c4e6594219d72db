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

    def handle(self, item: Burst) -> list[Burst]:
        return self._model.infer([item])

    def handle_batch(self, items: Sequence[Burst]) -> list[Burst]:
        try:
            return self._model.infer(items)
        except Exception:  # one by one, so that only the bad burst is lost and counted
            return super().handle_batch(items)
