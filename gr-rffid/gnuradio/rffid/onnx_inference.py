"""The onnx_inference block."""

from rffid.model import Model

from ._flow import PduBlock
from ._pdu import Pdu


class onnx_inference(PduBlock):
    """Adds a model's label, embedding or both to each burst."""

    def __init__(self, model: Model) -> None:
        super().__init__("onnx_inference")
        self._model = model

    def handle(self, pdu: Pdu) -> None:
        self.send(pdu.amended(self._model.infer(pdu.samples(), pdu)))
