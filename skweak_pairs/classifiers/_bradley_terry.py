"""The Bradley-Terry classifier."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._answers import Winner, ordered_rightly
from .._inference import LOGITS_PER_DEVIATION, check_held_out, damping, read_tally
from .._pairs import Pairs, Rows, are_names
from .._utils import Floats, Positions, announce, with_parameters
from ._base import BestByDefault
from ._pair_classifier import BinaryClassifier


@with_parameters
class BradleyTerryClassifier(BestByDefault, BinaryClassifier):
    """Learn from which item has more of it: winners, ties or margins of votes.

    `y` is +1 if the second item wins, -1 if the first does and 0 for a tie. Between
    them it is a margin, such as the difference in votes over the number of votes.

    Each item has a worth: a function of its features, plus a residual that only the
    raters can see. The log-odds that the second item wins are the difference in worth
    (Bradley and Terry, 1952), times the rater's gain, plus their lean to the second
    seat. The top `prior` share of the worths is the positive class. Probabilities are
    of that class: for those of winning, see `win_probability` below.

    Parameters
    ----------
    prior : "auto" or float, default="auto"
        The share of positive items, which places the boundary and does not change the
        ranking. Winners cannot reveal it, so "auto" takes it from the pairs' labels.
        Without a label of each class the model then only ranks: `decision_function`
        and `score` on pairs work, and `predict` and `predict_proba` refuse.

    Attributes
    ----------
    prior_ : float
        The prior. If it is unknown, 0.5, which centres `decision_function`.
    prior_bounds_ : tuple of two floats
        Both are `prior_` if that was given or came from labels. Otherwise (0, 1).

    See Also
    --------
    skweak_pairs.inspection.item_scores : Rank the compared items, with error bars.
    skweak_pairs.inspection.win_probability : The chance that one item beats another.

    Examples
    --------
    >>> import numpy as np
    >>> from skweak_pairs import BradleyTerryClassifier
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(500, 2, 1))
    >>> seen = 3 * X[:, :, 0] + rng.normal(size=(500, 2))  # what raters see
    >>> winners = np.sign(seen[:, 1] - seen[:, 0])
    >>> BradleyTerryClassifier(prior=0.5).fit(X, winners).predict([[-2.0], [2.0]])
    array([0, 1])
    """

    _answer_kind = Winner()

    def _adopt(self, fitted: Any, labels: Rows | None) -> None:
        super()._adopt(fitted, labels)
        # The variance of the worth that a new item's features leave open.
        found, excess = fitted.model.consensus, fitted.model.excess_variance()
        excess += found.scale**2 * (fitted.learnt_from == "labels")
        stretch = found.stretch(found.scale**2 + found.variance)
        self._residual_variance = found.variance / stretch**2
        self._residual_excess, self._lean = excess / stretch**2, found.lean
        # Names say nothing of a new item, but are only ever asked about the old ones.
        self._win_gain, given = 1.0, fitted.model.given
        if are_names(given.items, used := np.flatnonzero(given.item_weights)):
            scores = self._link(self.backbone_._scores_at(given.items, used))
            spread = self._win_scores(scores).std()
            self._win_gain = found.worths.std() / stretch / (spread or 1)
        if self.prior == "auto" and not (labels and np.ptp(labels.y)):
            self._why_no_classes = (
                "Winners cannot say where the positive class begins, so fit with the "
                "share of positive items as prior, or with a few labels of each class, "
                "or only rank the items with decision_function."
            )

    def _tally(
        self,
        pairs: Pairs,
        y: ArrayLike,
        index: Positions,
        scores: Floats,
        weights: Any = None,
    ) -> Rows:
        """Read answers about the items at `index`, which have these log-odds."""
        rows = replace(self._answer_kind.read(pairs, y, weights), index=index)
        announce(check_held_out(self._answer_kind, scores[index], rows, self.prior_))
        return read_tally(rows, pairs, getattr(self, "raters_", None), self._lean)

    def _as_perceived(self, log_odds: Floats) -> Floats:
        deviations = super()._as_perceived(log_odds) / LOGITS_PER_DEVIATION
        return deviations * np.sqrt(self._residual_variance)

    def _win_scores(self, log_odds: Floats) -> Floats:
        """Give scores whose gaps are log-odds of winning, over unknown residuals."""
        spread = damping(np.array(2 * self._residual_variance))
        return self._as_perceived(log_odds) * spread * self._win_gain

    def _expected_answers(self, pairs: Pairs, scores: Floats) -> Floats:
        gain = self._by_rater(pairs, "gain", 1)
        bias = self._by_rater(pairs, "bias", self._lean)
        gaps = gain * self._win_gain * np.diff(self._as_perceived(scores))[:, 0]
        spread = damping(2 * self._residual_variance * gain**2)
        return np.tanh((gaps + bias) * spread / 2)

    def _score_pairs(self, pairs: Pairs, y: ArrayLike, weights: Any) -> float:
        rows = self._answer_kind.read(pairs, y, weights)
        scores = self._pair_scores(pairs, rows.weights)
        announce(check_held_out(self._answer_kind, scores, rows, self.prior_))
        return ordered_rightly(scores, rows).statistic
