"""The wavelet_denoise block."""

from typing import Any, Self

from rffid.denoise import Denoiser
from rffid.model import Model

from ._flow import PduBlock
from ._pdu import Pdu


class wavelet_denoise(PduBlock):
    """Denoises each burst, with the settings of a `Denoiser` or as a model asks."""

    def __init__(self, **settings: Any) -> None:
        super().__init__("wavelet_denoise")
        self._denoiser: Denoiser | None = Denoiser(**settings)

    @classmethod
    def for_model(cls, model: Model) -> Self:
        """A block that prepares bursts for `model`, which may mean leaving them alone."""
        block = cls()
        block._denoiser = model.card.denoise
        return block

    def handle(self, pdu: Pdu) -> None:
        if denoiser := self._denoiser:
            self.send(pdu.amended({"denoised": str(denoiser)}, denoiser(pdu.samples())))
        else:
            self.send(pdu.amended({}))
