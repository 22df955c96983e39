"""The flow that every pair classifier runs, from input to fitted model."""

from abc import abstractmethod
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import accuracy_score
from sklearn.utils.validation import check_is_fitted

from .._pairs import Pairs, Rows, as_pairs, merge_repeats, used_items
from .._utils import Floats, final_step
from . import _accuracy
from ._base import BackboneClassifier
from ._diagnostics import check_scale, check_two_classes
from ._prior import Prior, given_prior
from ._targets import check_confidences, check_labels, check_weights
from ._trainer import Trainer

PriorChoice = float | Literal["auto"]


class PairClassifier(BackboneClassifier):
    """Checks the input and judges without labels; a subclass does the training."""

    prior: PriorChoice
    prior_: float
    prior_bounds_: tuple[float, float]

    @property
    @abstractmethod
    def _supervision(self) -> str:
        """Say what y is: difference, similarity, both, order or same_class."""

    @property
    def _signal(self) -> str:
        """Say which confidence the posteriors imply for `y`."""
        implied = {"same_class": "similarity", "order": "difference"}
        return implied.get(self._supervision, self._supervision)

    def _check_params(self) -> None:
        given_prior(self.prior)

    def _arrange(self, items: Any, rows: Rows) -> Rows:
        """Put the pairs as the objective wants them, or refuse them."""
        return merge_repeats(items, rows)

    @abstractmethod
    def _train(self, trainer: Trainer) -> Floats:
        """Fit `backbone_`, set the prior, scale and offset; give some raw scores."""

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
        pairs, y, weights = draft._check_input(X, y, sample_weight)
        items, index = draft._accept_items(pairs.items, pairs.index)
        rows = draft._arrange(items, Rows(index, y, weights))
        check_scale(y, weights, draft._supervision)
        trainer = Trainer(items, rows, draft._draw_seed(), int(draft.verbose))

        self._clear_fitted()
        scores = draft._train(trainer)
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
        return self._estimate(*self._check_input(X, y, sample_weight)).accuracy

    def _check_input(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None
    ) -> tuple[Pairs, Floats, Floats]:
        pairs = as_pairs(X)
        y = check_confidences(y, len(pairs), self._supervision)
        return pairs, y, check_weights(sample_weight, len(pairs))

    def _pair_scores(self, pairs: Pairs) -> Floats:
        """Score each item in use once, giving shape (n_pairs, 2)."""
        items, index = used_items(pairs.items, pairs.index)
        return self.decision_function(items)[index]

    def _predict_pairs(self, pairs: Pairs) -> Floats:
        return (self._pair_scores(pairs) > 0).astype(np.float64)

    def _estimate(self, pairs: Pairs, y: Floats, weights: Floats) -> _accuracy.Estimate:
        predicted = self._predict_pairs(pairs)
        if self._signal == "similarity":
            return _accuracy.from_similarities(predicted, y, weights)
        differences = y[:, 1] if self._signal == "both" else y
        return _accuracy.from_differences(predicted, differences, weights, self.prior_)

    def _set_prior(self, prior: Prior) -> None:
        self.prior_, self.prior_bounds_ = prior.value, (prior.low, prior.high)

    def _flip(self) -> None:
        """Exchange the names of the classes."""
        low, high = self.prior_bounds_
        self._scale, self._offset = -self._scale, -self._offset
        self._set_prior(Prior(1 - self.prior_, 1 - high, 1 - low))


def pair_classifier_in(estimator: Any) -> PairClassifier:
    """Give the fitted pair classifier that `estimator` is, or ends in."""
    classifier = final_step(estimator)
    if not isinstance(classifier, PairClassifier):
        raise TypeError(
            "Expected a classifier trained on pairs, or a Pipeline or search that ends "
            f"in one; got {type(classifier).__name__}."
        )
    check_is_fitted(classifier)
    return classifier
