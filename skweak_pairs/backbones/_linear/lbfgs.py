"""SciPy's L-BFGS, preconditioned by the Hessian and restarted as that changes."""

from collections.abc import Callable
from typing import Literal, NamedTuple

import numpy as np
from scipy.optimize import minimize

from ..._utils import Floats

Function = Callable[[Floats], tuple[float, Floats]]
Transform = Callable[[Floats], Floats]
Status = Literal["converged", "unfinished", "diverged"]

# No true risk is negative, so this far down there is no minimum worth finding.
_DIVERGED = -1e3
_FIRST_RESTART = 15


class Solution(NamedTuple):
    parameters: Floats
    n_iter: int
    status: Status


def minimise(
    function: Function,
    preconditioner: Callable[[Floats], Transform],
    start: Floats,
    tol: float,
    max_iter: int,
) -> Solution:
    """Minimise until the preconditioned gradient, a Newton step, is below `tol`."""
    parameters, n_iter, budget = start, 0, _FIRST_RESTART
    while True:
        budget = min(budget, max_iter - n_iter)
        parameters, steps, status = _restart(
            function, preconditioner(parameters), parameters, tol, budget
        )
        n_iter += steps
        if status != "unfinished" or n_iter >= max_iter:
            return Solution(parameters, n_iter, status)
        # The curvature has moved on: measure it again, ever less often.
        budget *= 2


def _restart(
    function: Function,
    precondition: Transform,
    start: Floats,
    tol: float,
    max_iter: int,
) -> Solution:
    start_value, gradient = function(start)
    slope = precondition(gradient)
    size = float(np.linalg.norm(slope))
    if not np.isfinite(start_value + size):
        return Solution(start, 0, "diverged")
    if size <= tol:
        return Solution(start, 0, "converged")

    # L-BFGS opens with a step of length 1. In these units that is Newton's step,
    # cut short if it is so long that the curvature cannot be trusted.
    unit = min(size, 0.3)
    latest = size

    def scaled(point: Floats) -> tuple[float, Floats]:
        nonlocal latest
        if not point.any():
            return 0.0, slope / unit
        value, gradient = function(start + precondition(unit * point))
        preconditioned = precondition(gradient)
        latest = float(np.linalg.norm(preconditioned))
        return (value - start_value) / unit**2, preconditioned / unit

    def stop_if_done(intermediate_result: dict[str, float]) -> None:
        if latest <= tol or intermediate_result["fun"] * unit**2 < _DIVERGED:
            raise StopIteration

    result = minimize(
        scaled,
        np.zeros_like(start),
        jac=True,
        method="L-BFGS-B",
        callback=stop_if_done,
        options={"maxiter": max_iter, "maxcor": 20, "maxls": 30, "ftol": 0, "gtol": 0},
    )
    gain = -result.fun * unit**2
    status: Status = "unfinished"
    if not start_value - gain > _DIVERGED:
        status = "diverged"
    elif latest <= tol or (gain <= tol**2 and result.nit < max_iter):
        # The second case: with fresh curvature, rounding allows no further descent.
        status = "converged"
    return Solution(start + precondition(unit * result.x), max(result.nit, 1), status)
