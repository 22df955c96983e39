"""The linear backbone on the shapes that users have, in CPU time on one thread."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse
from scipy.special import expit
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from benchmarks.data.trials import five_point, humour
from benchmarks.linear import LinearMatching
from benchmarks.report import print_figure
from benchmarks.speed.timing import cpu_seconds
from skweak_pairs import (
    ConfDiffClassifier,
    CRCRClassifier,
    Pairs,
    SconfClassifier,
)

METHODS = {
    "Matching": (LinearMatching, "difference"),
    "Sconf": (partial(SconfClassifier, positive_class="minority"), "similarity"),
    "ConfDiff": (ConfDiffClassifier, "difference"),
    "CRCR": (CRCRClassifier, "difference"),
}
N_TEST = 20_000


@dataclass(frozen=True)
class Task:
    """Pairs with their answers, the labels of the same items, and a test."""

    name: str
    pairs: Pairs
    answers: dict[str, np.ndarray]
    labels: np.ndarray
    quality: Callable[[Any], float]


def gaussian(n_pairs: int, n_features: int, seed: int = 0) -> Task:
    """Give five-point answers on features with a decaying, rotated spectrum."""
    rng = np.random.default_rng(seed)
    rotation = np.linalg.qr(rng.normal(size=(n_features, n_features)))[0]
    mixing = rotation / np.sqrt(1 + np.arange(n_features))[:, None]
    items = rng.normal(size=(2 * n_pairs + N_TEST, n_features)) @ mixing
    scores = items @ rng.normal(size=n_features)
    posteriors = expit(3 * scores / scores.std() - 1.8)
    labels = rng.random(len(items)) < posteriors
    first, second = posteriors[:-N_TEST].reshape(-1, 2).T
    same = first * second + (1 - first) * (1 - second)
    return Task(
        f"{n_pairs:,} x {n_features}",
        Pairs(items[:-N_TEST], np.arange(2 * n_pairs).reshape(-1, 2)),
        {
            "difference": five_point(second - first),
            "similarity": np.round(4 * same) / 4,
        },
        labels[:-N_TEST],
        lambda model: model.score(items[-N_TEST:], labels[-N_TEST:]),
    )


def jokes(folder: str, features: str, seed: int = 0) -> Task:
    """Give people's comparisons of texts, judged by the AUC on held-out texts."""
    import pandas as pd

    pairs, differences, test, test_labels = humour(folder, seed)
    table = pd.read_csv(f"{folder}/humour_items.csv.gz", index_col="id")
    used, index = np.unique(pairs.index, return_inverse=True)
    if features == "MiniLM":
        items = np.load(f"{folder}/minilm.npz")["humour"].astype(np.float32)
    else:
        items = TfidfVectorizer().fit(table.text.iloc[used]).transform(table.text)
    held_out = items[table.index.get_indexer(test.index)]
    return Task(
        f"Humour, {features}",
        Pairs(items[used], index.reshape(-1, 2)),
        {"difference": differences},
        table.y.to_numpy()[used],
        lambda model: roc_auc_score(test_labels, model.decision_function(held_out)),
    )


def race(task: Task, baseline: Any, most: tuple[float, float], repeats: range) -> None:
    """Time each default fit beside a scaler and `baseline` on the labels."""
    items = task.pairs.items
    scaler = StandardScaler(with_mean=not sparse.issparse(items))
    labelled = baseline.__name__
    models = {labelled: make_pipeline(scaler, baseline())}
    fits = {labelled: partial(models[labelled].fit, items, task.labels)}
    for name, (method, signal) in METHODS.items():
        if signal in task.answers:
            models[name] = method()
            fits[name] = partial(models[name].fit, task.pairs, task.answers[signal])
    seconds = cpu_seconds(fits, repeats)
    print_figure(f"{task.name}, {labelled}: seconds", seconds[labelled])
    for name, model in models.items():
        if name != labelled:
            ratio, high = seconds[name] / seconds[labelled], most[name != "Matching"]
            print_figure(f"{task.name}, {name}: time ratio", ratio, high=high)
        print_figure(f"{task.name}, {name}: accuracy or AUC", task.quality(model))


def growth(what: str, small: Task, large: Task, most: float, repeats: range) -> None:
    """Time each method on a larger task beside a smaller one."""
    for name, (method, signal) in METHODS.items():
        if signal in small.answers:
            fits = {
                size: partial(method().fit, task.pairs, task.answers[signal])
                for size, task in (("small", small), ("large", large))
            }
            seconds = cpu_seconds(fits, repeats)
            ratio = seconds["large"] / seconds["small"]
            print_figure(f"{what}, {name}: time ratio", ratio, high=most)


def with_empty_columns(task: Task, n_columns: int) -> Task:
    """Give the task as sparse items, followed by columns that hold nothing."""
    items = sparse.csr_array(task.pairs.items, copy=True)
    items.resize(items.shape[0], items.shape[1] + n_columns)
    return replace(task, pairs=Pairs(items, task.pairs.index))


def usual_shapes(folder: str | None, repeats: range) -> None:
    """Time hundreds to thousands of pairs, of tables, encoders and texts."""
    for n_pairs in (300, 3000):
        race(gaussian(n_pairs, 20), LogisticRegressionCV, (0.4, 1.5), repeats)
    for n_pairs in (2000, 20_000):
        race(gaussian(n_pairs, 768), LogisticRegression, (3, 10), repeats)
    tasks = [gaussian(300, 20)]
    if folder:
        tasks += [jokes(folder, "TF-IDF")]
        for task in (jokes(folder, "MiniLM"), tasks[-1]):
            race(task, LogisticRegressionCV, (2, 5), repeats)
    for task in tasks:
        plain, wide = (with_empty_columns(task, n) for n in (0, 2**17))
        growth(f"{task.name}, 2^17 empty columns", plain, wide, 1.5, repeats)
    small = gaussian(2000, 77)
    growth("Ten times the pairs", small, gaussian(20_000, 77), 12, repeats)
    growth("Ten times the features", small, gaussian(2000, 770), 12, repeats)
