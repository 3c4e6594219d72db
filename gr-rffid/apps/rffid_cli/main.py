"""Reads the command line, and turns errors into one line and an exit status."""

import argparse
import contextlib
import importlib
import os
import sys
from typing import NoReturn

from rffid.errors import InputError, RunError

COMMANDS = {
    "demo": "run the receivers on simulated scenes; no radio needed",
    "adsb": "decode ADS-B, and check each address by its RF fingerprint",
    "drone": "find 2.4 GHz bursts, name their links, and follow each controller",
    "capture": "record the raw stream as SigMF, to replay later",
    "simulate": "write a simulated scene as SigMF, with the truth as annotations",
    "import": "read a public data set into a folder of labelled bursts",
    "train": "train a model on labelled bursts",
    "evaluate": "test a model on labelled bursts",
    "enrol": "teach one controller's name, without training",
    "gallery": "list, inspect or forget known transmitters",
    "model": "describe a model, or annotate one that was made elsewhere",
    "watch": "show sensors' events in the terminal, as JSON, or to a command",
    "dashboard": "show sensors' events on a web page",
    "cot": "send sensors' events to TAK as Cursor-on-Target",
    "keys": "make CURVE keys, for events that cross a network",
    "grc": "open GNU Radio Companion so that it finds our blocks",
    "doctor": "check the installation, and say how to mend it",
}
_TRAINING = "import", "train", "evaluate", "model"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"{self.prog}: {message} (see {self.prog} --help)\n")


def main(argv: list[str] | None = None) -> int:
    argv = sys.argv[1:] if argv is None else argv
    parser = _Parser(prog="rffid", description="Tells who is really transmitting.")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    try:
        for name, summary in COMMANDS.items():
            command = commands.add_parser(name, help=summary, description=summary)
            # Only the chosen command is imported: some take a second, or need GNU Radio.
            if argv[:1] == [name]:
                module = importlib.import_module(f"rffid_cli.{name}")
                module.add_arguments(command)
                command.set_defaults(run=module.run)
        args = parser.parse_args(argv)
        args.run(args)
    except InputError as error:
        return _complain(error, 2)
    except ModuleNotFoundError as error:
        if argv[0] not in _TRAINING:
            raise
        return _complain(InputError(f"{error}; in the checkout, pip install '.[train]'"), 1)
    except BrokenPipeError:
        return 0  # whoever was reading has seen enough
    except (RunError, OSError) as error:
        return _complain(error, 1)
    except KeyboardInterrupt:
        return 130
    return 0


def enter() -> NoReturn:
    """The installed command. It skips destructors, in which a radio's driver can hang."""
    status = main()
    with contextlib.suppress(OSError):
        sys.stdout.flush()
    os._exit(status)


def _complain(error: Exception, status: int) -> int:
    print("rffid:", *str(error).splitlines(), file=sys.stderr)
    return status
