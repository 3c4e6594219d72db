"""The wavelet_denoise block."""

from typing import Any, Self

from rffid.burst import Burst
from rffid.denoise import Denoiser
from rffid.model import Model

from ._flow import PduBlock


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

    def handle(self, item: Burst) -> list[Burst]:
        if not (denoiser := self._denoiser):
            return [item]
        return [Burst(denoiser(item.samples), item.fields | {"denoised": str(denoiser)})]
