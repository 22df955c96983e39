"""Reaching the classifier at the end of a Pipeline or a search."""

from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from ._pairs import as_pairs
from ._utils import Floats
from .classifiers import PairClassifier


def _inner(estimator: Any) -> Any:
    if isinstance(estimator, Pipeline):
        return estimator[-1]
    if isinstance(estimator, FrozenEstimator):
        return estimator.estimator
    if hasattr(estimator, "refit") and hasattr(estimator, "estimator"):
        return getattr(estimator, "best_estimator_", estimator.estimator)
    return None


def final_step(estimator: Any) -> Any:
    """Give the last estimator, whether or not it is fitted."""
    inner = _inner(estimator)
    return estimator if inner is None else final_step(inner)


def earlier_steps(estimator: Any) -> list[tuple[str, Any]]:
    """List the named steps that come before the last estimator."""
    steps = estimator.steps[:-1] if isinstance(estimator, Pipeline) else []
    steps = [(name, step) for name, step in steps if step not in (None, "passthrough")]
    inner = _inner(estimator)
    return steps if inner is None else steps + earlier_steps(inner)


def final_input(estimator: Any, X: Any) -> Any:
    """Give `X` as the last estimator of a fitted one would receive it."""
    if isinstance(estimator, Pipeline) and len(estimator) > 1:
        X = estimator[:-1].transform(X)
    inner = _inner(estimator)
    return X if inner is None else final_input(inner, X)


def pair_classifier_in(estimator: Any) -> Any:
    """Give the fitted pair classifier that `estimator` is or ends in."""
    if not isinstance(classifier := final_step(estimator), PairClassifier):
        raise TypeError(
            "Expected a classifier trained on pairs, or a Pipeline or search that ends "
            f"in one; got {type(classifier).__name__}."
        )
    check_is_fitted(classifier)
    return classifier


def given_and_implied(estimator: Any, X: Any, y: Any) -> tuple[Floats, Floats]:
    """Give the checked answers, and those that a fitted model expects of the raters."""
    classifier = pair_classifier_in(estimator)
    if not classifier._answer_kind.is_confidence:
        raise ValueError(
            f"{type(classifier).__name__} learns from order alone, so there are no "
            "confidences to compare. Use its score, or estimate_accuracy."
        )
    pairs = as_pairs(final_input(estimator, X))
    implied = classifier._expected_answers(pairs, classifier._pair_scores(pairs))
    return classifier._answer_kind.read(pairs, y).y, implied
