"""What the two papers' experiments share: the data, the trainer and the tables."""

import argparse
import json
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
import torch

from rffid.model import Model
from rffid.training.data_set import DataSet
from rffid.training.feeding import Feed
from rffid.training.fitting import Trainer
from rffid.training.impairments import at_snr
from rffid.training.splits import split, usable

SNRS_DB = (0, 5, 10, 20, 30)
_TIMED = 500


def options(description, methods):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folders", type=Path, nargs="+", metavar="DIR")
    parser.add_argument(
        "--keep",
        type=Path,
        required=True,
        metavar="DIR",
        help="for checkpoints, models and results; what is there isn't done again",
    )
    parser.add_argument("--only", nargs="*", choices=methods, default=methods, metavar="METHOD")
    parser.add_argument("--scale", type=float, default=1, help="of each method's training budget")
    return parser


def noisy(data, snr_db, to_own_band=lambda fields: 0):
    """Each burst with its own noise, the same for every method; `None` is 0 to 30 dB."""

    def alter(burst, entry):
        rng = np.random.default_rng([int(entry.take, 16), entry.position])
        drawn_db = rng.uniform(min(SNRS_DB), max(SNRS_DB))
        wanted_db = drawn_db if snr_db is None else snr_db
        return at_snr(burst, wanted_db + to_own_band(burst.fields), rng)

    return data.altered(alter)


class Experiment:
    def __init__(self, args, to_own_band=lambda fields: 0):
        self._args = args
        self.split = split(usable(DataSet.open(args.folders), 0, 0))
        self.tests = {f"{each} dB": noisy(self.split.test, each, to_own_band) for each in SNRS_DB}
        self._taught = self.split._replace(
            training=noisy(self.split.training, None, to_own_band),
            validation=noisy(self.split.validation, None, to_own_band),
        )
        args.keep.mkdir(parents=True, exist_ok=True)
        sizes = (f"{len(part):,}" for part in self.split[:3])
        print("{} bursts train, {} validate and {} test.".format(*sizes))

    def results(self, methods, exported):
        """The wrong answers in each test, by row. A method may give several rows."""
        rows = {}
        for name, architecture in methods.items():
            kept = self._args.keep / f"{name}.json"
            if name in self._args.only and not kept.exists():
                kept.write_text(json.dumps(self._run(name, architecture, name in exported)))
            rows |= json.loads(kept.read_text()) if kept.exists() else {}
        return rows

    def _run(self, name, architecture, is_exported):
        per_epoch = max(round(architecture.per_epoch * self._args.scale), architecture.batch)
        architecture = replace(architecture, per_epoch=per_epoch)
        trainer = Trainer(architecture, self._taught, 0, self._args.keep / f"{name}.checkpoint")
        started = time.process_time()
        for history in trainer.fit():
            print(
                name,
                trainer.epochs_done,
                {key: each[-1] for key, each in history.items()},
                flush=True,
            )
        cost = {
            "minutes": (time.process_time() - started) / 60,
            "examples": per_epoch * architecture.epochs,
        }
        trained = trainer.result()
        if is_exported:
            trained.export(self._args.keep / f"{name}.onnx")
        rows = {}
        for test, data in self.tests.items():
            for row, wrong in _errors(name, trained, architecture, data).items():
                rows.setdefault(row, dict(cost))[test] = wrong
        return rows

    def microseconds(self, name):
        """From a finder's burst to its label: denoising, front end and ONNX Runtime."""
        if not (path := self._args.keep / f"{name}.onnx").exists():
            return None
        model, data = Model(path), self.tests["20 dB"].thinned(_TIMED)
        bursts, times = [data[index] for index in range(len(data))], []
        for _ in range(3):
            started = time.perf_counter()
            for burst in bursts:
                model.infer([model.card.denoised(burst)])
            times.append((time.perf_counter() - started) / len(bursts))
        return round(1e6 * min(times))

    def table(self, rows, tests, **more):
        """Accuracy and, in brackets, the count of wrong answers."""
        print("\n| Method |", " | ".join([*tests, *more]), "|")
        print("|---|" + "--:|" * (len(tests) + len(more)))
        for name, row in rows.items():
            shares = {test: 100 - 100 * row[test] / len(self.tests[test]) for test in tests}
            cells = [f"{shares[test]:.2f} % ({row[test]})" for test in tests]
            cells += [str(column(name, row) or "") for column in more.values()]
            print(f"| {name} |", " | ".join(cells), "|")


def budget(name, row):
    return f"{row['examples'] / 1e3:,.0f}k in {row['minutes']:.0f} min"


@torch.no_grad()
def _errors(name, trained, architecture, data):
    """The task is the papers': name one of the classes, so `unknown` is no answer."""
    network, labels, errors = trained.network.eval(), trained.card.labels, {}
    for inputs, classes in Feed(data, labels, architecture):
        has_views = hasattr(network, "views")
        views = network.views(inputs) if has_views else {name: network(*inputs)[0]}
        for row, logits in views.items():
            named = logits[:, : len(labels) - network.rejects].argmax(1)
            errors[row] = errors.get(row, 0) + int((named != classes).sum())
    return errors
