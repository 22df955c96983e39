"""Putting pairs with a winner into one form, however they were stored."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._pairs import MERGE_LIMIT, Rows, merge_repeats
from .base import AnswerKind


def winner_second(kind: AnswerKind, rows: Rows) -> Rows:
    """Put the item that is more likely positive second."""
    return kind.swap(rows, rows.y < 0)


def alternate_winners(kind: AnswerKind, items: Any, rows: Rows) -> Rows:
    """Put the winner first and second in turn, leaving ties as given.

    A pair that outweighs the lightest stands for several, so it takes both turns with
    half its weight. Weights and repeats then give the same risk.
    """
    if len(rows.y) > MERGE_LIMIT:
        rows = merge_repeats(items, rows)
    else:
        rows = merge_repeats(items, winner_second(kind, rows))
        weights = rows.weights
        turns = 1 + ((weights > weights.min()) & (rows.y != 0))
        rows = replace(rows, weights=weights / turns)
        rows = rows[np.repeat(np.arange(len(turns)), turns)]
    decided = rows.y != 0
    wanted_first = np.logical_xor.accumulate(decided)
    return kind.swap(rows, decided & (wanted_first != (rows.y < 0)))
