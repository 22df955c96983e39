"""Fitting a scale and an offset to scores, without labels."""

import numpy as np
from scipy.optimize import brentq, minimize
from scipy.special import expit, logit

from .._utils import Floats, one_blas_thread
from ..objectives import MatchingLoss


@one_blas_thread()
def fit_scale_and_offset(
    loss: MatchingLoss, prior: float, scores: Floats, y: Floats, weights: Floats
) -> tuple[float, float]:
    """Minimise the matching loss of ``scale * scores + offset``, with scale > 0."""
    centre, spread = _moments(scores, weights)
    standard = np.asfortranarray((scores - centre) / spread)

    def mismatch(point: Floats) -> tuple[float, Floats]:
        scale = np.exp(point[0])
        value, gradient = loss(scale * (standard + point[1]), y, weights)
        by_offset = scale * gradient.sum()
        by_scale = scale * np.sum(gradient * standard) + point[1] * by_offset
        return value, np.array([by_scale, by_offset])

    # Start where the share of positives is right, as the loss has flat plateaus.
    start = (np.log(2), _solve_offset(2 * standard, weights, 0.5, prior) / 2)
    log_scale, shift = minimize(
        mismatch,
        start,
        jac=True,
        method="L-BFGS-B",
        bounds=[(-3, 6), (None, None)],
        options={"ftol": 1e-12, "gtol": 1e-7},
    ).x
    scale = float(np.exp(log_scale) / spread)
    return scale, float(scale * (shift * spread - centre))


def fit_ordered_offset(prior: float, scores: Floats, weights: Floats) -> float:
    """Give the offset at which Pcomp pairs imply a mean posterior of `prior`.

    A mean over all items is ``prior`` times the losers' plus the rest the winners'.
    """
    # Scores far smaller than log-odds would all be pushed to one side.
    stretch = max(1, 3 / _moments(scores, weights)[1])
    return _solve_offset(stretch * scores, weights, prior, prior) / stretch


def unexplained(signal: str, scores: Floats, y: Floats, weights: Floats) -> float:
    """Give the share of the confidences' variation that the scores miss: 1 - R2."""
    total, error, _ = MatchingLoss(signal).sums(scores, y, weights)
    columns = y.reshape(len(y), -1)
    # The best guess at a difference is zero, whichever item was put first.
    guess = np.zeros(columns.shape[1])
    if signal != "difference":
        guess[0] = weights @ columns[:, 0] / total
    variation = np.sum(weights @ (columns - guess) ** 2)
    return float(error / variation) if variation > 1e-12 * total else 1 + error / total


def order_error(scores: Floats, weights: Floats) -> float:
    """Give the Brier score of the order of Pcomp pairs, at the best of a few scales."""
    _, spread = _moments(scores, weights)
    errors = []
    for scale in (1, 2, 4, 8):
        loser, winner = expit(scale / spread * scores).T
        # A pair can be drawn in an order unless its classes contradict it.
        as_given, reversed_ = 1 - loser * (1 - winner), 1 - winner * (1 - loser)
        errors.append(weights @ (reversed_ / (as_given + reversed_)) ** 2)
    return float(min(errors) / weights.sum())


def _moments(scores: Floats, weights: Floats) -> tuple[float, float]:
    centre = np.average(scores.mean(axis=1), weights=weights)
    variance = np.average(((scores - centre) ** 2).mean(axis=1), weights=weights)
    # Scores that differ only by rounding are not to be magnified.
    return centre, np.sqrt(variance) if variance > 1e-16 * (1 + centre**2) else 1.0


def _solve_offset(
    scores: Floats, weights: Floats, first_share: float, prior: float
) -> float:
    mix = np.array([first_share, 1 - first_share]) / weights.sum()
    return brentq(
        lambda offset: weights @ expit(scores + offset) @ mix - prior,
        logit(prior) - scores.max() - 1,
        logit(prior) - scores.min() + 1,
        maxiter=500,
    )
