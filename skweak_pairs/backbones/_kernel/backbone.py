"""The kernel backbone."""

from copy import copy
from dataclasses import KW_ONLY, replace
from math import isqrt, prod
from typing import Any, Literal, Self

import numpy as np

from ..._utils import Floats, as_matrix, check_count, check_number, with_parameters
from .._base import Backbone, ExportSpec
from .._linear import Linear
from .._linear.evidence import Evidence
from .._problem import Problem, Tuning
from .nystroem import STEP, Metric, Nystroem, search, warped

# Choices are made on this many pairs for each output, and this many of their items.
_CHOICE_ROWS, _CHOICE_ITEMS, _FEW_ITEMS = 5000, 3000, 1500
_LEAST_LANDMARKS, _PER_COLUMN, _MOST_LANDMARKS = 300, 8, 2000
_MOST_VALUES, _MANY_ROWS = 10**8, 40_000
# The features' total variance, for which the linear model's penalties are in range.
_VARIANCE = 20


def choice_sample(problem: Problem) -> Problem:
    """Give as much of a problem as it takes to choose a model."""
    size = _CHOICE_ROWS * prod(problem.outputs)
    return problem.sample(size).compact() if len(problem) > size else problem


@with_parameters
class Kernel(Backbone):
    """A smooth, curved score: the linear solver on the features of a Gaussian kernel.

    The fit draws in each column's long tails and standardises it. It then chooses the
    kernel's width by the evidence, and weighs the columns by their relevance if that
    clearly helps. Thirty-two columns or more may instead keep their own scales, as an
    encoder's should. The fit is deterministic and needs no extra.

    The features take at most 400 MB. Beyond that, which is about 160,000 pairs of
    distinct items for a narrow table, it trains on a sample of the pairs. Of more than
    4,096 columns it uses those with the fewest zeros.

    Parameters
    ----------
    gamma : "auto" or float, default="auto"
        The kernel is ``exp(-gamma * d)``, where ``d`` is the squared distance between
        two items over its mean. A larger value can follow finer detail.
    n_components : "auto" or int, default="auto"
        The most training items to keep as landmarks. "auto" is eight for each column,
        from 300 to 2,000. With many answers, more can gain accuracy and cost time.
    l2 : "auto" or float, default="auto"
        The penalty, as in :class:`Linear`. "auto" chooses it on held-out items.

    Attributes
    ----------
    gamma_ : float
        The value of `gamma` used.
    n_components_ : int
        The number of landmarks, which leaves out those that add nothing.
    l2_ : float
        The penalty used.
    n_iter_ : int
        Iterations of the last solve.
    validation_loss_ : float or None
        The held-out loss at `l2_`, if that was chosen.

    Examples
    --------
    >>> from sklearn.datasets import make_circles
    >>> from skweak_pairs import SupervisedClassifier
    >>> from skweak_pairs.backbones import Kernel
    >>> X, is_inner = make_circles(noise=0.05, factor=0.3, random_state=0)
    >>> model = SupervisedClassifier(backbone=Kernel()).fit(X, is_inner)
    >>> model.predict([[0, 0], [1, 0]])
    array([1, 0])
    """

    _exporter = "to_sklearn"
    _is_penalised = _standardises = True
    # The fields of a `Metric`, once that is chosen.
    _metric = None  # type: Any
    _n_weights = 0

    _: KW_ONLY
    gamma: float | Literal["auto"] = "auto"
    n_components: int | Literal["auto"] = "auto"
    l2: float | Literal["auto"] = "auto"

    def _check_params(self) -> None:
        Linear(l2=self.l2)._check_params()
        if self.gamma != "auto":
            check_number(self.gamma, "gamma", closed="neither")
        if self.n_components != "auto":
            check_count(self.n_components, "n_components")

    def _chosen(self, problem: Problem) -> Self:
        if self._metric:
            return self
        problem = choice_sample(problem)
        problem = replace(problem, items=as_matrix(problem.items))
        chosen, scores = copy(self), None
        chosen._metric = warped(problem.items[problem.some_items(3 * _CHOICE_ITEMS)])
        # At a saddle no item has a slope, so a rough fit must lead away from it.
        if problem.hints.saddle_at_zero and not problem.hints.warm_start:
            trial = replace(problem, is_trial=True, tuning=Tuning(2 / len(problem)))
            scores = copy(chosen)._fit(trial)._scores(problem.items)
        evidence = Evidence(problem, _CHOICE_ITEMS, scores)
        items = problem.items[evidence.positions]
        found = search(evidence, items, chosen._metric, self.gamma, problem.verbose)
        metric, chosen.gamma_, chosen._n_weights = found
        chosen._metric = tuple(metric)  # a saved model then names no private class
        return chosen

    def _fit(self, problem: Problem) -> Self:
        self = self._chosen(problem)
        problem = replace(problem, items=as_matrix(problem.items))
        n_items = int(np.count_nonzero(problem.item_weights))
        n_columns = len(Metric(*self._metric).columns)
        usual = min(max(_PER_COLUMN * n_columns, _LEAST_LANDMARKS), _MOST_LANDMARKS)
        wanted = usual if self.n_components == "auto" else self.n_components
        n_landmarks = min(wanted, n_items, isqrt(_MOST_VALUES))
        if n_items > (most := _MOST_VALUES // max(n_landmarks, n_columns)):
            problem = problem.sample(most // problem.rows.index.shape[1])
        if (trial := choice_sample(problem)) is problem:
            problem = problem.in_row_order()
        elif len(problem) > 2 * len(trial) and not problem.tuning:
            self = self._tuned(replace(trial, is_trial=True))
            l2 = self.l2_ * len(trial) / len(problem)
            problem = replace(problem, tuning=Tuning(l2, self.validation_loss_))
        return self._solve(problem.compact(), n_landmarks)

    def _tuned(self, trial: Problem) -> Self:
        """Try a narrower kernel too, as the evidence saw only a few of many items."""
        fits, metric = [], Metric(*self._metric)
        for step in (1, STEP) if self.gamma == "auto" else (1,):
            other = copy(self)
            other._metric = tuple(metric._replace(scale=metric.scale * step**0.5))
            other.gamma_ = self.gamma_ * step
            fits.append(other._fit(trial))
        return min(fits, key=lambda fit: fit.validation_loss_ or 0)

    def _solve(self, problem: Problem, n_landmarks: int) -> Self:
        metric, size = Metric(*self._metric), max(n_landmarks, _CHOICE_ITEMS)
        some = metric.points(problem.items[problem.some_items(size)])
        nystroem = Nystroem(some[:n_landmarks])
        mean, variance = nystroem.decorrelate(some)
        features = nystroem.features_of(problem.items, metric)
        factor = np.full(len(mean), np.sqrt(_VARIANCE / variance) if variance else 0)
        # The sampling error of so many weights is far above the usual tolerance.
        is_large = len(problem) > _MANY_ROWS
        linear = Linear(l2=self.l2, tol=20 * problem.tolerance if is_large else "auto")
        linear._searches_on_labels = True
        # A few held-out winners say too little to choose a penalty by.
        is_few = problem.hints.is_ordinal and len(features) <= _FEW_ITEMS
        if is_few and self.l2 == "auto" and not problem.tuning:
            evidence = Evidence(problem, _FEW_ITEMS)
            linear._proposed_l2 = evidence(features[evidence.positions] * factor).l2
        linear._fit_scaled(replace(problem, items=features), mean, factor)
        self._landmarks, self.n_components_ = nystroem.landmarks, len(mean)
        self._dual_coef = linear.coef_ @ nystroem.whitening.T.astype(np.float64)
        self._intercept, self.n_iter_ = linear.intercept_, linear.n_iter_
        self.l2_: float = linear.l2_
        self.validation_loss_ = linear.validation_loss_
        return self

    def _scores(self, items: Any) -> Floats:
        matrix, metric = as_matrix(items), Metric(*self._metric)
        scores = metric.scores(matrix, self._landmarks, self._dual_coef)
        scores += self._intercept
        return scores if scores.shape[1] > 1 else scores[:, 0]

    def _embedding(self, items: Any) -> Any:
        nystroem = Nystroem(self._landmarks[:_LEAST_LANDMARKS])
        return nystroem.features_of(as_matrix(items), Metric(*self._metric))

    def _standalone(self, spec: ExportSpec) -> Any:
        steps = Metric(*self._metric).steps(prod(spec.item_shape), self._landmarks)
        return steps, self._dual_coef.copy(), self._intercept
