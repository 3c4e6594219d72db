"""rffid import"""

import argparse
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from rffid.errors import InputError, RunError
from rffid.training.importers.jobs import KINDS, Job, Outcome, import_file, jobs_for
from rffid_cli import display


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("kind", choices=KINDS, metavar="KIND", help="one of: %(choices)s")
    parser.add_argument("path", type=Path, metavar="PATH", help="its folder, or one file")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR")
    parser.add_argument(
        "--scheduler", metavar="ADDRESS", help="of a Dask cluster that sees the same files"
    )


def run(args: argparse.Namespace) -> None:
    jobs = jobs_for(args.kind, args.path, args.out)
    outcomes = _on_cluster(jobs, args.scheduler) if args.scheduler else map(import_file, jobs)
    counts, skipped, present = Counter[str](), 0, 0
    with display.progress("Importing", len(jobs)) as advance:
        for outcome in outcomes:
            counts += outcome.counts
            present += outcome.was_there
            if outcome.skipped:
                skipped += 1
                display.note(f"Skipped {outcome.path}: {outcome.skipped}")
            advance()
    if skipped == len(jobs):
        raise InputError(f"none of the {len(jobs):,} files could be read as {args.kind}")
    display.table(
        ("Label", "Bursts"), [(label, f"{count:,}") for label, count in sorted(counts.items())]
    )
    display.note(
        f"Imported {counts.total():,} bursts from {len(jobs) - skipped - present:,} files; "
        f"{skipped:,} skipped, {present:,} there already."
    )


def _on_cluster(jobs: list[Job], address: str) -> Iterator[Outcome]:
    try:
        from distributed import Client, KilledWorker, as_completed
    except ModuleNotFoundError as error:
        raise InputError(f"{error}; in the checkout, pip install '.[cluster]'") from error
    try:
        client = Client(address, timeout=10)
    except (OSError, ValueError) as error:
        raise InputError(f"can't reach a Dask scheduler at {address}: {error}") from error
    with client:
        try:
            for future in as_completed(client.map(import_file, jobs, pure=False)):
                yield future.result()
        except KilledWorker as error:
            raise RunError(f"a worker died; run the import again to go on ({error})") from error
