"""rffid gallery"""

import argparse
import contextlib
from pathlib import Path

from rffid.errors import InputError
from rffid.events import rfc3339
from rffid.gallery import Entry, Gallery, default_path
from rffid_cli import display


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    for name, action, summary in (
        ("list", _list, "show every aircraft and enrolled unit"),
        ("inspect", _inspect, "show what is kept of one"),
        ("forget", _forget, "remove one; an aircraft is then learnt anew"),
    ):
        each = actions.add_parser(name, help=summary, description=summary)
        if action is not _list:
            each.add_argument("name", metavar="NAME", help="an address, or a unit's name")
        each.add_argument("--gallery", type=Path, metavar="FILE", help="default: your own")
        each.set_defaults(action=action)


def run(args: argparse.Namespace) -> None:
    with contextlib.closing(Gallery(args.gallery or default_path(), create=False)) as gallery:
        args.action(gallery, args)


def _list(gallery: Gallery, args: argparse.Namespace) -> None:
    display.table(
        ("Name", "Receiver", "Settings", "Bursts", "Last heard"),
        [
            (key.name, key.receiver, key.settings, f"{template.taught:,}", _minute(heard))
            for key, _, template, _, heard in gallery.entries()
        ],
    )


def _inspect(gallery: Gallery, args: argparse.Namespace) -> None:
    for entry in _named(gallery, args.name):
        kept = [fields for _, fields in gallery.bursts(entry.key)]
        facts = {
            "Name": entry.key.name,
            "Receiver": entry.key.receiver,
            "Settings": entry.key.settings,
            "Added": _minute(entry.added),
            "Last heard": _minute(entry.heard),
            "Taught by": f"{entry.template.taught:,} bursts",
            "Model": entry.model,
            "Kept bursts' SNR": ", ".join(f"{each['snr_db']:.0f}" for each in kept) + " dB",
            "Kept frames": " ".join(
                each["message"].hex().upper() for each in kept if "message" in each
            ),
        }
        display.facts(facts)


def _forget(gallery: Gallery, args: argparse.Namespace) -> None:
    name = _named(gallery, args.name)[0].key.name
    gallery.forget(name)
    display.note(f"Forgot {name}")


def _named(gallery: Gallery, name: str) -> list[Entry]:
    """An address may be typed in lower case."""
    entries = name and (gallery.entries(name=name) or gallery.entries("adsb", name.upper()))
    if not entries:
        raise InputError(f"{gallery.path} has no entry named {name}")
    return entries


def _minute(unix_time: float) -> str:
    return f"{rfc3339(unix_time)}"[:16] + "Z"
