"""The burst_recorder block."""

from collections.abc import Iterable
from pathlib import Path

from rffid.burst import Burst
from rffid.dominant import Dominant
from rffid.events import Event
from rffid.iq.burst_store import BurstStore

from ._flow import PduBlock


class burst_recorder(PduBlock):
    """Adds bursts to a data set, and passes them all on.

    With a `label`, it records only the strongest transmitter.
    """

    def __init__(
        self, folder: str | Path, label: str | None = None, most_megabytes: float = 2000
    ) -> None:
        super().__init__("burst_recorder")
        self._folder = folder
        self._store = BurstStore(Path(folder), label or None, most_megabytes * 1e6)
        self._dominant = Dominant(label) if label else None

    def handle(self, item: Burst) -> list[Burst]:
        if self._dominant and not self._store.is_full:
            self._dominant.add(item)
        else:
            self._record([item])
        return [item]

    def handle_tick(self, status: Event) -> tuple[()]:
        if self._dominant:
            self._record(self._dominant.sift(status["samples"] / status["rate"], status["final"]))
        if status["final"]:
            self._store.close()
        else:
            self._store.save()
        return ()

    def report(self) -> str:
        discarded = f", and {self._dominant.report()}" if self._dominant else ""
        return f"Recorded {self._store.count:,} bursts in {self._folder}{discarded}."

    def _record(self, bursts: Iterable[Burst]) -> None:
        for burst in bursts:
            if not self._store.is_full:
                self._store.add(burst.as_found)
                if self._store.is_full:
                    self._log.warn("the size limit is reached, so no more bursts are recorded")
