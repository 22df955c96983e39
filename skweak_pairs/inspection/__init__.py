"""Looking at a model, its raters and its items, without labels."""

from ._confidence_fit import ConfidenceFitDisplay
from ._item_scores import ItemScores, item_scores, leaderboard, win_probability
from ._permutation import permutation_importance
from ._raters import RaterDisplay

__all__ = [
    "ConfidenceFitDisplay",
    "ItemScores",
    "RaterDisplay",
    "item_scores",
    "leaderboard",
    "permutation_importance",
    "win_probability",
]
