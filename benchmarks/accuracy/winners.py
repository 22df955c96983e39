"""Bradley-Terry on people's answers, beside what a user would write without it.

Needs pandas and choix.
"""

import warnings
from collections import defaultdict

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import spearmanr
from sklearn.linear_model import LogisticRegressionCV
from sklearn.metrics import log_loss, roc_auc_score

from benchmarks.data.people import Study, load
from benchmarks.report import print_figure
from skweak_pairs import BradleyTerryClassifier, Pairs, PcompClassifier
from skweak_pairs.inspection import item_scores, win_probability
from skweak_pairs.metrics import estimate_accuracy
from skweak_pairs.model_selection import ItemDisjointKFold

# For each number of answers: the most AUC to lose against true labels.
GAPS = {300: 0.03, 1000: 0.02, None: 0.012}
LEAST_SPEARMAN = {300: None, 1000: 0.75, None: 0.89}
PENALTIES = np.logspace(-3, 3, 13)


def tuned(X: np.ndarray, y: np.ndarray, **params: object) -> np.ndarray:
    """Give the weights of logistic regression, with its penalty cross-validated."""
    model = LogisticRegressionCV(Cs=PENALTIES, scoring="roc_auc", max_iter=1000)
    with warnings.catch_warnings(action="ignore", category=FutureWarning):
        return model.set_params(**params).fit(X, y).coef_[0]


def on_differences(pairs: Pairs, y: np.ndarray, **params: object) -> np.ndarray:
    """Give every item's score by logistic regression on feature differences.

    Its folds share no item. Ordinary ones choose far too weak a penalty.
    """
    pairs, y = pairs[y != 0], y[y != 0]
    gaps = np.diff(pairs.items[pairs.index], axis=1)[:, 0]
    folds = list(ItemDisjointKFold(5).split(pairs))
    return pairs.items @ tuned(gaps, y > 0, fit_intercept=False, cv=folds, **params)


def by_choix(pairs: Pairs, y: np.ndarray) -> np.ndarray:
    """Give every item's score by Bradley-Terry without features."""
    import choix

    ordered = np.where(y[:, None] > 0, pairs.index[:, ::-1], pairs.index)
    return choix.opt_pairwise(len(pairs.items), ordered.tolist(), alpha=0.1)


def fit(pairs: Pairs, y: np.ndarray) -> BradleyTerryClassifier:
    return BradleyTerryClassifier(prior=0.5).fit(pairs, y)


def print_aucs(movies: Study, seeds: range) -> None:
    features, labels = movies.pairs.items, movies.items.y.to_numpy()
    for n_answers, gap in GAPS.items():
        found = defaultdict(list)
        for seed in seeds:
            held_out, train, _ = movies.split(seed, 0.3)
            pairs, y = movies.pairs[train[:n_answers]], movies.y[train[:n_answers]]
            unnamed = Pairs(features, pairs.index)
            seen = np.intersect1d(pairs.index, np.flatnonzero(~np.isnan(labels)))
            models = {
                "Bradley-Terry": fit(pairs, y),
                "without raters": fit(unnamed, y),
                "Pcomp": PcompClassifier().fit(unnamed, y),
            }
            scores = {k: m.decision_function(features) for k, m in models.items()}
            scores["differences"] = on_differences(pairs, y)
            scores["true labels"] = features @ tuned(features[seen], labels[seen])
            test = held_out & ~np.isnan(labels)
            for name, values in scores.items():
                found[name].append(roc_auc_score(labels[test], values[test]))
        means = {name: np.mean(values) for name, values in found.items()}
        least = max(means["differences"], means["true labels"] - gap)
        for name, mean in means.items():
            what = f"Movie reviews, {n_answers or 'all'} answers, AUC: {name}"
            print_figure(what, mean, least if name == "Bradley-Terry" else None)


