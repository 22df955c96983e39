"""The Sconf classifier."""

from .._answers import Similarity
from .._utils import Seed, check_choice, warn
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
    sampling : {"all", "similar", "dissimilar"}, default="all"
        How the pairs were drawn: independently, or only from those whose items share a
        class, or do not. The last two need a numeric `prior`, and warn, because their
        risks can collapse to one class (the paper's Theorems 2 and 11).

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
            warn(
                f"With only {self.sampling} pairs, the Sconf risk is known to collapse "
                "to one class. If you can, draw pairs at random (sampling='all').",
                WeakFitWarning,
            )
        return SconfRisk(prior, *self._loss_and_correction(), self.sampling)
