"""The flow that every pair classifier runs, from input to fitted model."""

from abc import abstractmethod
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit
from sklearn.metrics import accuracy_score

from .._answers import LearnsFromAnswers, check_labels, pair_scores
from .._estimation.calibration import Calibration, calibrated_loss, fit_scale_and_offset
from .._estimation.diagnostics import check_learnt, check_scale, check_two_classes
from .._estimation.prior import given_prior, prior_from_differences
from .._pairs import Rows, as_pairs, merge_repeats
from .._utils import Floats
from ..backbones._base import Backbone
from ..backbones._problem import Problem, Term
from ..objectives import MatchingLoss, Objective
from ._base import BackboneClassifier

PriorChoice = float | Literal["auto"]

# Enough pairs to fit a scale, an offset and a prior, or only to check the scores.
_PAIRS_TO_FIT_ON = 20_000
_PAIRS_TO_CHECK = 2_000


class PairClassifier(BackboneClassifier, LearnsFromAnswers):
    """Runs the flow. A method names its `_answer_kind` and gives its `_objective`.

    Parameters
    ----------
    prior : "auto" or float, default="auto"
        The share of positive items. "auto" estimates it by first fitting the backbone
        with confidence matching, and warns if the pairs do not settle it.

    Attributes
    ----------
    prior_ : float
        The prior, given or estimated.
    prior_bounds_ : tuple of two floats
        The range of priors that fit equally well; twice `prior_` if it was given.
    """

    prior: PriorChoice
    prior_: float
    prior_bounds_: tuple[float, ...]

    @abstractmethod
    def _objective(self, prior: float) -> Objective:
        """Give what the backbone is to minimise."""

    def _check_params(self) -> None:
        given_prior(self.prior)

    def _arrange(self, items: Any, rows: Rows) -> Rows:
        """Put the pairs as the objective wants them, or refuse them."""
        return merge_repeats(items, rows)

    def _estimate_prior(self, matching: Problem) -> tuple[float, ...]:
        """Give the prior, then the ends of its range if it has one."""
        return prior_from_differences(*fit_backbone(copy(self.backbone_), matching))

    def _calibration(self) -> Calibration | None:
        """Give the way to a scale and an offset for the backbone's scores, if any."""
        kind = self._answer_kind
        # The items of selected pairs are not a sample of all items.
        prior = self.prior_ if kind.sampling == "all" else None
        return partial(
            fit_scale_and_offset, MatchingLoss(kind.signal, prior), self.prior_
        )

    def _at_prior(self, matching: Problem, prior: float) -> Problem:
        problem = matching.with_main(objective=self._objective(prior))
        return replace(problem, base_score=float(logit(prior)))

    def _train(self, matching: Problem) -> Floats:
        """Set the prior, backbone, scale and offset; give a sample of raw scores."""
        kind, given = self._answer_kind, given_prior(self.prior)
        self._set_prior(*([given] if given else self._estimate_prior(matching)))
        calibration = self._calibration()
        criterion = partial(calibrated_loss, kind, calibration)
        problem = replace(self._at_prior(matching, self.prior_), criterion=criterion)
        n_pairs = _PAIRS_TO_FIT_ON if calibration else _PAIRS_TO_CHECK
        scores, rows, r2 = fit_backbone(self.backbone_, problem, n_pairs)
        # Uncalibrated scores may classify well and still match badly.
        if calibration:
            self._scale, self._offset = calibration(scores, rows)
            if kind.is_confidence:
                check_learnt(r2, len(problem))
        return scores

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on pairs and what is known of each.

        Parameters
        ----------
        X : Pairs or array-like of shape (n_pairs, 2, ...)
            The pairs.
        y : array-like of shape (n_pairs,)
            The confidence of each pair, matched to `X` by position. Its meaning is
            given in the description of the class.
        sample_weight : array-like of shape (n_pairs,), optional
            A weight of 2 counts as judging the pair twice.

        Returns
        -------
        self
        """
        draft = self._unfitted_copy()
        draft._check_params()
        kind, pairs = draft._answer_kind, as_pairs(X)
        given = kind.read(pairs, y, sample_weight)
        items, index = draft._accept_items(pairs.items, pairs.index)
        rows = draft._arrange(items, replace(given, index=index))
        check_scale(kind, given)
        # Matching needs no prior, so every method starts from this problem.
        term = Term(rows, MatchingLoss(kind.signal))
        matching = draft._problem(items, term, kind.held_out_loss)

        self._clear_fitted()
        scores = draft._train(matching)
        check_two_classes(draft._scale * scores + draft._offset)
        draft.classes_ = np.array([0, 1])
        return self._take_state(draft)

    def score(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Give the accuracy: measured on labelled items, or estimated from pairs.

        The estimate needs no labels, and equals the accuracy when the confidences are
        calibrated. It depends on the model only through its predictions and `prior_`,
        so a search measures all candidates alike, but cannot tune `prior`. Being an
        estimate, it can stray outside [0, 1]. Similarities cannot see whether the
        classes are named the right way round.

        Parameters
        ----------
        X : Pairs, array of shape (n_pairs, 2, ...) or items of shape (n_items, ...)
            Pairs, ideally sharing no item with those trained on, or single items.
        y : array-like of shape (n_pairs,) or (n_items,)
            Confidences for pairs; labels, 0 or 1, for single items.
        sample_weight : array-like of shape (n_pairs,) or (n_items,), optional
            The weight of each.

        Returns
        -------
        float
        """
        if not self._holds_pairs(X):
            labels = check_labels(y)
            return accuracy_score(labels, self.predict(X), sample_weight=sample_weight)
        kind, pairs = self._answer_kind, as_pairs(X)
        rows = kind.read(pairs, y, sample_weight)
        estimate = kind.accuracy(pair_scores(self, pairs) > 0, rows, self.prior_)
        return estimate.to_accuracy(estimate.statistic)

    def _set_prior(self, prior: float, *bounds: float) -> None:
        self.prior_, self.prior_bounds_ = prior, bounds or (prior, prior)

    def _flip(self) -> None:
        low, high = self.prior_bounds_
        self._scale, self._offset = -self._scale, -self._offset
        self._set_prior(1 - self.prior_, 1 - high, 1 - low)


def fit_backbone(
    backbone: Backbone, problem: Problem, n_pairs: int = _PAIRS_TO_FIT_ON
) -> tuple[Floats, Rows, float]:
    """Give a sample's scores and rows, and the R2 by the problem's criterion."""
    loss = backbone._fit(problem).validation_loss_
    rows = problem.rows.sample(n_pairs)
    scores = backbone._row_scores(problem.items, rows)
    if not np.isfinite(scores).all():
        raise ValueError(
            "The fit diverged: some scores are NaN or infinite. Use correction='abs', "
            "a penalty, or a lower learning rate."
        )
    return scores, rows, 1 - (problem.criterion(scores, rows) if loss is None else loss)
