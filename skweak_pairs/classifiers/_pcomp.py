"""The Pcomp classifier."""

from dataclasses import KW_ONLY

from .._answers import Order
from .._pairs import Pairs, Rows
from .._utils import check_choice, check_number, warn, with_parameters
from ..exceptions import RaterWarning
from ..objectives import MeanTeacher, Objective, PcompRisk, PcompTeacherRisk
from ._risk_classifier import RewrittenRiskClassifier


@with_parameters
class PcompClassifier(RewrittenRiskClassifier):
    """Learn from which item of a pair is more likely positive (Feng et al., 2021).

    `y` is +1 if the second item is more likely positive and -1 if the first is. It may
    be all +1.

    The risk assumes the paper's sampling: two items are drawn independently, and the
    pair is discarded only if the claimed winner is negative and the loser positive, as
    ``sample_pairs(kind="pcomp")`` does. People who choose a winner for *every* pair
    give another distribution, for which the risk is biased and `score` too high, with a
    warning where that shows. Use :class:`BradleyTerryClassifier` for their answers.

    Parameters
    ----------
    prior : float, default=0.5
        The share of positive items. Order alone cannot reveal it.
    teacher : bool, default=False
        Use Pcomp-Teacher, which treats winners and losers as noisy labels, drops the
        least plausible, and pulls the scores towards those of a moving average of the
        model. It has no use for `correction`.
    teacher_decay, teacher_weight : float, default=0.97 and 10.0
        That average's decay at each step, and the weight of the pull. The paper gives
        no values. At full weight the pull slows learning greatly, so trees, and
        networks with early stopping, ease it in over 1,000 steps. The linear backbone
        runs to convergence, where the average has caught up and neither matters.
    calibrate : bool, default=True
        After training, shift the score so that the share of positives is about `prior`.

    Examples
    --------
    >>> import numpy as np
    >>> from skweak_pairs import PcompClassifier
    >>> X = np.random.default_rng(0).normal(size=(500, 2, 1))
    >>> positive = X[:, :, 0] > 0  # what raters know and we do not
    >>> X = X[positive[:, 1] >= positive[:, 0]]
    >>> PcompClassifier().fit(X, np.ones(len(X))).predict([[-2.0], [2.0]])
    array([0, 1])
    """

    _answer_kind = Order()

    _: KW_ONLY
    prior: float = 0.5
    teacher: bool = False
    teacher_decay: float = 0.97
    teacher_weight: float = 10.0

    def _check_params(self) -> None:
        super()._check_params()
        if self.prior == "auto":
            raise ValueError(
                "PcompClassifier needs a numeric prior, which order alone cannot "
                "reveal. Pass the share of positive items as prior."
            )
        check_choice(self.teacher, "teacher", [True, False])
        check_number(self.teacher_decay, "teacher_decay", 0, 1)
        check_number(self.teacher_weight, "teacher_weight")

    def _usable(self, pairs: Pairs, rows: Rows) -> tuple[Pairs, Rows]:
        if pairs.raters is not None:
            warn(
                "PcompClassifier takes every rater at their word. To learn whom to "
                "trust, use BradleyTerryClassifier.",
                RaterWarning,
            )
        return super()._usable(pairs, rows)

    def _objective(self, prior: float) -> Objective:
        loss, correction = self._loss_and_correction()
        if not self.teacher:
            return PcompRisk(prior, loss, correction)
        teacher = MeanTeacher(float(self.teacher_decay), float(self.teacher_weight))
        return PcompTeacherRisk(prior, loss, teacher)
