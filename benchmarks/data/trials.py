"""Simulated comparisons on real data, for the accuracy benchmarks."""

from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from scipy.special import expit, logit
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score
from sklearn.model_selection import cross_val_predict, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.utils import _safe_indexing

from benchmarks.data import local
from skweak_pairs import Pairs, SupervisedClassifier
from skweak_pairs.backbones import MLP
from skweak_pairs.signals import sample_pairs

# The CRCR paper's noise on each posterior, and the ConfDiff paper's numbers of pairs.
NOISE = 1 / 3
PAIR_COUNTS = {"optdigits": 1200, "usps": 2000, "pendigits": 2500, "letter": 4000}
SIX_TABLES = ("pendigits", "optdigits", "letter", "phoneme", "magic", "spambase")
# The positive classes of Fashion-MNIST in each paper.
_CLOTHES = {"confdiff": [0, 2, 4, 6, 8], "sconf": [0, 2, 3, 6]}

load = cache(local.load)


@dataclass(frozen=True)
class Trial:
    """Pairs that use each item once, what raters know of the items, and a test set."""

    items: Any  # pair i is items 2i and 2i + 1
    labels: np.ndarray
    posteriors: np.ndarray
    prior: float
    X_test: Any
    y_test: np.ndarray
    seed: int

    @property
    def pairs(self) -> Pairs:
        return Pairs(self.items, np.arange(len(self.labels)).reshape(-1, 2))

    def confidences(self, signal: str, noise: float = 0.0) -> np.ndarray:
        """Give what a classifier learns from, with `noise` on each posterior."""
        rng = np.random.default_rng([self.seed, 1])
        noisy = self.posteriors + rng.normal(0, noise, len(self.posteriors))
        first, second = noisy.reshape(-1, 2).T
        if signal == "difference":
            return second - first
        return np.clip(first * second + (1 - first) * (1 - second), 0, 1)

    def accuracy(self, model: Any) -> float:
        """Test a model."""
        return self.accuracy_of(model.predict(self.X_test))

    def accuracy_of(self, predicted: np.ndarray) -> float:
        """Test predictions, weighting the classes to the trial's prior."""
        share = self.y_test.mean()
        weights = np.where(
            self.y_test == 1, self.prior / share, (1 - self.prior) / (1 - share)
        )
        return accuracy_score(self.y_test, predicted, sample_weight=weights)

    def on_labels(self, model: Any) -> float:
        """Train a model on the true labels of the same items, and test it."""
        return self.accuracy(model.fit(self.items, self.labels))

    def by_baseline(self, baseline: Any, y: np.ndarray) -> float:
        """Test a baseline on standardised features, calling the top share positive."""
        scaler = StandardScaler().fit(self.items)
        items = scaler.transform(self.items)
        score = baseline(Pairs(items, self.pairs.index), y)
        threshold = np.quantile(score(items), 1 - self.prior)
        return self.accuracy_of(score(scaler.transform(self.X_test)) > threshold)

    def encoded(self) -> "Trial":
        """Give the same trial with a DataFrame's columns as numbers."""
        if not hasattr(self.items, "columns"):
            return self
        encoder = table_encoder().fit(self.items)
        items, X_test = encoder.transform(self.items), encoder.transform(self.X_test)
        return replace(self, items=items, X_test=X_test)


def table_encoder() -> Any:
    """Scale the numeric columns of a DataFrame, and one-hot encode the rest."""
    return make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore", sparse_output=False),
    )


def logistic_regression() -> Any:
    """Give the linear baseline and teacher."""
    return make_pipeline(StandardScaler(), LogisticRegression(max_iter=2000))


def boosting(seed: int) -> Any:
    """Give the boosted baseline and teacher."""
    return HistGradientBoostingClassifier(random_state=seed)


def five_point(differences: np.ndarray) -> np.ndarray:
    """Round to -1, -0.5, 0, 0.5 or 1."""
    return np.round(2 * np.clip(differences, -1, 1)) / 2


