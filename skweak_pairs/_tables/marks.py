"""Reading what is known beside the answers: labels, raters and marks on the pairs."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._utils import Floats, Mask, Positions, count_items
from .cells import (
    IF_NA,
    Column,
    are_integers,
    normal_form,
    numbers_in,
    quote,
    read_column,
    refuse_rows,
)

_TRUTHS = {"true": 1, "false": 0, "yes": 1, "no": 0}
IF_NAMELESS = f"Drop them, or give them a name such as 'unknown'. {IF_NA}"


def check_length(values: Any, n_rows: int, rule: str, fix: str = "") -> None:
    """Raise unless there are `n_rows` values. `rule` ends with what a row is."""
    if len(values) != n_rows:
        rows = f"{n_rows} {rule.split()[-1]}s"
        raise ValueError(f"{rule}; got {len(values)} for {rows}. {fix}".strip())


def read_labels(labels: Any, items: Any) -> NDArray[Any]:
    """Give a label for each item: floats with NaN for a blank, or names with None."""
    if (values := numbers_in(labels)) is not None:
        values = values.astype(np.float64)
    else:
        cells, codes = read_column(labels, "labels").distinct()
        are_numbers = all(cell is None or isinstance(cell, Real) for cell in cells)
        values = np.array(cells, dtype=np.float64 if are_numbers else object)[codes]
    fix = "Fill out the known ones with NaN, as labels.reindex(items.index) does."
    check_length(values, count_items(items), "labels need one entry for each item", fix)
    are_pandas = hasattr(labels, "iloc") and hasattr(items, "iloc")
    is_unaligned = are_pandas and not labels.index.equals(items.index)
    if is_unaligned and labels.index.isin(items.index).all():
        raise ValueError(
            "labels are matched to items by position, but their index is in another "
            "order. Pass labels.reindex(items.index), or labels.to_numpy() if the "
            "positions are right."
        )
    return values


def is_labelled(labels: NDArray[Any]) -> Mask:
    """Mark the labels that are known."""
    return ~np.equal(labels, None) if labels.dtype == object else ~np.isnan(labels)  # type: ignore[call-overload]


def read_truths(column: Any, name: str) -> tuple[Floats, list[Any]]:
    """Read numbers, booleans and their spellings, and list the cells that are none.

    Those, and blanks, become NaN.
    """
    cells, codes = read_column(column, name).distinct()
    meanings = [_TRUTHS.get(key, key) for key in map(normal_form, cells)]
    numbers = [m if isinstance(m, Real) else None for m in meanings]
    others = [c for c, n in zip(cells, numbers, strict=True) if n is None]
    return np.array(numbers, dtype=np.float64)[codes], list(filter(None, others))


def read_suggested(suggested: Any, n_pairs: int) -> Mask:
    """Give a flag for each pair. A blank, as in a row added by hand, is false."""
    flags, others = read_truths(suggested, "suggested")
    if others := others or np.setdiff1d(np.nan_to_num(flags), [0, 1]).tolist():
        raise ValueError(
            f"suggested must be true or false for each pair, but holds {quote(others)}."
            " Recode it as True and False, or as 1 and 0."
        )
    check_length(flags, n_pairs, "suggested must have one entry for each pair")
    return flags == 1


def read_judgements(judgements: Any, n_pairs: int) -> NDArray[Any]:
    """Give the ids as integers if they all are, and else with None for a blank."""
    if not are_integers(ids := numbers_in(judgements)):
        ids = as_ids(*read_column(judgements, "judgements").distinct())
    fix = "Repeat an answer's id for each of its pairs."
    check_length(ids, n_pairs, "judgements must have one id for each pair", fix)
    return ids


def read_raters(raters: Any, n_rows: int, row: str, rows: Any = slice(None)) -> Column:
    """Read who gave each of some answers, which a message calls a `row` each."""
    column = read_column(raters, "raters")
    check_length(column.codes, n_rows, f"raters must name one rater for each {row}")
    spellings: dict[Any, Any] = {}
    for name in (column := column.distinct(rows)).cells:
        if (other := spellings.setdefault(normal_form(name), name)) != name:
            raise ValueError(
                f"Raters {other!r} and {name!r} may be one person. Spell them alike "
                "if so, and otherwise give them names that differ by more."
            )
    return column


def number_raters(raters: NDArray[Any]) -> tuple[NDArray[Any], Positions]:
    """Give the raters in sorted order, and the position there of each pair's."""
    names, codes = column = read_column(raters, "raters").distinct()
    refuse_rows(column.blank(), "pair(s) have no rater", IF_NAMELESS)
    keys = [(0, n) if isinstance(n, int | float) else (1, str(n)) for n in names]
    order = sorted(range(len(names)), key=keys.__getitem__)
    return as_ids(names, order), np.argsort(order)[codes]


def as_ids(names: list[Any], codes: Any) -> NDArray[Any]:
    """Give the name for each code: integers if all the names are, and else objects."""
    is_small_integer = (type(name) is int and abs(name) < 2**63 for name in names)
    return np.fromiter(names, np.int64 if all(is_small_integer) else object)[codes]
