"""Fitting a scale and an offset to scores, without labels."""

from collections.abc import Callable

import numpy as np
from scipy.optimize import brentq, minimize, minimize_scalar
from scipy.special import expit, logit

from .._answers import AnswerKind, Rows, score_moments
from .._utils import Floats, one_blas_thread

# From the scores of some rows to a scale and an offset for all scores.
Calibration = Callable[[Floats, Rows], tuple[float, float]]


@one_blas_thread()
def fit_scale_and_offset(
    loss: Callable, prior: float, scores: Floats, rows: Rows
) -> tuple[float, float]:
    """Minimise an objective, `loss`, of ``scale * scores + offset``, with scale > 0."""
    centre, spread = score_moments(scores, rows.weights)
    standard = np.asfortranarray((scores - centre) / spread)

    def mismatch(point: Floats) -> tuple[float, Floats]:
        scale = np.exp(point[0])
        value, gradient = loss(scale * (standard + point[1]), rows.y, rows.weights)
        by_offset = scale * gradient.sum()
        by_scale = scale * np.sum(gradient * standard) + point[1] * by_offset
        return value, np.array([by_scale, by_offset])

    # Start where the share of positives is right, as the loss has flat plateaus.
    start = (np.log(2), _solve_offset(2 * standard, rows.weights, 0.5, prior) / 2)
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


def fit_ordered_offset(prior: float, scores: Floats, rows: Rows) -> tuple[float, float]:
    """Keep the scale, and shift until Pcomp pairs imply a mean posterior of `prior`.

    A mean over all items is ``prior`` times the losers' plus the rest the winners'.
    """
    # Scores far smaller than log-odds would all be pushed to one side.
    stretch = max(1, 3 / score_moments(scores, rows.weights)[1])
    return 1.0, _solve_offset(stretch * scores, rows.weights, prior, prior) / stretch


def offset_towards(
    prior: float, pool: Floats, loss: Callable, scores: Floats, rows: Rows
) -> float:
    """Give the shift that minimises `loss` + (pool's mean posterior - prior)^2."""

    def total(shift: float) -> float:
        gap = expit(pool + shift).mean() - prior
        return loss(scores + shift, rows.y, rows.weights)[0] + gap**2

    low, high = sorted([0, fit_offset(prior, pool)])
    return float(minimize_scalar(total, bounds=(low, high)).x)


def fit_offset(prior: float, scores: Floats) -> float:
    """Give the shift that makes the mean posterior of some rows' items `prior`."""
    return _solve_offset(scores[:, [0, -1]], np.ones(len(scores)), 0.5, prior)


def calibrated_loss(
    kind: AnswerKind, calibration: Calibration | None, scores: Floats, rows: Rows
) -> float:
    """Judge scores as they would be delivered. A risk itself is too noisy for that."""
    scale, offset = calibration(scores, rows) if calibration else (1.0, 0.0)
    return kind.held_out_loss(scale * scores + offset, rows)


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
