"""The readers of pairs, rankings and best-worst answers."""

from collections.abc import Hashable, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from .._pairs import Pairs
from .._utils import Floats, Mask, check_choice
from ..signals import RatingScaler
from ._choices import BLANK, read_choice, usual_words
from ._table import Table

_IF_NA = "If pandas took an id such as NA for a blank, pass the path of the file."
_SAME_OR_NOT = [["different", "no", "false", 0], ["same", "yes", "true", 1]]


def read_pairs(
    source: Any,
    *,
    first: Hashable,
    second: Hashable,
    answer: Hashable,
    scale: Any = None,
    signal: str = "difference",
    rater: Hashable | None = None,
    items: Any = None,
    id: Hashable | None = None,
    **options: Any,
) -> tuple[Pairs, Floats]:
    """Read a table with two items and an answer in each row.

    Columns are named in any letter case and spacing. Each item is stored once, whatever
    its Unicode form or the spaces around it. Rows with no answer are dropped, with a
    warning that counts them. A cell that could mean two things, or neither, is an error
    that gives its row: as a spreadsheet numbers a file's, or by a DataFrame's index.

    Parameters
    ----------
    source : pandas or polars DataFrame, or path
        The answers. A path is of a CSV, TSV, Excel, JSON Lines or Parquet file, and
        needs the ``sheets`` extra.
    first, second : str
        The columns of the two items, which hold texts, names or paths, or else ids.
    answer : str
        The column of the answers. With no `scale` it holds the item that won, the name
        of its column, or a usual word: left or right, a or b, first or second, model_a
        or model_b, and tie, draw or equal.
    scale : (low, high) or list of answers, optional
        The ratings or words, in order, as for
        :class:`~skweak_pairs.signals.RatingScaler`.
    signal : {"difference", "similarity"}, default="difference"
        What was asked. With no `scale`, a similarity is same or different, yes or no,
        true or false, or 1 or 0.
    rater : str, optional
        The column that says who answered.
    items : DataFrame, Series, path or array-like of n_items rows, optional
        The items, if the cells hold only their ids. Those are positions into an array
        or a list.
    id : str, optional
        The column of `items` that holds the ids; by default its pandas index. It is no
        feature, as in :meth:`Pairs.from_frame <skweak_pairs.Pairs.from_frame>`.
    **options : dict
        For pandas' reader of the file, such as `encoding`, `skiprows` or `sheet_name`.

    Returns
    -------
    pairs : Pairs
        One pair for each row with an answer, in order.
    y : ndarray of shape (n_pairs,)
        From -1 where the first item won to +1 where the second did, or for a similarity
        from 0 to 1.

    Examples
    --------
    >>> from io import StringIO
    >>> from skweak_pairs.io import read_pairs
    >>> file = StringIO("Left;Right;Winner\\ntea;milk;milk\\nmilk;007;left")
    >>> pairs, y = read_pairs(file, first="left", second="right", answer="winner")
    >>> pairs.items, y
    (['tea', 'milk', '007'], array([ 1., -1.]))
    """
    check_choice(signal, "signal", ["difference", "similarity"])
    table = Table(source, [first, second], [answer, rater], options)
    with table.naming_rows():
        if scale is None and signal == "difference":
            fix = " For ratings, codes or other words, list them in order as scale."
            seats = read_choice(table, answer, usual_words(first, second), fix)
            y = np.array([-1, 1, 0, np.nan])[seats]  # TIE is -2, and BLANK -1
        else:
            ratings, point = table[answer], options.get("decimal", ".")
            if point != "." and ratings.dtype.kind == "O":
                in_number = rf"(?<=\d){point}(?=\d+\s*$)"
                ratings = ratings.str.replace(in_number, ".", regex=True)
            scale = _SAME_OR_NOT if scale is None else scale
            y = RatingScaler(signal, scale=scale).fit_transform(ratings)
        answered = ~np.isnan(y)
        table.refuse(
            answered & ~table.is_shown.all(axis=0),
            "an answer but no item on one side",
            f"Fill in or drop them. {_IF_NA}",
        )
        pairs, _ = table.pairs({(0, 1): answered}, rater, items, id)
    return pairs, y[answered]


