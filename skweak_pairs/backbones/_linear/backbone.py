"""The linear backbone."""

from copy import copy
from dataclasses import KW_ONLY, replace
from typing import Any, Literal, Self

import numpy as np
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning

from ..._utils import (
    Floats,
    as_matrix,
    check_count,
    check_number,
    warn,
    with_parameters,
)
from .._base import Backbone, ExportSpec
from .._problem import Problem
from .._scaling import measure_columns
from .design import MODERATE, SMALL, Design
from .lbfgs import Solution, minimise
from .loss import LinearLoss
from .penalty import choose_penalty
from .spectrum import Spectrum, choose_spectrum

# Continuation: the smoothing narrows, each solution starting the next.
_HUBER_WIDTHS = (1e-1, 1e-2, 1e-3)
_SAMPLE_ROWS = 20_000
# A tolerance tighter than this many rows call for costs passes and changes no answer.
_PLENTY_OF_ROWS = 1_000_000
_TROUBLES = {
    "diverged": "The fit diverged: the risk is unbounded below on these pairs. Use "
    "correction='abs', or a penalty such as Linear(l2='auto').",
    "unfinished": "The linear solver has not converged in max_iter={} iterations. "
    "Raise max_iter or l2.",
}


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
    # The fields of a `Spectrum`: none if standardising won, and None before the choice.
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
        is_searched = self.l2 == "auto" and not self._is_customary(problem)
        if self._spectrum is not None or not is_searched:
            return self
        chosen = copy(self)
        chosen._spectrum = tuple(choose_spectrum(problem) or ())
        return chosen

    def _is_customary(self, problem: Problem) -> bool:
        return problem.hints.is_supervised and not self._searches_on_labels

    def _fit(self, problem: Problem) -> Self:
        self = self._chosen(problem)
        # A line cannot flatten out away from the items, so it needs no anchor.
        problem = replace(problem, items=as_matrix(problem.items), anchor=None)
        if problem.items.size <= SMALL and len(problem) <= 2 * _SAMPLE_ROWS:
            problem = problem.in_row_order()
        mean, factor = measure_columns(problem.items, problem.item_weights)
        if not self._spectrum:
            return self._fit_scaled(problem, mean, factor)
        spectrum, problem = Spectrum(*self._spectrum), problem.compact()
        items = spectrum.features(problem.items, mean)
        self._fit_scaled(replace(problem, items=items), 0 * mean, np.sign(factor))
        self._parameters[..., :-1] = spectrum.stretched(self._parameters[..., :-1])
        return self._keep(self._parameters, mean, spectrum.factor)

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
        if solution.status != "converged" and not problem.is_trial:
            warn(_TROUBLES[solution.status].format(self.max_iter), ConvergenceWarning)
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
        is_labels = self._is_customary(problem)
        if self.l2 != "auto":
            self.l2_ = float(self.l2)
        elif problem.tuning:
            self.l2_, self.validation_loss_ = problem.tuning
        elif is_labels:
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
                # Chosen pairs are hard ones. Held out, they favour a timid model, and
                # the strong penalties on the way there can lead into a poor minimum.
                self.l2_, initial = self.l2_ / 3, None

        # A penalty that is itself an estimate calls for no exact minimiser.
        is_rough = self.l2 == self.tol == "auto" and not is_labels
        whole = LinearLoss(problem, mean, factor, single=is_rough and not is_large)
        sampled = LinearLoss(sample, mean, factor) if is_large else whole
        initial = sampled.start() if initial is None else initial
        if is_large:
            return self._solve_from_sample(whole, sampled, initial)
        if problem.is_trial and problem.tuning:
            return self._solve(whole, initial, _HUBER_WIDTHS[:1], 3 * problem.tolerance)
        if is_rough:
            return self._solve(whole, initial, _HUBER_WIDTHS[:2], problem.tolerance)
        tol = 1e-5 if self.tol == "auto" else self.tol
        return self._solve(whole, initial, _HUBER_WIDTHS, tol)

    def _solve(
        self, base: LinearLoss, start: Floats, widths: tuple[float, ...], tol: float
    ) -> Solution:
        solution = Solution(start, 0, "unfinished")
        for width in widths:
            loss = base.at(self.l2_, width)
            parameters, n_iter, status = loss.solve(
                solution.parameters, tol, self.max_iter - solution.n_iter
            )
            solution = Solution(parameters, solution.n_iter + n_iter, status)
            if status != "converged" or not loss.is_smoothed_at(parameters):
                break
        return solution

    def _solve_from_sample(
        self, whole: LinearLoss, sampled: LinearLoss, start: Floats
    ) -> Solution:
        """Start from the sample's solution and use its curvature: few full passes."""
        sampling_error = min(len(whole.problem), _PLENTY_OF_ROWS) ** -0.5
        # A rare class makes the whole loss small.
        sampling_error *= min(1, 5 * sampled.problem.null_loss**0.5)
        tol = 0.3 * sampling_error if self.tol == "auto" else self.tol
        loose = max(sampled.problem.tolerance, tol)
        rough = self._solve(sampled, start, _HUBER_WIDTHS[:2], loose)
        if rough.status == "converged":
            start = rough.parameters
        # Any tighter, and too few of the sample's pairs would lie within the width to
        # show its curvature. A mean over so many pairs is nearly smooth anyway.
        width = max(0.01, 0.1 * sampled.design.scores(start).std())
        # A partial risk's sharp kink costs dozens of passes, so a rough fit rounds it.
        is_rough = self.l2 == self.tol == "auto"
        risk_width = max(1e-3, is_rough * sampled.problem.null_loss / 60)
        whole, sampled = (p.at(self.l2_, width, risk_width) for p in (whole, sampled))
        return minimise(whole, sampled.preconditioner, start, tol, self.max_iter)

    def _standalone(self, spec: ExportSpec) -> Any:
        return [], self.coef_, self.intercept_

    def _scores(self, items: Any) -> Floats:
        design = Design(as_matrix(items), self._mean, self._factor)
        return design.scores(self._parameters)
