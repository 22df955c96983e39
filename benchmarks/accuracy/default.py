"""The default backbone, beside the linear one and what a user would write instead."""

from collections import defaultdict
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import expit, logit
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from sklearn.preprocessing import StandardScaler

from benchmarks.data import people
from benchmarks.data.trials import SIX_TABLES, Trial, boosting, draw, five_point, rated
from benchmarks.report import print_figure
from skweak_pairs import (
    BradleyTerryClassifier,
    ConfidenceMatchingClassifier,
    CRCRClassifier,
)

NOISE = 0.15
METHODS = {
    "default matching": (ConfidenceMatchingClassifier, 0.915),
    "CRCR, best": (partial(CRCRClassifier, backbone="best"), 0.90),
    "linear matching": (partial(ConfidenceMatchingClassifier, backbone="linear"), None),
    "matching on trees": (
        partial(ConfidenceMatchingClassifier, backbone="trees"),
        None,
    ),
}


def kernel_ridge(trial: Trial, y: np.ndarray) -> float:
    """Regress on each item's signed answer, and take the top share as positive."""
    scaler = StandardScaler().fit(trial.items)
    items, width = scaler.transform(trial.items), 1 / trial.items.shape[1]
    grid = {"alpha": [0.1, 1, 10], "gamma": width * np.array([0.1, 0.5, 2])}
    model = GridSearchCV(KernelRidge(kernel="rbf"), grid, cv=3)
    model.fit(items, np.column_stack([-y, y]).ravel())
    threshold = np.quantile(model.predict(items), 1 - trial.prior)
    predicted = model.predict(scaler.transform(trial.X_test)) > threshold
    return trial.accuracy_of(predicted)


def tables(folder: str, seeds: range) -> None:
    """Six tables, with 1,000 noisy five-point answers and no prior."""
    found = defaultdict(list)
    for table in SIX_TABLES:
        for seed in seeds:
            trial = rated(folder, table, seed)
            y = five_point(trial.confidences("difference", NOISE))
            for name, (method, _) in METHODS.items():
                model = method(random_state=seed).fit(trial.pairs, y)
                found[name].append(trial.accuracy(model))
            found["kernel ridge"].append(kernel_ridge(trial, y))
            found["boosting on labels"].append(trial.on_labels(boosting(seed)))
    for name, values in found.items():
        by_table = np.reshape(values, (len(SIX_TABLES), -1))
        print(name, *(f"{mean:.3f}" for mean in by_table.mean(axis=1)), sep=", ")
        print_figure("  mean", by_table.mean(), METHODS.get(name, (0, None))[1])
        print_figure("  its deviation between seeds", by_table.mean(axis=0).std())

    adult = []
    for seed in seeds:
        trial = draw(folder, "adult", "boosted", seed, 1000, 0.3)
        y = five_point(trial.confidences("difference", NOISE))
        model = ConfidenceMatchingClassifier(random_state=seed).fit(trial.pairs, y)
        adult.append([trial.accuracy(model), trial.encoded().on_labels(boosting(seed))])
    ours, labels = np.mean(adult, axis=0)
    print_figure("Adult's raw DataFrame: default matching", ours)
    print_figure("Adult, encoded: boosting on labels", labels)


def quality(study: people.Study, scores: np.ndarray, split: tuple) -> float:
    """Give the AUC on held-out texts or, with no labels, the share ordered rightly."""
    held_out, _, test = split
    if "y" in study.items:
        known = held_out & study.items.y.notna().to_numpy()
        return roc_auc_score(study.items.y[known], scores[known])
    test = test[study.y[test] != 0]
    return np.mean(np.diff(scores[study.pairs.index[test]])[:, 0] * study.y[test] > 0)


def few_answers(folder: str, seeds: range) -> None:
    """People's choices on an encoder's features, beside plain logistic regression."""
    leads = []
    for name in ("movie", "humour", "arguments"):
        study = people.load(folder, name)
        items = study.pairs.items
        for n_answers in (100, 300, 1000):
            found = []
            for seed in range(4 * len(seeds)):
                rows = (split := study.split(seed, 0.3))[1][:n_answers]
                pairs, y = study.pairs[rows], study.y[rows]
                ours = BradleyTerryClassifier().fit(pairs, y).decision_function(items)
                gaps = np.diff(items[pairs.index], axis=1)[y != 0, 0]
                theirs = items @ LogisticRegression().fit(gaps, y[y != 0] > 0).coef_[0]
                found.append([quality(study, s, split) for s in (ours, theirs)])
            leads.append((lead := np.subtract(*np.transpose(found))).mean())
            what = f"{name}, {n_answers} answers"
            print_figure(f"{what}: by hand", np.mean(found, axis=0)[1])
            print_figure(f"{what}: Bradley-Terry's lead", leads[-1], -0.005)
            print_figure("  its standard error", lead.std() / len(lead) ** 0.5)
    print_figure("Mean lead", np.mean(leads), 0.005)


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
