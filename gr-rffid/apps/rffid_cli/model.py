"""rffid model"""

import argparse
from collections.abc import Mapping
from pathlib import Path

from rffid.card import Card
from rffid.errors import InputError
from rffid.model import SHIPPED, Model
from rffid_cli import display, options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(title="actions", metavar="ACTION", required=True)
    describe = actions.add_parser("describe", help="say what a model takes and gives")
    describe.add_argument("model", metavar="FILE.onnx", help="or adsb or drone, for a shipped one")
    describe.set_defaults(action=_describe)

    annotate = actions.add_parser("annotate", help="let the blocks run an ONNX file made elsewhere")
    annotate.add_argument("model", type=Path, metavar="FILE.onnx")
    annotate.add_argument("--out", type=Path, required=True, metavar="NEW.onnx")
    annotate.add_argument("--force", action="store_true", help="replace that file")
    annotate.add_argument("--receiver", choices=SHIPPED, required=True)
    annotate.add_argument("--rate", type=options.hertz, help="of the samples that it takes")
    annotate.add_argument("--front-end", default="iq", metavar="NAME", help="default: iq")
    annotate.add_argument("--front-end-version", type=options.natural, default=1, metavar="N")
    annotate.add_argument(
        "--labels",
        nargs="+",
        default=[],
        metavar="LABEL",
        help="in its order; none for an embedding",
    )
    annotate.add_argument(
        "--confidence", type=float, default=0.5, help="under which it says unknown; default: 0.5"
    )
    annotate.set_defaults(action=_annotate)


def run(args: argparse.Namespace) -> None:
    args.action(args)


def _describe(args: argparse.Namespace) -> None:
    model = Model.for_receiver(args.model, None) if args.model in SHIPPED else Model(args.model)
    card = model.card
    rows = {
        "Receiver": card.receiver,
        "Front end": f"{card.front_end}, version {card.front_end_version}",
        "Settings": _listed(card.settings),
        "Denoising": str(card.denoise or "none"),
        "Inputs": _listed({name: list(shape) for name, shape in card.front.shapes.items()}),
        "Outputs": ", ".join(model.outputs),
        "Labels": ", ".join(card.labels),
        "Thresholds": _listed(card.thresholds),
        "Trained on": card.trained_on,
        "Last epoch": _listed({name: each[-1] for name, each in card.history.items() if each}),
        "Digest": model.digest,
    }
    display.facts(rows)


def _listed(values: Mapping[str, object]) -> str:
    return ", ".join(f"{name} {value}" for name, value in values.items())


def _annotate(args: argparse.Namespace) -> None:
    from rffid.training.annotation import annotate  # describing needs no onnx package

    options.check_new_file(args.out, args.force)
    if (args.front_end == "iq") != bool(args.rate):
        raise InputError("the iq front end needs --rate, and no other takes it")
    if not 0 <= args.confidence <= 1:
        raise InputError("--confidence is from 0 to 1")
    card = Card(
        args.receiver,
        args.front_end,
        args.front_end_version,
        settings={"rate": args.rate} if args.rate else {},
        labels=args.labels,
        thresholds={"confidence": args.confidence} if args.labels else {},
    )
    annotate(args.model, card, args.out)
    display.note(f"Wrote {args.out}")
