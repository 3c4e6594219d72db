"""A board as tables for a terminal."""

from collections.abc import Iterable
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from rffid.events import Event
from rffid.monitor.board import Aircraft, Board, condition, printable

TROUBLES = ("overflows", "dropped", "errors")
_STYLES = {"match": "green", "mismatch": "bold red", "drone": "bold red", "unknown": "yellow"}


def plain(value: Any, spec: str = "", style: str = "") -> Text:
    return Text(printable("" if value is None else format(value, spec)), style)


def tables(board: Board, most_rows: int | None = None) -> RenderableType:
    with board.lock:
        aircraft = list(board.aircraft.values())
        emitters = list(board.emitters.values())
        alerts = list(board.alerts)
    parts: list[RenderableType] = []
    if aircraft:
        # Where not all fit, those with alerts and then the latest heard are shown.
        shown = sorted(aircraft, key=lambda each: (not each.alerts, -each.seen))[:most_rows]
        shown.sort(key=lambda each: each.icao)
        headings = "Address Callsign Feet Knots SNR Frames Mismatches Score Verdict"
        parts.append(_table(headings, map(_aircraft_row, shown)))
    if emitters:
        latest = sorted(emitters[::-1][:most_rows], key=lambda each: each["emitter"])
        headings = "Sensor Emitter Link Category Since Period Channels Bursts State"
        parts.append(_table(headings, map(_emitter_row, latest)))
    parts += map(_alert_line, alerts[-5:] if most_rows else alerts)
    return Group(*parts)


def health(board: Board) -> RenderableType:
    """A line for each receiver of each sensor."""
    with board.lock:
        statuses = list(board.statuses.values())
    troubles = ", ".join(f"{name} {count:,}" for name, count in (+board.troubles).items())
    return Group(
        *map(_health_line, statuses), *([plain(troubles, style="yellow")] if troubles else [])
    )


def _health_line(status: Event) -> Text:
    state = condition(status)
    facts = [f"{status['sensor']} {status['receiver']}: {state}", f"{status['rate'] / 1e6:g} MS/s"]
    facts += [f"noise {status['noise_dbfs']:.0f} dBFS"] if status["noise_dbfs"] else []
    facts += [f"hears {status['heard']:.0%} of the time"] if status["heard"] < 0.99 else []
    facts += [f"{name} {status[name]:,}" for name in TROUBLES if status[name]]
    return plain(", ".join(facts), style={"ok": "", "stale": "bold red"}.get(state, "yellow"))


def _table(headings: str, rows: Iterable[list[Text]]) -> Table:
    table = Table(*headings.split(), box=None, header_style="bold underline", pad_edge=False)
    for row in rows:
        table.add_row(*row)
    return table


def _aircraft_row(aircraft: Aircraft) -> list[Text]:
    return [
        plain(aircraft.icao, style="bold red" if aircraft.alerts else ""),
        *(plain(aircraft.details.get(name)) for name in ("callsign", "altitude", "groundspeed")),
        plain(aircraft.snr_db, ".0f"),
        plain(aircraft.frames),
        plain(aircraft.mismatches),
        plain(aircraft.score, "+.1f"),
        plain(aircraft.verdict, style=_STYLES.get(aircraft.verdict, "dim")),
    ]


def _emitter_row(emitter: Event) -> list[Text]:
    period = emitter["period_s"]
    return [
        plain(emitter["sensor"]),
        plain(emitter["emitter"]),
        plain(emitter["unit"] or emitter["label"]),
        plain(emitter["category"], style=_STYLES.get(emitter["category"], "")),
        plain(_moment(emitter["first_time"], emitter["first_sample"])),
        plain(period and f"{period * 1e3:.2f} ms"),
        plain(len(emitter["channels_hz"])),
        plain(emitter["bursts"]),
        plain(emitter["state"]),
    ]


def _alert_line(alert: Event) -> Text:
    moment = _moment(alert["time"], alert["sample"])
    reason = alert["reason"].replace("_", " ")
    return plain(f"ALERT {alert['icao']}: {reason} at {moment}", style="bold red")


def _moment(time: str | None, sample: int) -> str:
    return f"{time[11:19]} UTC" if time else f"sample {sample:,}"
