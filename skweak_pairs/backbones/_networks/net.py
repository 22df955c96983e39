"""Training a module: a skorch net that lives for one training, and perhaps a refit."""

from collections.abc import Callable
from math import isfinite
from typing import Any, NamedTuple

import numpy as np
import torch
from skorch.callbacks import EarlyStopping, EpochTimer, PrintLog
from skorch.utils import TeeGenerator
from torch import Tensor, nn
from tqdm.auto import tqdm

from .._base import Diverged
from .._problem import Problem
from .batches import Batch, Batches, ItemBatches, Parts, ShuffledBatches
from .callbacks import (
    PredictingNet,
    RowsDataset,
    callbacks_for,
    check_callbacks,
    epoch_chosen_by,
    unnamed,
    watches_batches,
)
from .hardware import GENERATOR_LOCK, autocast, compiled, seeded, uses_bfloat16
from .loader import ItemLoader, item_scores
from .settings import Settings
from .weights import FEW_PAIRS, BestEpoch, MovingAverage

_FIRST_STEPS = 20
_AVERAGE_DECAY = 0.999


class Trained(NamedTuple):
    """A module, its history, the epoch of its weights, and their held-out loss."""

    module: nn.Module
    history: Any
    epoch: int
    loss: float | None


@torch.inference_mode(False)
@torch.enable_grad()
def fit_module(
    settings: Settings, build: Callable[[], Any], loader: ItemLoader, problem: Problem
) -> Trained:
    """Train a module that `build` makes, and leave it on the CPU."""

    def train(part: Problem, held_out: Problem | None, earlier: Any) -> Trained:
        with GENERATOR_LOCK, seeded(problem.seed, loader.device):
            module = _checked(build()).to(loader.device, torch.float32)
            # Gives lazy layers their shapes, and finds a wrong output early.
            first = part.rows.index[:2].ravel()
            loader.scores(module, problem.outputs, settings.batch_size, first)
        net = PairNet(module, settings, loader, part, held_out, earlier)
        with seeded(problem.seed + 1, loader.device):
            return net.run()

    part, held_out, hints = problem, None, problem.hints
    earlier: Any = problem.tuning and [{}] * int(problem.tuning.capacity)
    if settings.early_stopping and not earlier:
        part, held_out = problem.holdout(settings.validation_fraction)
    check_callbacks(settings, holds_out=bool(held_out), has_labels=hints.is_supervised)
    # A callback of the user's own may not expect to see a training twice.
    is_safe = hints.safe_to_refit and not settings.callbacks
    is_advised = is_safe and len(problem) < FEW_PAIRS
    with autocast(loader.device, bfloat16=False):  # whatever the caller's is
        trained = train(part, held_out, earlier)
        if held_out and (is_advised if settings.refit == "auto" else settings.refit):
            again = train(problem, None, trained.history[: trained.epoch])
            trained = trained._replace(module=again.module)
    trained.module.zero_grad()
    trained.module.cpu().eval()
    return trained


def _checked(module: Any) -> nn.Module:
    if not isinstance(module, nn.Module):
        raise TypeError(
            f"module must make a torch.nn.Module, but it made {type(module).__name__}."
        )
    if not list(module.parameters()):
        raise ValueError("The module has no parameter to train. Give it a last layer.")
    return module


