"""The Bradley-Terry classifier."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._answers import Winner, ordered_rightly, pair_scores, score_moments
from .._estimation.calibration import fit_offset
from .._estimation.consensus import LOGITS_PER_DEVIATION
from .._estimation.diagnostics import check_not_shares, check_order_learnt
from .._estimation.prior import given_prior
from .._pairs import Rows, as_pairs, recurring_items
from .._utils import Floats, Seed
from ..objectives import WinnerLoss
from ._base import BackboneChoice
from ._fitting import Fit, Task
from ._pair_classifier import PairClassifier, PriorChoice
from ._winner_training import train_on_winners

# Even a model that explains nothing keeps its ranking, to be looked at.
_LEAST_SCALE = 0.01


class BradleyTerryClassifier(PairClassifier):
    """Learn from which item has more of it: winners, ties or margins of votes.

    `y` is +1 if the second item wins, -1 if the first does and 0 for a tie. Between
    them it is a margin, such as the difference in votes over the number of votes.

    Each item has a worth: a function of its features, plus a residual that only the
    raters can see. The log-odds that the second item wins are the difference in worth
    (Bradley and Terry, 1952), times the rater's gain and plus their bias if the pairs
    have raters. The top `prior` share of the worths is the positive class.
    Probabilities are of that class, not of winning.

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
        Twice `prior_` if it was given or came from labels. Otherwise (0, 1), as any
        prior fits as well.

    See Also
    --------
    skweak_pairs.inspection.item_scores : Rank the compared items, with error bars.

    Examples
    --------
    >>> import numpy as np
    >>> from skweak_pairs import BradleyTerryClassifier
    >>> rng = np.random.default_rng(0)
    >>> X = rng.normal(size=(500, 2, 1))
    >>> seen = 3 * X[:, :, 0] + rng.normal(size=(500, 2))  # what raters see
    >>> winners = np.sign(seen[:, 1] - seen[:, 0])
    >>> model = BradleyTerryClassifier(prior=0.5).fit(X, winners)
    >>> model.predict([[-2.0], [2.0]])
    array([0, 1])
    """

    _answer_kind = Winner()
    # Its loss already allows for what only the raters can see.
    _label_weight = 1.0
    # The variance of the worth that a new item's features leave open.
    _residual_variance: float

    def __init__(
        self,
        *,
        prior: PriorChoice = "auto",
        backbone: BackboneChoice = "auto",
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.prior = prior
        self.backbone = backbone
        self.random_state = random_state
        self.verbose = verbose

    def _objective(self, prior: float) -> WinnerLoss:
        return WinnerLoss()

    def _arrange(self, items: Any, rows: Rows) -> Rows:
        rows = rows[rows.weights > 0]
        return replace(rows, index=recurring_items(items, rows.index))

    def _train(self, matching: Task) -> Fit:
        fit, consensus = train_on_winners(self.backbone_, matching)
        check_order_learnt(consensus.scale, consensus.scale_std)
        if given := given_prior(self.prior):
            self._set_prior(given)
        else:
            self._set_prior(0.5, 0.0, 1.0)
        if not (given or matching.has_both_labels):
            self._why_no_classes = (
                "Winners cannot say where the positive class begins, so fit with the "
                "share of positive items as prior, or with a few labels of each class, "
                "or only rank the items with decision_function."
            )

        # Spread the scores as far as held-out ones deserved, against the residuals.
        self.backbone_, self._residual_variance = fit.backbone, consensus.variance
        ratio = max(consensus.scale / consensus.variance**0.5, _LEAST_SCALE)
        _, spread = score_moments(fit.scores, np.ones(len(fit.scores)))
        self._scale = float(LOGITS_PER_DEVIATION * ratio / spread)
        self._offset = fit_offset(self.prior_, self._scale * fit.fair[0])
        crowd = consensus.crowd
        return fit._replace(raters=crowd.summary() if crowd else None)

    def _as_perceived(self, log_odds: Floats) -> Floats:
        deviations = super()._as_perceived(log_odds) / LOGITS_PER_DEVIATION
        return deviations * np.sqrt(self._residual_variance)

    def score(
        self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None
    ) -> float:
        """Give the share of winners ordered rightly, or the accuracy on labelled items.

        Ties are left out, a margin counts by its sign, and two items with equal scores
        count half. Raters disagree, so even a perfect model stays well below 1. For
        the accuracy of the classes see :func:`~skweak_pairs.metrics.estimate_accuracy`.
        Suggested pairs count too, and tend to be closer calls than random ones.

        Parameters
        ----------
        X : Pairs, array of shape (n_pairs, 2, ...) or items of shape (n_items, ...)
            Pairs, ideally sharing no item with those trained on, or single items.
        y : array-like of shape (n_pairs,) or (n_items,)
            Winners for pairs; labels, 0 or 1, for single items.
        sample_weight : array-like of shape (n_pairs,) or (n_items,), optional
            The weight of each.

        Returns
        -------
        float
        """
        if not self._holds_pairs(X):
            return super().score(X, y, sample_weight)
        pairs = as_pairs(X)
        rows = self._answer_kind.read(pairs, y, sample_weight)
        scores = pair_scores(self, pairs)
        check_not_shares(self._answer_kind, scores, rows)
        return ordered_rightly(scores, rows).statistic
