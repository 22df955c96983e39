"""The default backbone beside boosting on the labels, in CPU time on one thread."""

import tracemalloc
from functools import partial

import numpy as np
from scipy.special import expit

from benchmarks.data.trials import SIX_TABLES, boosting, five_point, rated
from benchmarks.report import print_figure
from benchmarks.speed.shapes import gaussian
from benchmarks.speed.timing import cpu_seconds
from skweak_pairs import BradleyTerryClassifier, ConfidenceMatchingClassifier, Pairs

MOST_RATIO, MOST_GB = 3, 1


def curved(n_pairs: int, n_features: int) -> tuple[Pairs, np.ndarray, np.ndarray]:
    """Give pairs of distinct items, their posteriors, and labels, on a curved truth."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(2 * n_pairs, n_features))
    p = expit(4 * (X[:, 0] * X[:, 1] + np.sin(2 * X[:, 2]) + X[:, 3] - 0.7))
    return Pairs(X, np.arange(len(X)).reshape(-1, 2)), p, rng.random(len(p)) < p


def race(
    what: str, pairs: Pairs, gaps: np.ndarray, labels: np.ndarray, repeats: range
) -> None:
    fits = {
        "boosting": partial(boosting(0).fit, pairs.items, labels),
        "matching": partial(
            ConfidenceMatchingClassifier().fit, pairs, five_point(gaps)
        ),
        "Bradley-Terry": partial(BradleyTerryClassifier().fit, pairs, np.sign(gaps)),
    }
    seconds = cpu_seconds(fits, repeats)
    print_figure(
        f"{what}, boosting on labels: seconds", baseline := seconds["boosting"]
    )
    for name in list(fits)[1:]:
        print_figure(
            f"{what}, {name}: ratio", seconds[name] / baseline, high=MOST_RATIO
        )
        if len(pairs) > 10_000:
            print_figure(f"{what}, {name}: GB", extra_gb(fits[name]), high=MOST_GB)


def extra_gb(fit: partial) -> float:
    tracemalloc.start()
    fit()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak / 1e9


def against_boosting(folder: str | None, repeats: range) -> None:
    """Time default fits on 1,000 pairs of real tables, and on up to a million pairs."""
    for name in SIX_TABLES if folder else ():
        trial = rated(folder, name, 0)
        gaps = trial.confidences("difference", 0.15)
        race(f"1,000 pairs of {name}", trial.pairs, gaps, trial.labels, repeats)
    for n_features in (5, 20, 100):
        pairs, p, labels = curved(100_000, n_features)
        gaps = np.diff(np.random.default_rng(1).normal(p, 0.15)[pairs.index])[:, 0]
        race(f"100,000 x {n_features}", pairs, gaps, labels, repeats)

    task = gaussian(1_000_000, 20)
    fits = {
        name: partial(
            ConfidenceMatchingClassifier(backbone=name).fit,
            task.pairs,
            task.answers["difference"],
        )
        for name in ("linear", "best")
    }
    linear, best = cpu_seconds(fits, repeats).values()
    print_figure("A million linear pairs, linear: seconds", linear)
    print_figure("A million linear pairs, best: ratio", best / linear, high=2)
    pairs, p, _ = curved(1_000_000, 20)
    y = five_point(np.diff(p[pairs.index])[:, 0])
    fit = partial(ConfidenceMatchingClassifier().fit, pairs, y)
    print_figure("A million curved pairs: seconds", cpu_seconds({0: fit}, range(1))[0])
    print_figure("A million curved pairs: GB", extra_gb(fit), high=MOST_GB)
