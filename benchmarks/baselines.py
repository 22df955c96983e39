"""The best few lines of scikit-learn that a user would write without this package.

Each takes the same pairs and answers as our classifier, and gives a function that
scores items. The linear ones and the kernel ones are reported apart, each by the best
of its kind on the test items, which favours them.
"""

import warnings
from collections.abc import Callable

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import LogisticRegression, LogisticRegressionCV, RidgeCV
from sklearn.model_selection import GridSearchCV

from skweak_pairs import Pairs
from skweak_pairs.model_selection import ItemDisjointKFold

Scorer = Callable[[np.ndarray], np.ndarray]
# Of a Gaussian kernel, over the items' total variance.
GAMMAS = np.array([0.1, 0.5, 2])
MOST_ITEMS, N_LANDMARKS = 4000, 1000


def logistic(pairs: Pairs, y: np.ndarray) -> Scorer:
    """Fit ``LogisticRegression()`` to the differences between the items' features."""
    gaps, wins = _decided(pairs, y)[1:]
    return LogisticRegression(fit_intercept=False).fit(gaps, wins).decision_function


def tuned_logistic(pairs: Pairs, y: np.ndarray, scoring: str = "roc_auc") -> Scorer:
    """Search its penalty too."""
    pairs, gaps, wins = _decided(pairs, y)
    return on_labels(gaps, wins, fit_intercept=False, cv=_folds(pairs), scoring=scoring)


def ridge(pairs: Pairs, y: np.ndarray) -> Scorer:
    """Regress the answers on those differences."""
    return _ridge(pairs, pairs.items, y).predict


def kernel_ridge_on_pairs(pairs: Pairs, y: np.ndarray) -> Scorer:
    """Regress the answers on the differences between the items' kernel features."""
    used, fits = pairs.items[np.unique(pairs.index)], []
    for gamma in GAMMAS / used.var(axis=0).sum():
        size = min(N_LANDMARKS, len(used))
        mapping = Nystroem(gamma=gamma, n_components=size, random_state=0).fit(used)
        fits.append((mapping, _ridge(pairs, mapping.transform(pairs.items), y)))
    mapping, model = max(fits, key=lambda fit: fit[1].best_score_)
    return lambda X: model.predict(mapping.transform(X))


def kernel_ridge_on_items(pairs: Pairs, y: np.ndarray) -> Scorer:
    """Regress each item's mean answer, as seen from its side, on its features."""
    used, places = (part.ravel() for part in np.unique(pairs.index, False, True))
    counts = np.bincount(places)
    means = np.bincount(places, np.column_stack([-y, y]).ravel()) / counts
    some = np.random.default_rng(0).permutation(len(used))[:MOST_ITEMS]
    items = pairs.items[used[some]]
    grid = {"alpha": [0.1, 1, 10], "gamma": GAMMAS / items.var(axis=0).sum()}
    search = GridSearchCV(KernelRidge(kernel="rbf"), grid, cv=3)
    weights = counts[some] / counts.mean()
    return search.fit(items, means[some], sample_weight=weights).predict


LINEAR = (logistic, tuned_logistic, ridge)
KERNEL = (kernel_ridge_on_pairs, kernel_ridge_on_items)


def on_labels(X: np.ndarray, y: np.ndarray, **params: object) -> Scorer:
    """Fit logistic regression with a cross-validated penalty."""
    model = LogisticRegressionCV(
        Cs=np.logspace(-4, 3, 8), cv=3, scoring="neg_log_loss", max_iter=300
    )
    with warnings.catch_warnings(action="ignore"):
        return model.set_params(**params).fit(X, y).decision_function


def _folds(pairs: Pairs) -> list:
    """Share no item. Ordinary folds would choose far too weak a penalty."""
    return list(ItemDisjointKFold(3).split(pairs))


def _decided(pairs: Pairs, y: np.ndarray) -> tuple[Pairs, np.ndarray, np.ndarray]:
    """Drop the ties, and turn every other pair round in case one side always wins."""
    pairs, y = pairs[y != 0], y[y != 0]
    wins = np.arange(len(y)) % 2 == 0
    signs = np.where(wins, 1, -1) * np.sign(y)
    return pairs, np.diff(pairs.items[pairs.index], axis=1)[:, 0] * signs[:, None], wins


def _ridge(pairs: Pairs, features: np.ndarray, y: np.ndarray) -> RidgeCV:
    gaps = np.diff(features[pairs.index], axis=1)[:, 0]
    alphas = np.logspace(-2, 3, 6) * np.mean(gaps**2) * gaps.shape[1]
    options = {"cv": _folds(pairs), "scoring": "neg_mean_squared_error"}
    return RidgeCV(alphas, fit_intercept=False, **options).fit(gaps, y)
