"""Minimising a large problem that is not smooth by a sequence of surrogates.

L-BFGS needs dozens of passes near a point with no derivative. A sample has the same
such points, so each round corrects the sample to agree with all the data at the present
parameters, in its sums and in its gradient, and minimises that instead. A round costs
one pass.
"""

from dataclasses import dataclass

from ..._utils import Floats
from .._problem import Term
from .loss import LinearLoss

_MAX_ROUNDS = 12
_PROXIMAL_STEP = 0.02


@dataclass(frozen=True)
class _Shifted(Term):
    """A term as if further rows, summing to `shift`, were present."""

    shift: Floats | float = 0.0

    def sums(self, scores: Floats) -> Floats:
        return super().sums(scores) + self.shift


def minimise_by_surrogates(
    whole: LinearLoss, sampled: LinearLoss, start: Floats, tol: float
) -> tuple[Floats, int, bool]:
    """Give the best parameters found, the passes made, and whether they converged."""
    # A sample holds every term but the main one in full, so only that is corrected.
    main, *others = whole.problem.terms
    sample, *sampled_others = sampled.problem.terms
    ratio = main.rows.weights.sum() / sample.rows.weights.sum()
    parameters, best, lowest = start, start, float("inf")
    proximal_weight = 0.0
    # Gradients take the corrections' slopes from the sums that the last round
    # predicted. At the measured sums, those slopes would jump from side to side.
    predicted = sample.sums(sampled.design.scores(start))
    for n_passes in range(1, _MAX_ROUNDS + 1):
        scores = whole.design.scores(parameters)
        sample_scores = sampled.design.scores(parameters)
        sums = main.sums(scores)
        value = main.value(sums) + float(whole.penalty @ parameters**2) / 2
        value += sum(term.value(term.sums(scores)) for term in others)
        if value < lowest:
            best, lowest = parameters, value
        else:
            # The sample understates some curvature, so add a proximal term.
            proximal_weight = 2 * proximal_weight + _PROXIMAL_STEP

        shift = sums / ratio - sample.sums(sample_scores)
        correction = whole.design.backward(main.gradient(scores, predicted * ratio))
        correction -= sampled.design.backward(sample.gradient(sample_scores, predicted))
        local = sampled.of([_Shifted(**vars(sample), shift=shift), *sampled_others])
        local.linear_term = correction - proximal_weight * parameters
        local.penalty = sampled.penalty + proximal_weight
        solution = local.solve(parameters, tol, 100)
        if solution.status == "diverged":
            break
        if local(parameters)[0] - local(solution.parameters)[0] <= len(start) * tol**2:
            return parameters, n_passes, True
        parameters = solution.parameters
        predicted = sample.sums(sampled.design.scores(parameters)) + shift
    return best, n_passes, False
