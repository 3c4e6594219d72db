"""An evaluation as one HTML file that needs nothing else."""

import base64
import io
from collections import Counter
from collections.abc import Iterator
from importlib import resources

import jinja2
import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from sklearn.decomposition import PCA

from rffid.model import UNKNOWN
from rffid.training.evaluation import Evaluation

_MOST_CLASSES, _MOST_POINTS = 30, 3000  # that a plot can show
_WEAK_DB = 5
_STYLE = {"text.parse_math": False, "font.size": 9}


def report(evaluation: Evaluation, title: str) -> str:
    with matplotlib.rc_context(_STYLE):  # type: ignore[arg-type]
        plots = [(caption, _data_uri(figure)) for caption, figure in _plots(evaluation)]
    page = resources.files(__package__).joinpath("report.html").read_text()
    template = jinja2.Template(page, autoescape=True, trim_blocks=True)
    return str(template.render(title=title, evaluation=evaluation, plots=plots))


def _plots(evaluation: Evaluation) -> Iterator[tuple[str, Figure]]:
    if history := evaluation.model.card.history:
        figure, axes = _axes("Epoch", "Loss")
        for name in sorted(history.keys() & {"loss", "validation_loss"}):
            axes.plot(np.arange(len(history[name])) + 1, history[name], ".-", label=name)
        axes.legend()
        yield "Loss curves", figure
    yield "Accuracy against SNR, with noise added", _curve("SNR (dB)", evaluation.by_snr())
    offsets = {hz / 1e3: share for hz, share in evaluation.by_offset().items()}
    yield "Accuracy against carrier offset", _curve("Offset added (kHz)", offsets)
    if open_set := evaluation.open_set:
        figure, axes = _axes("Strangers accepted", "Known bursts accepted")
        axes.plot(open_set.false_rate, open_set.true_rate)
        yield f"Open-set ROC, area {open_set.area:.3f}. Strangers: {open_set.strangers}", figure
    shown = sorted(label for label, _ in Counter(evaluation.truth).most_common(_MOST_CLASSES))
    yield "Confusion matrix, as recorded", _matrix(evaluation.confusion(), shown)
    yield f"Confusion matrix at {_WEAK_DB} dB", _matrix(evaluation.confusion(_WEAK_DB), shown)
    yield from _components(evaluation, shown)


def _axes(across: str, up: str) -> tuple[Figure, Axes]:
    figure = Figure((5.5, 4), layout="constrained")
    return figure, figure.add_subplot(xlabel=across, ylabel=up)


def _curve(across: str, points: dict[float, float]) -> Figure:
    figure, axes = _axes(across, "Accuracy (%)")
    axes.plot(list(points), 100 * np.array(list(points.values())), ".-")
    axes.set_ylim(-2, 102)
    return figure


def _matrix(counts: Counter[tuple[str, str]], labels: list[str]) -> Figure:
    answers = [*(each for each in labels if each != UNKNOWN), UNKNOWN]
    table = np.array([[counts[truth, named] for named in answers] for truth in labels])
    figure, axes = _axes("Answer", "Truth")
    shares = table / np.maximum(table.sum(1, keepdims=True), 1)
    figure.colorbar(axes.imshow(shares, "Blues", vmin=0, vmax=1, aspect="auto"))
    axes.set_xticks(range(len(answers)), answers, rotation=90, fontsize=7)
    axes.set_yticks(range(len(labels)), labels, fontsize=7)
    return figure


def _components(evaluation: Evaluation, labels: list[str]) -> Iterator[tuple[str, Figure]]:
    step = len(evaluation.truth) // _MOST_POINTS + 1
    points, truth = evaluation.answers.points[::step], evaluation.truth[::step]
    # Two classes give too few dimensions by themselves.
    padded = np.pad(points, ((0, 4 * (len(points) < 4)), (0, 4)))
    with np.errstate(invalid="ignore"):
        components = PCA(4, svd_solver="full").fit_transform(padded)[: len(points)]
    groups = [components[truth == label] for label in labels]
    figure = Figure((5.5, 4), layout="constrained")
    space = figure.add_subplot(projection="3d", xlabel="PC 1", ylabel="PC 2", zlabel="PC 3")
    colours = matplotlib.colormaps["turbo"](np.linspace(0.05, 0.95, len(labels)))
    dots = [
        space.scatter(*each.T[:3], s=4, color=hue)
        for each, hue in zip(groups, colours, strict=True)
    ]
    figure.legend(dots, labels, fontsize=6, loc="outside right upper")
    yield "PCA scatter of the model's outputs", figure
    figure = Figure((5.5, 4), layout="constrained")
    for index, axes in enumerate(figure.subplots(4, sharex=True)):
        axes.boxplot([each[:, index] for each in groups], showfliers=False)
        axes.set_ylabel(f"PC {index + 1}")
    axes.set_xticks(np.arange(len(labels)) + 1, labels, rotation=90, fontsize=7)
    yield "PCA box plots", figure


def _data_uri(figure: Figure) -> str:
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=130)
    return "data:image/png;base64," + base64.b64encode(image.getvalue()).decode()
