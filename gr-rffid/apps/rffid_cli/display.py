"""What a person at the terminal sees during and after a run."""

import contextlib
import functools
import io
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from typing import BinaryIO, ClassVar

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress import Progress
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from rffid.events import Batch
from rffid.monitor.board import MOST_ROWS, Board, printable
from rffid.monitor.terminal import TROUBLES, health, tables
from rffid.timeline import Timeline

_NO_FRAMES = (
    "If aircraft should be there, check that --rate, --format and --freq are those of the "
    "samples, and for a radio its antenna and --gain."
)


def note(text: str) -> None:
    print(text, file=sys.stderr)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    """On stdout. Cells are users' text, so none is read as markup."""
    laid_out = Table(*headings, box=None, pad_edge=False, show_header=any(headings))
    for row in rows:
        laid_out.add_row(*(Text(printable(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 10_000).print(laid_out, "")


def facts(rows: dict[str, str]) -> None:
    table(("", ""), [row for row in rows.items() if row[1]])


@contextlib.contextmanager
def progress(
    title: str, total: int, done: int = 0, shown: bool = True
) -> Iterator[Callable[..., None]]:
    """A bar, on a terminal. Yields the function that advances it."""
    console = Console(stderr=True)
    with Progress(
        console=console, transient=True, disable=not (shown and console.is_terminal)
    ) as bar:
        yield functools.partial(bar.advance, bar.add_task(title, total=total, completed=done))


def live(
    board: Board, timeline: Timeline, length: int | None, shown: bool
) -> contextlib.AbstractContextManager[object]:
    if not shown:
        return contextlib.nullcontext()
    console = Console(stderr=True)

    def picture() -> RenderableType:
        heard = f"{timeline.samples / timeline.stretch.rate:,.1f} s of signal"
        bar = [ProgressBar(length, timeline.samples, width=60)] if length else []
        return Group(tables(board, max(console.height - 11, 3)), "", health(board), heard, *bar)

    return Live(get_renderable=picture, console=console, transient=True)


def final_tables(board: Board, stdout: BinaryIO) -> None:
    text = io.TextIOWrapper(stdout, errors="replace")
    Console(file=text, width=None if text.isatty() else 200).print(tables(board))
    text.detach()


def summary(board: Board, elapsed_s: float) -> None:
    counts = board.counts
    for status in board.statuses.values():
        if status["receiver"] == "adsb":
            aircraft = f"{_floor_of(board.aircraft)}{len(board.aircraft):,} aircraft"
            found = f"{counts['adsb.frame']:,} frames from {aircraft}"
            found += f", {_counted(counts['adsb.alert'], 'alert')}"
        else:
            drones = sum(each["category"] == "drone" for each in board.emitters.values())
            found = f"{counts['drone.burst']:,} bursts, {_floor_of(board.emitters)}"
            found += _counted(drones, "drone emitter")
        troubles = [name for name in TROUBLES if status[name]]
        note(
            f"{found} in {status['samples'] / status['rate']:,.2f} s of signal"
            f" (took {elapsed_s:,.2f} s)"
            + "".join(f"; {name}: {status[name]:,}" for name in troubles)
        )
        if status["receiver"] == "adsb" and not counts["adsb.frame"]:
            note(_NO_FRAMES)


def _floor_of(rows: Sized) -> str:
    """A board that is full has forgotten its oldest rows."""
    return "at least " if len(rows) == MOST_ROWS else ""


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


class HealthNotes:
    """An `Outlet` that says when a radio needs its gain or its antenna seen to."""

    _ADVICE: ClassVar = {
        "ok": "The radio's level is fine again.",
        "deaf": "The radio hears almost nothing: check the antenna, or raise --gain.",
        "saturated": "The radio is saturated: lower --gain.",
    }

    def __init__(self) -> None:
        self._health = "ok"

    def send(self, batch: Batch) -> None:
        for event, _ in batch:
            if event["type"] == "status" and not event["final"] and event["health"] != self._health:
                self._health = event["health"]
                note(self._ADVICE[self._health])

    def close(self) -> None:
        """There is nothing to release."""
