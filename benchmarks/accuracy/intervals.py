"""How often the 95% interval of ``estimate_accuracy`` holds the accuracy."""

from itertools import product

import numpy as np
from scipy.special import expit

from benchmarks.report import print_figure
from skweak_pairs import (
    BradleyTerryClassifier,
    ConfDiffClassifier,
    ConfidenceMatchingClassifier,
    Pairs,
)
from skweak_pairs.metrics import estimate_accuracy

# The deviation of the log-odds, their mean, and the share that the features miss.
TASKS = {"easy": (5, -3, 0.05), "weak features": (4, -2, 0.4), "hard": (2, -1.5, 0.1)}
HABITS = {"calibrated": (1, 0), "noisy": (1, 0.15), "halved": (0.5, 0)}


def population(rng, n_items, spread, mean, unseen, n_features=4):
    items = rng.normal(size=(n_items, n_features))
    seen = items.sum(axis=1) * ((1 - unseen) / n_features) ** 0.5
    return items, mean + spread * rng.normal(seen, unseen**0.5)


def graded(method, task, habit, n_items, seed):
    """Train on 400 pairs and test on 600, which may share `n_items` items."""
    rng = np.random.default_rng([seed, 27])
    items, worth = population(rng, n_items or 2000, *task)
    new, truth = population(rng, 50_000, *task)
    index = rng.integers(n_items, size=(1000, 2)) if n_items else np.arange(2000)
    pairs, truth = Pairs(items, index.reshape(-1, 2)), expit(truth)
    y = habit[0] * rng.normal(np.diff(expit(worth)[pairs.index])[:, 0], habit[1])
    model = method(truth.mean()).fit(pairs[:400], y[:400])
    _, low, high = estimate_accuracy(model, pairs[400:], y[400:])
    return low <= np.where(model.predict(new), truth, 1 - truth).mean() <= high


def winners(n_items, n_answers, unseen, way, seed):
    """Test on new items, on those of the fit, or with the prior from 100 labels."""
    rng = np.random.default_rng([seed, n_items])

    def study(n_items, n_pairs):
        items, worth = population(rng, n_items, 2.5, 0, unseen)
        index = rng.integers(n_items, size=(n_pairs, 2))
        y = np.sign(rng.logistic(np.diff(worth[index])[:, 0]))
        return Pairs(items, index), y, worth > 1.3

    new, _, truth = study(50_000, 1)
    n_pairs, model = (
        n_items * n_answers // 2,
        BradleyTerryClassifier(prior=truth.mean()),
    )
    train, y, labels = study(300, 1500)
    test = study(n_items, n_pairs)[:2]
    if way == "plain split":
        pairs, y, _ = study(n_items, 2 * n_pairs)
        train, y, test = pairs[::2], y[::2], (pairs[1::2], y[1::2])
    if way == "prior from labels":
        labels = np.where(np.arange(300) < 100, labels, np.nan)
        train, model.prior = Pairs(train.items, train.index, labels=labels), "auto"
    _, low, high = estimate_accuracy(model.fit(train, y), *test)
    return low <= model.score(new.items, truth) <= high


def of_graded(folder, seeds):
    """Differences, with the prior given or estimated."""
    methods = {
        "matching, prior given": lambda p: ConfidenceMatchingClassifier(prior=p),
        "matching": lambda p: ConfidenceMatchingClassifier(),
        "ConfDiff": lambda p: ConfDiffClassifier(),
    }
    cases = [(m, t, "calibrated", 0) for m, t in product(methods, TASKS)]
    cases += [("matching", t, h, 0) for h, t in product(("noisy", "halved"), TASKS)]
    cases += [(m, "easy", "noisy", 150) for m in methods]
    for method, task, habit, n_items in cases:
        given = methods[method], TASKS[task], HABITS[habit], n_items
        found = [graded(*given, seed) for seed in range(40 * len(seeds))]
        what = f"{method}, {task}, {habit}{', plain split' * bool(n_items)}"
        print_figure(what, np.mean(found), 0.92, 0.98)


def of_winners(folder, seeds):
    """Winners, against a simulated consensus."""
    cases = list(product((100, 500), (10, 30), (0.05, 0.5), ["new items"]))
    cases += product([200], [10], (0.05, 0.5), ["plain split", "prior from labels"])
    for case in cases:
        found = [winners(*case, seed) for seed in range(40 * len(seeds))]
        what = "{} items in {} pairs each, {:.0%} unseen, {}".format(*case)
        print_figure(what, np.mean(found), 0.92, 0.98)
