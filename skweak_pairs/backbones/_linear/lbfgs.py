"""L-BFGS from an estimate of the inverse Hessian, renewed as that changes.

SciPy's takes no such estimate. Given it by a change of variables, it made fits up to a
third slower on small tables, and up to half on many sparse features.
"""

from collections import deque
from collections.abc import Callable, Sequence
from math import inf
from typing import Literal, NamedTuple

from numpy import vdot
from sklearn.exceptions import ConvergenceWarning

from ..._utils import Floats, warn

Function = Callable[[Floats], tuple[float, Floats]]
Transform = Callable[[Floats], Floats]

# No true risk is negative, so this far down there is no minimum worth finding.
_DIVERGED = -1e3
_FIRST_RENEWAL, _MEMORY, _PATIENCE, _MAX_TRIALS = 20, 20, 8, 30
# The longest first step, in units of the curvature, for which that is trusted.
_TRUSTED = 0.3
_TROUBLES = {
    "diverged": "The fit diverged: the risk is unbounded below on these pairs. Use "
    "correction='abs', or a penalty such as Linear(l2='auto').",
    "unfinished": "The linear solver has not converged in max_iter={} iterations. "
    "Raise max_iter or l2.",
}


class Solution(NamedTuple):
    parameters: Floats
    n_iter: int
    status: Literal["converged", "unfinished", "diverged"]

    def warn_unless_converged(self, max_iter: int) -> None:
        if self.status != "converged":
            warn(_TROUBLES[self.status].format(max_iter), ConvergenceWarning)


def minimise(
    function: Function,
    preconditioner: Callable[[Floats, int], Transform],
    x: Floats,
    tol: float,
    max_iter: int,
) -> Solution:
    """Descend from `x` until the gradient, in units of the curvature, is below `tol`.

    `preconditioner` gives the estimate, from the parameters and the steps so far.
    """
    value, gradient = function(x)
    n_iter, renewal, values = 0, 0, []
    # Each step, the change of the gradient over it, and their product.
    memory: deque[tuple[Floats, Floats, float]] = deque(maxlen=_MEMORY)
    while _DIVERGED < value < inf:
        if n_iter == renewal < max_iter:
            precondition = preconditioner(x, n_iter)
            renewal = 2 * renewal + _FIRST_RENEWAL
            memory.clear()
        values.append(value)
        size = float(vdot(gradient, precondition(gradient))) ** 0.5
        # Beside a kink the gradient never gets short, but the descent ends.
        has_stalled = n_iter >= _PATIENCE and values[-1 - _PATIENCE] - value <= tol**2
        if size <= tol or has_stalled:
            return Solution(x, n_iter, "converged")
        if n_iter >= max_iter:
            return Solution(x, n_iter, "unfinished")
        n_iter += 1
        direction = _two_loop_recursion(gradient, precondition, memory)
        direction *= 1 if memory else min(1, _TRUSTED / size)
        step, value, after = _line_search(function, x, value, gradient, direction)
        if not (memory or step.any()):  # rounding allows no further descent
            return Solution(x, n_iter, "converged")
        x, change, gradient = x + step, after - gradient, after
        if (product := float(vdot(step, change))) > 0:
            memory.append((step, change, product))
        else:
            memory.clear()
    return Solution(x, n_iter, "diverged")


def _two_loop_recursion(
    gradient: Floats, precondition: Transform, memory: Sequence[tuple]
) -> Floats:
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


def _line_search(
    function: Function, x: Floats, value: float, gradient: Floats, direction: Floats
) -> tuple[Floats, float, Floats]:
    """Give a step, and its value and gradient. Weak Wolfe conditions suit kinks too."""
    slope, best = float(vdot(gradient, direction)), (0 * x, value, gradient)
    short, length, long = 0.0, 1.0, inf
    for _ in range(_MAX_TRIALS):
        new_value, new_gradient = function(x + (step := length * direction))
        if new_value < value + 1e-4 * length * slope:
            short, best = length, (step, new_value, new_gradient)
            if vdot(new_gradient, direction) >= 0.9 * slope or new_value <= _DIVERGED:
                break
        else:
            long = length
        length = 3 * length if long == inf else (2 * short + long) / 3
    return best
