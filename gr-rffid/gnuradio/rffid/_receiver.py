"""What the two hierarchical receivers share."""

import itertools

import numpy as np
from gnuradio import gr

from rffid.model import Model

from ._finder import FinderBlock
from ._flow import PduBlock
from .onnx_inference import onnx_inference
from .wavelet_denoise import wavelet_denoise


class Receiver(gr.hier_block2):
    """Samples in, event PDUs out: find, record, denoise and infer as the model says, pool."""

    def __init__(
        self,
        name: str,
        finder: FinderBlock,
        model: Model | None,
        pool: PduBlock,
        recorder: PduBlock | None,
    ) -> None:
        samples = gr.io_signature(1, 1, np.dtype(np.complex64).itemsize)
        super().__init__(name, samples, gr.io_signature(0, 0, 0))
        self.message_port_register_hier_out("out")
        self.finder = finder
        # Kept here because the flowgraph holds no Python reference to its blocks.
        self._chain: list[gr.basic_block] = [finder, recorder] if recorder else [finder]
        if model and model.card.denoise:
            self._chain.append(wavelet_denoise.for_model(model))
        if model:
            self._chain.append(onnx_inference(model))
        self._chain.append(pool)
        self.connect(self, finder)
        for upstream, downstream in itertools.pairwise(self._chain):
            self.msg_connect(upstream, "out", downstream, "in")
        self.msg_connect(pool, "out", self, "out")
