"""The training loop: a skorch net that lives for one training."""

from collections.abc import Callable
from dataclasses import dataclass
from math import isfinite
from typing import Any

import numpy as np
import torch
from skorch.callbacks import EarlyStopping, EpochTimer
from skorch.utils import TeeGenerator
from torch import Tensor
from tqdm.auto import tqdm

from ..._pairs import Rows
from .._base import Diverged
from .._problem import Problem
from .averaging import MovingAverage
from .batches import Batch, Batches, ShuffledBatches
from .callbacks import watches_batches
from .hardware import autocast
from .loader import ItemLoader
from .scoring import PredictingNet, RowsDataset, item_scores, score_positions

_FIRST_STEPS = 20
_AVERAGE_DECAY = 0.999


@dataclass
class Plan:
    """What the loop needs beyond skorch's own parameters."""

    problem: Problem
    held_out: Problem | None
    loader: ItemLoader
    batches: Batches
    first_steps: Any  # the objective to begin on, if it is not the problem's
    forward: Callable[[Tensor], Tensor]  # the module, perhaps compiled
    bfloat16: bool
    # In a refit, the history of the training that it repeats.
    earlier: Any = None


class PairNet(PredictingNet):
    """skorch's callbacks and history, around a loop that never waits for the device.

    With early stopping the module holds the live weights during an epoch's steps, and
    their running average from then until the next epoch begins.
    """

    plan: Plan
    finished = False
    n_steps = 0
    teacher: MovingAverage | None = None
    average: MovingAverage | None = None

    def get_default_callbacks(self) -> list[Any]:
        return [("epoch_timer", EpochTimer())]

    def run(self, plan: Plan) -> None:
        """Train. Unlike skorch's `fit`, this lets Ctrl-C through."""
        self.initialize()
        self.plan, self.loader_, self.outputs_ = plan, plan.loader, plan.problem.outputs
        self.is_watched = any(watches_batches(each) for _, each in self.callbacks_)
        datasets = {
            "dataset_train": RowsDataset(plan.problem),
            "dataset_valid": plan.held_out and RowsDataset(plan.held_out),
        }
        self.notify("on_train_begin", X=None, y=None)
        if self.history:  # a callback has resumed an earlier training
            plan.first_steps = None
        total, quiet = self.max_epochs * len(plan.batches), not plan.problem.verbose
        try:
            with tqdm(total=total, unit="batch", disable=quiet) as bar:
                for _ in range(self.max_epochs):
                    self._epoch(bar, datasets)
                    if self.finished:
                        break
        except KeyboardInterrupt:
            # skorch's own EarlyStopping stops by raising this.
            if not any(
                isinstance(callback, EarlyStopping)
                and callback.misses_ >= callback.patience
                for _, callback in self.callbacks_
            ):
                raise
        self.notify("on_train_end", X=None, y=None)

    def _epoch(self, bar: tqdm, datasets: dict[str, Any]) -> None:
        plan = self.plan
        if self.average:
            self.average.swap()
        self.notify("on_epoch_begin", **datasets)
        self._follow_weights()
        self.module_.train()
        loss = self._pass("train", plan.batches, self._step, bar)
        self._record("train_loss", loss)
        if self.average:
            self.average.swap()
        if plan.held_out:
            self._validate(plan.held_out)
        row, shown = self.history[-1], ("epoch", "train_loss", "valid_loss")
        bar.set_postfix({key: row[key] for key in shown if key in row})
        if plan.earlier:
            # A refit holds nothing out, so schedules and checkpoints act as before.
            row.update(plan.earlier[len(self.history) - 1] | row)
        self.notify("on_epoch_end", **datasets)

    def _follow_weights(self) -> None:
        """Take in the weights that callbacks have loaded, set, frozen or unfrozen."""
        plan, module = self.plan, self.module_
        if not any(parameter.requires_grad for parameter in module.parameters()):
            raise ValueError(
                "The module has no parameter to train: all are frozen. Leave at least "
                "the last layer with requires_grad=True."
            )
        if not self.n_steps and (consistency := plan.problem.hints.mean_teacher):
            self.teacher = MovingAverage(module, consistency.decay)
        if not self.n_steps and (plan.held_out or plan.earlier):
            self.average = MovingAverage(module, _AVERAGE_DECAY)
        for average in filter(None, (self.teacher, self.average)):
            average.follow()

    def _pass(
        self, kind: str, batches: Batches, step: Callable, bar: tqdm | None = None
    ) -> float:
        """Go through the batches, and give their mean loss."""
        losses, sizes, training = [], [], kind == "train"
        for batch, parts in batches:
            self.notify("on_batch_begin", batch=batch, training=training)
            result = step(batches, batch, parts)
            losses.append(result["loss"].detach())
            sizes.append(len(batch.y))
            self.history.record_batch(f"{kind}_batch_size", sizes[-1])
            if self.is_watched:
                self.history.record_batch(f"{kind}_loss", losses[-1].item())
            self.notify("on_batch_end", batch=batch, training=training, **result)
            if bar is not None:
                bar.update()
        values = torch.stack(losses).tolist()
        rows = self.history[-1]["batches"][-len(values) :]
        for row, value in zip(rows, values, strict=True):
            row[f"{kind}_loss"] = value
        self.history.record(f"{kind}_batch_count", len(values))
        return float(np.average(values, weights=sizes))

    def _step(
        self, batches: Batches, batch: Batch, parts: tuple[Rows, ...]
    ) -> dict[str, Tensor]:
        plan, problem = self.plan, self.plan.problem
        self.n_steps += 1
        if plan.first_steps and self.n_steps <= _FIRST_STEPS:
            problem = problem.with_main(objective=plan.first_steps)
        self.optimizer_.zero_grad()
        scores = batches.lay_out(self._item_scores(plan.forward, batch), parts)
        losses, gradients = [], []
        for term, rows, given in zip(problem.terms, parts, scores, strict=True):
            loss, gradient = term.objective(given.detach(), rows.y, rows.weights)
            losses.append(term.weight * loss)
            gradients.append(term.weight * gradient)
        if self.teacher and (consistency := plan.problem.hints.mean_teacher):
            # Early stopping would take a slowed start for the end of learning.
            if plan.held_out:
                consistency = consistency.ramped_up(self.teacher.n_steps)
            with torch.no_grad():
                taught = self._item_scores(self.teacher.module, batch)
                targets = batches.lay_out(taught, parts)[0]
                loss, gradient = consistency(scores[0], targets, batch.weights)
            losses.append(loss)
            gradients[0] += gradient
        torch.autograd.backward(scores, gradients)
        self.notify(
            "on_grad_computed",
            named_parameters=TeeGenerator(self.module_.named_parameters()),
            batch=batch,
            training=True,
        )
        self.optimizer_.step()
        for average in filter(None, (self.teacher, self.average)):
            average.update()
        return {"loss": sum(losses[1:], losses[0]), "y_pred": scores[0]}

    def _item_scores(self, module: Any, batch: Batch) -> Tensor:
        """Score all the terms' items in one pass, which BatchNorm needs."""
        with autocast(self.loader_.device, bfloat16=self.plan.bfloat16):
            return item_scores(module, batch.items, self.outputs_)

    def _validate(self, held_out: Problem) -> None:
        used = np.flatnonzero(held_out.item_weights)
        scores = np.zeros((held_out.items.shape[0], *self.outputs_))
        scores[used] = score_positions(
            self.module_, self.loader_, used, self.batch_size, self.outputs_
        )
        is_finite = np.isfinite(scores).all()
        loss = held_out.validation_loss(scores) if is_finite else np.nan
        self._record("valid_loss", loss)
        if self.is_watched:
            batches = ShuffledBatches(held_out, self.loader_, self.batch_size)
            self._pass("valid", batches, self._held_out_step)

    @torch.no_grad()
    def _held_out_step(
        self, batches: Batches, batch: Batch, parts: tuple[Rows, ...]
    ) -> dict[str, Tensor]:
        scores = item_scores(self.module_, batch.items, self.outputs_)
        scores, term = batches.lay_out(scores, parts)[0], self.plan.problem.terms[0]
        loss, _ = term.objective(scores, batch.y, batch.weights)
        return {"loss": loss, "y_pred": scores}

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
