"""The SD classifier."""

from .._answers import SameClass
from .._utils import with_parameters
from ..objectives import SconfRisk
from ._risk_classifier import SimilarityRiskClassifier


@with_parameters
class SDClassifier(SimilarityRiskClassifier):
    """Learn from similar and dissimilar pairs (Shimada et al., 2021).

    `y` is 1 if the two items share a class and 0 if not. The items are assumed to be
    drawn independently, so both kinds of pair occur at their natural rates.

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

    def _objective(self, prior: float) -> SconfRisk:
        return SconfRisk(prior, *self._loss_and_correction())
