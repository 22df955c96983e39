"""The SD classifier."""

from .._answers import SameClass
from .._utils import Seed
from ..objectives import SconfRisk
from ._base import BackboneChoice
from ._pair_classifier import PriorChoice
from ._risk_classifier import CorrectionChoice, SimilarityRiskClassifier


class SDClassifier(SimilarityRiskClassifier):
    """Learn from similar and dissimilar pairs (Shimada et al., 2021).

    `y` is 1 if the two items share a class and 0 if not. The items are assumed to be
    drawn independently, so both kinds of pair occur at their natural rates.

    Parameters
    ----------
    prior : "auto" or float, default="auto"
        The share of positive items, other than 0.5. "auto" estimates the larger
        class's share from the mean of `y`. If that is too near 0.5 to tell, it tries
        confidence matching and warns, or raises if the classes look balanced.
    positive_class : {"majority", "minority"}, optional
        Which class is positive, if `prior` does not say. With neither, `fit` takes the
        majority and warns; :func:`orient` can settle it afterwards.
    correction : {"abs", "relu"}, float or None, default="abs"
        What replaces a negative partial risk v: ``|v|``, 0, ``k * |v|`` for a slope k,
        or with None v itself (the unbiased risk).
    loss : {"logistic", "sigmoid", "squared"}, default="logistic"
        The loss of a score against a class.
    calibrate : bool, default=True
        Fit a scale and an offset of the score to the confidences after training. With
        False, the model is the minimiser of the published risk.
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
        Both are `prior_`: these pairs leave no range.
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
    >>> from skweak_pairs import SDClassifier
    >>> X = np.random.default_rng(0).normal(size=(500, 2, 1))
    >>> positive = X[:, :, 0] > 0.67  # what raters know and we do not
    >>> model = SDClassifier(prior=0.25).fit(X, positive[:, 0] == positive[:, 1])
    >>> model.predict([[-2.0], [2.0]])
    array([0, 1])
    """

    _answer_kind = SameClass()

    def __init__(
        self,
        *,
        prior: PriorChoice = "auto",
        positive_class: str | None = None,
        correction: CorrectionChoice = "abs",
        loss: str = "logistic",
        calibrate: bool = True,
        backbone: BackboneChoice = "auto",
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.prior = prior
        self.positive_class = positive_class
        self.correction = correction
        self.loss = loss
        self.calibrate = calibrate
        self.backbone = backbone
        self.random_state = random_state
        self.verbose = verbose

    def _objective(self, prior: float) -> SconfRisk:
        return SconfRisk(prior, *self._loss_and_correction())
