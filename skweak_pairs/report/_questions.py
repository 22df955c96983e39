"""What people were asked, and what it means for a model to agree with them."""

from typing import Any

import numpy as np
from scipy.special import ndtri
from sklearn.linear_model import LogisticRegression
from sklearn.utils import _safe_indexing

from .._answers import Estimate, chance_of_sharing
from .._pairs import (
    JUDGEMENT,
    Pairs,
    as_pairs,
    distinct_index,
    merge_copies,
    number_judgements,
)
from .._utils import Floats, Mask, Positions, pair_keys
from ..classifiers import PairClassifier
from ..metrics import AccuracyEstimate

_Z, _ENOUGH_REPEATS = ndtri(0.975), 20


def standardise(scores: Floats, probe: Floats) -> Floats:
    """Standardise one fit's scores by those that it gave the probe's items."""
    return (scores - probe.mean()) / (probe.std() + 1e-12)


class Which:
    """Which item has more of it. `said` runs from -1 to 1, and 0 decides nothing.

    A model's *lead* on a row is on the same side of 0 as `said` if it agrees.
    """

    name = "which"

    def __init__(self, classifier: Any, X: Any, y: Any) -> None:
        self.classifier, self.pairs = classifier, as_pairs(X)
        self.rows = rows = classifier._answer_kind.read(self.pairs, y)
        self.index, self.y, self.weights = rows.index, rows.y, rows.weights
        self.said = self._signed(rows.y).clip(-1, 1)
        # One number for all the copies of an item, and one for the pairs of an answer.
        self.distinct = distinct_index(self.pairs)
        self.answers = rows.columns.get(JUDGEMENT, np.arange(len(rows)))

    def __sizeof__(self) -> int:
        return self.pairs.__sizeof__()  # for Dask

    def _signed(self, y: Floats) -> Floats:
        return y.reshape(len(y), -1)[:, -1]

    def subset(self, rows: Positions) -> tuple[Any, Any]:
        """Give the X and y of some rows."""
        return self.pairs[rows], self.y[rows]

    def lead(self, scores: Floats) -> Floats:
        """Say which answer these scores of each row's items favour."""
        return scores[:, 1] - scores[:, 0]

    def calibration(self, scores: Floats) -> tuple[Floats, Floats]:
        """Give how far people should back the expected answer, and how far they did."""
        expected = self._signed(self.classifier._expected_answers(self.pairs, scores))
        return (1 + np.abs(expected)) / 2, (1 + np.sign(expected) * self.said) / 2

    def baseline(
        self, features: Any, index: Any, train: Any, held: Mask, probe: Any
    ) -> Any:
        """Give each held entry's part in a plain model's lead, or else NaN."""
        (first, second), said = index[train].T, self.said[train]
        # A file may keep every winner in one seat.
        flipped = np.sign(said) * (-1) ** np.arange(len(said)) < 0
        gaps = features[np.where(flipped, first, second)]
        gaps = gaps - features[np.where(flipped, second, first)]
        model = LogisticRegression(fit_intercept=False)
        model.fit(gaps, (said > 0) != flipped, np.abs(said) * self.weights[train])
        scores = features @ model.coef_[0]
        return (standardise(scores, scores[probe])[index] * [-1, 1])[held]

    def right(self, lead: Floats) -> Floats:
        """Give 1 where a lead agrees, a half for none, and NaN for no decision."""
        return np.where(self.said, (1 + np.sign(lead * self.said)) / 2, np.nan)

    def mean(self, values: Floats) -> tuple[float, float]:
        """Average over the rows that are not NaN, and give the variance of that."""
        known = ~np.isnan(values)
        found = Estimate.mean(values[known], self.weights[known])
        index = self.distinct[known][:, [0, -1]]
        return found.statistic, found.variance(index, self.answers[known])

    def share(self, values: Floats) -> AccuracyEstimate | None:
        """Give a mean with Wilson's interval, for as many answers as it is worth."""
        if not (n := len(np.unique(self.answers[~np.isnan(values)]))):
            return None
        p, variance = self.mean(values)
        k = _Z**2 / (p * (1 - p) / variance if 1e-9 < p < 1 - 1e-9 and variance else n)
        margin = np.sqrt(k * p * abs(1 - p) + k**2 / 4)
        ends = ((p + k / 2 + step) / (1 + k) for step in (-margin, margin))
        return AccuracyEstimate(*np.clip([p, *ends], 0, 1).tolist())

    def guessing(self) -> float:
        """Give the agreement of a model that looks at no item."""
        return 0.5

    def _for_lower_item(self) -> Mask:
        return (self.said > 0) == (self.distinct[:, 0] < self.distinct[:, 1])

    def among_people(self) -> AccuracyEstimate | None:
        """Give how often another person's answer to the same pair is the same."""
        keys = pair_keys(self.distinct, self.distinct.max() + 1)
        raters = self.answers if self.pairs.raters is None else self.pairs.raters

        def by_others(groups: Positions) -> Floats:
            both = number_judgements(groups), number_judgements(groups, raters)
            return np.subtract(*(np.bincount(g, self.said != 0)[g] for g in both))

        n_others = by_others(keys) * (self.said != 0)
        if np.count_nonzero(n_others) < _ENOUGH_REPEATS:
            return None
        n_alike = by_others(2 * keys + self._for_lower_item())
        return self.share(n_alike / np.where(n_others, n_others, np.nan))


