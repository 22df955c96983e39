"""The user's skorch callbacks: which are refused, which apply, and what they see."""

from collections.abc import Iterator
from copy import copy
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
import torch
from scipy import sparse
from sklearn.base import ClassifierMixin
from skorch import NeuralNet
from skorch import callbacks as cb
from skorch.dataset import Dataset
from torch import Tensor
from torch.optim.lr_scheduler import ReduceLROnPlateau

from ..._pairs import Pairs, as_pairs, holds_pairs
from ..._utils import used_items
from .._base import numeric_items
from .._problem import Problem
from .loader import ItemLoader, item_scores
from .settings import Settings

_SCORING = cb.BatchScoring | cb.EpochScoring
_SAVING = cb.Checkpoint | cb.TrainEndCheckpoint
_CHOOSING = cb.Checkpoint | cb.EarlyStopping
_BATCH_HOOKS = ("on_batch_begin", "on_grad_computed", "on_batch_end")


def check_callbacks(
    settings: Settings, *, holds_out: bool = True, has_labels: bool = True
) -> None:
    """Refuse what no training could honour, and what needs data that this one lacks."""
    entries = [] if settings.callbacks is None else settings.callbacks
    if not isinstance(entries, tuple | list) or not all(map(_is_callback, entries)):
        raise TypeError(
            "callbacks must be a list of skorch callbacks, such as "
            f"[LRScheduler(...)]; got {entries!r}."
        )
    refits = settings.refit != "auto" and settings.refit
    for callback in map(_own_copy, entries):
        name = type(callback).__name__
        if isinstance(callback, cb.InputShapeSetter):
            raise ValueError(
                f"{name} is not supported, as the module is built before callbacks "
                "run. Start your module with a lazy layer, such as nn.LazyLinear. The "
                "built-in networks need neither."
            )
        if isinstance(callback, _SAVING) and callback.f_pickle:
            raise ValueError(
                f"{name}(f_pickle=...) is not supported, as the model is not whole "
                "until fit has calibrated it. Save the weights with f_params, and the "
                "fitted classifier with joblib.dump."
            )
        if isinstance(callback, cb.LoadInitState) and refits:
            raise ValueError(
                f"{name} cannot be combined with refit=True, which trains again from "
                "the start. Set refit=False."
            )
        if isinstance(callback, _SCORING) and not has_labels:
            origin = getattr(callback.scoring, "__module__", None) or ""
            if not callable(callback.scoring) or origin.startswith("sklearn.metrics"):
                raise ValueError(
                    f"{name}({callback.scoring!r}) compares predictions with labels, "
                    "but this network learns from pairs. Give it a function of (net, "
                    "X, y), or watch 'valid_loss'."
                )
        if not holds_out and _needs_held_out(callback):
            raise ValueError(
                f"{name} watches held-out data, but there is none, because "
                "early_stopping is off or there are too few pairs. Turn it on, or "
                "watch the training data, with monitor or on_train."
            )


def callbacks_for(entries: Any, is_trial: bool, is_refit: bool) -> list[Any]:
    """Give one training its own callbacks, as a fit may train several networks."""

    def applies(callback: cb.Callback) -> bool:
        if isinstance(callback, cb.LoadInitState | _SAVING):
            return not is_trial
        if isinstance(callback, cb.EarlyStopping):
            return not is_refit  # it has already chosen the number of epochs
        if isinstance(callback, cb.PassthroughScoring):
            return callback.name != "valid_loss"  # which is no mean of the batches'
        modules = [base.__module__ for base in type(callback).__mro__]
        return not ("skorch.callbacks.logging" in modules and (is_trial or is_refit))

    chosen = []
    for entry in entries or []:
        if applies(callback := _own_copy(entry)):
            if isinstance(callback, cb.LoadInitState):
                callback.checkpoint = copy(callback.checkpoint).initialize()
            chosen.append(callback if unnamed(entry) is entry else (entry[0], callback))
    return chosen


def watches_batches(callback: cb.Callback) -> bool:
    """Whether it may read a batch's loss, for which the loop must wait."""
    if type(callback) is cb.LRScheduler:
        return callback.step_every == "batch" and _is_on_plateau(callback)
    return type(callback) is not cb.GradientNormClipping and any(
        getattr(type(callback), hook) is not getattr(cb.Callback, hook)
        for hook in _BATCH_HOOKS
    )


