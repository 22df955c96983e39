"""Turning a column that says who won each pair into numbers."""

from itertools import combinations
from typing import Any

import numpy as np
from narwhals.dependencies import is_pandas_like_dataframe, is_pandas_like_series
from numpy.typing import ArrayLike

from .._tables import Column, is_rounded, normal_form, quote, read_column
from .._tables.scales import (
    READ_AS_BLANK,
    is_several,
    read_step,
    refuse_if_read_as_blank,
)
from .._utils import Floats, Mask

_READ_AS_TEXT = "read the ids and the winners as text (dtype=str in pandas.read_csv)"
_IF_TIES_OR_BLANKS = (
    "If they mean a tie, list them as tie=[...]; if no answer, blank them (na_values= "
    "in pandas.read_csv)."
)


def encode_winners(
    winners: ArrayLike, *, first: Any, second: Any, tie: Any = None
) -> Floats:
    """Turn a column that names each pair's winner, by id or by side, into ``y``.

    Ids match as in :meth:`Pairs.from_frame <skweak_pairs.Pairs.from_frame>`, and a text
    also matches the number that it spells, since one "tie" makes a whole column text.
    Words for sides and ties match whatever their letter case and spacing. An answer
    that has no meaning in its row, or more than one, is an error.

    Parameters
    ----------
    winners : array-like of shape (n,)
        One answer for each judgement.
    first, second : array-like of shape (n,), or str or number
        What `winners` holds when that item won: either the two columns of ids, row by
        row, or one word or code for each side, such as "left" and "right".
    tie : str, number or list of them, optional
        The answers that mean a tie. By default there are none.

    Returns
    -------
    ndarray of shape (n,)
        -1 where the first item won, +1 where the second did, 0 for a tie and NaN for a
        blank.

    See Also
    --------
    RatingScaler : For graded answers, and for several words for one side.

    Examples
    --------
    >>> from skweak_pairs.signals import encode_winners
    >>> a, b = [7, 8, 9, 7], [8, 9, 7, 9]
    >>> encode_winners(["8", "8", "tie", None], first=a, second=b, tie="tie")
    array([ 1., -1.,  0., nan])
    >>> sides = ["Left", "right", "both bad"]
    >>> encode_winners(sides, first="left", second="right", tie=["tie", "both bad"])
    array([-1.,  1.,  0.])
    """
    if is_several(first) != is_several(second):
        raise ValueError(
            "first and second must both be columns of ids, or both be one word for a "
            f"side; got {type(first).__name__} and {type(second).__name__}."
        )
    no_ties = tie is None or (is_several(tie) and not len(tie))
    ties = [] if no_ties else read_step(tie, "tie")
    answers = read_column(winners, "winners")
    if is_several(first):
        ids = read_column(first, "first"), read_column(second, "second")
        _check_lengths(answers, *ids)
        _check_indexes(winners=winners, first=first, second=second)
        first_won, second_won = _match_ids(answers, *ids, ties)
        words = ties
    else:
        sides = read_step(first, "first") + read_step(second, "second")
        first_won, second_won = _match_sides(answers, *sides, ties=ties)
        words = sides + ties
    if lost := [w for w in READ_AS_BLANK & {*words} if not _says(answers, [w]).any()]:
        refuse_if_read_as_blank(f"No winner is {min(lost)!r}", answers.blank())
    y = np.subtract(second_won, first_won, dtype=np.float64)
    y[answers.blank()] = np.nan
    return y


def _says(answers: Column, words: list[Any]) -> Mask:
    """Tell which rows hold one of these words, in any letter case and spacing."""
    return answers.map(lambda cell: normal_form(cell) in words, bool)


def _same_id(a: Column, b: Column) -> Mask:
    """Texts must be equal, but one also matches the number that it spells."""
    codes: dict[Any, int] = {}

    def code(cell: Any) -> int:
        return codes.setdefault(cell, len(codes))

    def number(cell: Any) -> int:
        key = normal_form(cell)
        return code(cell if isinstance(key, str) or is_rounded(key) else key)

    ours, theirs = a.map(code, np.int32), b.map(code, np.int32)
    same = ours == theirs
    for side, other in ((a, theirs), (b, ours)):
        if any(isinstance(cell, str) for cell in side.cells):
            same |= side.map(number, np.int32) == other
    return same & ~a.blank()


