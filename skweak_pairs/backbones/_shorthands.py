"""Resolving a classifier's `backbone` parameter, and choosing for "auto" and "best"."""

from collections.abc import Callable
from copy import copy
from dataclasses import replace
from functools import partial
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
from scipy import sparse
from sklearn.isotonic import IsotonicRegression
from tqdm.auto import tqdm

from .._tables.frames import column_values, frame_columns, is_numeric
from .._utils import Floats, as_array, check_choice, is_frame, require
from ._base import Backbone, numeric_items
from ._images import channels_first
from ._kernel.backbone import Kernel, choice_sample
from ._kernel.nystroem import MOST_COLUMNS, Metric
from ._linear import Linear
from ._linear.penalty import slack
from ._networks import MLP, ResNet
from ._problem import Problem
from ._trees import BoostedTrees

# The kernel's held-out loss must be lower by this share over the number of rows.
# Losses near zero differ by luck alone.
_CLEARLY, _ENOUGH_ROWS, _SMALL_LOSS = 4, 1000, 0.2
# Wider sparse features are words, on which a kernel takes long and gains nothing.
_MOST_SPARSE_COLUMNS = 500
_LONGEST_NAME = 40
SHORTHANDS: dict[str, Callable[[], Backbone]] = {
    "kernel": Kernel,
    "linear": Linear,
    "mlp": MLP,
    "resnet18": partial(ResNet, depth=18),
    "resnet34": partial(ResNet, depth=34),
    "trees": BoostedTrees,
}


def make_backbone(backbone: Any, items: Any) -> Backbone:
    """Give a new, checked backbone for these items."""
    if isinstance(backbone, str):
        check_choice(backbone, "backbone", ["auto", "best", *SHORTHANDS])
        made = (SHORTHANDS.get(backbone) or _suited_to(items, backbone == "best"))()
    elif isinstance(backbone, Backbone):
        # Unlike `clone`, this does not copy a pretrained module. No fit changes one.
        made = type(backbone)(**backbone.get_params(deep=False))
    else:
        raise TypeError(
            "backbone must be a name such as 'linear', or an instance of a class in "
            f"skweak_pairs.backbones; got {backbone!r}. Wrap a torch module in "
            "TorchModule."
        )
    made._check_params()
    return made


def _suited_to(items: Any, is_best: bool) -> Callable[[], Backbone]:
    sample = items[:1] if isinstance(items, list | tuple) else items
    shape = (items if hasattr(items, "shape") else as_array(sample)).shape[1:]
    if len(shape) > 1:
        is_colour = len(shape) == 3 and channels_first(shape)[0] > 1
        return SHORTHANDS["resnet18" if is_colour else "mlp"]
    if not (is_best and _has_categories_or_gaps(items)):
        return LinearOrKernel if is_best else Linear
    require("lightgbm", "trees", "A table with categories or gaps goes to trees. That")
    return BoostedTrees


def _has_categories_or_gaps(items: Any) -> bool:
    """Whatever else is amiss, such as a column of free text, is left to be refused."""
    columns = list(frame_columns(items)) if is_frame(items) else []
    if any(column.dtype in (nw.Categorical, nw.Enum) for column in columns):
        return True
    try:
        matrix = numeric_items(items, allow_nan=True)
    except (TypeError, ValueError):
        others = [column for column in columns if not is_numeric(column.dtype)]
        return bool(others) and all(map(_holds_names, others))
    return bool(matrix.size and np.isnan(matrix.min()))


def _holds_names(column: nw.Series) -> bool:
    """Whether its values are short, and recur."""
    values = set(column_values(column))
    is_short = np.median([len(str(value)) for value in values]) <= _LONGEST_NAME
    return bool(is_short and len(values) <= len(column) / 2)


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
    if trial.hints.is_ordinal:
        if Metric(*kernel._metric).axes is not None:
            # On an encoder the kernel was seldom the worse, so any lead will do.
            return kernel if kernel.validation_loss_ < loss else None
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
    before = trial.criterion(own, trial.rows)
    after = trial.criterion(bent.reshape(own.shape), trial.rows)
    return min(after / before, 1) if before else 1
