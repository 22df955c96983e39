"""The ConfDiff classifier."""

from .._utils import with_parameters
from ..objectives import ConfDiffRisk
from ._risk_classifier import DifferenceRiskClassifier


@with_parameters
class ConfDiffClassifier(DifferenceRiskClassifier):
    """Learn from confidence differences by the ConfDiff risk (Wang et al., 2023).

    `y` is ``p(second) - p(first)``: how much more likely the second item of a pair is
    to be positive. The two items are assumed to be drawn independently.

    Examples
    --------
    >>> import numpy as np
    >>> from skweak_pairs import ConfDiffClassifier
    >>> X = np.random.default_rng(0).normal(size=(500, 2, 1))
    >>> p = 1 / (1 + np.exp(-6 * X[:, :, 0]))  # what raters know and we do not
    >>> ConfDiffClassifier(prior=0.5).fit(X, p[:, 1] - p[:, 0]).predict([[-2.0], [2.0]])
    array([0, 1])
    """

    def _objective(self, prior: float) -> ConfDiffRisk:
        return ConfDiffRisk(prior, *self._loss_and_correction())
