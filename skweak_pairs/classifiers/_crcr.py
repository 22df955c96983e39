"""The CRCR classifier."""

from typing import Any, Literal

import numpy as np

from .._pairs import Rows
from .._utils import Seed, check_number
from ..backbones import Linear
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
    prior : "auto" or float, default="auto"
        The share of positive items. "auto" estimates it by first fitting the backbone
        with confidence matching, and warns if the pairs do not settle it.
    alpha : "auto" or float, default="auto"
        Weight of the pull. "auto" is 0.05 for the linear backbone and 0.1 for the
        others, or a quarter of that under the sigmoid loss, whose slopes are that much
        gentler. The paper advises 1 to 10, at which a converged model is nearly
        constant, and predicts one class unless balanced or calibrated.
    theta : float, default=0.4
        The size of difference above which a pair enters the risk.
    epsilon : float, default=1.1
        Keeps the logarithm positive, so it must exceed 1.
    correction : {"abs", "relu"}, float or None, default="abs"
        What replaces a negative partial risk v: ``|v|``, 0, ``k * |v|`` for a slope k,
        or with None v itself (the unbiased risk).
    loss : {"logistic", "sigmoid", "squared"}, default="logistic"
        The loss of a score against a class.
    calibrate : bool, default=True
        Fit a scale and an offset of the score to the confidences after training. With
        False, the model is the minimiser of the published risk.
    reorder : bool, default=True
        Put the likelier positive first and second in turn, so that it does not matter
        how the pairs were stored. With False, corrections see the order given.
    backbone : str or backbone, default="auto"
        The model: "linear", "mlp", "resnet18", "resnet34", "trees" or an object from
        :mod:`skweak_pairs.backbones`. "auto" is linear for vectors, the MLP for grey
        images and ResNet-18 for colour images.
    random_state : int, RandomState or Generator, optional
        Seeds networks and trees. The linear backbone needs no seed.
    verbose : int, default=0
        Show a progress bar while a network or trees train.

    Attributes
    ----------
    prior_ : float
        The prior, given or estimated.
    prior_bounds_ : tuple of two floats
        The range of priors that fit equally well; twice `prior_` if it was given.
    backbone_ : backbone
        The fitted model.
    classes_ : ndarray of shape (2,)
        ``[0, 1]``.
    n_features_in_ : int
        Number of values in an item.
    feature_names_in_ : ndarray of shape (n_features_in_,)
        Column names, if the items were a DataFrame.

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
        risk = ConfDiffRisk(prior, *self._loss_and_correction())
        return CRCRRisk(risk, self._alpha(), float(self.theta), float(self.epsilon))
