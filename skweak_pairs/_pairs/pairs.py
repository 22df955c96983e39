"""`Pairs`, and turning any accepted input into it."""

from collections.abc import Hashable
from typing import Any, NoReturn

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import sparse
from sklearn.utils import _safe_indexing

from .._utils import Positions
from .cells import quote
from .identity import identify
from .items import as_array, count_items, is_frame, item_rank
from .join import join_by_id, named_column
from .raters import read_raters


class Pairs:
    """Pairs of items, held as the items and two positions for each pair.

    Items are neither copied nor repeated, so they can be anything that a
    transformer takes. Indexing selects pairs, which lets scikit-learn's splitters
    and searches work on them.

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

    Attributes
    ----------
    items : array, DataFrame, sparse matrix or list of shape (n_items, ...)
        The items, as given.
    index : ndarray of shape (n_pairs, 2)
        The positions.
    raters : ndarray of shape (n_pairs,) or None
        The raters, with None for a blank.

    Examples
    --------
    >>> from skweak_pairs import Pairs
    >>> pairs = Pairs(["good", "bad", "so-so"], [[0, 1], [2, 0]])
    >>> len(pairs)
    2
    >>> pairs[1:].index
    array([[2, 0]])
    """

    # Pairs that were saved before format 4 have none.
    raters: NDArray[Any] | None = None

    def __init__(
        self, items: Any, index: ArrayLike, *, raters: ArrayLike | None = None
    ) -> None:
        if isinstance(items, str | dict | Pairs) or not getattr(
            items, "shape", hasattr(items, "__getitem__")
        ):
            raise TypeError(
                "items must be an array, DataFrame, sparse matrix or list with one "
                f"row for each item; got {type(items).__name__}."
            )
        self.items = items
        self.index = _check_index(index, count_items(items))
        self.raters = None if raters is None else read_raters(raters, len(self.index))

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
    ) -> "Pairs":
        """Join a table of comparisons to a table of items by id.

        Ids must be equal apart from Unicode form and spaces around them: 7 matches
        7.0, but "7" does not match 7. An unknown, missing or duplicated id is an
        error.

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
        rater : str, optional
            The column of `comparisons` that says who judged each pair.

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
        joined = join_by_id(items, comparisons, first, second, id)
        if rater is None:
            return cls(*joined)
        return cls(*joined, raters=named_column(comparisons, rater, "comparisons"))

    @property
    def shape(self) -> tuple[int, ...]:
        """``(n_pairs, 2)``, followed by the shape of an item if it has one."""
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
        selected = Pairs(self.items, self.index[key].reshape(-1, 2))
        if self.raters is not None:
            selected.raters = self.raters[:, None][key].ravel()
        return selected

    def __array__(self, dtype: Any = None, copy: Any = None) -> NoReturn:
        raise TypeError(
            "This step takes single items but was given Pairs: wrap this step in "
            "Pairwise, as in Pairwise(StandardScaler())."
        )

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
    whole = positions.dtype.kind in "iu" or (
        positions.dtype.kind == "f" and bool(np.all(positions == np.floor(positions)))
    )
    if not whole:
        raise ValueError(
            "index must hold integer positions into items, with none missing; got "
            f"{positions.dtype} values. To pair by id, use Pairs.from_frame."
        )
    if positions.size and (positions.min() < 0 or positions.max() >= n_items):
        negative = positions.min() < 0
        raise ValueError(
            f"index holds {positions.min() if negative else positions.max()}, which is "
            f"{'negative' if negative else 'past the items'}: positions into "
            f"{n_items} items run from 0 to {n_items - 1}. To pair by id or pandas "
            "label, use Pairs.from_frame."
        )
    return positions.astype(np.intp, copy=False)


def holds_pairs(X: Any, rank: int | None = None) -> bool:
    """Tell pairs from single items, by the `rank` of an item once that is known."""
    if isinstance(X, Pairs):
        return True
    if is_frame(X) or sparse.issparse(X):
        return False
    if rank is not None and item_rank(X) != rank + 1:
        return False
    sample = X[:1] if isinstance(X, list | tuple) else X
    array = as_array(sample)
    if array.ndim < 2 or array.shape[1] != 2:
        return False
    # Two columns of numbers are items with two features, not pairs of scalars.
    return array.ndim > 2 or all(isinstance(item, str) for item in array[:1].flat)


def text_pairs_advice(X: Any) -> str:
    """Give a sentence to end a message with, if a frame's rows may be pairs of texts.

    They may as well be items with two text fields, so only the user can say.
    """
    if not is_frame(X):
        return ""
    columns = zip(X.columns, np.asarray(X.head(100), dtype=object).T, strict=True)
    texts = [name for name, cells in columns if any(isinstance(c, str) for c in cells)]
    if len(texts) < 2:
        return ""
    if X.shape[1] == 2:
        which, frame = f"columns {texts[0]!r} and {texts[1]!r}", "frame"
    else:
        which, frame = f"two of the columns {quote(texts)}", "frame[[first, second]]"
    return (
        f" A frame is read as one item in each row. If {which} hold the two texts of "
        f"each pair, pass {frame}.to_numpy(), to a Pipeline that starts with a step "
        "such as Pairwise(TfidfVectorizer()). If they hold ids, use Pairs.from_frame."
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
            f"second], axis=1), or Pairs(items, index).{text_pairs_advice(X)}"
        )
    if item_rank(X) == 1:
        texts: dict[Hashable, int] = {}
        index = [[texts.setdefault(text, len(texts)) for text in pair] for pair in X]
        return Pairs(list(texts), np.reshape(index, (-1, 2)))
    array = as_array(X)
    items = array.reshape(2 * len(array), *array.shape[2:])
    return Pairs(items, np.arange(len(items)).reshape(-1, 2))


def with_items(X: Any, items: Any, index: Positions) -> Pairs:
    """Give the pairs of `X` over other items, keeping all that is known of each."""
    pairs = Pairs(items, index)
    pairs.raters = X.raters if isinstance(X, Pairs) else None
    return pairs


def used_items(items: Any, index: Positions) -> tuple[Any, Positions]:
    """Drop the items that `index` does not name, and renumber it."""
    used = np.zeros(count_items(items), dtype=bool)
    used[index] = True
    if used.all():
        return items, index
    rows = items.tocsr() if sparse.issparse(items) else items
    return _safe_indexing(rows, np.flatnonzero(used)), (np.cumsum(used) - 1)[index]


def distinct_index(X: Any) -> Positions:
    """Give the index of pairs. In an array, equal rows are one item."""
    pairs = as_pairs(X)
    return pairs.index if pairs is X else identify(pairs.items, pairs.index)
