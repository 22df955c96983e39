"""Tasks of "same or different" answers, each with held-out items and their classes."""

from typing import NamedTuple

import numpy as np
from scipy.optimize import linear_sum_assignment
from sklearn.metrics.cluster import contingency_matrix
from sklearn.model_selection import train_test_split

from skweak_pairs import Pairs


class ClassTask(NamedTuple):
    """Answered pairs, the true class of each of their items, and test items."""

    pairs: Pairs
    y: np.ndarray
    classes: np.ndarray
    X_test: np.ndarray
    y_test: np.ndarray

    @property
    def n_classes(self) -> int:
        return len(np.unique(self.classes))

    @property
    def labelled(self) -> tuple[np.ndarray, np.ndarray]:
        """The items that the pairs hold, and their true classes."""
        used = np.unique(self.pairs.index)
        return self.pairs.items[used], self.classes[used]

    def accuracy(self, predicted: np.ndarray) -> float:
        """Score predictions for the test items, under the best matching of classes."""
        counts = contingency_matrix(self.y_test, predicted)
        return counts[linear_sum_assignment(counts, maximize=True)].sum() / counts.sum()


def photos(name: str, folder: str, seed: int, *, clusters: bool = False) -> ClassTask:
    """Hold out 30% of the "dogs" or "birds", and every answer about one of them.

    With `clusters`, each photo is moved to one of eight random places, which are twice
    as far apart as the breeds' means. ``NAME.npz`` holds the photos' ``X`` and ``y``,
    and each answer's ``index``, ``rater`` and ``answer``.
    """
    with np.load(f"{folder}/{name}.npz") as file:
        X, classes = file["X"].astype(np.float32), file["y"]
        index, raters, y = file["index"], file["rater"], file["answer"]
    rng = np.random.default_rng([seed, 14])
    held_out = rng.permutation(len(X)) < round(0.3 * len(X))
    if clusters:
        means = np.array([X[classes == c].mean(axis=0) for c in np.unique(classes)])
        size = 2 * np.sqrt(means.var(axis=0, ddof=1).mean())
        places = size * rng.standard_normal((8, X.shape[1]), np.float32)
        X = X + places[rng.integers(8, size=len(X))]
    train = ~held_out[index].any(axis=1)
    pairs = Pairs(X, index[train], raters=raters[train])
    return ClassTask(pairs, y[train], classes, X[held_out], classes[held_out])


def from_file(folder: str, name: str, seed: int, n_pairs: int) -> ClassTask:
    """Give exact answers about a labelled set of the benchmarks' folder."""
    with np.load(f"{folder}/{name}.npz") as file:
        return answered(file["X"], file["y"], seed, n_pairs)


def blobs(n_classes: int, seed: int) -> ClassTask:
    """Give 3,000 answers about overlapping Gaussian classes, a tenth of them wrong."""
    rng = np.random.default_rng([seed, n_classes])
    classes = rng.integers(n_classes, size=1500)
    X = rng.normal(size=(n_classes, 10))[classes] + rng.normal(size=(1500, 10))
    return answered(X, classes, seed, 3000, wrong=0.1)


def separate_blobs(n_classes: int, seed: int) -> ClassTask:
    """Give 20,000 exact answers about Gaussian classes that seldom overlap."""
    rng = np.random.default_rng([seed, n_classes])
    classes = rng.integers(n_classes, size=5000)
    X = rng.normal(size=(n_classes, 30))[classes] + rng.normal(size=(5000, 30))
    return answered(X, classes, seed, 20_000)


def answered(
    X: np.ndarray, classes: np.ndarray, seed: int, n_pairs: int, wrong: float = 0.0
) -> ClassTask:
    """Hold out a fifth of the items, and answer random pairs of the others."""
    X, X_test, classes, y_test = train_test_split(
        X, classes, test_size=0.2, stratify=classes, random_state=seed
    )
    rng = np.random.default_rng([seed, 14])
    first = rng.integers(len(X), size=n_pairs)
    second = (first + rng.integers(1, len(X), size=n_pairs)) % len(X)
    y = (classes[first] == classes[second]) != (rng.random(n_pairs) < wrong)
    return ClassTask(Pairs(X, np.c_[first, second]), 1.0 * y, classes, X_test, y_test)
