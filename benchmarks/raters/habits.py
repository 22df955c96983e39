"""One unnamed rater who uses the scale in a way of their own."""

from functools import partial

import numpy as np
from scipy.special import expit

from benchmarks.choosing.methods import N_PAIRS, PRIOR, TABLES
from benchmarks.data.trials import draw
from benchmarks.linear import LinearMatching
from benchmarks.report import print_figure
from skweak_pairs import (
    ConfDiffClassifier,
    CRCRClassifier,
    SconfClassifier,
)

# What the rater does to a value in [-1, 1].
HABITS = {
    "calibrated": lambda values: values,
    "0.7 of the scale": lambda values: 0.7 * values,
    "0.4 of the scale": lambda values: 0.4 * values,
    "a lean of 0.35": lambda values: values - 0.35,
}
_SIMILAR = {"positive_class": "minority"}
METHODS = {
    "matching": LinearMatching,
    "ConfDiff": ConfDiffClassifier,
    "CRCR": CRCRClassifier,
    "matching similarities": partial(LinearMatching, signal="similarity", **_SIMILAR),
    "Sconf": partial(SconfClassifier, **_SIMILAR),
}


def accuracy(trial, method, habit, noise):
    model = method(random_state=trial.seed)
    if "positive_class" not in getattr(method, "keywords", ()):
        y = habit(trial.confidences("difference", noise))
    else:
        y = (1 + habit(2 * trial.confidences("similarity", noise) - 1)) / 2
    try:
        return trial.accuracy(model.fit(trial.pairs, y))
    except ValueError:  # Sconf refuses if it cannot find the prior
        return np.nan


def scale_and_lean(folder, seeds):
    """Accuracy on five tables with no prior given, by how the scale is used."""
    trials = [
        draw(folder, t, "boosted", s, N_PAIRS, PRIOR) for t in TABLES for s in seeds
    ]
    for noise in (0, 0.15):
        for name, method in METHODS.items():
            least = None
            for way, habit in HABITS.items():
                if "lean" in way and isinstance(method, partial):
                    continue
                found = [accuracy(trial, method, habit, noise) for trial in trials]
                what = f"noise {noise}, {name}, {way} ({np.isnan(found).sum()} refused)"
                print_figure(what, np.nanmean(found), least)
                least = least or np.nanmean(found) - 0.01


def exaggeration(folder, seeds):
    """By how much score exceeds the accuracy, as the features miss more."""
    habits = {
        "calibrated": lambda c: c,
        "doubled and clipped": lambda c: np.clip(2 * c, -1, 1),
        "three-point": lambda c: np.sign(c) * (abs(c) > 0.15),
    }
    for unseen in (0, 0.25, 0.5, 0.75):
        for way, habit in habits.items():
            gaps = []
            for seed in seeds:
                X = np.random.default_rng(seed).normal(size=(12_000, 2, 5))
                worth = X[..., 1:].sum(axis=2) / 2 * (1 - unseen) ** 0.5
                p = expit(2 * (worth + X[..., 0] * unseen**0.5) - 1.5)
                X, y = X[..., 1:], habit(p[:, 1] - p[:, 0])
                model = LinearMatching(prior=p.mean())
                model.fit(X[:1000], y[:1000])
                actual = np.where(model.predict(X[:, 0]), p[:, 0], 1 - p[:, 0]).mean()
                gaps.append(model.score(X[1000:], y[1000:]) - actual)
            print_figure(f"{unseen:.0%} of the log-odds unseen, {way}", np.mean(gaps))

    # No method could do better here: the two tasks give the very same answers.
    X = np.random.default_rng(0).normal(size=(5000, 2, 1))
    easy = expit(4 * X[..., 0])
    y = easy[:, 1] - easy[:, 0]
    model = LinearMatching(prior=0.5).fit(X[:1000], y[:1000])
    print_figure("Equal answers: score", model.score(X[1000:], y[1000:]))
    for way, p in {"calibrated": easy, "doubled": 0.25 + easy / 2}.items():
        actual = np.where(model.predict(X[:, 0]), p[:, 0], 1 - p[:, 0]).mean()
        print_figure(f"Equal answers: accuracy if they were {way}", actual)
