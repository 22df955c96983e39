"""People's answers with a few labels beside them, and each alone."""

from collections import defaultdict
from itertools import product

import numpy as np
from scipy.special import expit

from benchmarks.baselines import on_labels
from benchmarks.data import people
from benchmarks.linear import LinearBradleyTerry, LinearMatching
from benchmarks.report import print_comparison, print_figure
from skweak_pairs import BradleyTerryClassifier, Pairs, SupervisedClassifier

N_PAIRS, N_LABELS = 1000, 100
METHODS = {"Bradley-Terry": LinearBradleyTerry, "matching": LinearMatching}


def measure(study: people.Study, seed: int) -> dict[str, float]:
    """Give each way's AUC on held-out items."""
    held_out, train, _ = split = study.split(seed)
    features, truth = study.pairs.items, study.items.y.to_numpy(float)
    pairs, y = study.pairs[train[:N_PAIRS]], study.y[train[:N_PAIRS]]
    candidates = np.flatnonzero(~held_out & ~np.isnan(truth))
    known = np.random.default_rng(seed).choice(candidates, N_LABELS, replace=False)
    used = np.union1d(pairs.index, known)
    labels = np.where(np.isin(used, known), truth[used], np.nan)
    index = np.searchsorted(used, pairs.index)
    both = Pairs(features[used], index, raters=pairs.raters, labels=labels)
    inputs = {"both": (both, y), "pairs alone": study.answers(train[:N_PAIRS])}
    scorers = {
        way: BradleyTerryClassifier().fit(*given).decision_function
        for way, given in inputs.items()
    }
    scorers["labelled items alone"] = on_labels(features[known], truth[known])
    return {way: study.quality(s(features), split) for way, s in scorers.items()}


def beside_pairs(folder: str, seeds: range) -> None:
    """The AUC from 1,000 answers, from 100 labels, and from both."""
    for name in ("humour", "movie"):
        study, found = people.load(folder, name), defaultdict(list)
        for seed in seeds:
            for way, auc in measure(study, seed).items():
                found[way].append(auc)
        print_comparison(name, found)


def never_hurt(folder: str, seeds: range) -> None:
    """Accuracy from 2,000 answers to a question that is ever further from the class."""
    ways = product(("linear", "trees"), (0, 25, 55, 85), (30, 500))
    for backbone, degrees, n_labels in ways:
        found = [_beside(backbone, np.radians(degrees), n_labels, s) for s in seeds]
        labels, *others = np.mean(found, axis=0)
        for name, (pairs, both) in zip(
            METHODS, np.reshape(others, (2, 2)), strict=True
        ):
            what = f"{backbone}, {degrees} degrees, {n_labels} labels ({labels:.3f})"
            least = max(labels, pairs) - 0.01
            print_figure(f"{what}, {name} ({pairs:.3f})", both, least)


def _beside(backbone: str, angle: float, n_labels: int, seed: int) -> list[float]:
    """Give the accuracy from the labels, then each method's without and with them."""
    rng = np.random.default_rng([seed, 9])
    items, test = rng.normal(size=(2, 4000, 10))
    known = np.arange(4000) < n_labels
    labels = np.where(known, rng.random(4000) < expit(4 * items[:, 0] - 2), np.nan)
    index = rng.integers(4000, size=(2000, 2))
    seen = 4 * items[:, :2] @ [np.cos(angle), np.sin(angle)] - 2
    c = np.clip(rng.normal(np.diff(expit(seen)[index])[:, 0], 0.1), -1, 1)
    params = {"backbone": backbone, "random_state": seed}
    models = [SupervisedClassifier(**params).fit(items[known], labels[known])]
    for method, y in zip(METHODS.values(), (np.sign(c), c), strict=True):
        for given in (None, labels):
            model = method(prior=0.325, **params)
            models.append(model.fit(Pairs(items, index, labels=given), y))
    return [model.score(test, test[:, 0] > 0.5) for model in models]
