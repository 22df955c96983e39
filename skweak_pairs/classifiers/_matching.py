"""The confidence-matching classifier."""

from .._answers import AnswerKind, Both, Difference, Similarity
from .._estimation.calibration import offset_towards
from .._estimation.diagnostics import check_learnt
from .._estimation.prior import (
    check_positive_class,
    given_prior,
    mean_posterior,
    stated_majority,
)
from .._utils import Seed, check_choice
from ..objectives import MatchingLoss
from ._base import BackboneChoice
from ._fitting import Fit, Task, fit_backbone, match_without_prior, matching_at
from ._pair_classifier import PairClassifier, PriorChoice

_KINDS = {kind.signal: kind for kind in (Difference(), Similarity(), Both())}


class ConfidenceMatchingClassifier(PairClassifier):
    """Fit the confidences that the model implies to the given ones. Start here.

    Minimises their squared error, which is zero at the truth, so it is far less noisy
    than the published risks. It needs no prior, no independent pairs and no imbalance
    between the classes. The penalty, or the stopping point, is chosen on held-out pairs
    that share no item with the rest.

    Parameters
    ----------
    signal : {"difference", "similarity", "both"}, default="difference"
        What `y` is: ``p(second) - p(first)``; the probability that the items share a
        class; or shape (n_pairs, 2), with columns (similarity, difference).
    prior : "auto" or float, default="auto"
        The share of positive items. With differences, a number pulls the mean
        probability towards it; with similarities alone, it only names the classes.
        "auto" reads it off the model, and warns if the pairs do not settle it.
    positive_class : {"majority", "minority"}, optional
        For similarities alone: which class is positive, if `prior` does not say. Labels
        in the pairs, or :func:`orient`, also name the classes, even balanced ones.
        Until something does, `predict` and `predict_proba` refuse, and
        `decision_function` is above zero for the majority.

    Examples
    --------
    >>> import numpy as np
    >>> from skweak_pairs import ConfidenceMatchingClassifier
    >>> X = np.random.default_rng(0).normal(size=(500, 2, 1))
    >>> p = 1 / (1 + np.exp(-6 * X[:, :, 0]))  # what raters know and we do not
    >>> model = ConfidenceMatchingClassifier().fit(X, p[:, 1] - p[:, 0])
    >>> model.predict([[-2.0], [2.0]])
    array([0, 1])
    >>> round(model.prior_, 1)
    0.5
    """

    def __init__(
        self,
        *,
        signal: str = "difference",
        prior: PriorChoice = "auto",
        positive_class: str | None = None,
        backbone: BackboneChoice = "auto",
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.signal = signal
        self.prior = prior
        self.positive_class = positive_class
        self.backbone = backbone
        self.random_state = random_state
        self.verbose = verbose

    @property
    def _answer_kind(self) -> AnswerKind:
        check_choice(self.signal, "signal", _KINDS)
        return _KINDS[self.signal]

    def _check_params(self) -> None:
        super()._check_params()
        check_positive_class(self.positive_class)

    def _objective(self, prior: float) -> MatchingLoss:
        return MatchingLoss(self.signal, prior)

    def _train(self, matching: Task) -> Fit:
        """Fit first, and read the prior off the model."""
        kind, given = self._answer_kind, given_prior(self.prior)
        # Until the classes are named, a prior could pull the wrong way.
        if given and kind.names_classes:
            fit = fit_backbone(
                self.backbone_, matching_at(matching, self.signal, given)
            )
            if fit.pool_scores is not None:
                loss = MatchingLoss(self.signal)
                self._offset = offset_towards(
                    given, fit.pool_scores, loss, fit.scores, fit.rows
                )
        else:
            fit = match_without_prior(self.backbone_, kind, matching)
        self.backbone_ = fit.backbone
        check_learnt(fit.r2, len(matching))
        if isinstance(kind, Difference) and not given:
            self._set_prior(*self._read_prior(fit))
        else:
            self._set_prior(mean_posterior(*fit.fair))
        is_majority = stated_majority(given, self.positive_class) is not False
        if not kind.names_classes and (self.prior_ > 0.5) != is_majority:
            self._flip()
        if given:
            self._set_prior(given)
        return fit
