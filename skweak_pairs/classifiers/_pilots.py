"""Scoring every pair by a model that has not seen its answers."""

from copy import copy
from dataclasses import replace
from math import prod
from typing import Any

import numpy as np

from .._answers import AnswerKind
from .._pairs import Rows
from .._utils import Floats, Positions
from ..backbones import Linear
from ..backbones._base import Backbone
from ._fitting import Task
from ._reference import for_linear_model, suits_linear_model

# The most pairs to train on. A pilot needs only to be roughly right.
_LINEAR_PAIRS, _PAIRS_PER_FEATURE, _OWN_PAIRS = 3000, 5, 20_000
# In units of the loss of a constant score. Accuracy is level from 0.01 to 0.2.
_PENALTY = 0.1
_TOLERANCE, _MAX_ITER = 0.4, 10
_FLAT = 0.3  # a deviation of the scores
_N_PROBES = 100


class Pilot:
    """Two models, each trained to match half of the pairs and scoring the other."""

    def __init__(
        self, backbone: Backbone, kind: AnswerKind, problem: Task, n_pairs: int
    ) -> None:
        self.backbone, self.kind, self.problem = backbone, kind, problem
        is_second = _alternate_pairs(problem.rows.index)
        self.halves = np.flatnonzero(~is_second), np.flatnonzero(is_second)
        self.n_pairs = n_pairs
        self.starts: list[Backbone | None] = [None, None]

    def scores(self, rows: Rows) -> Floats:
        """Train on these answers, and give held-out scores, laid out as the rows."""
        scores, items = (
            np.zeros(rows.index.shape + self.problem.outputs),
            self.problem.items,
        )
        if not all(map(len, self.halves)):
            return scores
        models = [self._fit(rows, half) for half in (0, 1)]
        for model, held_out in zip(models, self.halves[::-1], strict=True):
            scores[held_out] = model._row_scores(items, rows[held_out])
        # A flat model may sit on a saddle, which is no place to go on from.
        self.starts = [m if scores.std() > _FLAT else None for m in models]
        # Without a common start, each model has named the classes as it likes.
        if not (self.kind.names_classes or self.problem.hints.first_steps):
            probes = self.halves[0][:_N_PROBES]
            if np.vdot(models[0]._row_scores(items, rows[probes]), scores[probes]) < 0:
                scores[self.halves[1]] *= -1
        # If a network diverged, leave it to the real fit to say so.
        return scores if np.isfinite(scores).all() else np.zeros(scores.shape)

    def _fit(self, rows: Rows, half: int) -> Backbone:
        train = rows[self.halves[half]].sample(self.n_pairs)
        return copy(self.backbone)._fit(
            self.problem.with_main(rows=train), self.starts[half]
        )


class _RoughLinear(Linear):
    def _report(self, solution: Any) -> None:
        """Stop short without a warning."""


def linear_pilot(backbone: Backbone, kind: AnswerKind, matching: Task) -> Pilot | None:
    """Give a rough linear pilot, if the items allow one."""
    if not (isinstance(backbone, Linear) or suits_linear_model(matching.items)):
        return None
    problem = for_linear_model(backbone, matching)
    n_features = problem.items.shape[1]
    per_output = max(_LINEAR_PAIRS, _PAIRS_PER_FEATURE * n_features)
    n_pairs = min(len(problem), per_output * prod(matching.outputs))
    l2 = _PENALTY * matching.null_loss * min(4 * n_features / n_pairs, 1)
    tol = _TOLERANCE * (matching.null_loss / n_pairs) ** 0.5
    return Pilot(
        _RoughLinear(l2=l2, tol=tol, max_iter=_MAX_ITER), kind, problem, n_pairs
    )


def own_pilot(backbone: Backbone, kind: AnswerKind, matching: Task) -> Pilot:
    """Give a pilot of the classifier's own backbone."""
    trial = replace(matching, verbose=0, is_trial=True)
    return Pilot(backbone, kind, trial, _OWN_PAIRS)


def _alternate_pairs(index: Positions) -> Any:
    """Mark every other pair, keeping all the answers to one pair together."""
    first, second = index.T
    keys = np.minimum(first, second) * (index.max() + 1) + np.maximum(first, second)
    _, first_row, pair = np.unique(keys, return_index=True, return_inverse=True)
    is_new = np.zeros(len(index), dtype=bool)
    is_new[first_row] = True
    return np.cumsum(is_new)[first_row][pair] % 2 == 0
