"""Confidences of pairs, computed from a teacher's posteriors."""

from abc import abstractmethod
from contextlib import AbstractContextManager
from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.utils.validation import check_is_fitted, column_or_1d

from .._answers import Difference, Similarity, split_labels
from .._pairs import Pairs, as_pairs, fingerprint, holds_pairs, text_pairs_advice
from .._utils import (
    Floats,
    Seed,
    check_number,
    check_prior,
    item_rank,
    make_rng,
    used_items,
    with_parameters,
)
from ._default_teacher import default_teacher

# These move on with each draw, where a seed starts again.
GENERATORS = (np.random.Generator, np.random.RandomState)


@with_parameters
class TeacherSignal(BaseEstimator):
    """What the two signals share: a teacher, and its posteriors for pairs.

    Parameters
    ----------
    estimator : classifier, optional
        The teacher: a binary classifier with ``predict_proba``, which gets the items as
        they are. The default is logistic regression on standardised features or pixels,
        with a DataFrame's gaps filled by the mean and its words one-hot encoded.
    spreader : PosteriorSpreader, optional
        Rescales the posteriors, after the shift to `prior` and before the noise.
    noise_ratio : float, default=1.0
        Share of the pairs that get noise.
    prefit : bool, default=False
        Whether to use `estimator` as it is, already fitted. Clones then share it.
    prior : float, optional
        The `prior` given to :func:`sample_pairs`. Posteriors depend on the share of
        positives, so the teacher's are shifted from ``teacher_prior_`` to it.
    random_state : int, Generator or RandomState, optional
        Seeds the noise, and a teacher that has no seed. An integer repeats the noise
        only for the same pairs in the same order, and a generator never repeats it.

    Attributes
    ----------
    estimator_ : classifier
        The fitted teacher.
    spreader_ : PosteriorSpreader or None
        The fitted spreader.
    teacher_prior_ : float
        Share of positive labels in `fit`; without labels, the mean posterior.
    """

    estimator: Any = None
    _: KW_ONLY
    spreader: Any = None
    noise: float = 0.0
    noise_ratio: float = 1.0
    prefit: bool = False
    prior: float | None = None
    random_state: Seed = None

    def fit(self, X: Any, y: ArrayLike | None = None) -> Self:
        """Train the teacher, and the spreader on its posteriors.

        Parameters
        ----------
        X : array, DataFrame, sparse matrix or list of shape (n_items, ...)
            Single items.
        y : array-like of shape (n_items,), optional
            Their labels, of two classes; the one that sorts last is positive. Only
            a ``prefit`` teacher does without them.
        """
        name = type(self).__name__
        if isinstance(X, Pairs):
            raise ValueError(
                f"{name}.fit takes single items and their labels, as in "
                "fit(pairs.items, labels). Pairs go to transform."
            )
        if y is None and not self.prefit:
            raise ValueError(
                f"{name} requires y to be passed, but the target y is None. Give the "
                "items' labels, or a fitted teacher with prefit=True."
            )
        self._check_noise()
        prior = None if self.prior is None else check_prior(self.prior)
        share = None if y is None else float(split_labels(X, y)[1].mean())

        teacher = self._fit_teacher(X, y)
        posteriors = self._predict(teacher, X)
        share = float(posteriors.mean()) if share is None else share
        odds_ratio = 1.0 if prior is None else _odds(prior) / _odds(check_prior(share))
        self.spreader_ = None
        if self.spreader is not None:
            self.spreader_ = clone(self.spreader).fit(_shift(posteriors, odds_ratio))
        self.estimator_, self.teacher_prior_ = teacher, share
        self._odds_ratio, self._item_rank = odds_ratio, item_rank(X)
        return self

    def transform(self, X: Any) -> Floats:
        """Give the confidence of each pair.

        Parameters
        ----------
        X : Pairs or array of shape (n_pairs, 2, ...)
            The pairs.

        Returns
        -------
        ndarray of shape (n_pairs,)
        """
        return self._confidences(self._posteriors(X), self._rng_for(X))

    def _teacher_config(self) -> AbstractContextManager[None]:
        """Keep the default teacher on arrays. The user's own may need the setting."""
        is_default = self.estimator is None
        return config_context(transform_output="default" if is_default else None)

    def _fit_teacher(self, X: Any, y: ArrayLike | None) -> Any:
        if self.estimator is None and self.prefit:
            raise ValueError("prefit=True needs a fitted classifier as estimator.")
        teacher = default_teacher(X) if self.estimator is None else self.estimator
        if not hasattr(teacher, "predict_proba"):
            raise TypeError(
                f"The teacher needs predict_proba, which {type(teacher).__name__} "
                "lacks. Wrap it in CalibratedClassifierCV."
            )
        if self.prefit:
            return teacher
        teacher = seeded_clone(teacher, make_rng(self.random_state))
        with self._teacher_config():
            return teacher.fit(X, column_or_1d(y))

    def _predict(self, teacher: Any, items: Any) -> Floats:
        with self._teacher_config():
            probabilities = np.asarray(teacher.predict_proba(items), dtype=np.float64)
        if probabilities.shape[1:] != (2,):
            raise ValueError(
                "The teacher must be a binary classifier whose predict_proba has shape "
                f"(n_items, 2); got {probabilities.shape}."
            )
        return probabilities[:, 1]

    def _check_noise(self) -> tuple[float, float]:
        noise = check_number(self.noise, "noise")
        return noise, check_number(self.noise_ratio, "noise_ratio", 0, 1, closed="both")

    def _posteriors(self, X: Any) -> Floats:
        """Give both posteriors of each pair, asking about each item once."""
        check_is_fitted(self, "estimator_")
        if not holds_pairs(X, self._item_rank):
            raise ValueError(
                f"{type(self).__name__}.transform takes pairs of the items that fit "
                "saw: Pairs, as sample_pairs gives, or an array of shape "
                f"(n_pairs, 2, ...).{text_pairs_advice(X)}"
            )
        pairs = as_pairs(X)
        if not len(pairs):
            return np.empty((0, 2))
        items, index = used_items(pairs.items, pairs.index)
        posteriors = _shift(self._predict(self.estimator_, items), self._odds_ratio)
        if self.spreader_ is not None:
            posteriors = self.spreader_.transform(posteriors)
        return posteriors[index]

    def _add_noise(self, values: Floats, rng: np.random.Generator) -> Floats:
        """Disturb every value of exactly the chosen share of the pairs."""
        noise, ratio = self._check_noise()
        rows = rng.permutation(len(values))[: round(ratio * len(values))]
        noisy = values.copy()
        noisy[rows] += rng.normal(0, noise, (len(rows), *values.shape[1:]))
        return noisy

    def _rng_for(self, X: Any, *, always_draws: bool = False) -> np.random.Generator:
        """Make a generator that repeats only for the same seed and the same pairs."""
        seed, rng = self.random_state, make_rng(self.random_state)
        repeats = seed is not None and not isinstance(seed, GENERATORS)
        # Where nothing is drawn, it is not worth reading the items again.
        if repeats and (always_draws or all(self._check_noise())) and len(X):
            entropy = [int(rng.integers(2**63)), fingerprint(as_pairs(X))]
            return np.random.default_rng(entropy)
        return rng

    @abstractmethod
    def _confidences(self, posteriors: Floats, rng: np.random.Generator) -> Floats:
        """Give each pair's noisy confidence, from posteriors of shape (n_pairs, 2)."""

    def _differences(self, posteriors: Floats, rng: np.random.Generator) -> Floats:
        return Difference().implied(*self._add_noise(posteriors, rng).T)

    def _similarities(self, posteriors: Floats, rng: np.random.Generator) -> Floats:
        return self._add_noise(Similarity().implied(*posteriors.T), rng).clip(0, 1)

    def __sklearn_clone__(self) -> Self:
        twin = super().__sklearn_clone__()
        if self.prefit:
            # A search clones the signal, and nothing would train the teacher again.
            twin.estimator = self.estimator
        return twin


