"""The CRCR classifier."""

from dataclasses import KW_ONLY
from typing import Any, Literal

import numpy as np

from .._inference import Fitted
from .._inference.findings import check_crcr
from .._pairs import Rows
from .._utils import announce, check_choice, check_number, with_parameters
from ..objectives import BatchCRCRRisk, ConfDiffRisk, CRCRRisk, above_theta
from ._risk_classifier import DifferenceRiskClassifier

_RISKS = {"pairs": CRCRRisk, "batch": BatchCRCRRisk}


@with_parameters
class CRCRClassifier(DifferenceRiskClassifier):
    """Learn from confidence differences by the CRCR risk (Dai et al., 2025).

    `y` is ``p(second) - p(first)``. The risk is ConfDiff's, and each pair with
    ``|y| <= theta`` pulls its two scores together, with a strength of
    ``alpha / log(|y| + epsilon)``.

    The paper also leaves those pairs out of ConfDiff's risk, as ``calibrate=False``
    does. By default they stay in, because the others alone give a biased risk, which
    loses a rare class and stalls trees. They dilute that risk, so the pull is diluted
    with it, by the chance that a pair holds both classes, ``2 * prior * (1 - prior)``.

    Parameters
    ----------
    alpha : "auto" or float, default="auto"
        Weight of the pull. "auto" is 0.025. With ``calibrate=False`` it is 0.05 for the
        linear and kernel backbones, and 0.1 for the others. It is ten times that with
        ``consistency="batch"``, and a quarter under the sigmoid loss, whose slopes are
        that much gentler. `fit` warns if a larger value has flattened the scores.
    theta : float, default=0.4
        The size of difference up to which a pair's scores are pulled together.
    epsilon : float, default=1.1
        Keeps the logarithm positive, so it must exceed 1.
    consistency : {"pairs", "batch"}, default="pairs"
        How the weighted gaps between scores are added up, before they are divided by
        their number. "pairs" sums their sizes, as the paper's Equation 8 is printed.
        "batch" takes one Euclidean norm over those in each training batch, which
        comes closer to the paper's tables. It needs a network backbone.
    calibrate : bool, default=True
        Correct the answers for how the raters use the scale, keep every pair in
        ConfDiff's risk, and fit a scale and an offset of the score after training. With
        False, the model minimises the published risk, on the answers as given.

    Notes
    -----
    The paper advises an `alpha` of 1 for balanced classes, and 10 at a prior of 0.2.
    Its tables suggest that it means ``consistency="batch"``. To translate one for
    ``"pairs"``, divide it by the square root of the number of pairs in a batch that are
    not above `theta`. That root is about 12 for the paper's batches of 256, so its 1 is
    roughly 0.1 here, and its 10 roughly 1. That 10 is too strong under either reading,
    so prefer "auto". With unequal classes also keep ``calibrate=True``, as the risk
    alone can put the boundary past every item.

    Examples
    --------
    >>> import numpy as np
    >>> from skweak_pairs import CRCRClassifier
    >>> X = np.random.default_rng(0).normal(size=(500, 2, 1))
    >>> p = 1 / (1 + np.exp(-6 * X[:, :, 0]))  # what raters know and we do not
    >>> CRCRClassifier(prior=0.5).fit(X, p[:, 1] - p[:, 0]).predict([[-2.0], [2.0]])
    array([0, 1])
    """

    _: KW_ONLY
    alpha: float | Literal["auto"] = "auto"
    theta: float = 0.4
    epsilon: float = 1.1
    consistency: Literal["pairs", "batch"] = "pairs"

    def _check_params(self) -> None:
        super()._check_params()
        if self.alpha != "auto":
            check_number(self.alpha, "alpha")
        check_number(self.theta, "theta")
        check_number(self.epsilon, "epsilon", 1, closed="neither")
        check_choice(self.consistency, "consistency", _RISKS)

    def _accept_items(self, items: Any) -> Any:
        accepted = super()._accept_items(items)
        if self.consistency == "batch" and not self.backbone_._trains_in_batches:
            raise ValueError(
                "consistency='batch' needs a backbone that trains in batches, and "
                f"{type(self.backbone_).__name__} does not. Use backbone='mlp', or "
                "MLP(()) for a linear model, or leave consistency='pairs'."
            )
        return accepted

    def _alpha(self) -> float:
        return self._auto_alpha() if self.alpha == "auto" else float(self.alpha)

    def _auto_alpha(self) -> float:
        alpha = 0.05 if self.backbone_._is_penalised else 0.1
        alpha = 0.025 if self.calibrate else alpha
        alpha *= 10 if self.consistency == "batch" else 1
        return alpha / 4 if self.loss == "sigmoid" else alpha

    def _arrange(self, rows: Rows) -> Rows:
        if not above_theta(rows.y, self.theta).any():
            raise ValueError(
                f"No pair has a difference above theta={self.theta}: the largest is "
                f"{np.abs(rows.y).max():.3g}. Lower theta, or use "
                "ConfidenceMatchingClassifier."
            )
        return super()._arrange(rows)

    def _objective(self, prior: float) -> CRCRRisk:
        risk = ConfDiffRisk(prior, *self._loss_and_correction())
        # A mean over all pairs dilutes those of two classes, so dilute the pull too.
        dilution = 2 * prior * (1 - prior) if self.calibrate else 1
        settings = self._alpha() * dilution, float(self.theta), float(self.epsilon)
        return _RISKS[self.consistency](risk, *settings, bool(self.calibrate))

    def _adopt(self, fitted: Fitted, labels: Rows | None) -> None:
        super()._adopt(fitted, labels)
        fit, alphas = fitted.fit, (self._alpha(), self._auto_alpha())
        announce(check_crcr(fit, self.calibrate, self.prior_, self.theta, *alphas))