class PairNet(PredictingNet):
    """skorch's callbacks and history, around a loop that never waits for the device.

    With early stopping the module holds the live weights during an epoch's steps, and
    their running average from then until the next epoch begins. In a refit, `earlier`
    is the history of the training that it repeats.
    """

    n_steps = 0
    teacher: MovingAverage | None = None
    average: MovingAverage | None = None

    def __init__(
        self,
        module: nn.Module,
        settings: Settings,
        loader: ItemLoader,
        problem: Problem,
        held_out: Problem | None,
        earlier: Any,
    ) -> None:
        entries = callbacks_for(settings.callbacks, problem.is_trial, bool(earlier))
        prints = any(isinstance(unnamed(entry), PrintLog) for entry in entries)
        super().__init__(
            module,
            criterion=nn.Identity,  # the objective brings its own gradient
            optimizer=torch.optim.Adam,
            optimizer__weight_decay=settings.weight_decay,
            optimizer__fused=True,
            lr=settings.learning_rate,
            max_epochs=len(earlier) if earlier else settings.max_epochs,
            batch_size=settings.batch_size,
            callbacks=entries,
            device=str(loader.device),
            verbose=problem.verbose or prints,
            use_caching=False,  # so that a scoring function can ask about any items
        )
        self.loader, self.problem = loader, problem
        self.held_out, self.earlier = held_out, earlier
        self.bfloat16 = uses_bfloat16(settings.precision, loader.device, module)
        self.compiled = settings.compile and compiled(module, loader.device)
        self.batches: Batches = ShuffledBatches(problem, loader, self.batch_size)
        # The papers batch by pair, and a callback may count on the number of steps.
        if settings.early_stopping and not settings.callbacks:
            by_item = ItemBatches(problem, loader, self.batch_size)
            self.batches = by_item if by_item.saves_work else self.batches
        self.best = BestEpoch(settings.patience, len(problem), self.batches)

    def get_default_callbacks(self) -> list[Any]:
        return [("epoch_timer", EpochTimer())]

    def run(self) -> Trained:
        """Train. Unlike skorch's `fit`, this lets Ctrl-C through."""
        callbacks = [callback for _, callback in self.initialize().callbacks_]
        self.is_watched = any(map(watches_batches, callbacks))
        datasets = {
            "dataset_train": RowsDataset(self.problem),
            "dataset_valid": self.held_out and RowsDataset(self.held_out),
        }
        self.notify("on_train_begin", X=None, y=None)
        # A callback may have resumed an earlier training, which is past these steps.
        self.first_steps = None if self.history else self.problem.hints.first_steps
        total, quiet = self.max_epochs * len(self.batches), not self.problem.verbose
        try:
            with tqdm(total=total, unit="batch", disable=quiet) as bar:
                for _ in range(self.max_epochs):
                    self._epoch(bar, datasets)
                    if self.best.is_past:
                        break
        except KeyboardInterrupt:
            # skorch's own EarlyStopping stops by raising this.
            stoppers = [each for each in callbacks if isinstance(each, EarlyStopping)]
            if not any(each.misses_ >= each.patience for each in stoppers):
                raise
        if self.held_out and not epoch_chosen_by(callbacks, self.history):
            self.module_.load_state_dict(self.best.weights)
        self.notify("on_train_end", X=None, y=None)
        # Ask again, as a Checkpoint has just put its own history back.
        chosen = epoch_chosen_by(callbacks, self.history)
        epoch = chosen or self.best.epoch or len(self.history)
        loss = self.history[epoch - 1].get("valid_loss") if self.held_out else None
        return Trained(self.module_, self.history, epoch, loss)

    def _epoch(self, bar: tqdm, datasets: dict[str, Any]) -> None:
        if self.average:
            self.average.swap()
        self.notify("on_epoch_begin", **datasets)
        self._follow_weights()
        self.module_.train()
        self._record("train_loss", self._pass(self.batches, bar, training=True))
        if self.average:
            self.average.swap()
        if self.held_out:
            self._validate(self.held_out, bar)
        row, shown = self.history[-1], ("epoch", "train_loss", "valid_loss")
        bar.set_postfix({key: row[key] for key in shown if key in row})
        if self.earlier:
            # A refit holds nothing out, so schedules and checkpoints act as before.
            row.update(self.earlier[len(self.history) - 1] | row)
        self.notify("on_epoch_end", **datasets)

    def _follow_weights(self) -> None:
        """Take in the weights that callbacks have loaded, set, frozen or unfrozen."""
        if not any(parameter.requires_grad for parameter in self.module_.parameters()):
            raise ValueError(
                "The module has no parameter to train: all are frozen. Leave at least "
                "the last layer with requires_grad=True."
            )
        if not self.n_steps and (consistency := self.problem.hints.mean_teacher):
            self.teacher = MovingAverage(self.module_, consistency.decay)
        if not self.n_steps and (self.held_out or self.earlier):
            self.average = MovingAverage(self.module_, _AVERAGE_DECAY)
        for average in filter(None, (self.teacher, self.average)):
            average.follow()

    def _pass(self, batches: Batches, bar: tqdm, *, training: bool) -> float:
        """Go through the batches, and give their mean loss."""
        kind, step = ("train", self._step) if training else ("valid", self._judge)
        losses, sizes = [], []
        for batch, parts in batches:
            self.notify("on_batch_begin", batch=batch, training=training)
            result = step(batches, batch, parts)
            losses.append(result["loss"].detach())
            sizes.append(len(batch.y))
            self.history.record_batch(f"{kind}_batch_size", sizes[-1])
            if self.is_watched:
                self.history.record_batch(f"{kind}_loss", losses[-1].item())
            self.notify("on_batch_end", batch=batch, training=training, **result)
            bar.update(int(training))
        values = torch.stack(losses).tolist()
        rows = self.history[-1]["batches"][-len(values) :]
        for row, value in zip(rows, values, strict=True):
            row[f"{kind}_loss"] = value
        self.history.record(f"{kind}_batch_count", len(values))
        return float(np.average(values, weights=sizes))

    def _step(self, batches: Batches, batch: Batch, parts: Parts) -> dict[str, Tensor]:
        def scores_by(module: Any) -> list[Tensor]:
            # All the terms' items go through in one pass, which BatchNorm needs.
            with autocast(self.loader.device, bfloat16=self.bfloat16):
                scores = item_scores(module, batch.items, problem.outputs)
            return batches.lay_out(scores, parts)

        problem = self.problem
        self.n_steps += 1
        if self.first_steps and self.n_steps <= _FIRST_STEPS:
            problem = problem.with_main(objective=self.first_steps)
        self.optimizer_.zero_grad()
        scores, losses, gradients = scores_by(self.compiled or self.module_), [], []
        for term, rows, given in zip(problem.terms, parts, scores, strict=True):
            loss, gradient = term.objective(given.detach(), rows.y, rows.weights)
            losses.append(term.weight * loss)
            gradients.append(term.weight * gradient)
        if self.teacher and (consistency := self.problem.hints.mean_teacher):
            # Early stopping would take a slowed start for the end of learning.
            if self.held_out:
                consistency = consistency.ramped_up(self.teacher.n_steps)
            with torch.no_grad():
                targets = scores_by(self.teacher.module)[0]
                loss, gradient = consistency(scores[0], targets, batch.weights)
            losses.append(loss)
            gradients[0] += gradient
        torch.autograd.backward(scores, gradients)
        named = TeeGenerator(self.module_.named_parameters())
        self.notify(
            "on_grad_computed", named_parameters=named, batch=batch, training=True
        )
        self.optimizer_.step()
        for average in filter(None, (self.teacher, self.average)):
            average.update()
        return {"loss": sum(losses[1:], losses[0]), "y_pred": scores[0]}

    @torch.no_grad()
    def _judge(self, batches: Batches, batch: Batch, parts: Parts) -> dict[str, Tensor]:
        scores = item_scores(self.module_, batch.items, self.problem.outputs)
        scores = batches.lay_out(scores, parts)[0]
        loss, _ = self.problem.terms[0].objective(scores, batch.y, batch.weights)
        return {"loss": loss, "y_pred": scores}

    def _validate(self, held_out: Problem, bar: tqdm) -> None:
        used, outputs = np.flatnonzero(held_out.item_weights), held_out.outputs
        scores = np.zeros((held_out.items.shape[0], *outputs))
        scores[used] = self.loader.scores(self.module_, outputs, self.batch_size, used)
        loss = held_out.validation_loss(scores) if np.isfinite(scores).all() else np.nan
        self._record("valid_loss", loss)
        if self.is_watched:
            batches = ShuffledBatches(held_out, self.loader, self.batch_size)
            self._pass(batches, bar, training=False)
        self.best.update(len(self.history), loss, self.module_)

    def _record(self, name: str, loss: float) -> None:
        if not isfinite(loss):
            raise Diverged(
                f"The fit diverged: {name} is {loss} in epoch {len(self.history)}. "
                "Lower learning_rate, scale the items (normalize=True), or use "
                "correction='abs'."
            )
        earlier = [row[name] for row in self.history[:-1] if name in row]
        self.history.record(name, loss)
        self.history.record(f"{name}_best", all(loss < other for other in earlier))
