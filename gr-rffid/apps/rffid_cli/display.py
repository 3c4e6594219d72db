"""What a person at the terminal sees during and after a run."""

import contextlib
import io
import sys
from typing import BinaryIO

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress_bar import ProgressBar

from rffid.monitor.board import Board
from rffid.monitor.terminal import tables
from rffid.stream import Stream


def note(text: str) -> None:
    print(text, file=sys.stderr)


def live(
    board: Board, stream: Stream, length: int | None, shown: bool
) -> contextlib.AbstractContextManager[object]:
    if not shown:
        return contextlib.nullcontext()
    console = Console(stderr=True)

    def picture() -> RenderableType:
        heard = f"{stream.samples / stream.rate:,.1f} s at {stream.rate / 1e6:g} MS/s"
        bar = [ProgressBar(length, stream.samples, width=60)] if length else []
        return Group(tables(board, max(console.height - 10, 3)), "", heard, *bar)

    return Live(get_renderable=picture, console=console, transient=True)


def final_tables(board: Board, stdout: BinaryIO) -> None:
    text = io.TextIOWrapper(stdout, errors="replace")
    Console(file=text, width=None if text.isatty() else 200).print(tables(board))
    text.detach()


def summary(board: Board, elapsed_s: float) -> None:
    counts = board.counts
    for status in board.statuses.values():
        if status["receiver"] == "adsb":
            found = f"{counts['adsb.frame']:,} frames from {len(board.aircraft):,} aircraft"
            found += f", {_counted(counts['adsb.alert'], 'alert')}"
        else:
            drones = sum(each["category"] == "drone" for each in board.emitters.values())
            found = f"{counts['drone.burst']:,} bursts, {_counted(drones, 'drone emitter')}"
        troubles = [name for name in ("overflows", "dropped", "errors") if status[name]]
        note(
            f"{found} in {status['samples'] / status['rate']:,.2f} s of signal"
            f" (took {elapsed_s:,.2f} s)"
            + "".join(f"; {name}: {status[name]:,}" for name in troubles)
        )


def _counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
