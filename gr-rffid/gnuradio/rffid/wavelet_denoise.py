"""The wavelet_denoise block."""

from collections.abc import Callable
from typing import Any, Self

from rffid.burst import Burst
from rffid.denoise import Denoiser
from rffid.model import Model

from ._flow import PduBlock


class wavelet_denoise(PduBlock):
    """Denoises each burst, with the settings of a `Denoiser` or as a model asks."""

    def __init__(self, **settings: Any) -> None:
        super().__init__("wavelet_denoise")
        self._denoised: Callable[[Burst], Burst] = Denoiser(**settings).burst

    @classmethod
    def for_model(cls, model: Model) -> Self:
        """A block that prepares bursts for `model`, which may mean leaving them alone."""
        block = cls()
        block._denoised = model.card.denoised
        return block

    def handle(self, item: Burst) -> list[Burst]:
        return [self._denoised(item)]
