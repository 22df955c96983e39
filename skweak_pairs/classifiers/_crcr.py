"""The CRCR classifier."""

from typing import Any, Literal

import numpy as np

from .._answers import RARE
from .._pairs import Rows
from .._utils import Seed, check_number, warn
from ..backbones import Linear
from ..exceptions import WeakFitWarning
from ..objectives import ConfDiffRisk, CRCRRisk
from ..objectives._crcr import above_theta
from ._base import BackboneChoice
from ._pair_classifier import PriorChoice
from ._risk_classifier import CorrectionChoice, DifferenceRiskClassifier


class CRCRClassifier(DifferenceRiskClassifier):
    """Learn from confidence differences by the CRCR risk (Dai et al., 2025).

    `y` is ``p(second) - p(first)``. Pairs with ``|y| > theta`` enter the ConfDiff
    risk. The others pull their two scores together, with a strength of
    ``alpha / log(|y| + epsilon)``.

    Parameters
    ----------
    alpha : "auto" or float, default="auto"
        Weight of the pull. "auto" is 0.05 for the linear backbone and 0.1 for the
        others, or a quarter of that under the sigmoid loss, whose slopes are that much
        gentler. The paper advises 1 to 10, at which a converged model is nearly
        constant, and predicts one class unless balanced or calibrated.
    theta : float, default=0.4
        The size of difference above which a pair enters the risk.
    epsilon : float, default=1.1
        Keeps the logarithm positive, so it must exceed 1.

    Examples
    --------
    >>> import numpy as np
    >>> from skweak_pairs import CRCRClassifier
    >>> X = np.random.default_rng(0).normal(size=(500, 2, 1))
    >>> p = 1 / (1 + np.exp(-6 * X[:, :, 0]))  # what raters know and we do not
    >>> model = CRCRClassifier(prior=0.5).fit(X, p[:, 1] - p[:, 0])
    >>> model.predict([[-2.0], [2.0]])
    array([0, 1])
    """

    def __init__(
        self,
        *,
        prior: PriorChoice = "auto",
        alpha: float | Literal["auto"] = "auto",
        theta: float = 0.4,
        epsilon: float = 1.1,
        correction: CorrectionChoice = "abs",
        loss: str = "logistic",
        calibrate: bool = True,
        reorder: bool = True,
        backbone: BackboneChoice = "auto",
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.prior = prior
        self.alpha = alpha
        self.theta = theta
        self.epsilon = epsilon
        self.correction = correction
        self.loss = loss
        self.calibrate = calibrate
        self.reorder = reorder
        self.backbone = backbone
        self.random_state = random_state
        self.verbose = verbose

    def _check_params(self) -> None:
        super()._check_params()
        if self.alpha != "auto":
            check_number(self.alpha, "alpha")
        check_number(self.theta, "theta")
        check_number(self.epsilon, "epsilon", 1, closed="neither")

    def _alpha(self) -> float:
        if self.alpha != "auto":
            return float(self.alpha)
        alpha = 0.05 if isinstance(self.backbone_, Linear) else 0.1
        return alpha / 4 if self.loss == "sigmoid" else alpha

    def _arrange(self, items: Any, rows: Rows) -> Rows:
        rows = super()._arrange(items, rows)
        if not above_theta(rows.y, self.theta).any():
            raise ValueError(
                f"No pair has a difference above theta={self.theta}: the largest is "
                f"{np.abs(rows.y).max():.3g}. Lower theta, or stretch the "
                "confidences with RatingScaler."
            )
        return rows

    def _objective(self, prior: float) -> CRCRRisk:
        if min(prior, 1 - prior) < RARE:
            warn(
                f"At a prior of {prior:.3g}, CRCR's risk can collapse: the rare class "
                "is far commoner than that in the pairs above theta. Use "
                "ConfidenceMatchingClassifier or ConfDiffClassifier.",
                WeakFitWarning,
            )
        risk = ConfDiffRisk(prior, *self._loss_and_correction())
        return CRCRRisk(risk, self._alpha(), float(self.theta), float(self.epsilon))
