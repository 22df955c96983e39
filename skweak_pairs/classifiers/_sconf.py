"""The Sconf classifier."""

import warnings

from .._answers import Similarity
from .._utils import Seed, check_choice
from ..exceptions import WeakFitWarning
from ..objectives import SconfRisk
from ._base import BackboneChoice
from ._pair_classifier import PriorChoice
from ._risk_classifier import CorrectionChoice, SimilarityRiskClassifier


class SconfClassifier(SimilarityRiskClassifier):
    """Learn from similarity confidences by the Sconf risk (Cao et al., 2021).

    `y` is the probability, in [0, 1], that the two items of a pair share a class. The
    risk is undefined for balanced classes, and noisy near them.

    Parameters
    ----------
    prior : "auto" or float, default="auto"
        The share of positive items, other than 0.5. "auto" estimates the larger
        class's share from the mean of `y`. If that is too near 0.5 to tell, it tries
        confidence matching and warns, or raises if the classes look balanced.
    positive_class : {"majority", "minority"}, optional
        Which class is positive, if `prior` does not say. With neither, `fit` takes the
        majority and warns; :func:`orient` can settle it afterwards.
    sampling : {"all", "similar", "dissimilar"}, default="all"
        How the pairs were drawn: independently, or only from those whose items share a
        class, or do not. The last two need a numeric `prior`, and warn, because their
        risks can collapse to one class (the paper's Theorems 2 and 11).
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
    >>> from skweak_pairs import SconfClassifier
    >>> X = np.random.default_rng(0).normal(size=(500, 2, 1))
    >>> p = 1 / (1 + np.exp(4 - 6 * X[:, :, 0]))  # what raters know and we do not
    >>> s = p.prod(axis=1) + (1 - p).prod(axis=1)
    >>> model = SconfClassifier(positive_class="minority").fit(X, s)
    >>> model.predict([[-2.0], [2.0]])
    array([0, 1])
    """

    def __init__(
        self,
        *,
        prior: PriorChoice = "auto",
        positive_class: str | None = None,
        sampling: str = "all",
        correction: CorrectionChoice = "abs",
        loss: str = "logistic",
        calibrate: bool = True,
        backbone: BackboneChoice = "auto",
        random_state: Seed = None,
        verbose: int = 0,
    ) -> None:
        self.prior = prior
        self.positive_class = positive_class
        self.sampling = sampling
        self.correction = correction
        self.loss = loss
        self.calibrate = calibrate
        self.backbone = backbone
        self.random_state = random_state
        self.verbose = verbose

    @property
    def _answer_kind(self) -> Similarity:
        return Similarity(self.sampling)

    def _check_params(self) -> None:
        super()._check_params()
        check_choice(self.sampling, "sampling", ["all", "similar", "dissimilar"])
        if self.sampling != "all" and self.prior == "auto":
            raise ValueError(
                f"sampling={self.sampling!r} needs a numeric prior, which such pairs "
                "do not reveal. Pass the share of positive items as prior."
            )

    def _objective(self, prior: float) -> SconfRisk:
        if self.sampling != "all":
            warnings.warn(
                f"With only {self.sampling} pairs, the Sconf risk is known to collapse "
                "to one class. If you can, draw pairs at random (sampling='all').",
                WeakFitWarning,
                stacklevel=2,
            )
        return SconfRisk(prior, *self._loss_and_correction(), self.sampling)
