"""A whole experiment, from labels to pairs to a model, as one classifier."""

from dataclasses import KW_ONLY
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, MetaEstimatorMixin, clone
from sklearn.utils import Tags, get_tags, indexable
from sklearn.utils.validation import check_is_fitted

from .._answers import AnswerKind, Both, Order, SameClass, Winner, split_labels
from .._orient import orient
from .._pairs import Pairs
from .._unwrap import final_step
from .._utils import Seed, check_prior, make_rng, with_parameters
from ..classifiers import PairClassifier
from ._confidence import (
    GENERATORS,
    ConfidenceDifference,
    SimilarityConfidence,
    draw_seed,
    seeded_clone,
)
from ._sampling import sample_pairs

_SIGNALS = {"difference": ConfidenceDifference, "similarity": SimilarityConfidence}


@with_parameters
class SimulatedSupervision(MetaEstimatorMixin, ClassifierMixin, BaseEstimator):
    """Train a pair classifier on comparisons simulated from labelled items.

    `fit` draws the kind of pairs that the classifier's method assumes, trains the
    signal's teacher, and trains the classifier on those pairs alone. It takes items and
    labels like any classifier, so searches and ``cross_val_score`` run experiments.

    Parameters
    ----------
    classifier : pair classifier
        Or a Pipeline or search that ends in one. It is cloned.
    signal : ConfidenceDifference or SimilarityConfidence
        The first for methods on differences, Bradley-Terry and Pcomp, the second for
        methods on similarities and SD, and either for matching with ``signal="both"``.
    n_pairs : int, optional
        How many pairs to draw; see :func:`sample_pairs`.
    prior : float, optional
        Share of positives to draw the pairs at, to which the teacher's posteriors are
        shifted. By default the signal's `prior`, else the share in the labels.
    replace : bool, default=False
        Whether an item may be in several pairs.
    random_state : int, Generator or RandomState, optional
        Seeds the draw, and every nested ``random_state`` that is None.

    Attributes
    ----------
    classes_ : ndarray of shape (2,)
        The sorted labels. The second is the positive class.
    classifier_ : pair classifier
        The fitted clone, whose classes 0 and 1 stand for ``classes_``.
    signal_ : ConfidenceDifference or SimilarityConfidence
        The fitted signal.
    prior_ : float
        The prior at which the pairs were drawn.
    pair_index_ : ndarray of shape (n_pairs, 2)
        Their positions in the training items.
    confidences_ : ndarray of shape (n_pairs,) or (n_pairs, 2)
        What the classifier was told of them.
    n_features_in_, feature_names_in_ : int, and ndarray of str
        The number and names of an item's features, if the classifier records them.

    Notes
    -----
    Pcomp's pairs are drawn by label and are all +1, except that a pair is -1 where
    the noise reverses the teacher's difference. SD's labels are drawn from
    Bernoulli(s). Bradley-Terry's winners are the signs of the noisy differences.

    Where similarities would not say which class is positive, the labels settle that one
    bit. An "auto" prior is estimated from the pairs, except that Bradley-Terry, and
    Sconf with `sampling` other than "all", are given ``prior_``. So is Pcomp, at its
    default of 0.5. Any other prior or `positive_class` is never changed.

    Examples
    --------
    >>> from sklearn.datasets import load_breast_cancer
    >>> from sklearn.model_selection import cross_val_score
    >>> from skweak_pairs import ConfDiffClassifier
    >>> from skweak_pairs.signals import ConfidenceDifference
    >>> signal = ConfidenceDifference(noise=0.1)
    >>> model = SimulatedSupervision(ConfDiffClassifier(), signal, random_state=0)
    >>> bool(cross_val_score(model, *load_breast_cancer(return_X_y=True)).mean() > 0.9)
    True
    """

    classifier: Any
    signal: Any
    _: KW_ONLY
    n_pairs: int | None = None
    prior: float | None = None
    replace: bool = False
    random_state: Seed = None

    def fit(self, X: Any, y: ArrayLike) -> Self:
        """Simulate comparisons of the items, and train the classifier on them.

        Parameters
        ----------
        X : array, DataFrame, sparse matrix or list of shape (n_items, ...)
            Single items.
        y : array-like of shape (n_items,)
            Their labels, of two classes.
        """
        if isinstance(X, Pairs):
            raise ValueError(
                "SimulatedSupervision takes single items and their labels. Pairs that "
                "already have confidences go straight to the classifier."
            )
        if y is None:
            raise ValueError(
                "SimulatedSupervision requires y to be passed, but the target y is "
                "None. Give the items' labels."
            )
        kind, prior = self._check_parts(), self._chosen_prior()
        (X,) = indexable(X)
        classes, labels = split_labels(X, y)
        share = float(labels.mean()) if prior is None else prior

        # Separate streams: a search over one part leaves the others' draws alone.
        pair_rng, signal_rng, classifier_rng = make_rng(self.random_state).spawn(3)
        # Drawing comes first, so that too many pairs are refused before any training.
        pairs = sample_pairs(
            X,
            labels,
            n_pairs=self.n_pairs,
            prior=prior,
            replace=self.replace,
            kind=kind.sampling,
            random_state=pair_rng,
        )
        signal = clone(self.signal).set_params(prior=prior)
        if signal.random_state is None:
            signal.set_params(random_state=draw_seed(signal_rng))
        signal.fit(X, labels)
        if isinstance(signal.random_state, GENERATORS):
            # Each fit has a new copy of the generator, and would repeat its noise.
            signal.set_params(random_state=draw_seed(make_rng(signal.random_state)))

        classifier = seeded_clone(self.classifier, classifier_rng)
        confidences = _simulate(type(kind), signal, pairs)
        unoriented = _pass_on_prior(final_step(classifier), kind, share)
        classifier.fit(pairs, confidences)
        if len(classifier.classes_) > 2:
            raise ValueError(
                "SimulatedSupervision simulates two classes, so set n_classes=2. For "
                "more, draw pairs with sample_pairs and compare their items' labels."
            )
        if unoriented:
            orient(classifier, X, labels)

        self.classes_, self.prior_ = classes, share
        self.pair_index_, self.confidences_ = pairs.index, confidences
        self.signal_, self.classifier_ = signal, classifier
        return self

    def _check_parts(self) -> AnswerKind:
        method = final_step(self.classifier)
        name = type(method).__name__
        if not isinstance(method, PairClassifier):
            raise TypeError(
                "classifier must be a pair classifier, such as CRCRClassifier, or a "
                f"Pipeline or search that ends in one; got {name}."
            )
        needed = method._answer_kind.signal
        suitable = tuple(_SIGNALS.values()) if needed == "both" else (_SIGNALS[needed],)
        if not isinstance(self.signal, suitable):
            wanted = " or ".join(f"{signal.__name__}()" for signal in suitable)
            raise ValueError(
                f"This {name} cannot learn from signal={self.signal!r}. Pass {wanted}."
            )
        return method._answer_kind

    def _chosen_prior(self) -> float | None:
        given = self.prior, self.signal.prior
        priors = {check_prior(prior) for prior in given if prior is not None}
        if len(priors) > 1:
            raise ValueError(
                f"Pairs drawn at prior={self.prior} do not fit a signal with prior="
                f"{self.signal.prior}. Leave the signal's prior unset."
            )
        return priors.pop() if priors else None

    def predict(self, X: Any) -> NDArray[Any]:
        """Predict the label of each item, from ``classes_``.

        Parameters
        ----------
        X : array, DataFrame, sparse matrix or list of shape (n_items, ...)
            Single items.

        Returns
        -------
        ndarray of shape (n_items,)
        """
        check_is_fitted(self, "classifier_")
        return self.classes_[self.classifier_.predict(X)]

    def predict_proba(self, X: Any) -> NDArray[np.floating]:
        """Give each item's probability of each of ``classes_``, at ``prior_``.

        Parameters
        ----------
        X : array, DataFrame, sparse matrix or list of shape (n_items, ...)
            Single items.

        Returns
        -------
        ndarray of shape (n_items, 2)
        """
        check_is_fitted(self, "classifier_")
        return self.classifier_.predict_proba(X)

    def decision_function(self, X: Any) -> NDArray[np.floating]:
        """Score each item, above zero for ``classes_[1]``.

        Parameters
        ----------
        X : array, DataFrame, sparse matrix or list of shape (n_items, ...)
            Single items.

        Returns
        -------
        ndarray of shape (n_items,)
        """
        check_is_fitted(self, "classifier_")
        return self.classifier_.decision_function(X)

    @property
    def n_features_in_(self) -> int:
        return self.classifier_.n_features_in_

    @property
    def feature_names_in_(self) -> NDArray[Any]:
        return self.classifier_.feature_names_in_

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        tags.input_tags.sparse = get_tags(self.classifier).input_tags.sparse
        return tags


