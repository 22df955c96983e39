"""Choosing between the linear and the kernel backbone."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.isotonic import IsotonicRegression
from tqdm.auto import tqdm

from .._utils import Floats
from ._base import Backbone
from ._kernel.backbone import Kernel, choice_sample
from ._kernel.metric_search import MOST_COLUMNS
from ._kernel.nystroem import Metric
from ._linear import Linear
from ._linear.penalty import slack
from ._problem import Problem

# The kernel's held-out loss must be lower by this share over the number of rows.
# Losses near zero differ by luck alone.
_CLEARLY, _ENOUGH_ROWS, _SMALL_LOSS = 4, 1000, 0.2
# Wider sparse features are words, on which a kernel takes long and gains nothing.
_MOST_SPARSE_COLUMNS = 500


class LinearOrKernel(Backbone):
    """Stands for whichever predicts held-out answers better, until a fit has chosen."""

    _is_penalised = _standardises = True

    def _check_params(self) -> None:
        """It has none."""

    def _chosen(self, problem: Problem) -> Backbone:
        trial, unfitted = replace(choice_sample(problem), is_trial=True), Linear()
        unfitted._searches_on_labels = problem.hints.is_supervised
        with tqdm(desc="Choosing the model", total=2, disable=not trial.verbose) as bar:
            linear = copy(unfitted)._fit(trial)
            bar.update()
            kernel = _better_kernel(linear, trial)
            bar.update()
        # The spectrum that suits a sample may not suit all the rows.
        is_whole = len(trial) == len(problem)
        return kernel or (linear if is_whole else unfitted._chosen(problem))

    def _fit(self, problem: Problem) -> Any:
        chosen = self._chosen(problem)
        return chosen if choice_sample(problem) is problem else chosen._fit(problem)

    def _scores(self, items: Any) -> Floats:
        raise NotImplementedError("Only the backbone that was chosen gives scores.")


def _better_kernel(linear: Linear, trial: Problem) -> Kernel | None:
    """Fit a kernel, and give it if its held-out loss is clearly the lower."""
    n_columns, loss = np.count_nonzero(linear._factor), linear.validation_loss_
    most = _MOST_SPARSE_COLUMNS if sparse.issparse(trial.items) else MOST_COLUMNS
    if not (loss and 0 < n_columns <= most):
        return None
    kernel: Any = Kernel()._fit(trial)
    if not trial.hints.is_supervised:
        loss = min(loss, 1)  # that of a constant score
    if trial.hints.is_ordinal and Metric(*kernel._metric).axes is not None:
        # On an encoder's features the kernel was seldom the worse, so any lead will do.
        return kernel if kernel.validation_loss_ < loss else None
    if trial.hints.is_ordinal:
        loss *= _left_by_bending(linear, kernel, trial)
        # The columns' weights have seen the held-out winners, which flatters them.
        loss *= 1 - kernel._n_weights / len(trial)
    loss -= slack(trial, n_columns, loss)
    loss -= max(loss, _SMALL_LOSS) * _CLEARLY / min(len(trial), _ENOUGH_ROWS)
    return kernel if kernel.validation_loss_ < loss else None


def _left_by_bending(linear: Backbone, kernel: Backbone, trial: Problem) -> float:
    """Give the share of the linear loss that stays if its scores bend as the kernel's.

    That leaves the order as it was, so the rest of the kernel's gain is of no use.
    """
    own, other = (b._scores_at(trial.items, trial.rows.index) for b in (linear, kernel))
    bent = IsotonicRegression().fit_transform(own.ravel(), other.ravel())
    before, after = (
        trial.criterion(s.reshape(own.shape), trial.rows) for s in (own, bent)
    )
    return min(after / before, 1) if before else 1