def epoch_chosen_by(callbacks: list[cb.Callback], history: Any) -> int | None:
    """Give the epoch whose weights a callback puts back when training ends, if any."""
    for callback in reversed(callbacks):
        if isinstance(callback, _CHOOSING) and callback.load_best and callback.monitor:
            if isinstance(callback, cb.EarlyStopping):
                return callback.best_epoch_ or len(history)
            saved = [row["epoch"] for row in history if row.get(callback.event_name)]
            return max(saved, default=len(history))
    return None


def unnamed(entry: Any) -> Any:
    """Give the callback of skorch's (name, callback)."""
    return entry[-1] if isinstance(entry, tuple | list) and entry else entry


def _is_callback(entry: Any) -> bool:
    entry = unnamed(entry)
    return issubclass(entry if isinstance(entry, type) else type(entry), cb.Callback)


def _own_copy(entry: Any) -> cb.Callback:
    """Copy shallowly: writers and files are the user's, and `initialize` resets."""
    callback = unnamed(entry)
    return callback() if isinstance(callback, type) else copy(callback)


def _is_on_plateau(callback: cb.Callback) -> bool:
    policies = ("ReduceLROnPlateau", ReduceLROnPlateau)
    return isinstance(callback, cb.LRScheduler) and callback.policy in policies


def _needs_held_out(callback: cb.Callback) -> bool:
    if isinstance(callback, _SCORING):
        return not callback.on_train
    is_monitor = isinstance(callback, _CHOOSING) or _is_on_plateau(callback)
    return is_monitor and callback.monitor in ("valid_loss", "valid_loss_best")


class RowsDataset(Dataset):
    """A problem's main rows, as ``EpochScoring`` and ``ProgressBar`` look for them."""

    def __init__(self, problem: Problem) -> None:
        self._problem, self.y = problem, problem.rows.y

    @cached_property
    def X(self) -> Any:
        items, index = self._problem.items, self._problem.rows.index
        return Pairs(items, index) if index.shape[1] == 2 else items[index[:, 0]]

    def __len__(self) -> int:
        return len(self._problem)

    def __getitem__(self, row: int) -> tuple[Any, Any]:
        items = self._problem.items[self._problem.rows.index[row]]
        items = items.toarray() if sparse.issparse(items) else items
        return items if len(items) == 2 else items[0], self.y[row]


class PredictingNet(ClassifierMixin, NeuralNet):
    """The predictions that a callback can ask for, of single items or of pairs."""

    loader: ItemLoader
    problem: Problem

    @property
    def classes_(self) -> Any:
        return np.arange(max(prod(self.problem.outputs), 2))

    def forward_iter(
        self, X: Any, training: bool = False, device: Any = "cpu"
    ) -> Iterator[Tensor]:
        was_training = self.module_.training
        self.module_.eval()
        scores = self._as_given(X) if torch.is_tensor(X) else self._prepared(X)
        self.module_.train(was_training)
        yield scores.to(device)

    def predict_proba(self, X: Any) -> Any:
        scores = self.forward(X)
        if not self.problem.outputs:
            scores = torch.stack([torch.zeros_like(scores), scores], dim=-1)
        return scores.softmax(dim=-1).numpy()

    def predict(self, X: Any) -> Any:
        return self.predict_proba(X).argmax(axis=-1)

    @torch.no_grad()
    def _as_given(self, X: Tensor) -> Tensor:
        """Score a batch's tensor, whose items are already prepared."""
        shape = self.loader[self.loader.positions([0])].shape[1:]
        items = X.to(self.loader.device).reshape(-1, *shape)
        scores = item_scores(self.module_, items, self.problem.outputs)
        return scores.unflatten(0, X.shape[: X.ndim - len(shape)])

    def _prepared(self, X: Any) -> Tensor:
        index: Any = slice(None)
        if holds_pairs(X, self.problem.items.ndim - 1):
            pairs = as_pairs(X)
            X, index = used_items(pairs.items, pairs.index)
        items, steps = numeric_items(X, allow_nan=False), self.loader.preparation
        loader = ItemLoader(items, self.loader.device, reused=False, **steps)
        scores = loader.scores(self.module_, self.problem.outputs, self.batch_size)
        return torch.from_numpy(scores[index]).float()