def _match_sides(
    answers: Column, first: Any, second: Any, *, ties: list[Any]
) -> tuple[Mask, Mask]:
    if first == second or first in ties or second in ties:
        raise ValueError(
            f"{second if second in ties else first!r} is repeated among first, second "
            "and tie. Give each answer one meaning; letter case and spacing do not "
            "tell answers apart."
        )
    first_won, second_won = _says(answers, [first]), _says(answers, [second])
    unknown = ~(first_won | second_won | _says(answers, ties) | answers.blank())
    if unknown.any():
        raise ValueError(
            f"{unknown.sum()} winner(s) are neither {first!r} nor {second!r}: "
            f"{quote(answers.at(unknown))} (the first at position {unknown.argmax()}). "
            f"{_IF_TIES_OR_BLANKS} If they are items' ids, pass the columns of ids "
            "themselves as first and second, not their names. If a side has several "
            "words, use RatingScaler(scale=[['left', 'A'], 'tie', ['right', 'B']])."
        )
    return first_won, second_won


def _match_ids(
    answers: Column, first: Column, second: Column, ties: list[Any]
) -> tuple[Mask, Mask]:
    def refuse(wrong: Mask, problem: str, fix: str) -> None:
        if wrong.any():
            row = wrong.argmax()
            winner, a, b = (column.at([row])[0] for column in (answers, first, second))
            raise ValueError(
                f"{wrong.sum()} winner(s) {problem}. At position {row}, the winner of "
                f"{a!r} and {b!r} is {winner!r}. {fix}"
            )

    refuse(
        answers.map(is_rounded, bool)
        | first.map(is_rounded, bool)
        | second.map(is_rounded, bool),
        "cannot be matched, as ids that were read as floats may have lost digits",
        f"To keep them, {_READ_AS_TEXT}.",
    )
    first_won, second_won = _same_id(answers, first), _same_id(answers, second)
    won, tied = first_won | second_won, _says(answers, ties)
    refuse(
        (first.blank() != second.blank()) & ~won,
        "belong to a pair that lacks an id",
        "Drop those rows. If an id such as NA was taken for a blank, pass "
        "keep_default_na=False to pandas.read_csv.",
    )
    if (unknown := ~(won | tied | answers.blank())).any():
        refuse(
            unknown,
            f"are neither of their pair's ids: {quote(answers.at(unknown))}",
            _advise_on_unknown(unknown.argmax(), answers, first, second),
        )
    refuse(
        first_won & second_won,
        "match both ids of their pair, so the side that won is unknown",
        "Drop the rows that pair an item with itself. If the file tells the two apart, "
        f"as with 7 and 007, {_READ_AS_TEXT}.",
    )
    refuse(
        won & tied,
        "could mean an item of their pair or a tie",
        "Rename that item, or mark ties with a word that is no id. If there are no "
        "such ties, leave the word out of tie.",
    )
    return first_won, second_won


def _advise_on_unknown(row: np.intp, answers: Column, *ids: Column) -> str:
    winner = answers.at([row])[0]
    for cell in (column.at([row])[0] for column in ids):
        if normal_form(cell) == normal_form(winner):
            return f"Spell {winner!r} and {cell!r} alike if they are one item."
    return (
        f"Correct or drop those rows. {_IF_TIES_OR_BLANKS} If the answers name sides, "
        "give those in place of the ids, as in first='left', second='right' or "
        "first=1, second=2."
    )


def _check_lengths(answers: Column, first: Column, second: Column) -> None:
    n_answers, n_first, n_second = (len(c.codes) for c in (answers, first, second))
    if not n_answers == n_first == n_second:
        raise ValueError(
            f"first and second must hold one id for each winner; got {n_first} and "
            f"{n_second} for {n_answers} winners. Take all three from one table. "
            "If they are lists of words for the sides, use RatingScaler(scale=[first, "
            "tie, second])."
        )


def _check_indexes(**columns: Any) -> None:
    """Rows are matched by position, which a sorted or filtered column would defeat."""
    indexes = {
        name: column.index
        for name, column in columns.items()
        if is_pandas_like_series(column) or is_pandas_like_dataframe(column)
    }
    for (name, index), (other_name, other) in combinations(indexes.items(), 2):
        if not index.equals(other):
            row = np.argmax(index.map(str) != other.map(str))
            raise ValueError(
                f"{name} and {other_name} have different pandas indexes, from position "
                f"{row} on, so their rows may not belong together. Take all three "
                "columns from one table, or pass .to_numpy() to match by position."
            )
