"""The interface between objectives and backbones."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from array_api_compat import array_namespace

Array = Any  # a NumPy array or a torch tensor

_RAMP_STEPS = 1000
_NUMPY = array_namespace(np.empty(0))


def namespace(array: Array) -> Any:
    """Give an array's library. Looking NumPy up would take as long as a small sum."""
    return _NUMPY if type(array) is np.ndarray else array_namespace(array)


def sigmoid(scores: Array) -> Array:
    """Use tanh, which cannot overflow, and saturates without denormal gradients."""
    return 0.5 + 0.5 * namespace(scores).tanh(0.5 * scores)


def never_zero(total: Array) -> Array:
    """Guard a divisor that is zero when a batch has no row of some kind."""
    return total + (total == 0)


def logistic_hessian(scores: Array) -> Array:
    """Give the logistic loss's curvature, with a floor."""
    posterior = sigmoid(scores)
    return posterior * (1 - posterior) + 0.05


@dataclass(frozen=True)
class MeanTeacher:
    """A consistency penalty towards the scores of a moving average of the model."""

    decay: float
    weight: float

    def ramped_up(self, step: int) -> Self:
        """Weaken it over the first steps, when it would only slow learning."""
        return replace(self, weight=self.weight * min(step / _RAMP_STEPS, 1) ** 2)

    def __call__(
        self, scores: Array, teacher_scores: Array, weights: Array
    ) -> tuple[Array, Array]:
        """Give the penalty and its gradient, of the shape of `scores`."""
        gap = scores - teacher_scores
        share = weights[:, None] * (self.weight / (weights.sum() * gap.shape[1]))
        return (share * gap * gap).sum(), 2 * share * gap


@dataclass(frozen=True)
class SolverHints:
    """How best to minimise an objective, apart from what it is."""

    # A positive approximation of one item's second derivative, for boosting.
    hessian: Callable[[Array], Array] = logistic_hessian
    # An objective without plateaus, from whose solution the linear solver starts. If
    # there is a saddle at zero, trees and networks take their first steps on it too.
    warm_start: "Objective | None" = None
    # Whether all-zero scores are a saddle point, which a solver must start away from.
    saddle_at_zero: bool = False
    # Whether a number of epochs that suited one run is safe for another.
    safe_to_refit: bool = False
    # Whether a row's loss depends on its rank, so that pieces do not add up.
    ranks_rows: bool = False
    # Whether the rows hold true labels, which get a customary penalty.
    is_supervised: bool = False
    # Whether only the order of the scores is delivered.
    is_ordinal: bool = False
    # Where a search for the penalty starts, in units of a constant score's loss.
    strongest_penalty: float = 2.0
    # The least that counts as that loss, for an objective that may be zero there.
    least_size: float = 1e-9
    # The share of its held-out gain that the linear model gives up for a stronger
    # penalty, if the answers are all but noise and the features as many as the items.
    caution: float = 0.0
    # Whether the linear model's penalty also draws the classes towards equal sizes.
    penalises_intercept: bool = False
    # For solvers that train in steps. At convergence it vanishes.
    mean_teacher: MeanTeacher | None = None

    @property
    def first_steps(self) -> "Objective | None":
        """What leads a solver that trains in steps away from the saddle."""
        return self.warm_start if self.saddle_at_zero else None


class Objective(ABC):
    """A function of the scores to minimise, with its gradient in closed form.

    `scores` has shape (n_rows, 2, *outputs) for pairs and (n_rows, 1, *outputs) for
    labelled items; `y` and `weights` have one entry for each row. The value depends on
    the rows only through `sums`, which add up over any partition of them. A backbone
    can therefore work through millions of rows in pieces, although corrections act on
    totals.
    """

    @property
    def outputs(self) -> tuple[int, ...]:
        """The shape of one item's scores: a number, unless there are many classes."""
        return ()

    @abstractmethod
    def sums(self, scores: Array, y: Array, weights: Array) -> Array:
        """Sum the rows into a short vector."""

    def value(self, sums: Array) -> Array:
        """Give the objective from all rows' sums: by default, a total over a weight."""
        return sums[1] / sums[0]

    @abstractmethod
    def gradient(self, scores: Array, y: Array, weights: Array, sums: Array) -> Array:
        """Differentiate the value by these rows' scores, given all rows' sums."""

    def activate(self, scores: Array) -> Array:
        """Give what `sums` and `gradient` take of an item, once for all its rows."""
        return scores

    def backward(self, activated: Array, gradient: Array) -> Array:
        """Turn a gradient by what `activate` gave into one by the scores."""
        return gradient

    def __call__(self, scores: Array, y: Array, weights: Array) -> tuple[Array, Array]:
        """Give the value and the gradient, of the shape of `scores`."""
        sums = self.sums(activated := self.activate(scores), y, weights)
        gradient = self.gradient(activated, y, weights, sums)
        return self.value(sums), self.backward(activated, gradient)

    def on(self, rows: Any) -> Callable[[Array], float]:
        """Give the value on some rows, as a function of their scores."""
        y, weights = rows.y, rows.weights
        return lambda s: float(self.value(self.sums(self.activate(s), y, weights)))

    def smoothed(self, width: float, risk_width: float | None = None) -> Self:
        """Replace each absolute value of a row's scores by Huber's, of this `width`.

        Those of a partial risk get `risk_width`, by default a tenth of it.
        """
        return self

    @property
    def hints(self) -> SolverHints:
        """Advice to the solvers, which most objectives need not give."""
        return SolverHints()


class MeanLoss(Objective):
    """A weighted mean of one loss for each row."""

    @abstractmethod
    def losses(self, scores: Array, y: Array) -> Array:
        """Give each row's loss, of shape (n_rows,)."""

    def sums(self, scores: Array, y: Array, weights: Array) -> Array:
        """Give the total weight and the total loss."""
        total = (weights * self.losses(scores, y)).sum()
        return namespace(scores).stack([weights.sum(), total])
