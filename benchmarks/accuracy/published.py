"""The published methods, with default parameters and the true prior."""

from itertools import product

import numpy as np
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV, ParameterGrid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.data.trials import (
    NOISE,
    PAIR_COUNTS,
    draw,
    humour,
    load,
    logistic_regression,
    table_encoder,
)
from benchmarks.linear import LinearMatching
from benchmarks.report import print_figure
from skweak_pairs import (
    ConfDiffClassifier,
    CRCRClassifier,
    Pairwise,
    PcompClassifier,
    SconfClassifier,
    SDClassifier,
)
from skweak_pairs.backbones import ResNet
from skweak_pairs.model_selection import ItemDisjointKFold
from skweak_pairs.signals import sample_pairs

METHODS = {
    "Sconf": (SconfClassifier, "similarity"),
    "ConfDiff": (ConfDiffClassifier, "difference"),
    "CRCR": (CRCRClassifier, "difference"),
    "Matching": (LinearMatching, "difference"),
}


def mean_accuracy(name, trials, noise):
    method, signal = METHODS[name]
    models = (
        method(prior=t.prior, random_state=t.seed).fit(
            t.pairs, t.confidences(signal, noise)
        )
        for t in trials
    )
    return np.mean([t.accuracy(model) for t, model in zip(trials, models, strict=True)])


def tables(folder, seeds):
    """Raw tables and a logistic teacher, beside logistic regression on true labels."""
    for data, prior in product(("pendigits", "optdigits"), (0.5, 0.2)):
        trials = [
            draw(folder, data, "logistic", s, PAIR_COUNTS[data], prior) for s in seeds
        ]
        labels = np.mean([t.on_labels(logistic_regression()) for t in trials])
        print_figure(f"{data}, prior {prior}: true labels", labels)
        for noise, name in product((0, NOISE), ("Sconf", "ConfDiff", "CRCR")):
            if (name, prior) != ("Sconf", 0.5):
                what = f"{data}, prior {prior}, noise {noise:.2f}: {name}"
                print_figure(
                    what, mean_accuracy(name, trials, noise), low=labels - 0.04
                )


def order_and_same_class(folder, seeds):
    """Pcomp and SD on Pendigits, with pairs drawn as their papers do."""
    data = load("pendigits", folder)
    for name, prior, target in (("Pcomp", 0.5, 0.846), ("SD", 0.8, 0.88)):
        accuracies = []
        for seed in seeds:
            kind = "pcomp" if name == "Pcomp" else "all"
            pairs = sample_pairs(
                data.X_train,
                data.y_train,
                n_pairs=2500,
                prior=prior,
                kind=kind,
                random_state=seed,
            )
            first, second = data.y_train[pairs.index].T
            if name == "Pcomp":
                model = PcompClassifier(prior=prior).fit(pairs, np.ones(len(pairs)))
            else:
                model = SDClassifier(prior=prior).fit(pairs, first == second)
            trial = draw(folder, "pendigits", "logistic", seed, 2500, prior)
            accuracies.append(trial.accuracy(model))
        print_figure(
            f"pendigits, prior {prior}: {name}", np.mean(accuracies), low=target
        )


def search(folder, seeds):
    """A label-free grid search for CRCR on Pendigits at prior 0.2; the worst seed."""
    grid = {
        "crcrclassifier__alpha": [0.03, 0.3, 3],
        "crcrclassifier__theta": [0.2, 0.4],
        "crcrclassifier__correction": ["abs", "relu"],
    }
    regrets, errors = [], []
    for seed in seeds:
        trial = draw(folder, "pendigits", "logistic", seed, 2500, 0.2)
        data = trial.pairs, trial.confidences("difference")
        pipeline = make_pipeline(Pairwise(StandardScaler()), CRCRClassifier(prior=0.2))
        found = GridSearchCV(pipeline, grid, cv=ItemDisjointKFold()).fit(*data)
        best = max(
            trial.accuracy(clone(pipeline).set_params(**params).fit(*data))
            for params in ParameterGrid(grid)
        )
        regrets.append(best - trial.accuracy(found))
        errors.append(abs(found.best_score_ - best))
    print_figure("short of the grid's best test accuracy by", max(regrets), high=0.01)
    print_figure("best_score_ off that accuracy by", max(errors), high=0.05)


def frames_and_texts(folder, seeds):
    """Adult through a ColumnTransformer; humour through TF-IDF, on held-out texts."""
    adult = [draw(folder, "adult", "logistic", seed) for seed in seeds]
    jokes = [humour(folder, seed) for seed in seeds]
    vectorizers = {
        "words": TfidfVectorizer(),
        "characters": TfidfVectorizer(analyzer="char_wb", ngram_range=(2, 4), min_df=3),
    }
    for name in ("ConfDiff", "CRCR", "Matching"):
        method = METHODS[name][0]
        accuracies = []
        for trial in adult:
            model = make_pipeline(Pairwise(table_encoder()), method(prior=trial.prior))
            model.fit(trial.pairs, trial.confidences("difference"))
            accuracies.append(trial.accuracy(model))
        print_figure(f"adult: {name}", np.mean(accuracies), low=0.835)
        for features, vectorizer in vectorizers.items():
            aucs, scores = [], []
            for pairs, differences, texts, labels in jokes:
                model = make_pipeline(Pairwise(vectorizer), method(prior=0.84))
                model.fit(pairs, differences)
                aucs.append(roc_auc_score(labels, model.decision_function(texts)))
                scores.append(1 - model[-1].backbone_.validation_loss_)
            what = f"humour, {features}: {name}"
            print_figure(f"{what}, label-free held-out R2", np.mean(scores))
            print_figure(f"{what}, AUC", np.mean(aucs), low=0.83)


def images(folder, seeds):
    """15,000 pairs of uint8 Fashion-MNIST images, and an MLP teacher."""
    for name, prior, noise, target in (
        ("CRCR", 0.5, 0, 0.955),
        ("CRCR", 0.5, NOISE, 0.955),
        ("CRCR", 0.2, 0, 0.945),
        ("CRCR", 0.2, NOISE, 0.945),
        ("ConfDiff", 0.2, 0, 0.96),
        ("Sconf", 0.2, 0, 0.95),
    ):
        trials = [draw(folder, "fashion_mnist", "mlp", s, 15_000, prior) for s in seeds]
        what = f"fashion_mnist, prior {prior}, noise {noise:.2f}: {name}"
        print_figure(what, mean_accuracy(name, trials, noise), low=target)


def resnets(folder, seeds):
    """CRCR's training loss on 256 pairs of CIFAR-10 images, for four epochs."""
    trial = draw(folder, "cifar10", "mlp", 0, 256, 0.5)
    for depth in (18, 34):
        network = ResNet(depth, max_epochs=4, batch_size=32, early_stopping=False)
        model = CRCRClassifier(prior=0.5, backbone=network, random_state=0)
        model.fit(trial.pairs, trial.confidences("difference"))
        first, *_, last = model.history_[:, "train_loss"]
        print_figure(f"ResNet-{depth}: last epoch's loss", last, high=first)
