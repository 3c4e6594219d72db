"""rffid grc"""

import argparse
import os
import shutil
import sys
from pathlib import Path

import rffid
from rffid.errors import InputError
from rffid.resources import FLOWGRAPHS, GRC_BLOCKS


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shipped = ", ".join(sorted(path.stem for path in FLOWGRAPHS.glob("*.grc")))
    parser.add_argument("file", nargs="?", metavar="FILE.grc", help=f"yours, or one of: {shipped}")
    parser.add_argument(
        "--compile", metavar="DIR", help="write it as a Python script, with no window"
    )


def run(args: argparse.Namespace) -> None:
    files = [str(_locate(args.file))] if args.file else []
    if args.compile and not files:
        raise InputError("say which flowgraph to compile")
    name, words = ("grcc", ["-o", args.compile]) if args.compile else ("gnuradio-companion", [])
    if args.compile:
        Path(args.compile).mkdir(parents=True, exist_ok=True)
    # Those of the interpreter that our environment is built over come first.
    program = shutil.which(name, path=f"{sys.base_prefix}/bin") or shutil.which(name)
    if program is None:
        raise InputError(f"{name} isn't installed; see rffid doctor")
    _prepend("GRC_BLOCKS_PATH", GRC_BLOCKS)
    _prepend("PYTHONPATH", Path(rffid.__file__).parents[1])
    # Companion runs flowgraphs with its own interpreter, so that has to be ours.
    os.execv(sys.executable, [sys.executable, program, *words, *files])


def _locate(name: str) -> Path:
    for path in (Path(name), FLOWGRAPHS / name, FLOWGRAPHS / f"{name}.grc"):
        if path.is_file():
            return path.resolve()
    raise InputError(f"there is no flowgraph {name}; rffid grc --help lists ours")


def _prepend(variable: str, folder: Path) -> None:
    os.environ[variable] = os.pathsep.join(filter(None, [str(folder), os.environ.get(variable)]))
