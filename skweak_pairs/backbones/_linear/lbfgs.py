"""L-BFGS from an estimate of the inverse Hessian, renewed as that changes.

SciPy's takes no such estimate, and on small data its set-up outweighs the steps.
"""

from collections import deque
from collections.abc import Callable
from math import inf, isfinite
from typing import Literal, NamedTuple

from numpy import vdot

from ..._utils import Floats

Function = Callable[[Floats], tuple[float, Floats]]
Transform = Callable[[Floats], Floats]
Status = Literal["converged", "unfinished", "diverged"]
# A step, the change of the gradient over it, and their product.
Memory = deque[tuple[Floats, Floats, float]]

# No true risk is negative, so this far down there is no minimum worth finding.
_DIVERGED = -1e3
_FIRST_RENEWAL, _MEMORY, _PATIENCE, _MAX_TRIALS = 20, 20, 8, 30
# The longest first step, in units of the curvature, for which that is trusted.
_TRUSTED = 0.3


class Solution(NamedTuple):
    parameters: Floats
    n_iter: int
    status: Status


class _Point(NamedTuple):
    parameters: Floats
    value: float
    gradient: Floats


def minimise(
    function: Function,
    preconditioner: Callable[[Floats, int], Transform],
    start: Floats,
    tol: float,
    max_iter: int,
) -> Solution:
    """Minimise until the gradient, in units of the curvature, is below `tol`.

    `preconditioner` gives the estimate, from the parameters and the steps so far.
    """
    point, n_iter, renewal = _Point(start, *function(start)), 0, 0
    memory: Memory = deque(maxlen=_MEMORY)
    values = []
    while True:
        if not (isfinite(point.value) and point.value > _DIVERGED):
            return Solution(point.parameters, n_iter, "diverged")
        if n_iter == renewal < max_iter:
            precondition = preconditioner(point.parameters, n_iter)
            renewal = 2 * renewal + _FIRST_RENEWAL
            memory.clear()
        values.append(point.value)
        size = float(vdot(point.gradient, precondition(point.gradient))) ** 0.5
        # Beside a kink the gradient never gets short, but the descent ends.
        has_stalled = (
            n_iter >= _PATIENCE and values[-1 - _PATIENCE] - values[-1] <= tol**2
        )
        if size <= tol or has_stalled:
            return Solution(point.parameters, n_iter, "converged")
        if n_iter >= max_iter:
            return Solution(point.parameters, n_iter, "unfinished")

        direction = _direction(point.gradient, precondition, memory)
        length = 1 if memory else min(1, _TRUSTED / size)
        after = _search(function, point, direction, length)
        n_iter += 1
        if after is point and not memory:  # rounding allows no further descent
            return Solution(point.parameters, n_iter, "converged")
        step = after.parameters - point.parameters
        change = after.gradient - point.gradient
        if (product := float(vdot(step, change))) > 0:
            memory.append((step, change, product))
        else:
            memory.clear()
        point = after


def _direction(gradient: Floats, precondition: Transform, memory: Memory) -> Floats:
    """Run the two-loop recursion."""
    direction, shares = -gradient, []
    for step, change, product in reversed(memory):
        shares.append(vdot(step, direction) / product)
        direction -= shares[-1] * change
    direction = precondition(direction)
    if memory:
        _, change, product = memory[-1]
        direction *= product / vdot(change, precondition(change))
    for step, change, product in memory:
        direction += (shares.pop() - vdot(change, direction) / product) * step
    return direction


def _search(
    function: Function, start: _Point, direction: Floats, length: float
) -> _Point:
    """Meet the weak Wolfe conditions, which can hold at a kink as well."""
    slope = float(vdot(start.gradient, direction))
    short, long, best = 0.0, inf, start
    for _ in range(_MAX_TRIALS):
        parameters = start.parameters + length * direction
        trial = _Point(parameters, *function(parameters))
        if not trial.value < start.value + 1e-4 * length * slope:
            long = length
        elif vdot(trial.gradient, direction) < 0.9 * slope and trial.value > _DIVERGED:
            short, best = length, trial
        else:
            return trial
        length = 3 * length if long == inf else (2 * short + long) / 3
    return best