class Same(Which):
    """Whether two items are of one kind."""

    name = "same"

    def _signed(self, y: Floats) -> Floats:
        return 2 * y - 1

    def lead(self, scores: Floats) -> Floats:
        return self._signed(chance_of_sharing(scores))

    def baseline(
        self, features: Any, index: Any, train: Any, held: Mask, probe: Any
    ) -> Any:
        """This model has no score for one item, so both must be new to it."""
        is_new, said = held.all(axis=1), self.said[train]
        gaps = abs(features[index[train, 0]] - features[index[train, 1]])
        new_gaps = abs(features[index[is_new, 0]] - features[index[is_new, 1]])
        weights = np.abs(said) * self.weights[train]
        model = LogisticRegression().fit(gaps, said > 0, weights)
        parts = np.full(held.shape, np.nan)
        parts[is_new] = (new_gaps @ model.coef_[0] + model.intercept_)[:, None]
        return parts[held]

    def guessing(self) -> float:
        return max(self.mean(self.right(side))[0] for side in np.array([-1, 1]))

    def _for_lower_item(self) -> Mask:
        return self.said > 0


class Labels(Which):
    """The class of a single item, which is a row of one seat."""

    name = "labels"

    def __init__(self, classifier: Any, X: Any, y: Any) -> None:
        self.classifier, self.y = classifier, np.ravel(y)
        self.answers = np.arange(len(self.y))
        self.index, self.said = self.answers[:, None], np.ones(len(self.y))
        self.pairs, self.weights = Pairs(X, self.index[:, [0, 0]]), self.said
        self.distinct = merge_copies(X, self.index)
        self.codes = np.searchsorted(classifier.classes_, self.y)

    def subset(self, rows: Positions) -> tuple[Any, Any]:
        return _safe_indexing(self.pairs.items, rows), self.y[rows]

    def lead(self, scores: Floats) -> Floats:
        others = scores[:, 0].copy()
        others[self.answers, self.codes] = -np.inf
        return scores[self.answers, 0, self.codes] - others.max(axis=1)

    def calibration(self, scores: Floats) -> tuple[Floats, Floats]:
        return np.exp(scores.max(axis=(1, 2))), self.right(self.lead(scores))

    def baseline(
        self, features: Any, index: Any, train: Any, held: Mask, probe: Any
    ) -> Any:
        model = LogisticRegression().fit(features[index[train, 0]], self.codes[train])
        return (model.predict(features[index[held]]) == self.codes[held[:, 0]]) - 0.5

    def guessing(self) -> float:
        return np.bincount(self.codes).max() / len(self.codes)

    def among_people(self) -> None:
        return None


def question_of(classifier: Any, X: Any, y: Any) -> Which:
    """Read the answers that a classifier was fitted on."""
    if not isinstance(classifier, PairClassifier):
        return Labels(classifier, X, y)
    return (Which if classifier._answer_kind.names_classes else Same)(classifier, X, y)
