"""Fitting a network: a training, and perhaps a refit."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from skorch.callbacks import PrintLog
from torch import nn

from .._problem import Problem
from .batches import Batches, ItemBatches, ShuffledBatches
from .callbacks import (
    callbacks_for,
    check_data_suffices,
    epoch_loaded_by,
    loads_best,
    unnamed,
)
from .compiling import Compiled
from .hardware import GENERATOR_LOCK, autocast, seeded, uses_bfloat16
from .loader import ItemLoader
from .net import PairNet, Plan
from .scoring import score_positions
from .settings import Settings
from .stopping import FEW_PAIRS, stopping_rule


class Trained(NamedTuple):
    """A module, its history, the epoch of its weights, and their held-out loss."""

    module: nn.Module
    history: Any
    epoch: int
    loss: float | None


class Trainer:
    """Trains modules that `build` makes, on the items of one loader."""

    def __init__(self, settings: Settings, build: Callable, loader: ItemLoader) -> None:
        self.settings, self.build, self.loader = settings, build, loader

    @torch.inference_mode(False)
    @torch.enable_grad()
    def fit(self, problem: Problem) -> Trained:
        """Train, and leave the module on the CPU."""
        settings, train, held_out = self.settings, problem, None
        earlier: Any = problem.tuning and [{}] * int(problem.tuning.capacity)
        if settings.early_stopping and not earlier:
            train, held_out = problem.holdout(settings.validation_fraction)
        check_data_suffices(
            settings.callbacks,
            has_held_out=held_out is not None,
            has_labels=problem.hints.is_supervised,
        )
        # A callback of the user's own may not expect to see a training twice.
        is_safe = problem.hints.safe_to_refit and not settings.callbacks
        is_advised = is_safe and len(problem) < FEW_PAIRS
        refits = is_advised if settings.refit == "auto" else settings.refit
        with autocast(self.loader.device, bfloat16=False):  # whatever the caller's is
            trained = self._train(train, held_out, earlier)
            if held_out and refits:
                again = self._train(problem, None, trained.history[: trained.epoch])
                trained = trained._replace(module=again.module)
        trained.module.zero_grad()
        trained.module.cpu().eval()
        return trained

    def _train(
        self, problem: Problem, held_out: Problem | None, earlier: Any = None
    ) -> Trained:
        settings, device = self.settings, self.loader.device
        module, batches = self._new_module(problem), self._batches(problem)
        entries = callbacks_for(
            settings.callbacks, is_trial=problem.is_trial, is_refit=bool(earlier)
        )
        callbacks = list(map(unnamed, entries))
        if held_out:
            best = stopping_rule(settings.patience, len(problem), batches)
            best.restores = not any(map(loads_best, callbacks))
            entries.insert(0, best)
        net = PairNet(
            module,
            criterion=nn.Identity,  # the objective brings its own gradient
            optimizer=torch.optim.Adam,
            optimizer__weight_decay=settings.weight_decay,
            optimizer__fused=True,
            lr=settings.learning_rate,
            max_epochs=len(earlier) if earlier else settings.max_epochs,
            batch_size=settings.batch_size,
            callbacks=entries,
            device=str(device),
            verbose=problem.verbose or any(isinstance(c, PrintLog) for c in callbacks),
            use_caching=False,  # so that a scoring function can ask about any items
        )
        plan = Plan(
            problem=problem,
            held_out=held_out,
            loader=self.loader,
            batches=batches,
            first_steps=problem.hints.first_steps,
            forward=Compiled(module, device) if settings.compile else module,
            bfloat16=uses_bfloat16(settings.precision, device, module),
            earlier=earlier,
        )
        with seeded(problem.seed + 1, device):
            net.run(plan)
        epoch = best.epoch_ if held_out else len(net.history)
        for callback in callbacks:
            epoch = epoch_loaded_by(callback, net.history) or epoch
        loss = net.history[epoch - 1].get("valid_loss") if held_out else None
        return Trained(module, net.history, epoch, loss)

    def _new_module(self, problem: Problem) -> nn.Module:
        loader, first = self.loader, problem.rows.index[:2].ravel()
        with GENERATOR_LOCK, seeded(problem.seed, loader.device):
            module = _checked(self.build()).to(loader.device, torch.float32)
            # Gives lazy layers their shapes, and finds a wrong output early.
            score_positions(
                module, loader, first, self.settings.batch_size, problem.outputs
            )
        return module

    def _batches(self, problem: Problem) -> Batches:
        settings = self.settings
        # The papers batch by pair, and a callback may count on the number of steps.
        if settings.early_stopping and not settings.callbacks:
            by_item = ItemBatches(problem, self.loader, settings.batch_size)
            if by_item.saves_work:
                return by_item
        return ShuffledBatches(problem, self.loader, settings.batch_size)


def _checked(module: Any) -> nn.Module:
    if not isinstance(module, nn.Module):
        raise TypeError(
            f"module must make a torch.nn.Module, but it made {type(module).__name__}."
        )
    if not list(module.parameters()):
        raise ValueError("The module has no parameter to train. Give it a last layer.")
    return module
