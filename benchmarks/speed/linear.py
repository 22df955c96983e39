"""The linear backbone on millions of pairs."""

import tracemalloc
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from benchmarks.linear import LinearMatching
from benchmarks.report import print_figure
from benchmarks.speed.timing import interleaved
from skweak_pairs import (
    ConfDiffClassifier,
    CRCRClassifier,
    Pairs,
    SconfClassifier,
)

N_FEATURES = 50
# Each with the signal that it takes, and the most time allowed as a ratio.
METHODS = {
    "Sconf": (SconfClassifier, "similarity", 1.5),
    "ConfDiff": (ConfDiffClassifier, "difference", 1.5),
    "Matching": (LinearMatching, "difference", 1),
    "CRCR": (CRCRClassifier, "difference", 3),
}


def population(n_items: int, dtype: str, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """Give Gaussian items and their logistic posteriors, about 0.3 on average."""
    weights = np.random.default_rng(0).normal(size=N_FEATURES)
    weights *= 3 / np.linalg.norm(weights)
    items = np.random.default_rng(seed).standard_normal((n_items, N_FEATURES), dtype)
    return items, expit(items @ weights.astype(dtype) - 1.8).astype(np.float64)


def confidences(posteriors: np.ndarray) -> dict[str, np.ndarray]:
    first, second = posteriors.T
    same = first * second + (1 - first) * (1 - second)
    return {"difference": second - first, "similarity": same}


def peak_bytes(fit: Callable[[], Any]) -> int:
    """Give the most memory that a call held beyond what existed before it."""
    tracemalloc.start()
    fit()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def bayes_agreement(model: Any) -> float:
    items, posteriors = population(100_000, "float64", seed=2)
    return float(np.mean(model.predict(items) == (posteriors > 0.5)))


def against_labels(folder: str, repeats: range, n_pairs: int = 1_000_000) -> None:
    """Time each method beside logistic regression on the same rows."""
    for dtype in ("float64", "float32"):
        items, posteriors = population(2 * n_pairs, dtype, seed=1)
        labels = np.random.default_rng(3).random(len(items)) < posteriors
        pairs = items.reshape(n_pairs, 2, N_FEATURES)
        given = confidences(posteriors.reshape(-1, 2))
        models = {"labels": LogisticRegression()}
        fits = {"labels": partial(models["labels"].fit, items, labels)}
        for name, (method, signal, _) in METHODS.items():
            models[name] = method(prior=float(posteriors.mean()))
            fits[name] = partial(models[name].fit, pairs, given[signal])
        seconds = interleaved(fits, repeats)

        where = f"{n_pairs:,} pairs, {dtype}"
        print_figure(f"{where}, LogisticRegression: seconds", seconds["labels"])
        agreement = bayes_agreement(models["labels"])
        print_figure(f"{where}, LogisticRegression: agreement with Bayes", agreement)
        for name, (_, _, most) in METHODS.items():
            ratio = seconds[name] / seconds["labels"]
            print_figure(f"{where}, {name}: time ratio", ratio, high=most)
            agreement = bayes_agreement(models[name])
            print_figure(f"{where}, {name}: agreement with Bayes", agreement, low=0.98)
            extra = peak_bytes(fits[name]) / items.nbytes
            print_figure(f"{where}, {name}: extra memory / data", extra, high=0.5)


def shared_items(folder: str, repeats: range, n_pairs: int = 10_000_000) -> None:
    """Time many pairs over few items beside a tenth of them."""
    items, posteriors = population(n_pairs // 100, "float64", seed=1)
    index = np.random.default_rng(4).integers(len(items), size=(n_pairs, 2))
    given = confidences(posteriors[index])
    where = f"{n_pairs:,} pairs of {len(items):,} items"
    for name, (method, signal, _) in METHODS.items():
        model = method(prior=float(posteriors.mean()))
        fits = {
            size: partial(model.fit, Pairs(items, index[:end]), given[signal][:end])
            for size, end in (("tenth", n_pairs // 10), ("all", n_pairs))
        }
        seconds = interleaved(fits, repeats)
        print_figure(f"{where}, {name}: seconds", seconds["all"])
        ratio = seconds["all"] / seconds["tenth"]
        print_figure(f"{where}, {name}: time ratio to a tenth", ratio, high=12)
        agreement = bayes_agreement(model)
        print_figure(f"{where}, {name}: agreement with Bayes", agreement, low=0.98)
        data = items.nbytes + index.nbytes + given[signal].nbytes
        total = (data + peak_bytes(fits["all"])) / 1e9
        print_figure(f"{where}, {name}: GB, data included", total, high=2)
