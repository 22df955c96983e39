"""The default backbone, beside the linear one and what a user would write instead."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit, logit

from benchmarks import baselines
from benchmarks.data.trials import SIX_TABLES, Trial, boosting, draw, five_point, rated
from benchmarks.report import print_comparison, print_figure
from skweak_pairs import (
    BradleyTerryClassifier,
    ConfDiffClassifier,
    ConfidenceMatchingClassifier,
    CRCRClassifier,
    SconfClassifier,
)

NOISE = 0.15
BEST = {"backbone": "best"}
METHODS = {
    "default matching": ConfidenceMatchingClassifier,
    "linear matching": partial(ConfidenceMatchingClassifier, backbone="linear"),
    "CRCR, best": partial(CRCRClassifier, **BEST),
    "ConfDiff, best": partial(ConfDiffClassifier, **BEST),
}


def on_a_table(trial: Trial) -> dict[str, float]:
    y, seed = five_point(trial.confidences("difference", NOISE)), trial.seed
    models = {k: m(random_state=seed).fit(trial.pairs, y) for k, m in METHODS.items()}
    alike = np.round(4 * trial.confidences("similarity", NOISE)) / 4
    models["Sconf, best"] = SconfClassifier(prior=trial.prior, **BEST)
    models["Sconf, best"].fit(trial.pairs, alike)
    found = {name: trial.accuracy(model) for name, model in models.items()}
    for baseline in (baselines.ridge, *baselines.KERNEL):
        found[baseline.__name__] = trial.by_baseline(baseline, y)
    return found | {"boosting on labels": trial.on_labels(boosting(seed))}


def tables(folder: str, seeds: range) -> None:
    """Six tables, with 1,000 noisy five-point answers and no prior."""
    runs = [[on_a_table(rated(folder, t, s)) for s in seeds] for t in SIX_TABLES]
    found = {k: np.array([[run[k] for run in t] for t in runs]) for k in runs[0][0]}
    print("Model", *SIX_TABLES, "largest deviation", sep=", ")
    for name, values in found.items():
        cells = *values.mean(axis=1), values.std(axis=1, ddof=len(seeds) > 1).max()
        print(name, *(f"{cell:.3f}" for cell in cells), sep=", ")
    means = {name: values.mean(axis=0) for name, values in found.items()}
    print_comparison("Mean", means)
    rivals = ["default matching", *(b.__name__ for b in baselines.KERNEL)]
    print_comparison("Beside kernel ridge", {name: means[name] for name in rivals})


def raw_frame(folder: str, seeds: range) -> None:
    """The same answers about Adult, as a DataFrame with categories and gaps."""
    found = defaultdict(list)
    for seed in seeds:
        trial = draw(folder, "adult", "boosted", seed, 1000, 0.3)
        y, encoded = five_point(trial.confidences("difference", NOISE)), trial.encoded()
        model = ConfidenceMatchingClassifier(random_state=seed).fit(trial.pairs, y)
        found["default matching"].append(trial.accuracy(model))
        for baseline in (baselines.ridge, *baselines.KERNEL):
            found[baseline.__name__].append(encoded.by_baseline(baseline, y))
        found["boosting on labels"].append(encoded.on_labels(boosting(seed)))
    print_comparison("Adult", found)


def linear_trial(n_pairs: int, n_features: int, sharpness: float, seed: int) -> Trial:
    rng, n_items = np.random.default_rng(seed), 2 * n_pairs
    spectrum = 1 / np.sqrt(1 + np.arange(n_features))[:, None]
    X = rng.normal(size=(n_items + 20_000, n_features))
    X = X @ (rng.normal(size=(n_features, n_features)) * spectrum)
    scores = X @ rng.normal(size=n_features)
    p = expit(sharpness * (scores / scores.std() - 0.6))
    y = 1 * (rng.random(len(p)) < p)
    trial = Trial(X[:n_items], y[:n_items], p[:n_items], p.mean(), None, None, seed)
    return replace(trial, X_test=X[n_items:], y_test=y[n_items:])


def linear_truth(folder: str | None, seeds: range) -> None:
    """What the choice costs where a linear model is right."""
    for n_pairs in (100, 300, 1000):
        losses = defaultdict(list)
        shapes = [(d, sharpness) for d in (3, 20, 100) for sharpness in (3, 8)]
        for trial in (
            linear_trial(n_pairs, *s, seed) for s in shapes for seed in seeds
        ):
            gaps = trial.confidences("difference", NOISE)
            worths = logit(trial.posteriors.clip(1e-15, 1 - 1e-15))
            noise = np.random.default_rng(trial.seed).logistic(size=n_pairs)
            choices = np.sign(worths[1::2] - worths[::2] + 3 * noise)
            winners = partial(BradleyTerryClassifier, prior=trial.prior)
            for name, (method, y) in {
                "matching": (ConfidenceMatchingClassifier, five_point(gaps)),
                "winners by probability": (winners, np.sign(gaps)),
                "winners by log-odds": (winners, choices),
            }.items():
                linear, best = (
                    trial.accuracy(method(backbone=backbone).fit(trial.pairs, y))
                    for backbone in ("linear", "best")
                )
                losses[name].append(linear - best)
        for name, values in losses.items():
            worst = np.reshape(values, (len(shapes), -1)).mean(axis=1).max()
            what = f"{n_pairs} pairs, {name}"
            print_figure(f"{what}: mean loss", np.mean(values), high=0.003)
            print_figure(f"{what}: loss on the worst shape", worst, high=0.003)
