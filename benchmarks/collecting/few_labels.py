"""People's answers with a few labels beside them, and each alone."""

from collections import defaultdict

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from benchmarks.data import people
from benchmarks.report import print_figure
from skweak_pairs import (
    BradleyTerryClassifier,
    ConfidenceMatchingClassifier,
    Pairs,
    SupervisedClassifier,
)

N_PAIRS, N_LABELS = 1000, 100
METHODS = {
    "Bradley-Terry": BradleyTerryClassifier,
    "matching": ConfidenceMatchingClassifier,
}
# The least that both together should add to the better of the two alone.
GAINS = {"humour": 0.02, "movie": 0.0}


def measure(study: people.Study, seed: int) -> dict[str, float]:
    """Give each way's AUC on held-out items."""
    held_out, train, _ = study.split(seed, 0.3)
    features, truth = study.pairs.items, study.items.y.to_numpy(float)
    pairs, y = study.pairs[train[:N_PAIRS]], study.y[train[:N_PAIRS]]
    candidates = np.flatnonzero(~held_out & ~np.isnan(truth))
    known = np.random.default_rng(seed).choice(candidates, N_LABELS, replace=False)
    labels = np.full(len(truth), np.nan)
    labels[known] = truth[known]
    both = Pairs(features, pairs.index, raters=pairs.raters, labels=labels)

    params = {"random_state": seed}
    models = {
        "labels alone": SupervisedClassifier(**params),
        "labels alone, LogisticRegression": LogisticRegression(),
    }
    for model in models.values():
        model.fit(features[known], truth[known])
    for name, method in METHODS.items():
        if name == "matching" and np.isin(y, [-1, 1]).all():
            continue  # it refuses bare winners
        models[f"{name}, pairs alone"] = method(**params).fit(pairs, y)
        models[f"{name}, both"] = method(**params).fit(both, y)
    test = held_out & ~np.isnan(truth)
    return {
        name: roc_auc_score(truth[test], model.decision_function(features[test]))
        for name, model in models.items()
    }


def beside_pairs(folder: str, seeds: range) -> None:
    """The AUC from 1,000 answers, from 100 labels, and from both."""
    for name, gain in GAINS.items():
        study, found = people.load(folder, name), defaultdict(list)
        for seed in seeds:
            for way, auc in measure(study, seed).items():
                found[way].append(auc)
        means = {way: np.mean(aucs) for way, aucs in found.items()}
        for way, mean in means.items():
            alone = max(
                means["labels alone"], means[way.replace("both", "pairs alone")]
            )
            least = alone + gain if way.endswith("both") else None
            print_figure(f"{name}, AUC: {way}", mean, least)
