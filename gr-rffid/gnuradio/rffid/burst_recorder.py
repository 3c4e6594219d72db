"""The burst_recorder block."""

from pathlib import Path

from rffid.burst import Burst
from rffid.events import Event
from rffid.iq.burst_store import BurstStore

from ._flow import PduBlock


class burst_recorder(PduBlock):
    """Adds each burst to a labelled data set, and passes it on."""

    def __init__(
        self, folder: str | Path, label: str | None = None, most_megabytes: float = 2000
    ) -> None:
        super().__init__("burst_recorder")
        self._store = BurstStore(Path(folder), label or None, most_megabytes * 1e6)

    def handle(self, item: Burst) -> list[Burst]:
        if not self._store.is_full:
            self._store.add(item)
            if self._store.is_full:
                self._log.warn("the size limit is reached, so no more bursts are recorded")
        return [item]

    def handle_tick(self, status: Event) -> tuple[()]:
        if status["final"]:
            self._store.close()
        else:
            self._store.save()
        return ()
