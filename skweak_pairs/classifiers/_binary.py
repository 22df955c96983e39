"""What the classifiers of a positive and a negative class share."""

from dataclasses import KW_ONLY
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.metrics import accuracy_score
from sklearn.utils import check_consistent_length

from .._answers import check_labels, labelled_rows
from .._inference import (
    Fitted,
    Method,
    Prior,
    RaterCorrection,
    check_held_out,
    given_prior,
    known_raters,
    prior_std,
    stated_majority,
    votes_against,
    with_raters,
)
from .._inference.findings import check_both_classes
from .._pairs import Pairs, Rows, as_pairs, random_rows
from .._utils import Floats, announce, check_choice, with_parameters
from ._pair_classifier import PairClassifier

_GAIN_STD = 0.05


@with_parameters
class BinaryClassifier(PairClassifier):
    """Has a prior, and can estimate its accuracy from pairs.

    Parameters
    ----------
    prior : "auto" or float, default="auto"
        The share of positive items. "auto" estimates it by first fitting the backbone
        with confidence matching, and warns if neither the pairs nor their labels
        settle it. If any pair was suggested, it is the share among all the items.

    Attributes
    ----------
    prior_ : float
        The prior, given or estimated.
    prior_bounds_ : tuple of two floats
        The range of priors that fit equally well; twice `prior_` if it was given. It
        leaves out sampling error, so it is not a confidence interval.
    raters_ : dict of ndarrays of shape (n_raters,)
        Only if the pairs had raters; ``pandas.DataFrame`` takes it. ``rater`` and
        ``n_answers`` say who, and how often. ``gain`` is about 1 for a typical rater,
        0 for one who guesses and negative for one who answers backwards, with a 95%
        interval from ``gain_low`` to ``gain_high``. ``bias`` leans towards the second
        item, or towards "same". ``weight`` is what one of their answers counts for.
    """

    _: KW_ONLY
    prior: float | Literal["auto"] = "auto"

    def _method(self) -> Method:
        # Only classifiers whose answers cannot name the classes have this parameter.
        positive_class = getattr(self, "positive_class", None)
        check_choice(positive_class, "positive_class", [None, "majority", "minority"])
        return Method(self._answer_kind, given_prior(self.prior), positive_class)

    def _check_params(self) -> None:
        super()._check_params()
        self._method()

    def _read_labels(self, pairs: Pairs) -> Rows | None:
        return labelled_rows(pairs)

    def _adopt(self, fitted: Fitted, labels: Rows | None) -> None:
        model: Any = fitted.model
        kind, given, positive_class, *_ = model.method
        self._set_prior(fitted.prior)
        self._prior_std = 0.0 if given else prior_std(fitted, labels)
        self._label_stretch = fitted.label_stretch
        self._rater_correction = None
        if model.raters and kind.is_confidence:
            self._rater_correction = {
                name: values[fitted.rater_rows]
                for name, values in model.correction._asdict().items()
            }
        announce(check_both_classes(self._link(fitted.fit.scores), self.prior_))
        is_named = kind.names_classes or labels
        if not is_named and stated_majority(given, positive_class) is None:
            self._why_no_classes = (
                "Similarities cannot say which class is positive, so fit with "
                "positive_class='minority' or 'majority', or with a prior other than "
                "0.5, or pass a few labelled items to orient."
            )

    @property
    def _gain_std(self) -> float:
        """The relative error in the scale of the answers, if that was corrected."""
        found = self._rater_correction
        return _GAIN_STD if found and np.any(found["gain"] != 1) else 0.0

    def _set_prior(self, prior: Prior) -> None:
        self.prior_, self.prior_bounds_ = prior.value, (prior.low, prior.high)
        self._reference_prior = prior.reference

    def score(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Give the accuracy: measured on labelled items, or estimated from pairs.

        The estimate needs no labels, and equals the accuracy when the confidences are
        calibrated. Being an estimate, it can stray outside [0, 1]. Similarities cannot
        see whether the classes are named the right way round. Pairs that are marked as
        suggested are left out.

        With differences it contains the prior, so it cannot tune `prior`. For "auto" it
        takes the prior that default linear matching finds on up to 3,000 of the
        training pairs, so that a search measures all candidates alike. Only if that
        model explains little does it take `prior_`.

        Parameters
        ----------
        X : Pairs, array of shape (n_pairs, 2, ...) or items of shape (n_items, ...)
            Pairs or single items. An item of the fit is scored as if it were new,
            unless these are the very pairs of the fit.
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
        pairs = as_pairs(X)
        rows, random = self._judged_rows(pairs, y, sample_weight), random_rows(pairs)
        prior = self._reference_prior or self.prior_
        weights = self._answer_kind.read(pairs, y, sample_weight).weights[random]
        scores = self._pair_scores(pairs[random], weights)
        announce(check_held_out(self._answer_kind, scores, rows[random], prior))
        estimate = self._answer_kind.accuracy(scores > 0, rows[random], prior)
        return estimate.to_accuracy(estimate.statistic)

    def _judged_rows(self, pairs: Pairs, y: ArrayLike, weights: Any = None) -> Rows:
        """Correct graded answers by what training showed of their raters.

        Fitting the raters to the answers being judged would flatter any model.
        """
        kind = self._answer_kind
        rows, _ = with_raters(kind.read(pairs, y, weights), pairs, kind.tie)
        if self._rater_correction is None:
            return rows
        raters = known_raters(getattr(self, "raters_", None), pairs)
        return RaterCorrection(**self._rater_correction).correct(kind, rows, raters)

    def _expected_answers(self, pairs: Pairs, scores: Floats) -> Floats:
        implied = self._answer_kind.implied(*expit(scores).T)
        if self._rater_correction is None:
            return implied
        raters = known_raters(getattr(self, "raters_", None), pairs)
        return RaterCorrection(**self._rater_correction).expected(implied, raters)

    def _as_perceived(self, log_odds: Floats) -> Floats:
        """Give the scores that raters answer by."""
        return log_odds / self._label_stretch

    def _orient(self, X: Any, y: ArrayLike) -> None:
        labels, scores = check_labels(y), self.decision_function(X)
        check_consistent_length(scores, labels)
        if votes_against(scores, labels):
            prior = Prior(self.prior_, *self.prior_bounds_, self._reference_prior)
            self._set_prior(prior.flipped())
            self._link = self._link.flipped()
        if not self._answer_kind.names_classes:
            self._why_no_classes = None
