"""The training loop: a skorch net that lives for one fit."""

from collections.abc import Callable
from dataclasses import dataclass
from math import isfinite, prod
from typing import Any

import numpy as np
import torch
from skorch import NeuralNet
from skorch.callbacks import EarlyStopping, EpochTimer
from skorch.utils import TeeGenerator
from torch import Tensor
from tqdm.auto import tqdm

from ..._pairs import Rows
from .._base import Diverged
from .._problem import Problem
from .averaging import MovingAverage
from .batches import Batch, ItemBatches, ShuffledBatches

_FIRST_STEPS = 20


def item_scores(
    module: Callable[[Tensor], Any], items: Tensor, outputs: tuple[int, ...]
) -> Tensor:
    """Run a module, giving float32 scores of shape (n_items, *outputs)."""
    scores, width = module(items), prod(outputs)
    shapes = dict.fromkeys([(len(items), *outputs), (len(items), width)])
    if getattr(scores, "shape", None) not in list(shapes):
        given = tuple(scores.shape) if torch.is_tensor(scores) else type(scores)
        each = "item and class" if outputs else "item"
        raise ValueError(
            f"The module must return one score for each {each}, a tensor of shape "
            f"{' or '.join(map(str, shapes))}, but it returned {given}. End it with "
            f"nn.Linear(n_features, {width})."
        )
    return scores.reshape(-1, *outputs).float()


@dataclass
class Plan:
    """What the loop needs beyond skorch's own parameters."""

    problem: Problem
    batches: ShuffledBatches | ItemBatches
    first_steps: Any  # the objective to begin on, if it is not the problem's
    forward: Callable[[Tensor], Tensor]  # the module, perhaps compiled
    bfloat16: bool
    teacher: MovingAverage | None
    # With early stopping: the weights to judge, and how to judge the module.
    average: MovingAverage | None
    validate: Callable[[], float] | None


class PairNet(NeuralNet):
    """skorch's callbacks and history, around a loop that never waits for the device."""

    plan: Plan
    finished = False
    n_steps = 0

    def get_default_callbacks(self) -> list[Any]:
        return [("epoch_timer", EpochTimer())]

    def run(self, plan: Plan) -> None:
        """Train. Unlike skorch's `fit`, this lets Ctrl-C through."""
        self.initialize()
        self.plan = plan
        self.notify("on_train_begin", X=None, y=None)
        n_steps = self.max_epochs * len(plan.batches)
        try:
            with tqdm(total=n_steps, unit="batch", disable=not self.verbose) as bar:
                while len(self.history) < self.max_epochs and not self.finished:
                    self._epoch(bar)
        except KeyboardInterrupt:
            # skorch's own EarlyStopping stops by raising this.
            if not any(
                isinstance(callback, EarlyStopping)
                and callback.misses_ >= callback.patience
                for _, callback in self.callbacks_
            ):
                raise
        self.notify("on_train_end", X=None, y=None)

    def _epoch(self, bar: tqdm) -> None:
        plan = self.plan
        self.notify("on_epoch_begin", dataset_train=None, dataset_valid=None)
        self.module_.train()
        losses, sizes = [], []
        for batch, parts in plan.batches:
            self.notify("on_batch_begin", batch=batch, training=True)
            step = self._step(batch, parts)
            losses.append(step["loss"])
            sizes.append(len(batch.y))
            self.history.record_batch("train_batch_size", sizes[-1])
            self.notify("on_batch_end", batch=batch, training=True, **step)
            bar.update()

        values = torch.stack(losses).tolist()
        for row, value in zip(self.history[-1]["batches"], values, strict=True):
            row["train_loss"] = value
        self.history.record("train_batch_count", len(values))
        self._record("train_loss", float(np.average(values, weights=sizes)))

        # Callbacks see the weights that were judged.
        if plan.average:
            plan.average.swap()
        if plan.validate:
            self._record("valid_loss", plan.validate())
        row, shown = self.history[-1], ("epoch", "train_loss", "valid_loss")
        bar.set_postfix({key: row[key] for key in shown if key in row})
        self.notify("on_epoch_end", dataset_train=None, dataset_valid=None)
        if plan.average:
            plan.average.swap()

    def _step(self, batch: Batch, parts: tuple[Rows, ...]) -> dict[str, Tensor]:
        plan, problem = self.plan, self.plan.problem
        self.n_steps += 1
        if plan.first_steps and self.n_steps <= _FIRST_STEPS:
            problem = problem.with_main(objective=plan.first_steps)
        self.optimizer_.zero_grad()
        scores = self._row_scores(plan.forward, batch, parts)
        losses, gradients = [], []
        for term, rows, given in zip(problem.terms, parts, scores, strict=True):
            loss, gradient = term.objective(given.detach(), rows.y, rows.weights)
            losses.append(term.weight * loss)
            gradients.append(term.weight * gradient)
        if plan.teacher and (consistency := plan.problem.hints.mean_teacher):
            # Early stopping would take a slowed start for the end of learning.
            if plan.validate:
                consistency = consistency.ramped_up(plan.teacher.n_steps)
            with torch.no_grad():
                targets = self._row_scores(plan.teacher.module, batch, parts)[0]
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
        for average in filter(None, (plan.teacher, plan.average)):
            average.update()
        return {"loss": sum(losses[1:], losses[0]), "y_pred": scores[0]}

    def _row_scores(self, module: Any, batch: Batch, parts: Any) -> list[Tensor]:
        """Score all the terms' items in one pass, which BatchNorm needs."""
        device = batch.items.device.type
        with torch.autocast(device, torch.bfloat16, enabled=self.plan.bfloat16):
            scores = item_scores(module, batch.items, self.plan.problem.outputs)
        return self.plan.batches.lay_out(scores, parts)

    def _record(self, name: str, loss: float) -> None:
        if not isfinite(loss):
            raise Diverged(
                f"The fit diverged: {name} is {loss} in epoch {len(self.history)}. "
                "Lower learning_rate, scale the items (normalize=True), or use "
                "correction='abs'."
            )
        earlier = [row[name] for row in self.history[:-1]]
        self.history.record(name, loss)
        self.history.record(f"{name}_best", all(loss < other for other in earlier))
