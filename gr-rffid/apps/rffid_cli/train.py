"""rffid train"""

import argparse
import os
from dataclasses import replace
from pathlib import Path

from rffid.denoise import Denoiser
from rffid.errors import InputError
from rffid.training.architectures import Architecture, architecture_for
from rffid.training.data_set import DataSet
from rffid.training.fitting import Trainer
from rffid.training.splits import FEWEST, Split, split, usable
from rffid_cli import display, options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folders", type=Path, nargs="+", metavar="DIR", help="of labelled bursts")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE.onnx")
    parser.add_argument("--force", action="store_true", help="replace that file")
    parser.add_argument(
        "--arch", default="default", metavar="NAME", help="default, cel, elwam or elvm"
    )
    parser.add_argument("--seed", type=options.count, default=0)
    parser.add_argument(
        "--min-snr", type=float, default=0, metavar="DB", help="leave out weaker bursts; default: 0"
    )
    parser.add_argument(
        "--min-bursts",
        type=options.count,
        default=FEWEST,
        metavar="N",
        help=f"leave out labels with fewer; default and least: {FEWEST}",
    )
    recipe = parser.add_argument_group("changes to the architecture's own recipe")
    recipe.add_argument("--epochs", type=options.natural, metavar="N")
    recipe.add_argument("--batch", type=options.natural, metavar="N")
    recipe.add_argument("--augment", action=argparse.BooleanOptionalAction)
    recipe.add_argument("--denoise", action=argparse.BooleanOptionalAction)


def run(args: argparse.Namespace) -> None:
    options.check_new_file(args.out, args.force)
    is_first_worker = os.getenv("RANK", "0") == "0"
    note = display.note if is_first_worker else lambda text: None
    data = DataSet.open(args.folders)
    architecture = _recipe(architecture_for(data.receiver, args.arch), args)
    kept = usable(data, args.min_snr, args.min_bursts)
    parts = split(kept)
    note(_about(data, kept, parts))

    checkpoint = Path(f"{args.out}.checkpoint")
    trainer = Trainer(architecture, parts, args.seed, checkpoint)
    if trainer.epochs_done:
        note(f"Resuming after epoch {trainer.epochs_done}")
    done = trainer.steps * trainer.epochs_done // architecture.epochs
    with display.progress(
        f"Training on {trainer.device}", trainer.steps, done, is_first_worker
    ) as advance:
        for history in trainer.fit(advance):
            loss, validation_loss, accuracy = (values[-1] for values in history.values())
            note(
                f"Epoch {trainer.epochs_done}/{architecture.epochs}: loss {loss:.3f}; "
                f"on validation data {validation_loss:.3f}, and {accuracy:.1%} right"
            )
    if is_first_worker:
        trainer.result().export(args.out)
        checkpoint.unlink()
        note(f"Wrote {args.out}. rffid evaluate tests it on the bursts that were held out.")


def _recipe(own: Architecture, args: argparse.Namespace) -> Architecture:
    denoise = own.card.denoise
    if args.denoise is not None:
        denoise = (denoise or Denoiser()) if args.denoise else None
    if args.batch == 1:
        raise InputError("--batch is 2 or more")
    return replace(
        own,
        card=replace(own.card, denoise=denoise),
        epochs=args.epochs or own.epochs,
        batch=args.batch or own.batch,
        augments=own.augments if args.augment is None else args.augment,
    )


def _about(data: DataSet, kept: DataSet, parts: Split) -> str:
    lines = [
        f"{len(kept.counts)} labels: {len(parts.training):,} bursts train, "
        f"{len(parts.validation):,} validate and {len(parts.test):,} are held out."
    ]
    if len(kept) < len(data):
        labels = len(data.counts) - len(kept.counts)
        lines += [
            f"Left out as too weak or too few: {len(data) - len(kept):,} bursts, {labels} labels."
        ]
    if parts.by_time:
        some = ", ".join(parts.by_time[:8]) + (" and others" if parts.by_time[8:] else "")
        lines += [
            f"Split by time with a gap, for want of a second recording: {some}. "
            "Their figures will flatter the model."
        ]
    return "\n".join(lines)
