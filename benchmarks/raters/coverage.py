"""How often the 95% intervals of ``raters_`` and ``item_scores`` hold the truth."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from benchmarks.data.crowds import CROWDS, Raters
from benchmarks.data.trials import draw
from benchmarks.raters.crowds import N_PAIRS, PRIOR, TABLES
from benchmarks.report import print_figure
from skweak_pairs import BradleyTerryClassifier, ConfidenceMatchingClassifier, Pairs
from skweak_pairs.inspection import item_scores

CROWD_NAMES = ["mixed", "5 raters", "300 raters", "40% bad"]
# The numbers of items, features and answers.
STUDIES = [(100, 5, 2000), (500, 20, 5000), (2000, 20, 3000), (300, 384, 3000)]
# The deviations of the worth that the features hold, and of the rest.
SEEN, UNSEEN = 2.0, 1.0


def gains_covered(model: Any, raters: Raters) -> float:
    found = model.raters_
    true = raters.gain[found["rater"]] / raters.typical_gain
    return np.mean((found["gain_low"] <= true) & (true <= found["gain_high"]))


def graded(folder: str, seeds: range) -> None:
    for name, rounds in product(CROWD_NAMES, (False, True)):
        crowd, found = replace(CROWDS[name], rounds=rounds), []
        for (number, table), seed in product(enumerate(TABLES), seeds):
            trial = draw(folder, table, "boosted", seed, N_PAIRS, PRIOR)
            raters = crowd.draw(len(TABLES) * seed + number)
            who, y = raters.answer(trial.confidences("difference"))
            pairs = Pairs(trial.pairs.items, trial.pairs.index, raters=who)
            model = ConfidenceMatchingClassifier().fit(pairs, y)
            found.append(gains_covered(model, raters))
        scale = "five-point" if rounds else "unrounded"
        print_figure(f"Differences, {scale}, {name}: gains", np.mean(found), 0.9, 0.99)


def winners(seeds: range) -> None:
    studies = [("mixed", study) for study in STUDIES]
    studies += [(name, STUDIES[1]) for name in CROWD_NAMES[1:]]
    for name, (n_items, n_features, n_answers) in studies:
        found = []
        for seed in seeds:
            rng, raters = np.random.default_rng(seed), CROWDS[name].draw(seed)
            items = rng.normal(size=(n_items, n_features))
            worth = rng.normal(SEEN * items.sum(axis=1) / n_features**0.5, UNSEEN)
            index = rng.integers(n_items, size=(n_answers, 2))
            who, y = raters.pick(np.diff(worth[index])[:, 0])
            pairs = Pairs(items, index, raters=who)
            model = BradleyTerryClassifier(prior=0.5).fit(pairs, y)
            score, std = item_scores(model, pairs, y)
            error = score - worth - np.mean(score - worth)
            found.append(
                [gains_covered(model, raters), np.mean(abs(error) < 1.96 * std)]
            )
        what = f"{n_answers} winners, {n_items} x {n_features} items, {name}"
        for part, share in zip(("gains", "worths"), np.mean(found, 0), strict=True):
            print_figure(f"{what}: {part}", share, 0.9, 0.99)


def intervals(folder: str, seeds: range) -> None:
    """The share of true gains and worths that lie within their intervals."""
    graded(folder, seeds)
    winners(range(len(TABLES) * len(seeds)))
