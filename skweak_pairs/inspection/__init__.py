"""Looking at a model, its raters and its items, without labels."""

from ._confidence_fit import ConfidenceFitDisplay
from ._item_scores import ItemScores, item_scores
from ._leaderboard import leaderboard
from ._permutation import permutation_importance
from ._raters import RaterDisplay
from ._win_probability import win_probability

__all__ = [
    "ConfidenceFitDisplay",
    "ItemScores",
    "RaterDisplay",
    "item_scores",
    "leaderboard",
    "permutation_importance",
    "win_probability",
]
