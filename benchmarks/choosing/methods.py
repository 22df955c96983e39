"""Print every classifier's accuracy on people's answers and on simulated ones."""

from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd
from sklearn.preprocessing import StandardScaler

from benchmarks import baselines
from benchmarks.data import people
from benchmarks.data.trials import (
    NOISE,
    draw,
    five_point,
    logistic_regression,
    vote_trial,
)
from benchmarks.linear import LinearBradleyTerry, LinearMatching
from benchmarks.report import print_comparison
from skweak_pairs import (
    ConfDiffClassifier,
    ConfidenceMatchingClassifier,
    CRCRClassifier,
    PcompClassifier,
    SconfClassifier,
    SDClassifier,
)

TABLES = ("pendigits", "optdigits", "spambase", "magic", "phoneme")
PRIOR, N_PAIRS = 0.3, 1000
# Each gives the noise on the posteriors, and what a rater does to a value in [-1, 1].
RATERS = {
    "clean": (0, lambda values: values),
    "noisy": (NOISE, lambda values: values),
    "five-point": (0, five_point),
    "halved": (0, lambda values: values / 2),
}
MATCHING = "Matching on differences"
# Each gives a classifier from the prior, and what it takes.
METHODS = {
    MATCHING: (LinearMatching, "difference"),
    "The same with no prior": (
        lambda prior: LinearMatching(),
        "difference",
    ),
    "ConfDiff": (ConfDiffClassifier, "difference"),
    "CRCR": (CRCRClassifier, "difference"),
    "Bradley-Terry": (LinearBradleyTerry, "winner"),
    "Pcomp": (PcompClassifier, "sign"),
    "Pcomp-Teacher": (partial(PcompClassifier, teacher=True), "sign"),
    "Matching on similarities": (
        partial(LinearMatching, signal="similarity"),
        "similarity",
    ),
    "Sconf": (SconfClassifier, "similarity"),
    "SD": (SDClassifier, "same class"),
}
DEFAULT, LABELS = "Default matching", "True labels"
CS = np.logspace(-4, 0, 5)
BASELINES = baselines.ridge, *baselines.KERNEL


def fit_all(pairs, differences, similarities, prior, seed):
    """Fit each method that these confidences allow."""
    decided = differences != 0
    inputs = {
        "difference": (pairs, differences),
        "winner": (pairs, np.sign(differences)),
        "sign": (pairs[decided], np.sign(differences[decided])),
    }
    if similarities is not None:
        inputs["similarity"] = pairs, similarities
        inputs["same class"] = pairs, similarities > 0.5
    for name, (method, takes) in METHODS.items():
        if takes in inputs:
            model = method(prior=prior).set_params(random_state=seed)
            yield name, model.fit(*inputs[takes])


def simulated(trial, rater):
    noise, spoil = RATERS[rater]
    differences = spoil(trial.confidences("difference", noise))
    similarities = (1 + spoil(2 * trial.confidences("similarity", noise) - 1)) / 2
    models = fit_all(trial.pairs, differences, similarities, trial.prior, trial.seed)
    found = {name: trial.accuracy(model) for name, model in models}
    found["ridge"] = trial.by_baseline(baselines.ridge, differences)
    return found | {LABELS: trial.on_labels(logistic_regression())}


def votes(folder, seed):
    """Give accuracies on pixels, for the Sconf paper's unbalanced classes."""
    trial = vote_trial(folder, seed, "sconf")
    items, X_test = (X.reshape(len(X), -1) for X in (trial.items, trial.X_test))
    trial = replace(trial, items=items.astype(np.float32), X_test=X_test)
    given = trial.confidences("difference"), trial.confidences("similarity")
    default = ConfidenceMatchingClassifier(prior=trial.prior, random_state=seed)
    models = {DEFAULT: default.fit(trial.pairs, given[0])}
    models |= fit_all(trial.pairs, *given, trial.prior, seed)
    found = {name: trial.accuracy(model) for name, model in models.items()}
    found |= {b.__name__: trial.by_baseline(b, given[0]) for b in BASELINES}
    scaler = StandardScaler().fit(trial.items)
    score = baselines.on_labels(scaler.transform(trial.items), trial.labels, Cs=CS)
    return found | {LABELS: trial.accuracy_of(score(scaler.transform(X_test)) > 0)}


def jokes(folder, seed):
    """Give AUCs on held-out texts, from their embeddings."""
    study = people.load(folder, "humour")
    held_out, train, _ = split = study.split(seed)
    (pairs, y), items = study.answers(train), study.pairs.items
    default = ConfidenceMatchingClassifier(prior=0.84, random_state=seed)
    models = {DEFAULT: default.fit(pairs, y)} | dict(
        fit_all(pairs, y, None, 0.84, seed)
    )
    scorers = {name: model.decision_function for name, model in models.items()}
    scorers |= {baseline.__name__: baseline(pairs, y) for baseline in BASELINES}
    scorers[LABELS] = baselines.on_labels(items[~held_out], study.items.y[~held_out])
    return {name: study.quality(score(items), split) for name, score in scorers.items()}


def on_people(folder, seeds):
    """Every classifier on people's votes, with a linear model unless it says so."""
    for name, run in (("Humour, AUC", jokes), ("Clothes, accuracy", votes)):
        found = pd.DataFrame(run(folder, seed) for seed in seeds)
        print_comparison(name, found.to_dict("list"))
        rivals = [DEFAULT, *(baseline.__name__ for baseline in BASELINES)]
        print_comparison("  beside the baselines", found[rivals].to_dict("list"))


def on_tables(folder, seeds):
    """Every classifier with a linear model, on five tables with simulated raters."""
    trials = [
        draw(folder, t, "boosted", s, N_PAIRS, PRIOR) for t in TABLES for s in seeds
    ]
    means = {r: pd.DataFrame(simulated(t, r) for t in trials).mean() for r in RATERS}
    print(pd.DataFrame(means).round(3).to_csv())
