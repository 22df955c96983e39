"""The Sconf classifier."""

from dataclasses import KW_ONLY

from .._answers import Similarity
from .._utils import check_choice, with_parameters
from ..objectives import SconfRisk
from ._risk_classifier import SimilarityRiskClassifier


@with_parameters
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
    >>> SconfClassifier(positive_class="minority").fit(X, s).predict([[-2.0], [2.0]])
    array([0, 1])
    """

    _: KW_ONLY
    sampling: str = "all"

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
        return SconfRisk(prior, *self._loss_and_correction(), self.sampling)
