"""Reaching the classifier at the end of a Pipeline or a search."""

from typing import Any

from sklearn.frozen import FrozenEstimator
from sklearn.pipeline import Pipeline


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
