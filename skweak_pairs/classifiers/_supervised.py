"""The same backbones on true labels."""

from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import logit
from sklearn.utils import check_consistent_length, column_or_1d

from .._answers import check_weights, encode_classes
from .._pairs import Pairs, Rows, standard_form
from .._utils import with_parameters
from ..backbones._problem import Term
from ..objectives import ClassLoss, Objective, SupervisedRisk
from ._base import BackboneClassifier


@with_parameters
class SupervisedClassifier(BackboneClassifier):
    """An ordinary classifier on the same backbones: a teacher, or a baseline.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The labels, sorted. Of two, the second is the positive class.

    Examples
    --------
    >>> from skweak_pairs import SupervisedClassifier
    >>> X, y = [[0.0], [1.0], [2.0], [3.0]], ["no", "no", "yes", "yes"]
    >>> SupervisedClassifier().fit(X, y).predict([[2.5]]).tolist()
    ['yes']
    """

    _is_multi_class = True

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Minimise the logistic loss on labelled items, and return the classifier.

        Parameters
        ----------
        X : array-like, DataFrame or sparse matrix of shape (n_items, ...)
            Single items.
        y : array-like of shape (n_items,)
            Their labels, of two classes or more.
        sample_weight : array-like of shape (n_items,), optional
            The weight of each item.
        """
        return self._fit_a_draft(X, y, sample_weight)

    def _train(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None) -> None:
        if isinstance(X, Pairs):
            raise ValueError(
                "SupervisedClassifier takes single items and their labels. For pairs, "
                "use ConfidenceMatchingClassifier."
            )
        given = column_or_1d(y, warn=True)
        check_consistent_length(X, given)
        items = self._accept_items(X)
        weights = check_weights(sample_weight, len(given))
        used = np.flatnonzero(weights)
        self.classes_, labels = encode_classes(given[used])
        rows = standard_form(items, Rows(used[:, None], 1.0 * labels, weights[used]))
        risk: Objective = ClassLoss(len(self.classes_))
        base_score = 0.0
        if len(self.classes_) == 2:
            share = np.average(labels, weights=weights[used])
            risk, base_score = SupervisedRisk(), float(logit(share))
        problem = self._problem(items, Term(rows, risk), lambda s, r: risk.on(r)(s))
        self.backbone_ = self.backbone_._fit(replace(problem, base_score=base_score))
