"""Fitting and running the network that some settings describe."""

from collections.abc import Callable
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from sklearn.base import clone
from torch import nn

from ..._pairs import slices
from ..._utils import Floats
from .._problem import Problem
from .averaging import MovingAverage
from .batches import ShuffledBatches
from .callbacks import KeepBest, Progress, automatic_patience
from .hardware import (
    GENERATOR_LOCK,
    explaining_memory,
    prediction_device,
    seeded,
    training_device,
    uses_bfloat16,
)
from .loader import ItemLoader, Preparation
from .net import PairNet, Plan, item_scores
from .settings import Settings

_AVERAGE_DECAY = 0.999
_FEW_PAIRS = 10_000
# A loss near zero can creep down for dozens of epochs, to little effect.
_WORTH_LONG_EPOCHS = 0.003


def fit_network(
    settings: Settings,
    build: Callable[[], Any],
    preparation: Preparation,
    problem: Problem,
) -> tuple[nn.Module, Any, int, float | None]:
    """Give the trained module on the CPU, its history, best epoch and held-out loss."""
    device = training_device(settings.device)
    with (
        explaining_memory(settings.batch_size),
        torch.inference_mode(False),
        torch.enable_grad(),
    ):
        loader = ItemLoader(problem.items, preparation, device, reused=True)
        train, held_out = problem, None
        if settings.early_stopping:
            train, held_out = problem.holdout(settings.validation_fraction)
        module, history, best = _train(settings, build, train, held_out, loader, device)
        if best and _refits(settings, problem):
            module, _, _ = _train(
                settings, build, problem, None, loader, device, best.epoch_
            )
    module.zero_grad()
    epoch, loss = (best.epoch_, best.loss_) if best else (len(history), None)
    return module.cpu().eval(), history, epoch, loss


def _refits(settings: Settings, problem: Problem) -> bool:
    if settings.refit != "auto":
        return settings.refit
    # A callback may watch the held-out loss, which a refit lacks.
    is_safe = problem.hints.safe_to_refit and not settings.callbacks
    return is_safe and len(problem) < _FEW_PAIRS


def _stopping_rule(settings: Settings, n_rows: int, n_batches: int) -> KeepBest:
    if settings.patience != "auto":
        return KeepBest(settings.patience)
    least_gain = _WORTH_LONG_EPOCHS if n_rows >= _FEW_PAIRS else 0.0
    return KeepBest(automatic_patience(n_batches), least_gain)


def score_items(
    settings: Settings, module: nn.Module, preparation: Preparation, items: Any
) -> Floats:
    """Score items in batches, in float32."""
    device = prediction_device(settings.device)
    with explaining_memory(settings.batch_size):
        if device.type != "cpu":
            module = deepcopy(module).to(device)
        loader = ItemLoader(items, preparation, device, reused=False)
        positions = np.arange(items.shape[0])
        return _score_positions(module, loader, positions, settings.batch_size)


def _new_module(
    settings: Settings,
    build: Callable[[], Any],
    problem: Problem,
    loader: ItemLoader,
    device: torch.device,
) -> nn.Module:
    with GENERATOR_LOCK, seeded(problem.seed, device):
        module = _trainable(build())
        module.to(device, torch.float32)
        # Gives lazy layers their shapes, and finds a wrong output early.
        _score_positions(
            module, loader, problem.rows.index[:2].ravel(), settings.batch_size
        )
    return module


def _trainable(module: Any) -> nn.Module:
    if not isinstance(module, nn.Module):
        raise TypeError(
            f"module must make a torch.nn.Module, but it made {type(module).__name__}."
        )
    if not any(parameter.requires_grad for parameter in module.parameters()):
        raise ValueError(
            "The module has no parameter to train: it has none, or all are frozen. "
            "Leave at least the last layer with requires_grad=True."
        )
    return module


def _train(
    settings: Settings,
    build: Callable[[], Any],
    problem: Problem,
    held_out: Problem | None,
    loader: ItemLoader,
    device: torch.device,
    refit_epochs: int | None = None,
) -> tuple[nn.Module, Any, KeepBest | None]:
    module = _new_module(settings, build, problem, loader, device)
    batches = ShuffledBatches(problem, loader, settings.batch_size)

    callbacks, best = clone(list(settings.callbacks or []), safe=False), None
    if held_out:
        best = _stopping_rule(settings, len(problem), len(batches))
        callbacks.insert(0, best)
    if problem.verbose:
        callbacks.append(Progress(len(batches)))

    net = PairNet(
        module,
        criterion=nn.Identity,  # the objective brings its own gradient
        optimizer=torch.optim.Adam,
        optimizer__weight_decay=settings.weight_decay,
        optimizer__fused=True,
        lr=settings.learning_rate,
        max_epochs=refit_epochs or settings.max_epochs,
        batch_size=settings.batch_size,
        callbacks=callbacks,
        device=device,
        verbose=problem.verbose,
    )
    mode = "reduce-overhead" if device.type == "cuda" else "default"
    consistency = problem.hints.mean_teacher
    plan = Plan(
        problem=problem,
        batches=batches,
        forward=torch.compile(module, mode=mode) if settings.compile else module,
        bfloat16=uses_bfloat16(settings.precision, device),
        teacher=MovingAverage(module, consistency.decay) if consistency else None,
        average=MovingAverage(module, _AVERAGE_DECAY)
        if held_out or refit_epochs
        else None,
        validate=_validator(module, held_out, loader, settings) if held_out else None,
    )
    with seeded(problem.seed + 1, device):
        net.run(plan)
    if best:
        module.load_state_dict(best.weights_)
    elif plan.average:
        plan.average.swap()
    return module, net.history, best


def _validator(
    module: nn.Module, held_out: Problem, loader: ItemLoader, settings: Settings
) -> Callable[[], float]:
    positions = np.unique(held_out.rows.index)
    scores = np.zeros(held_out.items.shape[0])

    def validate() -> float:
        scores[positions] = _score_positions(
            module, loader, positions, settings.batch_size
        )
        return held_out.validation_loss(scores) if np.isfinite(scores).all() else np.nan

    return validate


@torch.no_grad()
def _score_positions(
    module: nn.Module, loader: ItemLoader, positions: Any, batch_size: int
) -> Floats:
    module.eval()
    placed = loader.positions(positions)
    pieces = [
        item_scores(module, loader[placed[piece]])
        for piece in slices(len(positions), 2 * batch_size)
    ]
    return torch.cat(pieces).cpu().numpy().astype(np.float64)
