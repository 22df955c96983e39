"""What Bradley-Terry gives beside a classifier, on people's choices of reviews.

Needs pandas and choix.
"""

from collections import defaultdict

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import spearmanr
from sklearn.metrics import log_loss

from benchmarks.baselines import tuned_logistic
from benchmarks.data.people import Study, load
from benchmarks.report import print_comparison, print_figure, print_spread
from skweak_pairs import BradleyTerryClassifier, Pairs
from skweak_pairs.inspection import item_scores, win_probability
from skweak_pairs.metrics import estimate_accuracy

N_ANSWERS = 300, 1000, None


def by_choix(pairs: Pairs, y: np.ndarray) -> np.ndarray:
    """Give every item's score by Bradley-Terry without features."""
    import choix

    ordered = np.where(y[:, None] > 0, pairs.index[:, ::-1], pairs.index)
    return choix.opt_pairwise(len(pairs.items), ordered.tolist(), alpha=0.1)


def fit(pairs: Pairs, y: np.ndarray) -> BradleyTerryClassifier:
    return BradleyTerryClassifier(prior=0.5).fit(pairs, y)


def print_rankings(movies: Study, seeds: range) -> None:
    for n_answers in N_ANSWERS:
        found = defaultdict(list)
        for seed in seeds if n_answers else seeds[:1]:
            rows = np.random.default_rng(seed).permutation(len(movies.y))[:n_answers]
            pairs, y = movies.pairs[rows], movies.y[rows]
            model = fit(pairs, y)
            for name, scores in {
                "item_scores": item_scores(model, pairs, y).score,
                "choix": by_choix(pairs, y),
                "logistic regression": tuned_logistic(pairs, y)(pairs.items),
            }.items():
                found[name].append(spearmanr(scores, movies.items.stars).statistic)
        print_comparison(f"{n_answers or 'All'} answers, Spearman with stars", found)
    gains = pd.DataFrame(model.raters_).set_index("rater").gain
    print_figure("Movie reviews, gain of rater 56", gains[56], high=0)


def print_estimates(movies: Study, seeds: range) -> None:
    found, is_positive = [], movies.items.y.fillna(0.5).to_numpy()
    for seed in seeds:
        held_out, train, test = movies.split(seed)
        model = fit(*movies.answers(train))
        predicted = model.predict(movies.pairs.items)
        accuracy = 1 - np.abs(predicted - is_positive)[held_out].mean()
        estimate = estimate_accuracy(model, movies.pairs[test], movies.y[test])
        found.append([accuracy, *estimate])
    actual, estimate, low, high = np.transpose(found)
    print_spread("Movie reviews, accuracy against the stars", actual)
    print_spread("Movie reviews, estimated accuracy", estimate)
    print_figure("  mean absolute error", np.abs(estimate - actual).mean(), high=0.05)
    print_figure("  mean width of the interval", np.mean(high - low))


def movies(folder: str, seeds: range) -> None:
    """The ranking of the reviews and the estimated accuracy, against their stars."""
    study = load(folder, "movie")
    print_rankings(study, seeds)
    print_estimates(study, seeds)


def chances(folder: str, seeds: range) -> None:
    """The log-loss of the chance of winning, on choices between held-out reviews."""
    study = load(folder, "movie")
    for n_answers in N_ANSWERS:
        found = []
        for seed in seeds:
            _, train, test = study.split(seed)
            (pairs, y), items = study.answers(train[:n_answers]), study.pairs.items
            model, asked = fit(pairs, y), study.pairs[test]
            scores = tuned_logistic(pairs, y, "neg_log_loss")(items)
            others = scores, model.decision_function(items)
            guesses = [expit(np.diff(s[asked.index])[:, 0]) for s in others]
            guesses.append(win_probability(model, asked))
            found.append([log_loss(study.y[test], guess) for guess in guesses])
        plain, naive, ours = np.mean(found, axis=0)
        what = f"{n_answers or 'All'} answers"
        print_figure(f"{what}: win_probability", ours, high=plain + 0.005)
        print_figure(f"{what}: tuned logistic regression", plain)
        print_figure(f"{what}: sigmoid of the gap in decision_function", naive)
