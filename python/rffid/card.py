"""A model's metadata: how to feed it and how to read it. docs/models.md has each field."""

from dataclasses import asdict, dataclass, field
from functools import cached_property
from typing import Any, Self

import orjson

from rffid.burst import Burst
from rffid.denoise import Denoiser
from rffid.errors import InputError
from rffid.front_ends import FrontEnd, front_end_for

METADATA_KEY = "rffid"
FORMAT = 1


@dataclass(frozen=True)
class Card:
    receiver: str
    front_end: str
    front_end_version: int
    settings: dict[str, Any] = field(default_factory=dict)  # of the front end
    denoise: Denoiser | None = None
    labels: list[str] = field(default_factory=list)
    thresholds: dict[str, float] = field(default_factory=dict)
    trained_on: str = ""
    history: dict[str, list[float]] = field(default_factory=dict)  # a value for each epoch
    seen: dict[str, int] = field(default_factory=dict)  # how far training read each take

    @cached_property
    def front(self) -> FrontEnd:
        return front_end_for(self.receiver, self.front_end, self.front_end_version, self.settings)

    def denoised(self, burst: Burst) -> Burst:
        if not self.denoise:
            return burst
        samples, fields = self.denoise.burst(self.front.window(burst))
        return Burst(samples, fields | {"_found": burst})

    def to_json(self) -> str:
        return orjson.dumps({"format": FORMAT, **asdict(self)}).decode()

    @classmethod
    def from_json(cls, text: str) -> Self:
        try:
            given = orjson.loads(text)
            if given["format"] != FORMAT:
                raise InputError(f"its format is {given['format']!r}; upgrade gr-rffid")
            denoise, thresholds = given.get("denoise"), given.get("thresholds", {})
            history = given.get("history", {})
            return cls(
                receiver=str(given["receiver"]),
                front_end=str(given["front_end"]),
                front_end_version=int(given["front_end_version"]),
                settings=dict(given.get("settings", {})),
                denoise=Denoiser(**denoise) if denoise else None,
                labels=[str(label) for label in given.get("labels", [])],
                thresholds={name: float(value) for name, value in thresholds.items()},
                trained_on=str(given.get("trained_on", "")),
                history={name: list(map(float, values)) for name, values in history.items()},
                seen={take: int(last) for take, last in given.get("seen", {}).items()},
            )
        except InputError:
            raise
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise InputError(f"its metadata is damaged ({error!r})") from error