def _simulate(kind: type[AnswerKind], signal: Any, pairs: Pairs) -> NDArray[Any]:
    """Give the answers of some kind that the signal's teacher would give."""
    if kind not in (Order, SameClass, Both):
        confidences = signal.transform(pairs)
        return np.sign(confidences) if kind is Winner else confidences
    posteriors = signal._posteriors(pairs)
    rng = signal._rng_for(pairs, always_draws=kind is SameClass)
    if kind is Order:
        clean = posteriors[:, 1] - posteriors[:, 0]
        return np.where(clean * signal._differences(posteriors, rng) < 0, -1, 1)
    similarities = signal._similarities(posteriors, rng)
    if kind is SameClass:
        return rng.binomial(1, similarities)
    return np.column_stack([similarities, signal._differences(posteriors, rng)])


def _pass_on_prior(method: Any, kind: AnswerKind, share: float) -> bool:
    """Fill in what `method` cannot find out; say if its orientation is a guess."""
    default = {Winner: "auto", Order: 0.5}.get(type(kind))
    if default and method.prior == default:
        method.set_params(prior=share)
    if kind.names_classes or kind.family == "classes":
        return not kind.names_classes
    guessing = method.positive_class is None and method.prior in ("auto", 0.5)
    if kind.sampling != "all" and method.prior == "auto":
        method.set_params(prior=share)
    elif guessing:
        method.set_params(positive_class="minority" if share < 0.5 else "majority")
    return guessing
