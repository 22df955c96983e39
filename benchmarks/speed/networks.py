"""Networks beside the plain loop."""

import time
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from sklearn.base import clone

from benchmarks.data.trials import Trial, draw
from benchmarks.report import print_figure
from benchmarks.speed.linear import confidences
from benchmarks.speed.plain_loop import PlainLoop, perceptron
from benchmarks.speed.shapes import METHODS
from benchmarks.speed.timing import cpu_seconds, interleaved
from skweak_pairs import (
    ConfDiffClassifier,
    ConfidenceMatchingClassifier,
    Pairs,
    SupervisedClassifier,
)
from skweak_pairs.backbones import MLP, ResNet

PAPER = {"batch_size": 256, "early_stopping": False}


def race(
    trial: Trial,
    new_module: Callable[[], Any],
    device: str,
    models: dict[str, Any],
    epochs: int,
    repeats: range,
) -> Iterator[tuple[str, float, float]]:
    """Train each in turn, giving a run's name, seconds and accuracy as it ends.

    Our time is the whole of `fit`. The plain loop's is its epochs alone.
    """
    differences = trial.confidences("difference")
    for seed in repeats:
        torch.manual_seed(seed)
        plain = PlainLoop(new_module(), trial.items, differences, trial.prior, device)
        yield "plain", sum(plain.epochs(epochs)), trial.accuracy(plain)
        for name, model in models.items():
            model = clone(model).set_params(random_state=seed)
            start = time.perf_counter()
            model.fit(trial.pairs, differences)
            yield name, time.perf_counter() - start, trial.accuracy(model)


def summarise(runs: Iterable[Any]) -> dict[str, tuple[float, float, int]]:
    """Give each training's median seconds, mean accuracy and number of runs."""
    by_name = defaultdict(list)
    for name, *figures in runs:
        by_name[name].append(figures)
    return {
        name: (np.median(done, axis=0)[0], np.mean(done, axis=0)[1], len(done))
        for name, done in by_name.items()
    }


def published(trial: Trial, backbone: Any) -> ConfDiffClassifier:
    return ConfDiffClassifier(prior=trial.prior, calibrate=False, backbone=backbone)


def fashion(folder: str, repeats: range, epochs: int = 10) -> None:
    """Time the MLP on the CPU."""
    trial = draw(folder, "fashion_mnist", "mlp", 0, 15_000, 0.5)
    targets = {"float32": 1.1, "bfloat16": 1.6}
    if not torch.cpu.get_capabilities().get("avx512_bf16"):
        print("bfloat16 is unmeasured: this CPU does not have it natively.")
        del targets["bfloat16"]
    models = {
        name: published(
            trial, MLP(max_epochs=epochs, precision=name, device="cpu", **PAPER)
        )
        for name in targets
    }
    models["matching"] = ConfidenceMatchingClassifier(backbone=MLP(device="cpu"))
    runs = race(trial, lambda: perceptron(28 * 28), "cpu", models, epochs, repeats)
    results = summarise(runs)

    plain, accuracy, _ = results["plain"]
    print_figure("MLP, plain loop: seconds an epoch", plain / epochs)
    print_figure(f"MLP, plain loop: accuracy after {epochs} epochs", accuracy)
    for name, least in targets.items():
        seconds, accuracy, _ = results[name]
        print_figure(f"MLP, {name}: times as fast", plain / seconds, low=least)
        print_figure(f"MLP, {name}: accuracy after {epochs} epochs", accuracy)
    seconds, accuracy, _ = results["matching"]
    print_figure("Default matching: times as fast", plain / seconds)
    print_figure("Default matching: accuracy", accuracy, low=0.967)


def recurring_items(folder: str, repeats: range, n_pairs: int = 20_000) -> None:
    """Time default fits on many pairs of 1,000 images beside one on their labels."""
    trial = draw(folder, "fashion_mnist", "mlp", 0, 500, 0.3)
    index = np.random.default_rng(0).integers(1000, size=(n_pairs, 2))
    pairs, answers = Pairs(trial.items, index), confidences(trial.posteriors[index])
    models = {"labels": (SupervisedClassifier, trial.items, trial.labels)} | {
        name: (method, pairs, answers[signal])
        for name, (method, signal) in METHODS.items()
    }
    fitted = defaultdict(list)

    def fit(name: str) -> None:
        method, X, y = models[name]
        model = method(backbone=MLP(device="cpu"), random_state=len(fitted[name]))
        fitted[name].append(model.fit(X, y))

    seconds = cpu_seconds({name: partial(fit, name) for name in models}, repeats)
    print_figure("1,000 images, labels: seconds", seconds["labels"])
    for name, runs in fitted.items():
        if name != "labels":
            ratio, most = seconds[name] / seconds["labels"], 2 + (name != "Matching")
            print_figure(f"1,000 images, {name}: time ratio", ratio, high=most)
        accuracy = np.mean([trial.accuracy(model) for model in runs])
        print_figure(f"1,000 images, {name}: accuracy", accuracy)


def one_item(folder: str, repeats: range) -> None:
    """Time a prediction for one item beside the fitted module's own forward pass."""
    import pandas as pd

    rng = np.random.default_rng(0)
    table, images = rng.normal(size=(64, 20)), rng.integers(256, size=(8, 32, 32, 3))
    quick = {"max_epochs": 1, "device": "cpu"}
    for name, backbone, items in [
        ("MLP, array", MLP(**quick), table),
        ("MLP, DataFrame", MLP(**quick), pd.DataFrame(table).add_prefix("x")),
        ("ResNet-18", ResNet(**quick), images.astype(np.uint8)),
    ]:
        model = SupervisedClassifier(backbone=backbone, random_state=0)
        model.fit(items, np.arange(len(items)) % 2)
        tensor = torch.tensor(np.asarray(items[:1])).float().movedim(-1, 1)
        calls = {
            "ours": partial(model.predict, items[:1]),
            "bare": partial(torch.no_grad()(model.module_), tensor),
        }
        seconds = interleaved(calls, range(60 * len(repeats)))
        ms = {key: 1000 * s for key, s in seconds.items()}
        print_figure(f"One item, {name}: bare module, ms", ms["bare"])
        print_figure(f"One item, {name}: ms", ms["ours"], high=3 * ms["bare"] + 1)
