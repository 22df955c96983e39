"""`Pairs`: the items, and all that is known beside the answers."""

import sys
from collections.abc import Hashable, Iterable
from copy import copy
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._tables import marks
from .._tables.join import split_off_labels
from .._tables.sheets import is_sheet, join_table, read_marks, write_sheet
from .._utils import Mask, Positions, count_items, size_of
from .rounds import ids_of, join_rounds

_FOR_SINGLE_ITEMS = (
    "This step takes single items but was given Pairs. If it is a transformer, wrap "
    "this step in Pairwise, as in Pairwise(StandardScaler()). Bagging, RFE and their "
    "like cannot take pairs at all. In place of bagging, fit on pairs[rows] and "
    "average predict_proba; to choose columns, use "
    "skweak_pairs.inspection.permutation_importance."
)


class Pairs:
    """Pairs of items, held as the items and two positions for each pair.

    Items are neither copied nor repeated, so they can be anything that a
    transformer takes. Indexing selects pairs, which lets scikit-learn's splitters
    and searches work on them. A selection keeps the labels of its own items and of
    items that were in no pair, so no fold sees the label of a held-out item.

    Parameters
    ----------
    items : array, DataFrame, sparse matrix or list of shape (n_items, ...)
        Feature vectors, table rows, texts or images.
    index : array-like of int of shape (n_pairs, 2)
        Positions into `items` of each pair's first and second item. They are
        never pandas labels: to pair by label or id, use :meth:`from_frame`.
    raters : array-like of shape (n_pairs,), optional
        Who judged each pair, by any kind of id. A classifier then learns how far to
        trust each one. Spaces around a name do not count, and names that differ only
        by letter case or as 7 and "007" do are refused. Blanks must be gone by `fit`.
    labels : array-like of shape (n_items,), optional
        The true class of a few items, and NaN or None for the others. A binary
        classifier takes 1 or True for positive, and 0, -1 or False for negative. A
        labelled item need not be in a pair.
    suggested : array-like of bool of shape (n_pairs,), optional
        True for each pair that was not drawn at random, as
        :func:`~skweak_pairs.active.suggest_pairs` marks its own. If any is, the prior
        is that of all the `items`, and only the other pairs estimate the accuracy.
    judgements : array-like of shape (n_pairs,), optional
        An id for each pair, equal where one rater's pairs come from one answer, such
        as a ranking. Together they then count for no more than that answer tells. A
        blank is an answer of its own. The readers in :mod:`skweak_pairs.io` fill it in.

    Attributes
    ----------
    items, index : as above
        The items as given, and the positions as an array.
    raters, suggested, judgements : ndarray of shape (n_pairs,) or None
        With None for a blank id. If they were not given, the pairs are all random, and
        each is an answer of its own.
    labels : ndarray of shape (n_items,) or None
        Numbers with NaN where unknown, or names with None.

    Examples
    --------
    >>> from skweak_pairs import Pairs
    >>> pairs = Pairs(["good", "bad", "so-so"], [[0, 1], [2, 0]])
    >>> len(pairs), pairs[1:].index
    (2, array([[2, 0]]))
    """

    raters: NDArray[Any] | None = None
    labels: NDArray[Any] | None = None
    suggested: Mask | None = None
    judgements: NDArray[Any] | None = None
    # The rows that the ids of `judgements` were given for, shared by every selection.
    _whole: range | None = None
    # The column that `from_frame` joined by.
    _ids: Any = None
    # A fair sample of the items, once `Pairwise` has dropped some of the others.
    _pool: Positions | None = None
    # A number for each item, shared by those that were copies before `Pairwise`.
    _originals: Positions | None = None
    # A hash of each item as it was before `Pairwise`.
    _codes: NDArray[Any] | None = None
    # The pandas index of the comparisons that `from_frame` read.
    _row_labels: NDArray[Any] | None = None

    def __init__(
        self,
        items: Any,
        index: ArrayLike,
        *,
        raters: ArrayLike | None = None,
        labels: ArrayLike | None = None,
        suggested: ArrayLike | None = None,
        judgements: ArrayLike | None = None,
    ) -> None:
        has_rows = getattr(items, "shape", hasattr(items, "__getitem__"))
        if not has_rows or isinstance(items, str | dict | Pairs):
            raise TypeError(
                "items must be an array, DataFrame, sparse matrix or list with one "
                f"row for each item; got {type(items).__name__}."
            )
        self.items = items
        self.index = _check_index(index, count_items(items))
        if raters is not None:
            self.raters = marks.as_ids(*marks.read_raters(raters, len(self), "pair"))
        self.labels = None if labels is None else marks.read_labels(labels, items)
        if suggested is not None:
            self.suggested = marks.read_suggested(suggested, len(self))
        if judgements is not None:
            self.judgements = marks.read_judgements(judgements, len(self))
            self._whole = range(len(self))

    @classmethod
    def from_frame(
        cls,
        items: Any,
        comparisons: Any,
        *,
        first: Hashable,
        second: Hashable,
        id: Hashable | None = None,
        rater: Hashable | None = None,
        label: Hashable | None = None,
        suggested: Hashable | None = None,
        judgement: Hashable | None = None,
    ) -> "Pairs":
        """Join a table of comparisons to a table of items by id.

        Ids must be equal apart from Unicode form and spaces around them: 7 matches
        7.0, but "7" does not match 7. An unknown, missing or duplicated id is an
        error. Names of columns match in any letter case and spacing.

        A table from :meth:`to_frame`, known by its columns ``first``, ``second`` and
        ``suggested``, is read back as it left, even if a spreadsheet has since turned
        the id 007 into 7. Its `items` may also be an array or a list, in the order
        that they had then.

        Parameters
        ----------
        items : pandas or polars DataFrame, or pandas Series, of n_items rows
            One row for each item.
        comparisons : pandas or polars DataFrame of n_pairs rows
            One row for each judgement. A pair may recur, in either order.
        first, second : str
            The columns of `comparisons` that hold the two items' ids.
        id : str, optional
            The column of `items` that holds the ids; by default its pandas index.
            An id is no feature, so unless it is the only column it is left out of
            the pairs' ``items``, and with pandas becomes their index.
        rater, suggested, judgement : str, optional
            The columns of `comparisons` for the pairs' `raters`, `suggested` and
            `judgements`. For a table from :meth:`to_frame`, only `rater` needs naming.
        label : str, optional
            The column of `items` that holds a few true labels, and is blank for the
            other items. It is no feature either.

        Returns
        -------
        Pairs
            One pair for each row of `comparisons`, in order.

        Examples
        --------
        >>> import pandas as pd
        >>> from skweak_pairs import Pairs
        >>> items = pd.DataFrame({"sku": ["x", "y", "z"], "price": [3, 8, 5]})
        >>> asked = pd.DataFrame({"a": ["z", "x"], "b": ["x", "y"]})
        >>> pairs = Pairs.from_frame(items, asked, first="a", second="b", id="sku")
        >>> pairs.index.tolist(), list(pairs.items.columns)
        ([[2, 0], [0, 1]], ['price'])
        """
        items, labels = split_off_labels(items, label)
        known, index = join_table(items, comparisons, first, second, id)
        names = {"raters": rater, "suggested": suggested, "judgements": judgement}
        columns = read_marks(comparisons, is_sheet(comparisons, first, second), **names)
        pairs = cls(known.items, index, labels=labels, **columns)
        pairs._ids = None if id is None else known.ids
        if hasattr(comparisons, "iloc"):
            pairs._row_labels = comparisons.index.to_numpy()
        return pairs

    def to_frame(self, *, escape: bool = True) -> Any:
        """Give a table for the raters, which :meth:`from_frame` reads back.

        It holds no labels. Needs pandas, which comes with the ``sheets`` extra.

        Parameters
        ----------
        escape : bool, default=True
            Put an apostrophe before a text that a spreadsheet would run as a formula,
            and before an id that it would change beyond recovery, such as a date or one
            of 12 digits or more. Replace the control characters that no workbook can
            hold. Pass False if the table is not going to a spreadsheet.

        Returns
        -------
        pandas.DataFrame of n_pairs rows
            ``first`` and ``second`` hold the items' ids (the pandas index, or the
            column that `from_frame` joined by), or else their positions. Then come
            ``suggested``, ``rater`` and ``judgement_id`` if known, and each column of
            the items as ``first_...`` and ``second_...``. Texts in a list are the
            column ``item``. Images and sparse items are not written.

        Examples
        --------
        >>> import pandas as pd
        >>> from skweak_pairs import Pairs
        >>> items = pd.DataFrame({"text": ["=good", "bad"]}, index=["007", "008"])
        >>> Pairs(items, [[1, 0]]).to_frame()
          first second  suggested first_text second_text
        0   008    007      False        bad      '=good
        """
        return write_sheet(self, ids_of(self), escape)

    @classmethod
    def concat(cls, rounds: Iterable["Pairs"]) -> "Pairs":
        """Join rounds of pairs over the same items, in order.

        Parameters
        ----------
        rounds : list of Pairs
            Their labels are merged, and must not disagree. If only some rounds have
            raters, those of the others are blank. If rounds that were made apart use
            the same ids for their judgements, those are numbered afresh.

        Examples
        --------
        >>> from skweak_pairs import Pairs
        >>> texts = ["good", "bad", "so-so"]
        >>> later = Pairs(texts, [[2, 0]], suggested=[True])
        >>> Pairs.concat([Pairs(texts, [[0, 1]]), later]).suggested
        array([False,  True])
        """
        rounds = [] if isinstance(rounds, Pairs) else list(rounds)
        if not rounds or not all(isinstance(pairs, Pairs) for pairs in rounds):
            raise TypeError("concat takes a list of Pairs, as in Pairs.concat([a, b]).")
        joined = cls(**join_rounds(rounds))
        joined._ids = next((r._ids for r in rounds if r._ids is not None), None)
        joined._pool, joined._originals = rounds[0]._pool, rounds[0]._originals
        return joined

    @property
    def shape(self) -> tuple[int, ...]:
        """``(n_pairs, 2)``, followed by the shape of an item if it has one."""
        # ColumnTransformer touches nothing else before it fails with advice of its own.
        if sys._getframe(1).f_globals.get("__name__", "").startswith("sklearn.compose"):
            raise TypeError(_FOR_SINGLE_ITEMS)
        return (len(self), 2, *getattr(self.items, "shape", ())[1:])

    def __len__(self) -> int:
        return len(self.index)

    def __getitem__(self, key: Any) -> "Pairs":
        # scikit-learn asks for `pairs[rows, ...]`.
        if isinstance(key, tuple):
            if not all(_selects_all(part) for part in key[1:]):
                raise TypeError(
                    "Indexing Pairs selects whole pairs. For the items, use "
                    "pairs.items and pairs.index."
                )
            key = key[0]
        selected = copy(self)
        selected.index = self.index[key].reshape(-1, 2)
        for name in ("raters", "suggested", "judgements", "_row_labels"):
            if (values := getattr(self, name)) is not None:
                setattr(selected, name, values[:, None][key].ravel())
        if self.labels is not None:
            hidden = np.zeros(len(self.labels), dtype=bool)
            hidden[self.index], hidden[selected.index] = True, False
            selected.labels = self.labels.copy()
            selected.labels[hidden] = None
        return selected

    def __array__(self, dtype: Any = None, copy: Any = None) -> NoReturn:
        raise TypeError(_FOR_SINGLE_ITEMS)

    def __iter__(self) -> NoReturn:
        raise TypeError(_FOR_SINGLE_ITEMS)

    def __sizeof__(self) -> int:
        # Only what Dask knows to be large is sent to each worker just once.
        return sum(map(size_of, vars(self).values()))

    def __repr__(self) -> str:
        return f"Pairs(n_pairs={len(self)}, n_items={count_items(self.items)})"


def _selects_all(key: Any) -> bool:
    return key is Ellipsis or (isinstance(key, slice) and key == slice(None))


def _check_index(index: ArrayLike, n_items: int) -> Positions:
    positions = np.asarray(index)
    if positions.dtype == object:
        # pandas' nullable integers arrive as objects.
        positions = np.array(positions.tolist())
    if positions.ndim != 2 or positions.shape[1] != 2:
        raise ValueError(
            f"index must have shape (n_pairs, 2), got {positions.shape}. Build it "
            "with np.column_stack([first, second])."
        )
    kind = positions.dtype.kind
    if not (kind in "iu" or (kind == "f" and np.all(positions == np.floor(positions)))):
        raise ValueError(
            "index must hold integer positions into items, with none missing; got "
            f"{positions.dtype} values. To pair by id, use Pairs.from_frame."
        )
    if positions.size and (positions.min() < 0 or positions.max() >= n_items):
        negative = positions.min() < 0
        raise ValueError(
            f"index holds {positions.min() if negative else positions.max()}, which is "
            f"{'negative' if negative else 'past the items'}: positions run from 0 to "
            f"{n_items - 1}. To pair by id or pandas label, use Pairs.from_frame."
        )
    return positions.astype(np.intp, copy=False)
