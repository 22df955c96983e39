"""Print every classifier's accuracy on people's answers and on simulated ones."""

import warnings
from dataclasses import replace
from functools import partial
from types import SimpleNamespace

import numpy as np
from sklearn.linear_model import LogisticRegressionCV, RidgeCV
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.data import people
from benchmarks.data.trials import (
    NOISE,
    draw,
    five_point,
    logistic_regression,
    vote_trial,
)
from benchmarks.linear import LinearBradleyTerry, LinearMatching
from skweak_pairs import (
    ConfDiffClassifier,
    CRCRClassifier,
    PcompClassifier,
    SconfClassifier,
    SDClassifier,
)
from skweak_pairs.model_selection import ItemDisjointKFold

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
PUBLISHED = ("ConfDiff", "CRCR", "Pcomp", "Pcomp-Teacher", "Sconf", "SD")
RIDGE, LABELS = "Ridge regression on feature differences", "True labels"


def ridge(pairs, differences, prior):
    """Fit what a user would write instead, and take the top share as positive."""
    scaler = StandardScaler().fit(pairs.items[np.unique(pairs.index)])
    items = scaler.transform(pairs.items)[pairs.index]
    folds = list(ItemDisjointKFold(5).split(pairs))
    model = RidgeCV(np.logspace(0, 6, 13), fit_intercept=False, cv=folds)
    model.fit(items[:, 1] - items[:, 0], differences)
    threshold = np.quantile(items @ model.coef_, 1 - prior)

    def score(X):
        return scaler.transform(X) @ model.coef_ - threshold

    return SimpleNamespace(decision_function=score, predict=lambda X: score(X) > 0)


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
    yield RIDGE, ridge(pairs, differences, prior)


def simulated(trial, rater):
    noise, spoil = RATERS[rater]
    differences = spoil(trial.confidences("difference", noise))
    similarities = (1 + spoil(2 * trial.confidences("similarity", noise) - 1)) / 2
    models = fit_all(trial.pairs, differences, similarities, trial.prior, trial.seed)
    found = {name: trial.accuracy(model) for name, model in models}
    return found | {LABELS: trial.on_labels(logistic_regression())}


def on_labels(X, y):
    """Fit logistic regression on true labels, with its penalty cross-validated."""
    model = LogisticRegressionCV(Cs=np.logspace(-4, 0, 5), cv=3, scoring="neg_log_loss")
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return make_pipeline(StandardScaler(), model).fit(X, y)


def votes(folder, seed):
    """Give accuracies on pixels, for the Sconf paper's unbalanced classes."""
    trial = vote_trial(folder, seed, "sconf")
    items, X_test = (X.reshape(len(X), -1) for X in (trial.items, trial.X_test))
    trial = replace(trial, items=items.astype(np.float32), X_test=X_test)
    given = trial.confidences("difference"), trial.confidences("similarity")
    models = dict(fit_all(trial.pairs, *given, trial.prior, seed))
    models[LABELS] = on_labels(trial.items, trial.labels)
    return {name: trial.accuracy(model) for name, model in models.items()}


def jokes(folder, seed):
    """Give AUCs on held-out texts, from their embeddings."""
    study = people.load(folder, "humour")
    held_out, train, _ = study.split(seed, 0.3)
    items, labels = study.pairs.items, study.items.y.to_numpy()
    models = dict(fit_all(study.pairs[train], study.y[train], None, 0.84, seed))
    models[LABELS] = on_labels(items[~held_out], labels[~held_out])
    return {
        name: roc_auc_score(labels[held_out], model.decision_function(items[held_out]))
        for name, model in models.items()
    }


def mean(runs):
    return {name: np.mean([run[name] for run in runs]) for name in runs[0]}


def print_losses(where, found):
    """Name the published methods that beat matching on the same confidences."""
    for name, value in found.items():
        if name in PUBLISHED:
            is_similarity = METHODS[name][1] in ("similarity", "same class")
            ours = found["Matching on similarities" if is_similarity else MATCHING]
            if value > ours + 0.005:
                print(f"{where}: {name} {value:.3f}, matching {ours:.3f}", flush=True)


def compare(folder, seeds):
    """Every classifier, on simulated answers and on people's."""
    print("Where matching loses by more than 0.005:")
    columns = {}
    for rater in RATERS:
        by_table = []
        for table in TABLES:
            trials = (draw(folder, table, "boosted", s, N_PAIRS, PRIOR) for s in seeds)
            by_table.append(mean([simulated(trial, rater) for trial in trials]))
            print_losses(f"{table}, {rater}", by_table[-1])
        columns[rater] = mean(by_table)
    for name, run in (("humour (AUC)", jokes), ("votes", votes)):
        columns[name] = mean([run(folder, seed) for seed in seeds])
        print_losses(name, columns[name])

    print("\nMethod", *columns, sep=", ")
    for name in [*METHODS, RIDGE, LABELS]:
        cells = (
            f"{found[name]:.3f}" if name in found else "n/a"
            for found in columns.values()
        )
        print(name, *cells, sep=", ")