def print_rankings(movies: Study, seeds: range) -> None:
    for n_answers, least in LEAST_SPEARMAN.items():
        found = []
        for seed in seeds if n_answers else seeds[:1]:
            rows = np.random.default_rng(seed).permutation(len(movies.y))[:n_answers]
            pairs, y = movies.pairs[rows], movies.y[rows]
            model = fit(pairs, y)
            scores = item_scores(model, pairs, y).score, by_choix(pairs, y)
            found.append([spearmanr(s, movies.items.stars).statistic for s in scores])
        ours, theirs = np.mean(found, axis=0)
        what = f"Movie reviews, {n_answers or 'all'} answers, Spearman with the stars"
        print_figure(f"{what}: item_scores", ours, least and max(least, theirs))
        print_figure(f"{what}: choix", theirs)
    gains = pd.DataFrame(model.raters_).set_index("rater").gain
    print_figure("Movie reviews, gain of rater 56", gains[56], high=0)


def print_estimates(movies: Study, seeds: range) -> None:
    found, is_positive = [], movies.items.y.fillna(0.5).to_numpy()
    for seed in seeds:
        held_out, train, test = movies.split(seed, 0.3)
        model = fit(movies.pairs[train], movies.y[train])
        predicted = model.predict(movies.pairs.items)
        accuracy = 1 - np.abs(predicted - is_positive)[held_out].mean()
        estimate = estimate_accuracy(model, movies.pairs[test], movies.y[test])
        found.append([accuracy, *estimate])
    actual, estimate, low, high = np.transpose(found)
    print_figure("Movie reviews, accuracy against the stars", actual.mean())
    print_figure("Movie reviews, estimated accuracy", estimate.mean())
    print_figure("  mean absolute error", np.abs(estimate - actual).mean(), high=0.05)
    print_figure("  mean width of the interval", np.mean(high - low))


def humour(folder: str, seeds: range) -> None:
    """Margins of votes on which text is funnier, judged on held-out texts."""
    jokes = load(folder, "humour")
    found, truth = [], jokes.items.bws_score.to_numpy()
    for seed in seeds:
        held_out, train, _ = jokes.split(seed, 0.4)
        pairs, y = jokes.pairs[train], jokes.y[train]
        scores = fit(pairs, y).decision_function(pairs.items), on_differences(pairs, y)
        found.append([spearmanr(s[held_out], truth[held_out])[0] for s in scores])
    ours, theirs = np.mean(found, axis=0)
    print_figure("Humour, Spearman with bws_score: Bradley-Terry", ours, 0.58)
    print_figure("Humour, Spearman with bws_score: differences", theirs)


def movies(folder: str, seeds: range) -> None:
    """People's choices of the more positive review, judged by the reviews' stars."""
    study = load(folder, "movie")
    print_aucs(study, seeds)
    print_rankings(study, seeds)
    print_estimates(study, seeds)


def chances(folder: str, seeds: range) -> None:
    """The log-loss of the chance of winning, on choices between held-out reviews."""
    study = load(folder, "movie")
    for n_answers in GAPS:
        found = []
        for seed in seeds:
            _, train, test = study.split(seed, 0.3)
            pairs, y = study.pairs[train[:n_answers]], study.y[train[:n_answers]]
            model, asked = fit(pairs, y), study.pairs[test]
            scores = on_differences(pairs, y, scoring="neg_log_loss")
            others = scores, model.decision_function(pairs.items)
            guesses = [expit(np.diff(s[asked.index])[:, 0]) for s in others]
            guesses.append(win_probability(model, asked))
            found.append([log_loss(study.y[test], guess) for guess in guesses])
        plain, naive, ours = np.mean(found, axis=0)
        what = f"{n_answers or 'All'} answers"
        print_figure(f"{what}: win_probability", ours, high=plain + 0.005)
        print_figure(f"{what}: tuned logistic regression", plain)
        print_figure(f"{what}: sigmoid of the gap in decision_function", naive)
