"""SameClassClassifier, beside a fit on labels and beside itself on fewer classes."""

import warnings
from functools import partial

import numpy as np
from sklearn.linear_model import LogisticRegressionCV

from benchmarks.data.class_tasks import ClassTask, blobs, photos, separate_blobs
from benchmarks.report import print_figure
from benchmarks.speed.timing import cpu_seconds
from skweak_pairs import SameClassClassifier


def same_or_different(folder: str | None, repeats: range) -> None:
    """Linear fits on 30 classes beside 3, and on people's answers about dogs."""
    for name, task in {"separate": separate_blobs, "overlapping": blobs}.items():
        fits = {n: _fit(task(n, 0)) for n in (3, 30)}
        seconds = cpu_seconds(fits, repeats)
        print_figure(f"3 {name} classes: CPU seconds", seconds[3])
        print_figure("  30 classes over that", seconds[30] / seconds[3], high=20)
    if folder:
        ours, theirs = np.mean(
            [_times(photos("dogs", folder, s), repeats) for s in range(5)], 0
        )
        print_figure("Dogs, CPU seconds", ours)
        print_figure("  over LogisticRegressionCV's on labels", ours / theirs, high=5)


def _fit(task: ClassTask) -> partial:
    return partial(
        SameClassClassifier(task.n_classes, backbone="linear").fit, task.pairs, task.y
    )


def _times(task: ClassTask, repeats: range) -> list[float]:
    on_labels = partial(LogisticRegressionCV().fit, *task.labelled)
    with warnings.catch_warnings(action="ignore"):
        return list(cpu_seconds({0: _fit(task), 1: on_labels}, repeats).values())
