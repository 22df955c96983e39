"""Making pairs and their confidences, from people's ratings or from labels."""

from .. import _saved
from ._confidence import ConfidenceDifference, SimilarityConfidence
from ._ratings import RatingScaler
from ._sampling import sample_pairs
from ._simulated import SimulatedSupervision
from ._spreader import PosteriorSpreader
from ._winners import encode_winners

__all__ = [
    "ConfidenceDifference",
    "PosteriorSpreader",
    "RatingScaler",
    "SimilarityConfidence",
    "SimulatedSupervision",
    "encode_winners",
    "sample_pairs",
]

__getattr__ = _saved.moved_from(__name__)
