"""What a few labels say of a model that was fitted without them."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize
from scipy.special import expit, log_expit
from scipy.stats import mannwhitneyu

from .._answers import Rows, quote
from .._utils import Floats, Positions, warn
from ..exceptions import LabelWarning
from .diagnostics import is_empty

# Three labels of each class, all in the wrong order, just reach this.
_BY_LUCK = 0.051
# Scores that say nothing of the labels would reach that one time in twenty.
_BY_RARE_LUCK = 0.001
# Priors: the deviations of the logarithm of the stretch, and of the shift in log-odds.
_LOG_STRETCH_STD, _SHIFT_STD = 0.7, 3.0


def are_reversed(
    scores: Floats, labels: Floats, others: Floats, *, may_be_noise: bool = False
) -> bool:
    """Whether positives score clearly lower than negatives.

    The scores of `others` stand in for a class that has no label.
    """
    groups = scores[labels == 1], scores[labels == 0]
    positives, negatives = (g if len(g) else others.ravel() for g in groups)
    in_order, chance = mannwhitneyu(positives, negatives, alternative="less")
    is_stark = in_order < len(positives) * len(negatives) / 4 and not may_be_noise
    return chance < (_BY_LUCK if is_stark else _BY_RARE_LUCK)


def warn_of_renamed_classes() -> None:
    """Warn that the labels overruled the parameters on which class is positive."""
    warn(
        "The labels contradict prior or positive_class about which class is positive, "
        "and the labels were followed. Correct the parameter, or check which label "
        "is 1.",
        LabelWarning,
    )


def check_similarities(rows: Rows, labels: Rows, n_items: int) -> None:
    """Raise if pairs whose labels agree were judged less alike than the others."""
    by_item = np.full(n_items, np.nan)
    by_item[labels.index[:, 0]] = labels.y
    gaps = np.diff(by_item[rows.index])[:, 0]
    known = ~np.isnan(gaps)
    if known.any() and are_reversed(rows.y[known], gaps[known] == 0, rows.y):
        raise ValueError(
            "The labels contradict the answers, which call items of one class less "
            "alike than the others. The scale may be reversed: y must be 1 for the "
            "same class. Pass 1 - y, or check the labels."
        )


def check_names(
    names: NDArray[Any], labels: Floats, predicted: Positions, shares: Floats
) -> None:
    """Warn of names that fit no class, and of classes that no label names."""
    codes = np.arange(len(names))
    is_named, is_met = (
        np.isin(codes, c) for c in (labels, labels[labels == predicted])
    )
    if len(astray := names[is_named & ~is_met]):
        warn(
            f"The model puts every item labelled {quote(astray.tolist())} in another "
            "class, so the names may be on the wrong classes. Check those labels, or "
            "label a few more items.",
            LabelWarning,
        )
    # One class without a label is known by elimination.
    if len(unnamed := names[~is_named & ~is_empty(shares)]) > 1:
        warn(
            f"No label names the classes {quote(unnamed.tolist())}, so which of them "
            "is which is left to chance. Label a few items of each class.",
            LabelWarning,
        )


def fit_stretch_and_shift(scores: Floats, labels: Floats) -> tuple[float, float]:
    """Correct log-odds by their labels, no further than so few of them warrant."""
    signs, stds = 2 * labels - 1, np.array([_LOG_STRETCH_STD, _SHIFT_STD])

    def loss(point: Floats) -> tuple[float, Floats]:
        stretch = np.exp(point[0])
        log_odds = stretch * (scores + point[1])
        errors = expit(log_odds) - labels
        value = np.sum((point / stds) ** 2) / 2 - log_expit(signs * log_odds).sum()
        slopes = np.array([errors @ log_odds, stretch * errors.sum()])
        return value, slopes + point / stds**2

    bounds = [(0, 3), (None, None)]
    log_stretch, shift = minimize(loss, np.zeros(2), jac=True, bounds=bounds).x
    return float(np.exp(log_stretch)), float(shift)
