"""Fitting and running a network."""

from collections.abc import Callable
from functools import partial
from math import ceil
from typing import Any

import numpy as np
import torch
from sklearn.base import clone
from torch import nn

from ..._utils import Floats
from .._problem import Problem
from .averaging import MovingAverage
from .batches import ItemBatches, ShuffledBatches
from .callbacks import KeepBest
from .hardware import GENERATOR_LOCK, seeded, uses_bfloat16
from .loader import ItemLoader
from .net import PairNet, Plan, item_scores
from .settings import Patience, Settings

Batches = ShuffledBatches | ItemBatches

_AVERAGE_DECAY = 0.999
_FEW_PAIRS = 10_000
# A loss near zero can creep down for dozens of epochs, to little effect.
_WORTH_LONG_EPOCHS = 0.003


class Trainer:
    """Trains modules that `build` makes, on the items of one loader."""

    def __init__(
        self, settings: Settings, build: Callable, loader: ItemLoader, *, is_new: bool
    ) -> None:
        self.settings, self.build, self.loader = settings, build, loader
        self.is_new = is_new

    @torch.inference_mode(False)
    @torch.enable_grad()
    def fit(self, problem: Problem) -> tuple[nn.Module, Any, int, float | None]:
        """Give the module on the CPU, its history, best epoch and held-out loss."""
        settings, train, held_out = self.settings, problem, None
        if settings.early_stopping:
            train, held_out = problem.holdout(settings.validation_fraction)
        module, history, best = self._train(train, held_out)
        # A callback may watch the held-out loss, which a refit lacks.
        is_safe = problem.hints.safe_to_refit and not settings.callbacks
        is_advised = is_safe and len(problem) < _FEW_PAIRS
        if best and (is_advised if settings.refit == "auto" else settings.refit):
            module, _, _ = self._train(problem, None, best.epoch_)
        module.zero_grad()
        epoch, loss = (best.epoch_, best.loss_) if best else (len(history), None)
        return module.cpu().eval(), history, epoch, loss

    def _train(
        self, problem: Problem, held_out: Problem | None, refit_epochs: int = 0
    ) -> tuple[nn.Module, Any, KeepBest | None]:
        settings, device = self.settings, self.loader.device
        with GENERATOR_LOCK, seeded(problem.seed, device):
            module = _trainable(self.build()).to(device, torch.float32)
            # Gives lazy layers their shapes, and finds a wrong output early.
            self._score(module, problem.rows.index[:2].ravel(), problem)
        batches = self._batches(problem)

        callbacks, best = clone(list(settings.callbacks or []), safe=False), None
        if held_out:
            best = _stopping_rule(settings.patience, len(problem), batches)
            callbacks.insert(0, best)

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
        teacher, averages = problem.hints.mean_teacher, held_out or refit_epochs
        plan = Plan(
            problem=problem,
            batches=batches,
            first_steps=problem.hints.first_steps if self.is_new else None,
            forward=torch.compile(module, mode=mode) if settings.compile else module,
            bfloat16=uses_bfloat16(settings.precision, device),
            teacher=MovingAverage(module, teacher.decay) if teacher else None,
            average=MovingAverage(module, _AVERAGE_DECAY) if averages else None,
            validate=partial(self._validate, module, held_out) if held_out else None,
        )
        with seeded(problem.seed + 1, device):
            net.run(plan)
        if best:
            module.load_state_dict(best.weights_)
        elif plan.average:
            plan.average.swap()
        return module, net.history, best

    def _batches(self, problem: Problem) -> Batches:
        settings = self.settings
        # The papers batch by pair, and a callback may count on the number of steps.
        if settings.early_stopping and not settings.callbacks:
            by_item = ItemBatches(problem, self.loader, settings.batch_size)
            if by_item.saves_work:
                return by_item
        return ShuffledBatches(problem, self.loader, settings.batch_size)

    def _validate(self, module: nn.Module, held_out: Problem) -> float:
        used = np.flatnonzero(held_out.item_weights)
        scores = np.zeros((held_out.items.shape[0], *held_out.outputs))
        scores[used] = self._score(module, used, held_out)
        return held_out.validation_loss(scores) if np.isfinite(scores).all() else np.nan

    def _score(self, module: nn.Module, positions: Any, problem: Problem) -> Floats:
        size = self.settings.batch_size
        return score_positions(module, self.loader, positions, size, problem.outputs)


def _stopping_rule(patience: Patience, n_rows: int, batches: Batches) -> KeepBest:
    if patience != "auto":
        return KeepBest(patience)
    # Wait longer on little data: its epochs are short, and its judgements noisy.
    n_sweeps = batches.n_shuffles if isinstance(batches, ItemBatches) else 1
    n_epochs = min(max(round(2000 / (len(batches) / n_sweeps) ** 1.5), 5), 30)
    if n_sweeps > 1:  # such an epoch is long, and its judgement steadier
        n_epochs = max(ceil(n_epochs / n_sweeps / 1.5), 3)
    return KeepBest(n_epochs, _WORTH_LONG_EPOCHS if n_rows >= _FEW_PAIRS else 0.0)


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


@torch.no_grad()
def score_positions(
    module: nn.Module,
    loader: ItemLoader,
    positions: Any,
    size: int,
    outputs: tuple[int, ...],
) -> Floats:
    """Score some items in float32, as many at a time as `size` pairs hold."""
    module.eval()
    batches = loader.positions(positions).split(2 * size)
    pieces = [item_scores(module, loader[batch], outputs) for batch in batches]
    return torch.cat(pieces).cpu().numpy().astype(np.float64)
