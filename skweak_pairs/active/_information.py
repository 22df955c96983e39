"""What answers have taught a linear model, and what another answer would add."""

from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import eigh
from scipy.special import expit
from sklearn.utils.extmath import randomized_svd

from .._utils import Floats, Positions

# Wider features are cut down to this many of their principal components.
_WIDEST, _COMPONENTS = 512, 256
# Log-odds beyond this are as good as certain.
_CERTAIN = 15.0


class Information:
    """The precision of the weights of a linear model that stands for a classifier.

    A pair's gain is the fall in ``trace(focus @ covariance)`` that its answer would
    bring, where `focus` weights the `pool` by its nearness to the boundary.
    """

    def __init__(
        self, classifier: Any, items: Any, pool: Positions, n_answers: Positions
    ) -> None:
        scores = classifier.decision_function(items).clip(-_CERTAIN, _CERTAIN)
        features = _principal_features(classifier._embedding(items))
        self.kind, self.n_answers = classifier._answer_kind, n_answers
        backbone = classifier.backbone_
        # A kernel can fit odd items, and is itself the model that stands for it.
        self.greed = 8 if backbone._is_flexible and backbone._is_penalised else 2
        self.scores = classifier._as_perceived(scores)
        self.features = np.column_stack([features, np.ones(len(scores), np.float32)])
        slopes = expit(scores[pool]) * expit(-scores[pool])
        near = (
            self.features[pool]
            * np.sqrt(slopes / slopes.sum(), dtype=np.float32)[:, None]
        )
        self.focus = (near.T @ near).astype(np.float64)
        # The prior under which the scores would vary half as widely as they do.
        self.precision = 4 * np.eye(len(self.focus)) / max(self.scores.var(), 0.1)

    def add(self, index: Positions, weight: float = 1.0) -> None:
        """Count the answers to some pairs."""
        first, second = self._slopes(index)[:, :, None] * self.features[index.T]
        gradients = (second - first).astype(np.float64)
        self.precision += weight * (gradients.T @ gradients)

    def pick(
        self, index: Positions, n_pairs: int, rng: np.random.Generator
    ) -> Positions:
        """Give the rows of up to `n_pairs` candidates that share no item, and add them.

        Each is drawn by a power of its gain. Always taking the best would favour odd
        items, and lead astray a model that cannot fit them.
        """
        # In this basis the covariance starts as the identity, and focus is diagonal.
        focus, basis = eigh(self.focus, self.precision)
        items, places = np.unique(index, return_inverse=True)
        first, second = places.reshape(index.shape).T
        features = self.features[items] @ basis.astype(np.float32)
        by_first, by_second = self._slopes(index)
        gradients = by_second[:, None] * features[second]
        gradients -= by_first[:, None] * features[first]
        squares = gradients * gradients
        variances, falls = (
            np.array([np.ones(len(focus)), focus], np.float32) @ squares.T
        )
        # An item's own quirks are in all its answers, so a new item says more.
        freshness = np.mean(1 / (1 + self.n_answers[index]), axis=1)
        steps, picked = np.zeros((n_pairs, len(focus))), []
        for step in steps:
            if not freshness.any():
                break
            gains = freshness * np.maximum(falls / (1 + np.abs(variances)), 1e-30)
            chances = (gains / gains.max()) ** self.greed
            picked.append(row := rng.choice(len(index), p=chances / chances.sum()))
            ends = [first[row], second[row]]
            for end in ends:
                freshness[(first == end) | (second == end)] = 0
            # The covariance is the identity less the outer product of each step.
            direction = gradients[row] - (steps @ gradients[row]) @ steps
            direction /= np.sqrt(1 + abs(direction @ gradients[row]))
            pull = focus * direction
            vectors = np.array([direction, pull - (steps @ pull) @ steps], np.float32)
            along, across = (
                by_second * values[second] - by_first * values[first]
                for values in (features @ vector for vector in vectors)
            )
            falls += along * (along * (direction @ pull) - 2 * across)
            variances -= along * along
            step[:] = direction
        self.add(index[picked])
        self.n_answers[index[picked]] += 1
        return np.array(picked)

    def _slopes(self, index: Positions) -> Floats:
        return self.kind.sensitivity(self.scores[index]).T.astype(np.float32)


def _principal_features(features: Any) -> Any:
    """Give dense, centred features of unit total variance, and not too many."""
    if features.shape[1] > _WIDEST:
        left, sizes, _ = randomized_svd(features, _COMPONENTS, n_iter=1, random_state=0)
        features = left * sizes
    features = features.toarray() if sparse.issparse(features) else features
    features = (features - features.mean(axis=0)).astype(np.float32)
    return features / (np.linalg.norm(features) / len(features) ** 0.5 or 1)
