"""A user's loss, written in torch and differentiated by autograd."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import torch
from scipy.special import logit
from torch import Tensor

from ._base import Array, Objective, SolverHints, logistic_hessian, sigmoid

_FINITE = (
    "It must be finite for any scores, and for answers a little outside their range. "
    "Use logsigmoid or softplus for the log of a probability, and clamp what you "
    "divide by or take the root of."
)


@dataclass(frozen=True)
class AutogradLoss(Objective):
    """`combine` of the weighted means of the terms that `loss` gives for each pair."""

    loss: Callable[[Tensor, Tensor, float], Tensor]
    combine: Callable[[Tensor], Tensor]
    prior: float
    # Whether exchanging the classes changes nothing, which makes zero a saddle.
    is_even: bool = False
    # As a multiple of the logistic loss's, so that the loss may be in any units.
    curvature: float = 1.0

    def tried_on(self, y: Array) -> Self:
        """Check the loss on some answers, and find what the solvers need to know."""
        steps = np.random.default_rng(0).normal(size=(len(y), 2))
        above, below = logit(self.prior) + steps, logit(self.prior) - steps
        weights, twice = np.ones(len(y)), np.arange(2 * len(y)) // 2
        sums = self.sums(above, y, weights)
        if len(self.sums(above[twice], y[twice], weights[twice])) != len(sums):
            raise ValueError(
                f"loss returned {len(sums) - 1} terms for each of {len(y)} pairs, and "
                "another number for more pairs. It must return shape (n,) or (n, k): "
                "check for a transpose, or a column that was broadcast against a row."
            )
        slopes = [self(scores, y, weights)[1] for scores in (above, below)]
        if not np.any(slopes):
            raise ValueError(
                "The result of loss and combine does not depend on the scores, or only "
                "in steps, so it has no gradient. Compute it from scores with torch's "
                "smooth operations, and without detach, item, NumPy or torch.tensor."
            )
        logistic = (sigmoid(above) - sigmoid(below)) / steps.size
        ratio = np.linalg.norm(slopes[0] - slopes[1]) / np.linalg.norm(logistic)
        is_even = np.allclose(self(-above, y, weights)[1], -slopes[0], atol=0)
        return replace(self, is_even=is_even, curvature=float(ratio) or 1.0)

    @torch.no_grad()
    def sums(self, scores: Array, y: Array, weights: Array) -> Array:
        """Give the total weight, then the total of each term."""
        shares = _tensor(weights)
        totals = (shares[:, None] * self._terms(_tensor(scores), _tensor(y))).sum(dim=0)
        return _like(scores, torch.cat([shares.sum()[None], totals]))

    @torch.no_grad()
    def value(self, sums: Array) -> Array:
        return _like(sums, self._combined(_tensor(sums[1:] / sums[0])))

    @torch.inference_mode(False)
    @torch.enable_grad()
    def gradient(self, scores: Array, y: Array, weights: Array, sums: Array) -> Array:
        by_mean = _slopes("combine", self._combined, sums[1:] / sums[0])
        shares, answers = _tensor(weights / sums[0]), _tensor(y)
        factors = shares[:, None] * by_mean

        def total(given: Tensor) -> Tensor:
            return (factors * self._terms(given, answers)).sum()

        return _like(scores, _slopes("loss", total, scores))

    @property
    def hints(self) -> SolverHints:
        return SolverHints(
            lambda scores: self.curvature * logistic_hessian(scores),
            saddle_at_zero=self.is_even,
            least_size=self.curvature * self.prior * (1 - self.prior),
        )

    def _terms(self, scores: Tensor, y: Tensor) -> Tensor:
        terms, n = self.loss(scores, y, self.prior), len(y)
        if not (torch.is_tensor(terms) and terms.shape[:1] == (n,) and terms.ndim < 3):
            raise ValueError(
                f"loss must return a tensor of shape (n,) or (n, k), but for n={n} "
                f"pairs it returned {_describe(terms)}. Leave the mean to the "
                "classifier, and join several terms with torch.stack(terms, dim=1)."
            )
        terms = terms.reshape(n, -1).to(scores.dtype)
        if _has_gaps(terms):
            row = terms.isfinite().all(dim=1).int().argmin()
            raise ValueError(
                f"loss returned NaN or infinity for scores={scores[row].tolist()}, "
                f"y={y[row].tolist()} and prior={self.prior:.3g}. {_FINITE}"
            )
        return terms

    def _combined(self, means: Tensor) -> Tensor:
        if not torch.is_tensor(value := self.combine(means)) or value.numel() != 1:
            raise ValueError(
                f"combine must turn the {len(means)} means into a tensor of one "
                f"number, but it returned {_describe(value)}. End it with .sum()."
            )
        if _has_gaps(value):
            raise ValueError(
                f"combine returned {value.item()} for the means {means.tolist()}. It "
                "must be finite for any, negative ones too."
            )
        return value.reshape(())


def _slopes(name: str, function: Callable[[Tensor], Tensor], at: Array) -> Tensor:
    point = _tensor(at).requires_grad_()
    if not (value := function(point.clone())).requires_grad:
        return torch.zeros_like(point)
    (slopes,) = torch.autograd.grad(value, point, materialize_grads=True)
    if _has_gaps(slopes):
        raise ValueError(f"The gradient of {name} is NaN or infinite. {_FINITE}")
    return slopes


def _has_gaps(values: Tensor) -> bool:
    # Looking would stall a GPU, where the training checks each epoch's loss instead.
    return values.is_cpu and not values.isfinite().all()


def _tensor(array: Array) -> Tensor:
    """Give a copy, which the user's code may then change in place."""
    if torch.is_tensor(array):
        return array.detach().clone()
    return torch.from_numpy(np.array(array, dtype=np.float64))


def _like(given: Array, result: Tensor) -> Array:
    return result if torch.is_tensor(given) else result.numpy()


def _describe(result: Any) -> str:
    if torch.is_tensor(result):
        return f"shape {tuple(result.shape)}"
    return f"a {type(result).__name__}"
