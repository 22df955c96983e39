"""The linear backbone."""

from copy import copy
from dataclasses import KW_ONLY, replace
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse

from ..._utils import Floats, as_matrix, check_count, check_number, with_parameters
from .._base import Backbone, ExportSpec
from .._problem import Problem
from .._scaling import measure_columns
from .evidence import choose_spectrum, stretched
from .lbfgs import Solution, minimise
from .loss import MODERATE, SMALL, Design, LinearLoss
from .penalty import choose_penalty

_HUBER_WIDTHS = (1e-1, 1e-2, 1e-3)
_SAMPLE_ROWS = 20_000
# A tolerance tighter than this many rows call for costs passes and changes no answer.
_PLENTY_OF_ROWS = 1_000_000


@with_parameters
class Linear(Backbone):
    """A linear score, solved to convergence on all the data at once.

    Takes dense or sparse features, in any units: the penalty acts on standardised
    weights, and empty columns cost nothing. The fit is deterministic and never imports
    torch.

    Parameters
    ----------
    l2 : "auto" or float, default="auto"
        Adds ``l2 / 2`` times the squared standardised weights to the objective; 0 is
        no penalty. "auto" chooses it on held-out pairs that share no item with the
        rest, and is ``1 / n_items`` for true labels. With few pairs of many dense
        features, it also spares the directions in which all the items vary most, if
        the evidence favours that. `SameClassClassifier` penalises the intercepts too.
    max_iter : int, default=5000
        Most iterations of L-BFGS. Stopping there gives a ``ConvergenceWarning``.
    tol : "auto" or float, default="auto"
        Stop when the gradient, in units of the curvature, is this short. The objective
        is then within about ``tol**2`` of its minimum. "auto" stops well inside the
        sampling error if `l2` is chosen on held-out pairs, or if there are over 40,000
        pairs. Otherwise it is 1e-5.

    Attributes
    ----------
    coef_ : ndarray of shape (1, n_features) or (n_classes, n_features)
        Weights in the features' own units, before any calibration. The classifier's
        ``coef_`` includes it. Two classes share one row.
    intercept_ : ndarray of shape (1,) or (n_classes,)
        The constant term, likewise.
    l2_ : float
        The penalty used.
    n_iter_ : int
        Iterations on all the data.
    validation_loss_ : float or None
        The held-out loss at `l2_`, if that was chosen.

    Examples
    --------
    >>> from skweak_pairs import SupervisedClassifier
    >>> from skweak_pairs.backbones import Linear
    >>> model = SupervisedClassifier(backbone=Linear(l2=0.1))
    >>> model.fit([[0.0], [1.0], [2.0], [3.0]], [0, 0, 1, 1]).coef_.shape
    (1, 1)
    """

    _exporter = "to_sklearn"
    _is_flexible, _is_penalised, _standardises = False, True, True
    # Whether true labels get a search too, in place of the customary penalty.
    _searches_on_labels = False
    # A penalty that the evidence chose, which the folds then only judge.
    _proposed_l2 = None  # type: float | None
    # What `choose_spectrum` gave: () if standardising won, and None before the choice.
    _spectrum = None  # type: Any

    _: KW_ONLY
    l2: float | Literal["auto"] = "auto"
    max_iter: int = 5000
    tol: float | Literal["auto"] = "auto"

    def _check_params(self) -> None:
        if self.l2 != "auto":
            check_number(self.l2, "l2")
        check_count(self.max_iter, "max_iter")
        if self.tol != "auto":
            check_number(self.tol, "tol", closed="neither")

    def _chosen(self, problem: Problem) -> Self:
        if self._spectrum is not None or not self._is_searched(problem):
            return self
        chosen = copy(self)
        chosen._spectrum = choose_spectrum(problem) or ()
        return chosen

    def _is_searched(self, problem: Problem) -> bool:
        is_customary = problem.hints.is_supervised and not self._searches_on_labels
        return self.l2 == "auto" and not is_customary

    def _fit(self, problem: Problem) -> Self:
        self = self._chosen(problem)
        # A line cannot flatten out away from the items, so it needs no anchor.
        problem = replace(problem, items=as_matrix(problem.items), anchor=None)
        if problem.items.size <= SMALL and len(problem) <= 2 * _SAMPLE_ROWS:
            problem = problem.in_row_order()
        mean, factor = measure_columns(problem.items, problem.item_weights)
        if not self._spectrum:
            return self._fit_scaled(problem, mean, factor)
        (scale, axes, boost), problem = self._spectrum, problem.compact()
        items = ((problem.items - mean) * scale).astype(np.float32)
        items = stretched(items, axes, boost)
        self._fit_scaled(replace(problem, items=items), 0 * mean, np.sign(factor))
        self._parameters[..., :-1] = stretched(self._parameters[..., :-1], axes, boost)
        return self._keep(self._parameters, mean, scale)

    def _fit_scaled(self, problem: Problem, mean: Floats, factor: Floats) -> Self:
        """Fit with the penalty on the weights of ``(items - mean) * factor``."""
        if np.count_nonzero(weights := problem.item_weights) < len(weights) / 2:
            problem = problem.compact()
        # Constant columns get no weight, so leave them out if the copy is cheap.
        items, kept = problem.items, np.ones(len(mean) + 1, dtype=bool)
        if not factor.all() and (sparse.issparse(items) or items.size <= MODERATE):
            kept[:-1] = factor > 0
            problem = replace(problem, items=items[:, np.flatnonzero(kept[:-1])])

        solution = self._search(problem, mean[kept[:-1]], factor[kept[:-1]])
        if not problem.is_trial:
            solution.warn_unless_converged(self.max_iter)
        parameters = np.zeros((*problem.outputs, len(kept)))
        parameters[..., kept] = solution.parameters
        self.n_iter_ = solution.n_iter
        return self._keep(parameters, mean, factor)

    def _keep(self, parameters: Floats, mean: Floats, factor: Floats) -> Self:
        self._parameters, self._mean, self._factor = parameters, mean, factor
        coef = parameters[..., :-1] * factor
        self.coef_ = np.atleast_2d(coef)
        self.intercept_ = np.atleast_1d(parameters[..., -1] - coef @ mean)
        return self

    def _search(self, problem: Problem, mean: Floats, factor: Floats) -> Solution:
        """Settle `l2_`, and minimise under it."""
        sample = problem.sample(max(_SAMPLE_ROWS, 50 * len(mean)))
        is_large = len(problem) > 2 * len(sample)
        sample = sample.compact() if is_large else problem

        self.validation_loss_, initial = None, None
        if self.l2 != "auto":
            self.l2_ = float(self.l2)
        elif problem.tuning:
            self.l2_, self.validation_loss_ = problem.tuning
        elif not self._is_searched(problem):
            self.l2_ = 1 / problem.rows.weights.sum()
        else:
            trial = sample.sample(len(sample) // 2) if is_large else problem
            l2, self.validation_loss_, initial, held_out = choose_penalty(
                trial, mean, factor, self._proposed_l2
            )
            if problem.anchor and held_out:
                problem = problem.with_main(objective=problem.anchor(*held_out))
            # The best penalty falls as the data grows.
            self.l2_ = l2 * len(trial) / len(problem)
            if problem.pool is not None:
                # Chosen pairs lie near the boundary, so folds of them pick too strong
                # a penalty. Starting from such fits can also lead into a poor minimum.
                self.l2_, initial = self.l2_ / 3, None

        # A penalty that is itself an estimate calls for no exact minimiser.
        is_rough = self.tol == "auto" and self._is_searched(problem)
        whole = LinearLoss(problem, mean, factor, single=is_rough and not is_large)
        sampled = LinearLoss(sample, mean, factor) if is_large else whole
        initial = sampled.start() if initial is None else initial
        if is_large:
            return self._solve_from_sample(whole, sampled, initial, is_rough)
        if problem.is_trial and problem.tuning:
            return self._solve(whole, initial, 3 * problem.tolerance, n_widths=1)
        if is_rough:
            return self._solve(whole, initial, problem.tolerance, n_widths=2)
        return self._solve(whole, initial, 1e-5 if self.tol == "auto" else self.tol)

    def _solve(
        self, base: LinearLoss, start: Floats, tol: float, n_widths: int = 3
    ) -> Solution:
        """Narrow the Huber smoothing, each solution starting the next."""
        exact, n_iter = base.at(self.l2_, width=0), 0
        for width in _HUBER_WIDTHS[:n_widths]:
            loss = base.at(self.l2_, width)
            start, n_steps, status = loss.solve(start, tol, self.max_iter - n_iter)
            n_iter += n_steps
            if status != "converged" or exact(start)[0] == loss(start)[0]:
                break
        return Solution(start, n_iter, status)

    def _solve_from_sample(
        self, whole: LinearLoss, sampled: LinearLoss, start: Floats, is_rough: bool
    ) -> Solution:
        """Start from the sample's solution and use its curvature: few full passes."""
        null_loss = sampled.problem.null_loss  # small if a class is rare
        sampling_error = min(len(whole.problem), _PLENTY_OF_ROWS) ** -0.5
        sampling_error *= min(1, 5 * null_loss**0.5)
        tol = 0.3 * sampling_error if self.tol == "auto" else self.tol
        first = self._solve(sampled, start, max(sampled.problem.tolerance, tol), 2)
        start = first.parameters if first.status == "converged" else start
        # Any tighter, and too few of the sample's pairs would lie within the width to
        # show its curvature. A mean over so many pairs is nearly smooth anyway.
        width = max(0.01, 0.1 * sampled.design.scores(start).std())
        # A partial risk's sharp kink costs dozens of passes, so a rough fit rounds it.
        risk_width = max(1e-3, null_loss / 60 if is_rough else 0)
        whole, sampled = (p.at(self.l2_, width, risk_width) for p in (whole, sampled))
        return minimise(whole, sampled.preconditioner, start, tol, self.max_iter)

    def _standalone(self, spec: ExportSpec) -> Any:
        return [], self.coef_, self.intercept_

    def _scores(self, items: Any) -> Floats:
        design = Design(as_matrix(items), self._mean, self._factor)
        return design.scores(self._parameters)
