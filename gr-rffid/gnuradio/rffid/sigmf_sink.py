"""The sigmf_sink block."""

from pathlib import Path
from typing import Any

from rffid.arrays import Samples
from rffid.iq.recording import Capture
from rffid.iq.sigmf import SigmfWriter

from ._stream_sink import StreamSink, Tags


class sigmf_sink(StreamSink):
    """Writes the raw stream, with a new capture after each gap. `about` joins its metadata."""

    def __init__(
        self,
        name: str | Path,
        rate: float,
        freq: float | None = None,
        live: bool = False,
        gapped: bool = False,
        about: dict[str, Any] | None = None,
    ) -> None:
        super().__init__("sigmf_sink", rate, freq, live, gapped)
        self.writer = SigmfWriter(Path(name), rate, about or {})
        self.captures: list[Capture] = []
        self._next_save = 0.0

    def take(self, samples: Samples, tags: Tags) -> None:
        for stretch, _ in self.timeline.advance(len(samples), tags):
            if stretch:
                self.captures.append(Capture(stretch.sample, stretch.freq, stretch.time))
        self.writer.write(samples)
        # The metadata is kept fresh, so that a crash leaves a recording that opens.
        if self.timeline.samples > self._next_save:
            self._next_save += self.timeline.stretch.rate
            self.writer.describe(self.captures)

    def finish(self) -> None:
        self.writer.describe(self.captures)
        self.writer.close()
