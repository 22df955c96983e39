"""The interface of a kind of answer."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import expit

from .._pairs import (
    JUDGEMENT,
    SHARE,
    Mentions,
    Pairs,
    Rows,
    number_judgements,
    recurring_items,
    standard_form,
)
from .._utils import Floats, Mask, Positions
from .reading import check_row_order, check_weights, read_answers

# Below this share of the items, a class is rare.
RARE = 0.05


class Estimate(NamedTuple):
    """A statistic, each pair's first-order effect on it, and its map to accuracy."""

    statistic: float
    influence: Floats  # (n_pairs,), summing to zero
    to_accuracy: Callable[[float], float] = float

    @classmethod
    def mean(cls, values: Floats, weights: Floats) -> "Estimate":
        shares = weights / weights.sum()
        mean = float(shares @ values)
        return cls(mean, shares * (values - mean))

    def variance(self, index: Positions, judgements: Any = None) -> float:
        """Sum the products of the influences of every two pairs that share an item.

        If that is more, sum those of every two that share an answer instead.
        """
        (first, second), influence = np.sort(index, axis=1).T, self.influence
        distinct = first != second
        by_item = np.bincount(first, influence, minlength=second.max() + 1)
        by_item += np.bincount(second, influence * distinct)
        # Pairs of the same two items were counted through both.
        _, same_items = np.unique(first * len(by_item) + second, return_inverse=True)
        by_pair = np.bincount(same_items, influence * distinct)
        shared = float(by_item @ by_item - by_pair @ by_pair)
        own = influence if judgements is None else np.bincount(judgements, influence)
        return max(shared, float(own @ own))


class AnswerKind(ABC):
    """All that depends on what raters were asked."""

    # How answers arise from scores: "graded", "winners" or "classes".
    family = "graded"
    # The confidence that matching would compare with `y`.
    signal: str
    # Whether `y`, or each of its columns, changes sign when a pair is swapped.
    antisymmetric: bool | tuple[bool, ...]
    # The names of the columns, if `y` has several.
    columns: tuple[str, ...] = ()
    # Which random pairs were asked about, as `sample_pairs` calls them.
    sampling = "all"
    # Whether `y` is on the scale of probabilities. Only then can it reveal the prior.
    is_confidence = True
    # Whether the answers would change if the classes exchanged names.
    names_classes = True

    @abstractmethod
    def check(self, y: Floats) -> None:
        """Raise unless these can be answers of this kind."""

    def implied(self, first: Floats, second: Floats) -> Floats:
        """Give the graded answers that the posteriors of two items imply."""
        raise NotImplementedError

    def accuracy(self, predicted: Mask, rows: Rows, prior: float) -> Estimate:
        """Estimate from graded answers the accuracy of predictions, (n_pairs, 2)."""
        raise NotImplementedError

    @property
    def tie(self) -> Any:
        """The answer that says nothing, for each column."""
        return np.where(self.antisymmetric, 0, 0.5)

    def standard_form(self, items: Any, rows: Rows) -> Rows:
        """Give rows that depend only on which judgements were made."""
        return standard_form(items, rows)

    def sensitivity(self, scores: Floats) -> Floats:
        """Give the size of an answer's slope by each score, in units of its noise.

        Every winner gets a typical one. Its own is largest for a close call, but
        asking people those taught less than asking at random.
        """
        return np.full(scores.shape, 0.3)

    def scale_problem(self, rows: Rows) -> str | None:
        """End the sentence "The confidences ..." if they do not look calibrated."""
        return None

    def check_coding(self, rows: Rows) -> None:  # noqa: B027
        """Raise if the answers to random pairs are, as a whole, of another kind."""

    def rare_priors(self, rows: Rows) -> tuple[float, ...]:
        """Give the priors worth trying if the answers suggest that a class is rare."""
        return ()

    def may_be_shares(self, rows: Rows) -> bool:
        """Whether these could be the second item's shares, with 0.5 for a tie."""
        is_signed = self.antisymmetric is True
        return is_signed and 0 <= rows.y.min() < 0.5 < rows.y.max() <= 1

    def read(self, pairs: Pairs, y: ArrayLike, sample_weight: Any = None) -> Rows:
        """Check a user's answers and weights, and put them beside the pairs."""
        answers = read_answers(y, len(pairs), self.columns)
        weights = check_weights(sample_weight, len(pairs))
        check_row_order(y, "y", pairs._row_labels)
        check_row_order(sample_weight, "sample_weight", pairs._row_labels)
        self.check(answers)
        rows = Rows(pairs.index, answers, weights)
        self.check_coding(rows if pairs.suggested is None else rows[~pairs.suggested])
        if pairs.judgements is None:
            return rows
        codes = number_judgements(pairs.judgements, pairs.raters)
        mentions = Mentions(codes, recurring_items(pairs.items, pairs.index))
        columns = {JUDGEMENT: codes, **self.within_answers(mentions, rows, pairs)}
        return Rows(pairs.index, answers, weights * columns[SHARE], columns)

    def within_answers(
        self, mentions: Mentions, rows: Rows, pairs: Pairs
    ) -> dict[str, Any]:
        """Give each pair's share of its answer, as if an item's error were in all."""
        return {SHARE: mentions.shares(np.outer(rows.weights > 0, [1, 1]))}

    def swap(self, rows: Rows, where: Mask) -> Rows:
        """Exchange the items of some pairs, keeping what their answers mean."""
        first, second = rows.index.T
        shift = (second - first) * where
        index = np.stack([first + shift, second - shift], axis=1)
        negated = np.logical_and.outer(where, self.antisymmetric)
        return replace(rows, index=index, y=rows.y * (1 - 2 * negated.view(np.int8)))

    def held_out_loss(self, scores: Floats, rows: Rows) -> float:
        """Give the share of the answers' variation that the scores miss: 1 - R2."""
        y, weights, total = rows.y, rows.weights, rows.weights.sum()
        error = np.sum(weights @ (self.implied(*expit(scores).T) - y) ** 2)
        # The best guess at a difference is zero, whichever item was put first.
        guess = np.where(self.antisymmetric, 0, weights @ y / total)
        spread = np.sum(weights @ (y - guess) ** 2)
        return float(error / spread if spread > 1e-12 * total else 1 + error / total)


def is_clearly_above(share: float, usual: float, weights: Floats, by: float) -> bool:
    """Whether a share of weighted rows is `by` standard errors above the usual one."""
    n_rows = weights.sum() ** 2 / (weights @ weights)
    return bool(share > usual + by * np.sqrt(usual * (1 - usual) / n_rows))


def ordered_rightly(scores: Floats, rows: Rows) -> Estimate:
    """Give the share of the decided answers whose winner has the higher score."""
    if not (weights := rows.weights * (rows.y != 0)).any():
        raise ValueError("Every answer is a tie, so there is no order to judge by.")
    agreement = np.sign(scores[:, 1] - scores[:, 0]) * np.sign(rows.y)
    return Estimate.mean((1 + agreement) / 2, weights)


def score_moments(scores: Floats, weights: Any = None) -> tuple[float, float]:
    """Give the weighted mean and deviation of the scores of pairs."""
    centre = np.average(scores.mean(axis=1), weights=weights)
    variance = np.average(((scores - centre) ** 2).mean(axis=1), weights=weights)
    # Scores that differ only by rounding are not to be magnified.
    return centre, np.sqrt(variance) if variance > 1e-16 * (1 + centre**2) else 1.0
