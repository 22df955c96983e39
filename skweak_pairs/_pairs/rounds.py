"""Joining rounds of pairs over the same items."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._tables import is_labelled, normal_form
from .._utils import count_items
from .copies import item_codes
from .rows import number_judgements


def ids_of(pairs: Any) -> Any:
    """Give the ids of the items, or None if they have only positions."""
    is_index = pairs._ids is None and hasattr(pairs.items, "iloc")
    return pairs.items.index if is_index else pairs._ids


def join_rounds(rounds: list[Any]) -> dict[str, Any]:
    """Give the arguments of the `Pairs` that holds them all."""
    for number, pairs in enumerate(rounds):
        if not _share_items(rounds[0], pairs):
            raise ValueError(
                "The rounds must have the same items in the same order, but round "
                f"{number} ({count_items(pairs.items)} items) differs from round 0 "
                f"({count_items(rounds[0].items)} items). Join each round to one "
                "table of all the items, with Pairs.from_frame."
            )
    return {
        "items": rounds[0].items,
        "index": np.concatenate([pairs.index for pairs in rounds]),
        "raters": _by_pair(rounds, "raters", None),
        "suggested": _by_pair(rounds, "suggested", False),
        "judgements": _judgements(rounds),
        "labels": _merge([r.labels for r in rounds if r.labels is not None]),
    }


def _share_items(a: Any, b: Any) -> bool:
    if a.items is b.items:
        return True
    ids = ids_of(a), ids_of(b)
    if all(each is not None for each in ids) and list(ids[0]) != list(ids[1]):
        return False
    return np.array_equal(item_codes(a.items), item_codes(b.items))


def _by_pair(rounds: list[Any], name: str, blank: Any) -> NDArray[Any] | None:
    columns = [getattr(pairs, name) for pairs in rounds]
    if all(column is None for column in columns):
        return None
    parts = zip(columns, map(len, rounds), strict=True)
    return np.concatenate([np.full(n, blank) if c is None else c for c, n in parts])


def _judgements(rounds: list[Any]) -> NDArray[Any] | None:
    """Keep the ids, unless they would take the answers of two rounds for one."""
    if (ids := _by_pair(rounds, "judgements", None)) is None:
        return None
    whole = rounds[0]._whole
    if all(pairs._whole is whole for pairs in rounds) and len(ids) <= len(whole):
        return ids
    turns = np.repeat(np.arange(len(rounds)), list(map(len, rounds)))
    apart = number_judgements(ids, turns)
    if apart.max(initial=0) == number_judgements(ids).max(initial=0):
        return ids
    return np.where(np.equal(ids, None), None, apart)  # type: ignore[call-overload]


def _merge(columns: list[NDArray[Any]]) -> NDArray[Any] | None:
    if not columns:
        return None
    merged = np.full(len(columns[0]), None)
    for labels in columns:
        known = is_labelled(labels)
        for item in np.flatnonzero(known & is_labelled(merged)).tolist():
            if normal_form(merged[item]) != normal_form(labels[item]):
                raise ValueError(
                    f"The rounds label the item at position {item} both {merged[item]} "
                    f"and {labels[item]}. Give it one label."
                )
        merged[known] = labels[known]
    return merged
