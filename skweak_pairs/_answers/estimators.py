"""What code outside the classifiers can ask of one, and naming its classes."""

from abc import ABC, abstractmethod
from typing import Any, TypeVar

from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from .._pairs import Pairs, Rows, as_pairs, used_items
from .._utils import Floats, final_input, final_step
from .base import AnswerKind

Estimator = TypeVar("Estimator")


class LearnsFromAnswers(ABC):
    """The private side of a pair classifier that this module's functions rely on."""

    @property
    @abstractmethod
    def _answer_kind(self) -> AnswerKind:
        """What `y` means."""

    @abstractmethod
    def _orient(self, X: Any, y: ArrayLike) -> None:
        """Name the classes after the labels of some single items."""

    @abstractmethod
    def _expected_answers(self, pairs: Pairs) -> Floats:
        """Give what the fitted model expects the pairs' raters to say, on average."""

    def _judged_rows(self, pairs: Pairs, y: ArrayLike, weights: Any = None) -> Rows:
        """Read the answers that the fitted model is to be judged by."""
        return self._answer_kind.read(pairs, y, weights)


def answer_kind(classifier: Any) -> AnswerKind | None:
    """Give what a pair classifier learns from, and None for any other estimator."""
    return (
        classifier._answer_kind if isinstance(classifier, LearnsFromAnswers) else None
    )


def pair_classifier_in(estimator: Any) -> tuple[Any, AnswerKind]:
    """Give the fitted pair classifier that `estimator` is or ends in, and its kind."""
    classifier = final_step(estimator)
    if (kind := answer_kind(classifier)) is None:
        raise TypeError(
            "Expected a classifier trained on pairs, or a Pipeline or search that ends "
            f"in one; got {type(classifier).__name__}."
        )
    check_is_fitted(classifier)
    return classifier, kind


def pair_scores(classifier: Any, pairs: Pairs) -> Floats:
    """Score each item in use once, giving shape (n_pairs, 2, *outputs)."""
    items, index = used_items(pairs.items, pairs.index)
    return classifier.decision_function(items)[index]


def judged_rows(classifier: LearnsFromAnswers, pairs: Pairs, y: ArrayLike) -> Rows:
    """Give the answers as the classifier's own `score` takes them."""
    return classifier._judged_rows(pairs, y)


def given_and_implied(estimator: Any, X: Any, y: ArrayLike) -> tuple[Floats, Floats]:
    """Give the checked answers, and those that a fitted model expects of the raters."""
    classifier, kind = pair_classifier_in(estimator)
    if not kind.is_confidence:
        raise ValueError(
            f"{type(classifier).__name__} learns from order alone, so there are no "
            "confidences to compare. Use its score, or estimate_accuracy."
        )
    pairs = as_pairs(final_input(estimator, X))
    return kind.read(pairs, y).y, classifier._expected_answers(pairs)


def orient(estimator: Estimator, X: Any, y: ArrayLike) -> Estimator:
    """Name a model's classes after a few labelled items.

    Similarities cannot say which class is which. For a binary classifier about ten
    items settle it, and the classes are exchanged if they are the wrong way round. The
    classes of :class:`SameClassClassifier` take the labels' own names, for which two or
    three items of each are enough.

    Parameters
    ----------
    estimator : fitted pair classifier, or a Pipeline or search that ends in one
        Changed in place, along with its `prior_` or its `classes_`.
    X : array-like, DataFrame or sparse matrix of shape (n_items, ...)
        Single items, as `estimator` takes them.
    y : array-like of shape (n_items,)
        Their labels: 1 for positive, 0 or -1 for negative. `SameClassClassifier` takes
        any numbers or texts, and skips blanks.

    Returns
    -------
    estimator
        The same object.

    Examples
    --------
    >>> import numpy as np
    >>> from skweak_pairs import SDClassifier, orient
    >>> X = np.random.default_rng(0).normal(size=(500, 2, 1))
    >>> same = (X[:, 0, 0] > 0.7) == (X[:, 1, 0] > 0.7)
    >>> model = SDClassifier(positive_class="majority").fit(X, same)
    >>> model.predict([[2.0]])
    array([0])
    >>> orient(model, [[-1.0], [1.5]], [0, 1]).predict([[2.0]])
    array([1])
    """
    classifier, _ = pair_classifier_in(estimator)
    classifier._orient(final_input(estimator, X), y)
    return estimator