@cache
def draw(
    folder: str,
    name: str,
    teacher: str,
    seed: int,
    n_pairs: int | None = None,
    prior: float | None = None,
    *,
    development: bool = False,
) -> Trial:
    """Draw pairs, and teach their posteriors on their own items.

    `teacher` is "logistic", "mlp" (10 epochs, as in the ConfDiff paper) or "boosted"
    (out of fold). With `development`, a quarter of the training items stand in for the
    test set, so that choosing a default never looks at a test label.
    """
    data = load(name, folder)
    X, y, X_test, y_test = data.X_train, data.y_train, data.X_test, data.y_test
    if development:
        X, X_test, y, y_test = train_test_split(X, y, stratify=y, random_state=seed)
    pairs = sample_pairs(X, y, prior=prior, random_state=seed)
    if n_pairs and n_pairs < len(pairs):
        pairs = sample_pairs(X, y, n_pairs=n_pairs, prior=prior, random_state=seed)
    rows = pairs.index.ravel()
    items, labels = _safe_indexing(X, rows), y[rows]
    trial = Trial(items, labels, labels, prior or data.prior, X_test, y_test, seed)
    return replace(trial, posteriors=_teach(teacher, trial.encoded()))


def _teach(teacher: str, trial: Trial) -> np.ndarray:
    items, labels = trial.items, trial.labels
    if teacher == "boosted":
        model = boosting(trial.seed)
        return cross_val_predict(model, items, labels, method="predict_proba")[:, 1]
    model = logistic_regression()
    if teacher == "mlp":
        network = MLP(max_epochs=10, early_stopping=False)
        model = SupervisedClassifier(backbone=network, random_state=trial.seed)
    return model.fit(items, labels).predict_proba(items)[:, 1]


@cache
def known_table(folder: str, name: str, development: bool) -> tuple[np.ndarray, ...]:
    """Give the pool, its out-of-fold boosted posteriors and labels, and a test set."""
    data = load(name, folder)
    X, X_test = (x.reshape(len(x), -1) for x in (data.X_train, data.X_test))
    y, y_test = data.y_train, data.y_test
    if development:
        X, X_test, y, y_test = train_test_split(X, y, stratify=y, random_state=0)
    posteriors = cross_val_predict(boosting(0), X, y, method="predict_proba")[:, 1]
    return X, posteriors, y, X_test, y_test


def rated(folder: str, name: str, seed: int, prior: float = 0.3) -> Trial:
    """Draw 1,000 pairs, whose raters have learnt from the whole of the table."""
    X, posteriors, y, X_test, y_test = known_table(folder, name, False)
    pairs = sample_pairs(X, y, n_pairs=1000, prior=prior, random_state=seed)
    rows = pairs.index.ravel()
    shifted = expit(logit(posteriors[rows]) + logit(prior) - logit(y.mean()))
    return Trial(X[rows], y[rows], shifted, prior, X_test, y_test, seed)


def vote_trial(folder: str, seed: int, protocol: str = "confdiff") -> Trial:
    """Pair Fashion-MNIST's test images, which people voted on; test on the others."""
    data = load("fashion_mnist", folder, protocol)
    with np.load(f"{folder}/fashion_mnist_votes.npz") as file:
        votes = file["votes"]
    posteriors = votes[:, _CLOTHES[protocol]].sum(axis=1) / votes.sum(axis=1)
    rows = np.random.default_rng(seed).permutation(len(votes))
    drawn = data.X_test[rows], data.y_test[rows], posteriors[rows]
    return Trial(*drawn, data.prior, data.X_train, data.y_train, seed)


def humour(folder: str, seed: int) -> tuple[Pairs, np.ndarray, Any, np.ndarray]:
    """Give comparisons among the training texts, and the other texts with labels."""
    from benchmarks.data import people  # needs pandas

    study = people.load(folder, "humour")
    (held_out, train, _), items = study.split(seed), study.items
    pairs, labels = Pairs(items.text, study.pairs.index[train]), items.y.to_numpy()
    return pairs, study.y[train], items.text[held_out], labels[held_out]
