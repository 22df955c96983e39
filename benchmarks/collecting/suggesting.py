"""Accuracy from suggested pairs, beside that from random ones."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.data import people
from benchmarks.data.trials import five_point, known_table
from benchmarks.report import print_spread
from skweak_pairs import BradleyTerryClassifier, ConfidenceMatchingClassifier, Pairs
from skweak_pairs.active import suggest_pairs
from skweak_pairs.active._suggest import choose
from skweak_pairs.signals import sample_pairs

TABLES = ["pendigits", "optdigits", "spambase", "magic", "usps"]
OTHER_TABLES = ["letter", "phoneme"]
FIRST_ROUND, LATER_ROUNDS = 50, (50, 50, 75, 75)
ARMS = "300 random", "450 random", "600 random", "50 random, 250 chosen"
WINNER_NOISE = 0.2
# The kind of answer and the backbone.
SETTINGS = {
    "linear": ("ratings", "linear"),
    "winners": ("winners", "linear"),
    "default": ("ratings", "best"),
    "trees": ("ratings", "trees"),
    "mlp": ("ratings", "mlp"),
}


def loop(model: Any, random: Pairs, answer: Callable, suggest: Callable) -> list[Any]:
    """Give the pairs and answers of each of the `ARMS`."""
    answers = answer(random)
    asked, y = random[:FIRST_ROUND], answers[:FIRST_ROUND]
    for n_pairs in LATER_ROUNDS:
        new = suggest(model.fit(asked, y), asked, n_pairs)
        asked, y = Pairs.concat([asked, new]), np.append(y, answer(new))
    return [*((random[:n], answers[:n]) for n in (300, 450, 600)), (asked, y)]


def simulate(data: tuple[np.ndarray, ...], setting: str, seed: int) -> list[float]:
    X, posteriors, labels, X_test, y_test = data
    (kind, backbone), rng = SETTINGS[setting], np.random.default_rng(seed)

    def answer(pairs: Pairs) -> np.ndarray:
        gaps = np.diff(posteriors[pairs.index])[:, 0]
        if kind == "ratings":
            return five_point(gaps)
        return np.sign(rng.normal(gaps, WINNER_NOISE))

    model = ConfidenceMatchingClassifier(backbone=backbone, random_state=seed)
    if kind == "winners":
        model = BradleyTerryClassifier(prior=labels.mean(), backbone=backbone)
    random = sample_pairs(X, n_pairs=600, random_state=rng)
    arms = loop(model, random, answer, partial(suggest_pairs, random_state=rng))
    return [model.fit(*arm).score(X_test, y_test) for arm in arms]


def replay(movies: people.Study, seed: int) -> list[float]:
    """Buy only answers that the study holds: the first one given to each pair."""
    held_out, train, _ = movies.split(seed)
    ends = np.sort(movies.pairs.index[train], axis=1)
    train = train[np.sort(np.unique(ends, axis=0, return_index=True)[1])]
    pool = np.flatnonzero(~held_out)
    offered = np.searchsorted(pool, movies.pairs.index[train])
    recorded = Pairs(movies.pairs.items[pool], offered)
    row_of = {tuple(pair): row for row, pair in zip(train, offered, strict=True)}

    def answer(pairs: Pairs) -> np.ndarray:
        return movies.y[[row_of[tuple(pair)] for pair in pairs.index]]

    def suggest(model: Any, asked: Pairs, n_pairs: int) -> Pairs:
        index = choose(model, asked, n_pairs, rng, offered)
        return Pairs(asked.items, index, suggested=np.ones(n_pairs))

    model, rng = BradleyTerryClassifier(prior=0.5), np.random.default_rng(seed)
    labels = movies.items.y.to_numpy()
    test = held_out & ~np.isnan(labels)
    return [
        roc_auc_score(
            labels[test], model.fit(*arm).decision_function(movies.pairs.items[test])
        )
        for arm in loop(model, recorded[:600], answer, suggest)
    ]


def print_arms(what: str, runs: np.ndarray, least: float | None = None) -> None:
    lows = None, None, None, least
    for arm, values, low in zip(ARMS, np.transpose(runs), lows, strict=True):
        print_spread(f"{what}: {arm}", values, low)


def on_tables(folder: str, seeds: range, setting: str, development: bool) -> None:
    found, has_target = {}, setting == "linear"
    for name in TABLES + OTHER_TABLES * has_target:
        data = known_table(folder, name, development)
        found[name] = np.array([simulate(data, setting, s) for s in seeds])
        least = found[name][:, 0].mean() if has_target else None
        print_arms(f"{setting}, {name}", found[name], least)
    runs = np.mean([found[name] for name in TABLES], axis=0)
    least = runs[:, 2].mean() - 0.005 if has_target else None
    print_arms(f"{setting}, mean of the first five", runs, least)


def linear(folder: str, seeds: range) -> None:
    """Suggested pairs for a linear model, of five-point ratings or of winners."""
    for setting in ("linear", "winners"):
        on_tables(folder, seeds, setting, development=False)


def default(folder: str, seeds: range) -> None:
    """Suggested pairs for default matching, on tables that no line can split."""
    for name in OTHER_TABLES:
        data = known_table(folder, name, False)
        runs = np.array([simulate(data, "default", seed) for seed in seeds])
        print_arms(name, runs, least=runs[:, 1].mean())


def others(folder: str, seeds: range) -> None:
    """Suggested pairs for trees and the MLP."""
    for setting in ("trees", "mlp"):
        on_tables(folder, seeds, setting, development=False)


def development(folder: str, seeds: range) -> None:
    """Suggested pairs judged on held-out training items, for trying another rule."""
    for setting in ("linear", "winners"):
        on_tables(folder, seeds, setting, development=True)


def movies(folder: str, seeds: range) -> None:
    """A replay of people's choices between reviews."""
    study = people.load(folder, "movie")
    print_arms("Movie reviews, AUC", [replay(study, s) for s in seeds])
