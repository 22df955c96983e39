"""The score under scikit-learn's default folds, beside the score on new items."""

import numpy as np
from sklearn.model_selection import cross_validate

from benchmarks.data import people
from benchmarks.data.trials import load
from benchmarks.report import print_figure
from skweak_pairs import (
    BradleyTerryClassifier,
    ConfDiffClassifier,
    ConfidenceMatchingClassifier,
    Pairs,
    SameClassClassifier,
)


def compare(what, model, studies):
    """Score each fold's model on its test pairs, and on pairs of new items."""
    found = []
    for seen, new in studies:
        folds = cross_validate(model, *seen, return_estimator=True, error_score="raise")
        on_new = np.mean([fitted.score(*new) for fitted in folds["estimator"]])
        found.append([folds["test_score"].mean(), on_new])
    by_default, on_new = np.mean(found, axis=0)
    print_figure(f"{what}: new items", on_new)
    print_figure(f"{what}: default cv", by_default, on_new - 0.03, on_new + 0.03)


def movie_studies(folder, seeds, *, is_noise):
    study = people.load(folder, "movie")
    for seed in seeds:
        (_, train, test), pairs = study.split(seed), study.pairs
        if is_noise:
            noise = np.random.default_rng(seed).normal(size=pairs.items.shape)
            pairs = Pairs(noise, pairs.index, raters=pairs.raters)
        yield [(pairs[rows], study.y[rows]) for rows in (train, test)]


def magic_studies(folder, seeds, answer):
    """Give 1,500 pairs of 150 items, and 3,000 pairs of others."""
    data = load("magic", folder)
    for seed in seeds:
        rng = np.random.default_rng(seed)
        order = rng.permutation(len(data.y_train))
        indices = rng.choice(order[:150], (1500, 2)), order[150:6150].reshape(-1, 2)
        yield [
            (Pairs(data.X_train, index), answer(np.diff(data.y_train[index])[:, 0]))
            for index in indices
        ]


def default_folds(folder, seeds):
    """People's choices of reviews, and exact answers about few items of Magic."""
    winners = BradleyTerryClassifier(prior=0.5, random_state=0)
    for name, is_noise in {"MiniLM": False, "noise": True}.items():
        studies = movie_studies(folder, seeds, is_noise=is_noise)
        compare(f"Movie choices, {name}", winners, studies)
    prior = load("magic", folder).prior
    models = {
        "Bradley-Terry": (winners, np.sign),
        "matching": (ConfidenceMatchingClassifier(prior=prior), np.sign),
        "ConfDiff": (ConfDiffClassifier(prior=prior), np.sign),
        "same or different": (SameClassClassifier(2), np.logical_not),
    }
    for backbone in ("trees", "mlp"):
        for name, (model, answer) in models.items():
            model.set_params(backbone=backbone, random_state=0)
            studies = magic_studies(folder, seeds, answer)
            compare(f"Magic, {backbone}, {name}", model, studies)
