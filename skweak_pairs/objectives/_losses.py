"""Pointwise losses of a score, against the positive and the negative class."""

from collections.abc import Callable
from typing import NamedTuple

from ._base import Array, namespace, sigmoid

ByClass = tuple[Array, Array]


class Loss(NamedTuple):
    """Functions that give (against positive, against negative) for each score."""

    values: Callable[[Array], ByClass]
    slopes: Callable[[Array], ByClass]


def _logistic_values(scores: Array) -> ByClass:
    xp = namespace(scores)
    size = xp.abs(scores)
    tail = xp.log1p(xp.exp(-size))
    return tail + 0.5 * (size - scores), tail + 0.5 * (size + scores)


def _logistic_slopes(scores: Array) -> ByClass:
    posterior = sigmoid(scores)
    return posterior - 1, posterior


def _sigmoid_values(scores: Array) -> ByClass:
    posterior = sigmoid(scores)
    return 1 - posterior, posterior


def _sigmoid_slopes(scores: Array) -> ByClass:
    posterior = sigmoid(scores)
    slope = posterior * (1 - posterior)
    return -slope, slope


def _squared_values(scores: Array) -> ByClass:
    return (scores - 1) ** 2 / 4, (scores + 1) ** 2 / 4


def _squared_slopes(scores: Array) -> ByClass:
    return (scores - 1) / 2, (scores + 1) / 2


LOSSES = {
    "logistic": Loss(_logistic_values, _logistic_slopes),
    "sigmoid": Loss(_sigmoid_values, _sigmoid_slopes),
    "squared": Loss(_squared_values, _squared_slopes),
}
