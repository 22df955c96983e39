"""Print every classifier's accuracy on clean, spoilt and real confidences."""

import argparse
import warnings
from functools import partial

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score

from benchmarks.report import print_environment
from benchmarks.trials import (
    NOISE,
    draw,
    five_point,
    humour,
    logistic_regression,
    vote_trial,
)
from skweak_pairs import (
    BradleyTerryClassifier,
    ConfDiffClassifier,
    ConfidenceMatchingClassifier,
    CRCRClassifier,
    Pairwise,
    PcompClassifier,
    SconfClassifier,
    SDClassifier,
    SupervisedClassifier,
    orient,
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
    MATCHING: (ConfidenceMatchingClassifier, "difference"),
    "The same with no prior": (
        lambda prior: ConfidenceMatchingClassifier(),
        "difference",
    ),
    "ConfDiff": (ConfDiffClassifier, "difference"),
    "CRCR": (CRCRClassifier, "difference"),
    "Bradley-Terry": (BradleyTerryClassifier, "winner"),
    "Pcomp": (PcompClassifier, "sign"),
    "Pcomp-Teacher": (partial(PcompClassifier, teacher=True), "sign"),
    "Matching on similarities": (
        partial(ConfidenceMatchingClassifier, signal="similarity"),
        "similarity",
    ),
    "Sconf": (SconfClassifier, "similarity"),
    "SD": (SDClassifier, "same class"),
}
PUBLISHED = ("ConfDiff", "CRCR", "Pcomp", "Pcomp-Teacher", "Sconf", "SD")


def fit_all(pairs, differences, similarities, prior, seed):
    """Fit each method that these confidences and this prior allow."""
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
        undefined = prior == 0.5 and name in ("Sconf", "SD")
        if takes in inputs and not undefined:
            model = method(prior=prior).set_params(random_state=seed)
            yield name, model.fit(*inputs[takes])


def simulated(trial, rater):
    noise, spoil = RATERS[rater]
    differences = spoil(trial.confidences("difference", noise))
    similarities = (1 + spoil(2 * trial.confidences("similarity", noise) - 1)) / 2
    models = fit_all(trial.pairs, differences, similarities, trial.prior, trial.seed)
    found = {name: trial.accuracy(model) for name, model in models}
    return found | {"True labels": trial.on_labels(logistic_regression())}


def votes(folder, seed):
    trial = vote_trial(folder, seed)
    given = trial.confidences("difference"), trial.confidences("similarity")
    found = {}
    for name, model in fit_all(trial.pairs, *given, trial.prior, seed):
        if METHODS[name][1] == "similarity":
            orient(model, trial.items[:10], trial.labels[:10])
        found[name] = trial.accuracy(model)
    return found | {
        "True labels": trial.on_labels(SupervisedClassifier(random_state=seed))
    }


def jokes(folder, seed):
    pairs, differences, texts, labels = humour(folder, seed)
    encoder = Pairwise(TfidfVectorizer())
    models = fit_all(encoder.fit_transform(pairs), differences, None, 0.84, seed)
    features = encoder.transform(texts)
    return {
        name: roc_auc_score(labels, model.decision_function(features))
        for name, model in models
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


def main():
    parser = argparse.ArgumentParser(
        "python -m benchmarks.choosing", description=__doc__
    )
    parser.add_argument("folder", help="of data sets; see benchmarks/local_data.py")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    folder, seeds = options.folder, range(options.seeds)
    warnings.simplefilter("ignore", UserWarning)  # spoilt confidences are the point
    print_environment()

    print("Where matching loses by more than 0.005:")
    columns = {}
    for rater in RATERS:
        by_table = []
        for table in TABLES:
            trials = (draw(folder, table, "boosted", s, N_PAIRS, PRIOR) for s in seeds)
            by_table.append(mean([simulated(trial, rater) for trial in trials]))
            print_losses(f"{table}, {rater}", by_table[-1])
        columns[rater] = mean(by_table)
    for name, run in (("votes", votes), ("humour (AUC)", jokes)):
        columns[name] = mean([run(folder, seed) for seed in seeds])
        print_losses(name, columns[name])

    print("\nMethod", *columns, sep=", ")
    for name in [*METHODS, "True labels"]:
        cells = (
            f"{found[name]:.3f}" if name in found else "n/a"
            for found in columns.values()
        )
        print(name, *cells, sep=", ")


if __name__ == "__main__":
    main()
