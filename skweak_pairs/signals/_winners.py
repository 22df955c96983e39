"""Turning a column that says who won each pair into numbers."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._tables import normal_form, quote, read_column, refuse_rows
from .._tables.cells import IF_NA, Column, is_rounded
from .._tables.scales import is_several, read_step, refuse_lost_words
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
        _check_aligned(winners, first, second)
        words, (first_won, second_won) = ties, _match_ids(answers, *ids, ties)
    else:
        words = read_step(first, "first") + read_step(second, "second") + ties
        first_won, second_won = _match_sides(answers, *words)
    refuse_lost_words(words, answers, "winner")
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


def _match_sides(answers: Column, first: Any, second: Any, *ties: Any) -> list[Mask]:
    if first == second or first in ties or second in ties:
        raise ValueError(
            f"{second if second in ties else first!r} is repeated among first, second "
            "and tie. Give each answer one meaning, whatever its case and spacing."
        )
    refuse_rows(
        ~_says(answers, [first, second, *ties, None]),
        f"winner(s) are neither {first!r} nor {second!r}",
        f"{_IF_TIES_OR_BLANKS} If they are items' ids, pass the columns of ids "
        "themselves as first and second, not their names. If a side has several "
        "words, use RatingScaler(scale=[['left', 'A'], 'tie', ['right', 'B']]).",
        answers,
    )
    return [_says(answers, [side]) for side in (first, second)]


def _match_ids(
    answers: Column, first: Column, second: Column, ties: list[Any]
) -> tuple[Mask, Mask]:
    def first_of(rows: Mask) -> list[Any]:
        return [column.at(rows)[0] for column in (answers, first, second)]

    def refuse(wrong: Mask, problem: str, fix: str) -> None:
        if wrong.any():
            winner, a, b = first_of(wrong)
            raise ValueError(
                f"{wrong.sum()} winner(s) {problem}. At position {wrong.argmax()}, the "
                f"winner of {a!r} and {b!r} is {winner!r}. {fix}"
            )

    refuse(
        np.any([c.map(is_rounded, bool) for c in (answers, first, second)], axis=0),
        "cannot be matched, as ids that were read as floats may have lost digits",
        f"To keep them, {_READ_AS_TEXT}.",
    )
    first_won, second_won = _same_id(answers, first), _same_id(answers, second)
    won, tied = first_won | second_won, _says(answers, ties)
    lacks_id = (first.blank() != second.blank()) & ~won
    refuse(lacks_id, "belong to a pair that lacks an id", f"Drop those rows. {IF_NA}")
    if (unknown := ~(won | tied | answers.blank())).any():
        problem = f"are neither of their pair's ids: {quote(answers.at(unknown))}"
        refuse(unknown, problem, _advise_on_unknown(*first_of(unknown)))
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


def _advise_on_unknown(winner: Any, *ids: Any) -> str:
    for cell in ids:
        if normal_form(cell) == normal_form(winner):
            return f"Spell {winner!r} and {cell!r} alike if they are one item."
    return (
        f"Correct or drop those rows. {_IF_TIES_OR_BLANKS} If the answers name sides, "
        "give those in place of the ids, as in first='left', second='right' or "
        "first=1, second=2."
    )


def _check_aligned(winners: Any, first: Any, second: Any) -> None:
    """Rows are matched by position, which a sorted or filtered column would defeat."""
    if not len(winners) == len(first) == len(second):
        raise ValueError(
            f"first and second must hold one id for each winner; got {len(first)} and "
            f"{len(second)} for {len(winners)} winners. If they are lists of words for "
            "the sides, use RatingScaler(scale=[first, tie, second])."
        )
    indexes = [c.index for c in (winners, first, second) if hasattr(c, "iloc")]
    for other in indexes[1:]:
        if not other.equals(indexes[0]):
            row = np.argmax(other.map(str) != indexes[0].map(str))
            raise ValueError(
                f"The columns have different pandas indexes, from position {row} on, "
                "so their rows may not belong together. Take winners, first and second "
                "from one table, or pass .to_numpy() to match by position."
            )
