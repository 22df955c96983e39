"""The user's skorch callbacks: which are refused, and which a training gets."""

from copy import copy
from typing import Any

from skorch.callbacks import (
    BatchScoring,
    Callback,
    Checkpoint,
    EarlyStopping,
    EpochScoring,
    GradientNormClipping,
    InputShapeSetter,
    LoadInitState,
    LRScheduler,
    PassthroughScoring,
    TrainEndCheckpoint,
)
from torch.optim.lr_scheduler import ReduceLROnPlateau

_SCORING = (BatchScoring, EpochScoring)
_SAVING = (Checkpoint, TrainEndCheckpoint)
_BATCH_HOOKS = ("on_batch_begin", "on_grad_computed", "on_batch_end")


def check_callbacks(entries: Any, refit: Any) -> None:
    """Refuse what no training could honour."""

    def is_callback(entry: Any) -> bool:
        entry = unnamed(entry)
        return issubclass(entry if isinstance(entry, type) else type(entry), Callback)

    if entries is not None and not (
        isinstance(entries, tuple | list) and all(map(is_callback, entries))
    ):
        raise TypeError(
            "callbacks must be a list of skorch callbacks, such as "
            f"[LRScheduler(...)]; got {entries!r}."
        )
    for callback in map(_own_copy, entries or []):
        name = type(callback).__name__
        if isinstance(callback, InputShapeSetter):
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
        if isinstance(callback, LoadInitState) and refit != "auto" and refit:
            raise ValueError(
                f"{name} cannot be combined with refit=True, which trains again from "
                "the start. Set refit=False."
            )


def check_data_suffices(entries: Any, *, has_held_out: bool, has_labels: bool) -> None:
    """Refuse callbacks that would look for data that this training lacks."""
    for callback in map(_own_copy, entries or []):
        name = type(callback).__name__
        if isinstance(callback, _SCORING) and not has_labels:
            origin = getattr(callback.scoring, "__module__", None) or ""
            if not callable(callback.scoring) or origin.startswith("sklearn.metrics"):
                raise ValueError(
                    f"{name}({callback.scoring!r}) compares predictions with labels, "
                    "but this network learns from pairs. Give it a function of (net, "
                    "X, y), or watch 'valid_loss'."
                )
        if not has_held_out and _needs_held_out(callback):
            raise ValueError(
                f"{name} watches held-out data, but there is none, because "
                "early_stopping is off or there are too few pairs. Turn it on, or "
                "watch the training data, with monitor or on_train."
            )


def callbacks_for(entries: Any, *, is_trial: bool, is_refit: bool) -> list[Any]:
    """Give one training its own callbacks, as a fit may train several networks."""

    def applies(callback: Callback) -> bool:
        if isinstance(callback, (LoadInitState, *_SAVING)):
            return not is_trial
        if isinstance(callback, EarlyStopping):
            return not is_refit  # it has already chosen the number of epochs
        if isinstance(callback, PassthroughScoring):
            return callback.name != "valid_loss"  # which is no mean of the batches'
        return not (_is_log(callback) and (is_trial or is_refit))

    chosen = []
    for entry in entries or []:
        if not applies(callback := _own_copy(entry)):
            continue
        if isinstance(callback, LoadInitState):
            callback.checkpoint = copy(callback.checkpoint).initialize()
        chosen.append(callback if unnamed(entry) is entry else (entry[0], callback))
    return chosen


def watches_batches(callback: Callback) -> bool:
    """Whether it may read a batch's loss, for which the loop must wait."""
    if type(callback) is LRScheduler:
        return callback.step_every == "batch" and _is_on_plateau(callback)
    return type(callback) is not GradientNormClipping and any(
        getattr(type(callback), hook) is not getattr(Callback, hook)
        for hook in _BATCH_HOOKS
    )


def epoch_loaded_by(callback: Callback, history: Any) -> int | None:
    """Give the epoch whose weights a callback put back when training ended."""
    if not loads_best(callback):
        return None
    if isinstance(callback, EarlyStopping):
        return callback.best_epoch_ or len(history)
    saved = [row["epoch"] for row in history if row.get(callback.event_name)]
    return max(saved, default=len(history))


def loads_best(callback: Callback) -> bool:
    """Whether it chooses the weights to keep."""
    is_chooser = isinstance(callback, Checkpoint | EarlyStopping)
    return is_chooser and callback.load_best and callback.monitor is not None


def unnamed(entry: Any) -> Any:
    """Give the callback of skorch's (name, callback)."""
    return entry[-1] if isinstance(entry, tuple | list) and entry else entry


def _own_copy(entry: Any) -> Callback:
    """Copy shallowly: writers and files are the user's, and `initialize` resets."""
    callback = unnamed(entry)
    return callback() if isinstance(callback, type) else copy(callback)


def _is_log(callback: Callback) -> bool:
    modules = [base.__module__ for base in type(callback).__mro__]
    return "skorch.callbacks.logging" in modules


def _is_on_plateau(scheduler: LRScheduler) -> bool:
    return scheduler.policy in ("ReduceLROnPlateau", ReduceLROnPlateau)


def _needs_held_out(callback: Callback) -> bool:
    if isinstance(callback, _SCORING):
        return not callback.on_train
    is_monitor = isinstance(callback, Checkpoint | EarlyStopping) or (
        isinstance(callback, LRScheduler) and _is_on_plateau(callback)
    )
    return is_monitor and callback.monitor in ("valid_loss", "valid_loss_best")
