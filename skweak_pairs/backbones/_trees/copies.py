"""Telling apart the items of a table of categories that happen to be equal."""

from dataclasses import replace
from math import prod

import numpy as np

from ..._pairs import identify
from .._problem import Problem

_SPARSE = 20
# More than these change nothing but the time.
_ENOUGH_COPIES = 100


def spread_over_copies(problem: Problem, categorical: list[int]) -> Problem:
    """Give equal rows of the table an item each, and deal their pairs out to those.

    LightGBM judges a category by its number of rows, so 80 customers of one state must
    not be one heavy row. Nor may they be held out together, which would hide the state.
    An item that is merely in many pairs stays one item.
    """
    items = problem.items
    if not categorical:
        return problem
    n_values = [len(np.unique(column)) for column in items.T]
    n_possible, finest = prod(n_values), np.delete(n_values, categorical).max(initial=0)
    # Among so many possible items, equal rows are one item that was written out again.
    if n_possible > _SPARSE * len(items) or 2 * finest > len(items):
        return problem
    equal = identify(items, np.arange(len(items))[:, None]).ravel()
    n_copies = np.bincount(equal, minlength=len(items))
    n_distinct = np.count_nonzero(n_copies)
    if n_possible < 2 * n_distinct:
        # The table lists most of the possible items, so new ones will be repeats.
        n_copies = np.maximum(n_copies, _ENOUGH_COPIES)
    elif n_distinct == len(items) or 2 * finest > n_distinct:
        return problem

    uses = equal[np.concatenate([term.rows.index.ravel() for term in problem.terms])]
    order = np.argsort(uses, kind="stable")
    turns = np.empty_like(uses)
    turns[order] = np.arange(len(uses)) - np.searchsorted(uses[order], uses[order])
    n_copies = np.minimum(n_copies, np.bincount(uses, minlength=len(items)))
    places = (np.cumsum(n_copies) - n_copies)[uses] + turns % n_copies[uses]
    terms = []
    for term in problem.terms:
        index, places = np.split(places, [term.rows.index.size])
        rows = replace(term.rows, index=index.reshape(term.rows.index.shape))
        terms.append(replace(term, rows=rows))
    items = np.repeat(items, n_copies, axis=0)
    return replace(problem, items=items, terms=terms, originals=None)


def hold_out(
    problem: Problem, fraction: float, *, by_position: bool
) -> tuple[Problem, Problem | None]:
    """Split as `Problem.holdout` does, or else taking equal items for different."""
    if not by_position:
        return problem.holdout(fraction)
    positions = np.arange(len(problem.items))[:, None]
    train, held_out = replace(problem, items=positions).holdout(fraction)
    if held_out:
        return replace(train, items=problem.items), replace(
            held_out, items=problem.items
        )
    return problem, None
