"""rffid evaluate"""

import argparse
from pathlib import Path

from rffid.errors import InputError
from rffid.model import Model
from rffid.training.data_set import DataSet
from rffid.training.evaluation import Evaluation
from rffid_cli import display, options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, metavar="FILE.onnx")
    parser.add_argument("folders", type=Path, nargs="+", metavar="DIR", help="of labelled bursts")
    parser.add_argument("--report", type=Path, metavar="FILE.html", help="with plots")


def run(args: argparse.Namespace) -> None:
    if args.report:
        options.check_new_file(args.report, args.report.suffix.lower() in (".html", ".htm"), "")
    model, data = Model(args.model), DataSet.open(args.folders)
    if data.receiver != model.card.receiver:
        raise InputError(
            f"the model is for {model.card.receiver} bursts, and these are {data.receiver}"
        )
    evaluation = Evaluation(model, data)
    if evaluation.left_out:
        display.note(f"Left out {evaluation.left_out:,} bursts that taught the model.")
    display.table(
        ("Label", "Precision", "Recall", "F1", "Bursts"),
        [
            (label, *map(_percent, shares), f"{bursts:,}")
            for label, *shares, bursts in evaluation.classes
        ],
    )
    figures = {"Accuracy": evaluation.accuracy} | evaluation.controls
    if evaluation.open_set and not evaluation.is_known.all():
        figures["Area under the open-set ROC"] = evaluation.open_set.area
    display.table(("", ""), [(name, _percent(share)) for name, share in figures.items()])
    if args.report:
        from rffid.training.report import report  # matplotlib takes a second to import

        args.report.write_text(report(evaluation, args.model.name), "utf-8")
        display.note(f"Wrote {args.report}")


def _percent(share: float) -> str:
    return f"{100 * share:.1f} %"
