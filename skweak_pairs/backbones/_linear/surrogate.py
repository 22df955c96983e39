"""Minimising a large problem with kinks by solving a sample of it again and again.

L-BFGS needs dozens of passes to feel its way along a kink. A sample has the same
kinks, so each round here corrects the sample to agree with all the data at the
present point, in its sums and in its gradient, and solves that instead. A round
costs one pass.
"""

from dataclasses import dataclass

from ..._utils import Floats
from ...objectives._base import Objective
from .problem import LinearProblem

_MAX_ROUNDS = 12
_TETHER = 0.02


@dataclass(frozen=True)
class _Shifted(Objective):
    """An objective as if further rows, summing to `shift`, were present."""

    inner: Objective
    shift: Floats

    def sums(self, scores: Floats, y: Floats, weights: Floats) -> Floats:
        return self.inner.sums(scores, y, weights)

    def value(self, sums: Floats) -> float:
        return self.inner.value(sums + self.shift)

    def gradient(
        self, scores: Floats, y: Floats, weights: Floats, sums: Floats
    ) -> Floats:
        return self.inner.gradient(scores, y, weights, sums + self.shift)


def follow_sample(
    whole: LinearProblem, pilot: LinearProblem, start: Floats, tol: float
) -> tuple[Floats, int, bool]:
    """Give the best parameters found, the passes made, and whether they converged."""
    ratio = whole.task.weights.sum() / pilot.task.weights.sum()
    parameters, best, lowest = start, start, float("inf")
    tether = 0.0
    # Gradients take the corrections' slopes from the sums that the last round
    # predicted. At the measured sums, those slopes would jump from side to side.
    predicted = pilot.task.sums(pilot.design.scores(start))
    for n_passes in range(1, _MAX_ROUNDS + 1):
        scores, pilot_scores = (
            whole.design.scores(parameters),
            pilot.design.scores(parameters),
        )
        sums = whole.task.sums(scores)
        value = whole.task.objective.value(sums) + whole.penalty @ parameters**2 / 2
        if value < lowest:
            best, lowest = parameters, value
        else:
            # The sample understates some curvature, so tie it to the present point.
            tether = 2 * tether + _TETHER

        shift = sums / ratio - pilot.task.sums(pilot_scores)
        tilt = whole.design.backward(whole.task.gradient(scores, predicted * ratio))
        tilt -= pilot.design.backward(pilot.task.gradient(pilot_scores, predicted))
        local = pilot.under(
            _Shifted(pilot.task.objective, shift), tilt - tether * parameters
        )
        local.penalty = pilot.penalty + tether
        solution = local.solve(parameters, tol, 100)
        if solution.status == "diverged":
            break
        if local(parameters)[0] - local(solution.parameters)[0] <= len(start) * tol**2:
            return parameters, n_passes, True
        parameters = solution.parameters
        predicted = pilot.task.sums(pilot.design.scores(parameters)) + shift
    return best, n_passes, False
