"""Fitting the link from a backbone's scores to log-odds."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.optimize import brentq, minimize, minimize_scalar
from scipy.special import expit, log_expit, logit

from .._answers import score_moments
from .._pairs import Rows
from .._utils import Floats, Positions, one_blas_thread
from ..objectives import Objective

# Priors: the deviations of the logarithm of the stretch, and of the shift in log-odds.
_PLATT_PRIOR = np.array([0.7, 3.0])


class Link(NamedTuple):
    """``scale * score + offset``, with the backbone's output for each class."""

    scale: float = 1.0
    offset: float = 0.0
    order: Positions | slice = slice(None)

    def __call__(self, scores: Floats) -> Floats:
        return self.scale * scores[..., self.order] + self.offset

    def flipped(self) -> "Link":
        """Exchange two classes."""
        return Link(-self.scale, -self.offset)


def link_at_prior(scale: float, prior: float, scores: Floats) -> Link:
    """Give the link of this scale under which the mean posterior is `prior`."""
    scores = scale * scores[:, [0, -1]]
    return Link(scale, solve_offset(scores, np.ones(len(scores)), prior))


def solve_offset(
    scores: Floats, weights: Floats, prior: float, first_share: float = 0.5
) -> float:
    """Shift the scores of pairs until a mix of their two posteriors is `prior`."""
    mix = np.array([first_share, 1 - first_share]) / weights.sum()
    return brentq(
        lambda offset: weights @ expit(scores + offset) @ mix - prior,
        logit(prior) - scores.max() - 1,
        logit(prior) - scores.min() + 1,
        maxiter=500,
    )


@one_blas_thread()
def fit_link(loss: Objective, prior: float, scores: Floats, rows: Rows) -> Link:
    """Minimise `loss` over the offset and a positive scale."""
    centre, spread = score_moments(scores, rows.weights)
    standard = np.asfortranarray((scores - centre) / spread)

    def mismatch(point: Floats) -> tuple[float, Floats]:
        scale = np.exp(point[0])
        value, gradient = loss(scale * (standard + point[1]), rows.y, rows.weights)
        by_offset = scale * gradient.sum()
        by_scale = scale * np.sum(gradient * standard) + point[1] * by_offset
        return value, np.array([by_scale, by_offset])

    # Start where the share of positives is right, as the loss has flat plateaus.
    start = (np.log(2), solve_offset(2 * standard, rows.weights, prior) / 2)
    log_scale, shift = minimize(
        mismatch,
        start,
        jac=True,
        bounds=[(-3, 6), (None, None)],
        options={"ftol": 1e-12, "gtol": 1e-7},
    ).x
    scale = float(np.exp(log_scale) / spread)
    return Link(scale, float(scale * (shift * spread - centre)))


def fit_temperature(
    loss: Callable[[Floats], float], scores: Floats, log_bounds: tuple[float, float]
) -> tuple[float, float]:
    """Give the factor for the scores at which `loss` is least, and that loss."""
    best = minimize_scalar(
        lambda log: loss(np.exp(log) * scores),
        bounds=log_bounds,
        options={"xatol": 0.1},
    )
    return float(np.exp(best.x)), float(best.fun)


def loss_left(
    objective: Objective, log_bounds: tuple[float, float], scores: Floats, rows: Rows
) -> float:
    """Give the share of a constant score's loss that the best temperature leaves."""
    loss = objective.on(rows)
    return fit_temperature(loss, scores, log_bounds)[1] / max(loss(0 * scores), 1e-12)


def fit_platt(scores: Floats, labels: Floats) -> tuple[float, float]:
    """Stretch and shift log-odds, no further than so few labels warrant."""

    def loss(point: Floats) -> tuple[float, Floats]:
        stretch = np.exp(point[0])
        log_odds = stretch * (scores + point[1])
        errors = expit(log_odds) - labels
        value = np.sum((point / _PLATT_PRIOR) ** 2) / 2
        value -= log_expit((2 * labels - 1) * log_odds).sum()
        slopes = np.array([errors @ log_odds, stretch * errors.sum()])
        return value, slopes + point / _PLATT_PRIOR**2

    found = minimize(loss, np.zeros(2), jac=True, bounds=[(0, 3), (None, None)]).x
    return float(np.exp(found[0])), float(found[1])