def read_rankings(
    source: Any,
    *,
    ranked: Sequence[Hashable],
    rater: Hashable | None = None,
    items: Any = None,
    id: Hashable | None = None,
    **options: Any,
) -> tuple[Pairs, Floats]:
    """Read a table with a ranking in each row, such as a chosen and a rejected text.

    A ranking becomes all the pairs of its items, which count as that one answer. A row
    of fewer than two items is no answer. Otherwise this reads as :func:`read_pairs`.

    Parameters
    ----------
    source : pandas or polars DataFrame, or path
        The answers.
    ranked : list of str
        The columns of the items, best first. The later cells of a row may be blank.
    rater, items, id, options : optional
        As for :func:`read_pairs`.

    Returns
    -------
    pairs : Pairs
        With the better item first, and the position of its row as ``judgements``.
    y : ndarray of shape (n_pairs,)
        -1 throughout.

    Examples
    --------
    >>> from io import StringIO
    >>> from skweak_pairs.io import read_rankings
    >>> file = StringIO("1st,2nd,3rd\\ntea,milk,soda\\nmilk,tea,")
    >>> pairs, y = read_rankings(file, ranked=["1st", "2nd", "3rd"])
    >>> pairs.judgements
    array([0, 0, 0, 1])
    """
    table = Table(source, _several(ranked, "ranked"), [rater], options)
    table.refuse_second_header()
    is_shown = table.is_shown
    table.refuse(
        (is_shown[1:] & ~is_shown[:-1]).any(axis=0),
        "a blank before a ranked item",
        f"Fill it in, or move the later items up. {_IF_NA}",
    )
    _refuse_repeats(table, is_shown[1])
    wanted = {(a, b): is_shown[b] for a, b in combinations(range(len(is_shown)), 2)}
    return _by_answer(*table.pairs(wanted, rater, items, id))


def read_best_worst(
    source: Any,
    *,
    shown: Sequence[Hashable],
    best: Hashable,
    worst: Hashable | None = None,
    rater: Hashable | None = None,
    items: Any = None,
    id: Hashable | None = None,
    **options: Any,
) -> tuple[Pairs, Floats]:
    """Read a table with the best and the worst of several items in each row.

    The best beats each other item, and each of the rest beats the worst. Those pairs
    count as one answer. Otherwise this reads as :func:`read_pairs`.

    Parameters
    ----------
    source : pandas or polars DataFrame, or path
        The answers.
    shown : list of str
        The columns of the items. A row may leave some blank.
    best : str
        The column that holds the best of the row's items, or the name of its column.
    worst : str, optional
        The same for the worst. Without it, an answer is a choice of one among several.
        A row that has only one of the two gives the pairs of that one.
    rater, items, id, options : optional
        As for :func:`read_pairs`.

    Returns
    -------
    pairs, y : Pairs and ndarray of shape (n_pairs,)
        As :func:`read_rankings` gives.

    Examples
    --------
    >>> from io import StringIO
    >>> from skweak_pairs.io import read_best_worst
    >>> file = StringIO("a,b,c,d,most,least\\ntea,milk,soda,gin,milk,gin")
    >>> read_best_worst(file, shown=list("abcd"), best="most", worst="least")[0]
    Pairs(n_pairs=5, n_items=4)
    """
    table = Table(source, _several(shown, "shown"), [best, worst, rater], options)
    top, is_shown, last = read_choice(table, best, {}), table.is_shown, len(shown) - 1
    end = np.full_like(top, BLANK) if worst is None else read_choice(table, worst, {})
    has_top, has_end = top != BLANK, end != BLANK
    _refuse_repeats(table, has_top | has_end)
    is_wrong = has_top & (top == end)
    for seat, is_filled in enumerate(is_shown):
        is_wrong |= ~is_filled & ((top == seat) | (end == seat))
    problem = "one item as both the best and the worst, or a blank as either"
    table.refuse(is_wrong, problem, "Correct or drop them.")
    table.move(top := top.clip(0), 0)
    table.move(np.where(has_end, np.where(end, end, top), last), last)
    wanted = {
        (a, b): is_shown[a] & is_shown[b] & (has_top & (a == 0) | has_end & (b == last))
        for a, b in combinations(range(last + 1), 2)
        if a == 0 or b == last
    }
    return _by_answer(*table.pairs(wanted, rater, items, id))


def _several(names: Any, what: str) -> list[Hashable]:
    if isinstance(names, str | set) or not np.iterable(names) or len(list(names)) < 2:
        raise ValueError(f"{what} must list two or more columns; got {names!r}.")
    return list(names)


def _refuse_repeats(table: Table, answered: Mask) -> None:
    codes, is_shown = table.shown.codes, table.is_shown
    repeats = np.zeros_like(answered)
    for seat in range(1, len(codes)):
        repeats |= (codes[:seat] == codes[seat]).any(axis=0) & is_shown[seat]
    table.refuse(repeats & answered, "an item twice", "Correct or drop them.")


def _by_answer(pairs: Pairs, rows: Any) -> tuple[Pairs, Floats]:
    pairs.judgements, pairs._whole = rows, range(len(rows))
    return pairs, np.full(len(rows), -1.0)
