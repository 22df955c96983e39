"""The reading of CRCR's Equation 8 that the package does not offer."""

from skweak_pairs import CRCRClassifier
from skweak_pairs.objectives import CRCRRisk
from skweak_pairs.objectives._base import Array, namespace, never_zero, sigmoid


class ProbabilityGapRisk(CRCRRisk):
    """Measures each gap between the two probabilities, not the two scores."""

    def sums(self, scores: Array, y: Array, weights: Array) -> Array:
        of_scores = super().sums(scores, y, weights)
        of_probabilities = super().sums(sigmoid(scores), y, weights)
        return namespace(scores).concat([of_scores[:-1], of_probabilities[-1:]])

    def gradient(self, scores: Array, y: Array, weights: Array, sums: Array) -> Array:
        strong, weak = self._split(y, weights)
        p, strength = sigmoid(scores), weak / self._divisors(y)
        sign = namespace(scores).sign(p - p[:, [1, 0]])
        pull = strength[:, None] * sign * (self.alpha / never_zero(sums[-2]))
        return self.risk.gradient(scores, y, strong, sums[:-2]) + pull * p * (1 - p)


class ProbabilityGapCRCR(CRCRClassifier):
    """CRCR with that risk, for network backbones."""

    def _objective(self, prior: float) -> CRCRRisk:
        return ProbabilityGapRisk(**vars(super()._objective(prior)))
