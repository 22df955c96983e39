"""Turning any accepted input into `Pairs`."""

from os import PathLike
from typing import Any

import numpy as np
from scipy import sparse

from .._tables import quote, read_items, refuse_rows
from .._utils import (
    Positions,
    as_array,
    count_items,
    factorise,
    is_frame,
    item_rank,
    used_items,
)
from .copies import merge_copies
from .pairs import Pairs
from .rounds import ids_of


def holds_pairs(X: Any, rank: int | None = None) -> bool:
    """Tell pairs from single items, by the `rank` of an item once that is known."""
    if isinstance(X, Pairs):
        return True
    if is_frame(X) or sparse.issparse(X):
        return False
    if rank is not None and item_rank(X) != rank + 1:
        return False
    array = as_array(X[:1] if isinstance(X, list | tuple) else X)
    if array.ndim < 2 or array.shape[1] != 2:
        return False
    # Two columns of numbers are items with two features, not pairs of scalars.
    return array.ndim > 2 or all(isinstance(c, str | PathLike) for c in array[:1].flat)


def text_pairs_advice(X: Any) -> str:
    """Give sentences to end a message with, if a table's rows may be pairs of texts.

    They may as well be items with two text fields, so only the user can say.
    """
    if isinstance(X, Pairs) or sparse.issparse(X) or item_rank(X) != 1:
        return ""
    cells = np.asarray(X.head(100) if is_frame(X) else X[:100], dtype=object)
    names = X.columns if is_frame(X) else range(cells.shape[-1])
    columns = zip(names, cells.T, strict=True) if cells.ndim == 2 else ()
    texts = [name for name, cells in columns if any(isinstance(c, str) for c in cells)]
    if len(texts) < 2:
        return ""
    which, pick = f"two of the columns {quote(texts)}", "X[:, [first, second]]"
    if is_frame(X):
        pick = "frame[[first, second]].to_numpy()"
        if len(names) == 2:
            which, pick = f"columns {texts[0]!r} and {texts[1]!r}", "frame.to_numpy()"
    third = " Join a prompt that they share to both; the winner belongs in y."
    return (
        f" Such a table is read as one item in each row. If {which} hold the two texts "
        f"of each pair, pass {pick}, to a Pipeline that starts with a step such as "
        f"Pairwise(TextEncoder()).{third * (len(texts) > 2)} If they hold ids, use "
        "Pairs.from_frame."
    )


def as_pairs(X: Any) -> Pairs:
    """Return `X` as `Pairs`, without copying a contiguous array."""
    if isinstance(X, Pairs):
        return X
    if not holds_pairs(X):
        shape = X.shape if hasattr(X, "shape") else as_array(X).shape
        raise ValueError(
            f"Expected pairs, but X of shape {shape} looks like single items. Pass an "
            "array of shape (n_pairs, 2, n_features), such as np.stack([first, "
            "second], axis=1), or Pairs(items, index). In a Pipeline, wrap each "
            f"earlier step in Pairwise.{text_pairs_advice(X)}"
        )
    if item_rank(X) == 1:
        texts, index = factorise([text for pair in X for text in pair])
        return Pairs(texts, index.reshape(len(X), 2))
    array = as_array(X)
    items = array.reshape(2 * len(array), *array.shape[2:])
    return Pairs(items, np.arange(len(items)).reshape(-1, 2))


def named_pairs(X: Any) -> Pairs:
    """Give a table of two columns of names as `Pairs`."""
    sides = [X[name] for name in X.columns] if is_frame(X) else np.array(X, object).T
    column = read_items(list(sides))
    fix = "Drop them, or read the file with read_pairs."
    refuse_rows(column.blank().any(axis=0), "pair(s) lack a name", fix)
    return Pairs(*used_items(column.cells, column.codes.T))


def names_of(pairs: Pairs) -> Any:
    """Give what a person knows each item by: its id, itself, or its position."""
    ids, positions = ids_of(pairs), list(range(count_items(pairs.items)))
    is_unnamed = ids is None or (ids.name is None and list(ids) == positions)
    if is_unnamed and item_rank(pairs.items) == 0:
        return list(pairs.items)
    return positions if ids is None else list(ids)


def distinct_index(X: Any) -> Positions:
    """Give the index of pairs, with one number for all the copies of an item."""
    pairs = as_pairs(X)
    return merge_copies(pairs.items, pairs.index, pairs._originals)
