"""Test accuracy by the number of comparisons and the form of the answers.

The raters are simulated: a logistic-regression teacher with noise, rounded to each
scale.
"""

import numpy as np

from benchmarks.data.local import load
from benchmarks.linear import LinearBradleyTerry, LinearMatching
from skweak_pairs import (
    SupervisedClassifier,
)
from skweak_pairs.signals import ConfidenceDifference, RatingScaler, sample_pairs

DATA_SETS = ("pendigits", "magic")
PAIR_COUNTS = (30, 100, 300, 1000, 3000)
SCALE_POINTS = (101, 5, 3, 2)
NOISE = 0.15


def rate(differences, points):
    """Answer on a scale of 1 to `points`."""
    return 1 + np.round((differences.clip(-1, 1) + 1) / 2 * (points - 1))


def method(points):
    """A scale of two points says only who won."""
    return LinearMatching if points > 2 else LinearBradleyTerry


def measure(data, seeds):
    """Give accuracies of shape (seeds, scales and then true labels, pair counts)."""
    X, y = data.X_train, data.y_train
    signal = ConfidenceDifference(noise=NOISE).fit(X, y)
    scores = np.empty((len(seeds), len(SCALE_POINTS) + 1, len(PAIR_COUNTS)))
    for seed in seeds:
        rng = np.random.default_rng(seed)
        for column, count in enumerate(PAIR_COUNTS):
            pairs = sample_pairs(X, n_pairs=count, random_state=rng)
            differences = signal.set_params(random_state=rng).transform(pairs)
            models = [
                method(points)(prior=data.prior, random_state=seed).fit(
                    pairs,
                    RatingScaler(scale=(1, points)).fit_transform(
                        rate(differences, points)
                    ),
                )
                for points in SCALE_POINTS
            ]
            used = pairs.index.ravel()
            models.append(SupervisedClassifier(random_state=seed).fit(X[used], y[used]))
            scores[seed, :, column] = [
                model.score(data.X_test, data.y_test) for model in models
            ]
    return scores


def by_scale(folder, seeds):
    """Test accuracy from 30 to 3,000 pairs, on scales of 2 to 101 points."""
    answers = [f"{points} points" for points in SCALE_POINTS] + ["true labels"]
    print("Data", "Answers", *PAIR_COUNTS, sep=", ")
    errors = []
    for name in DATA_SETS:
        scores = measure(load(name, folder), seeds)
        errors.append(scores.std(axis=0, ddof=1).max(axis=0) / np.sqrt(len(seeds)))
        for answer, row in zip(answers, scores.mean(axis=0), strict=True):
            print(name.title(), answer, *(f"{mean:.3f}" for mean in row), sep=", ")
    print("Largest standard errors:", np.max(errors, axis=0).round(3))
