"""The ConfDiff classifier."""

from .._utils import Seed
from ..objectives import ConfDiffRisk
from ._base import BackboneChoice
from ._pair_classifier import PriorChoice
from ._risk_classifier import CorrectionChoice, DifferenceRiskClassifier


class ConfDiffClassifier(DifferenceRiskClassifier):
    """Learn from confidence differences by the ConfDiff risk (Wang et al., 2023).

    `y` is ``p(second) - p(first)``: how much more likely the second item of a pair is
    to be positive. The two items are assumed to be drawn independently.

    Parameters
    ----------
    prior : "auto" or float, default="auto"
        The share of positive items. "auto" estimates it by first fitting the backbone
        with confidence matching, and warns if the pairs do not settle it.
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
    >>> from skweak_pairs import ConfDiffClassifier
    >>> X = np.random.default_rng(0).normal(size=(500, 2, 1))
    >>> p = 1 / (1 + np.exp(-6 * X[:, :, 0]))  # what raters know and we do not
    >>> model = ConfDiffClassifier(prior=0.5).fit(X, p[:, 1] - p[:, 0])
    >>> model.predict([[-2.0], [2.0]])
    array([0, 1])
    """

    def __init__(
        self,
        *,
        prior: PriorChoice = "auto",
        correction: CorrectionChoice = "abs",
        loss: str = "logistic",
        calibrate: bool = True,
        reorder: bool = True,
        backbone: BackboneChoice = "auto",
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.prior = prior
        self.correction = correction
        self.loss = loss
        self.calibrate = calibrate
        self.reorder = reorder
        self.backbone = backbone
        self.random_state = random_state
        self.verbose = verbose

    def _objective(self, prior: float) -> ConfDiffRisk:
        return ConfDiffRisk(prior, *self._loss_and_correction())