def seeded_clone(estimator: Any, rng: np.random.Generator) -> Any:
    """Clone `estimator`, with a seed wherever its `random_state` was left None."""
    twin = clone(estimator)
    for name, value in sorted(twin.get_params().items()):
        if name.split("__")[-1] == "random_state" and value is None:
            twin.set_params(**{name: draw_seed(rng)})
        # A splitter is no estimator, so get_params does not look inside it.
        if hasattr(value, "get_n_splits") and getattr(value, "random_state", 0) is None:
            value.random_state = draw_seed(rng)
    return twin


def draw_seed(rng: np.random.Generator) -> int:
    """Draw a seed that every library accepts."""
    return int(rng.integers(2**31 - 1))


def _odds(share: float) -> float:
    return share / (1 - share)


def _shift(posteriors: Floats, odds_ratio: float) -> Floats:
    """Apply Bayes' rule for a change of prior that leaves each class as it is."""
    weighted = odds_ratio * posteriors
    return weighted / (weighted + (1 - posteriors))


@with_parameters
class ConfidenceDifference(TeacherSignal):
    """How much more likely a teacher finds the second item to be positive.

    With posteriors p and p' for the first and second item, this is c = p' - p.

    Parameters
    ----------
    noise : float, default=0.0
        Standard deviation of the Gaussian noise on each of a pair's two posteriors.
        Nothing is clipped, so c can leave [-1, 1]. The CRCR paper uses 1/3.

    Examples
    --------
    >>> from skweak_pairs import Pairs
    >>> items, labels = [[-2.0], [-1.0], [1.0], [2.0]], [0, 0, 1, 1]
    >>> signal = ConfidenceDifference().fit(items, labels)
    >>> signal.transform(Pairs(items, [[0, 3], [3, 2]])).round(1)
    array([ 0.6, -0.1])
    """

    _confidences = TeacherSignal._differences


@with_parameters
class SimilarityConfidence(TeacherSignal):
    """How likely a teacher finds it that two items share a class.

    With posteriors p and p' for the two items, this is s = pp' + (1 - p)(1 - p').

    Parameters
    ----------
    noise : float, default=0.0
        Standard deviation of the Gaussian noise on s, which is then clipped to
        [0, 1]. The Sconf paper uses 0.1 to 0.3.

    Examples
    --------
    >>> from skweak_pairs import Pairs
    >>> items, labels = [[-2.0], [-1.0], [1.0], [2.0]], [0, 0, 1, 1]
    >>> signal = SimilarityConfidence().fit(items, labels)
    >>> signal.transform(Pairs(items, [[0, 3], [3, 2]])).round(1)
    array([0.3, 0.6])
    """

    _confidences = TeacherSignal._similarities
