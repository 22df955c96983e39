"""Knowing items by their content: which are copies of one, and a hash of each."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from hashlib import sha256
from itertools import pairwise
from numbers import Number
from typing import Any
from zlib import crc32

import joblib
import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from .._tables import fold
from .._utils import (
    Positions,
    as_matrix,
    blocks,
    factorise,
    frame_arrays,
    is_frame,
    item_rank,
    used_items,
)
from .columns import occupied

Codes = NDArray[np.uint64]

# With fewer distinct items, new ones are mostly repeats.
FEW_ITEMS = 50
# Equal rows arise by chance once they fill one in this many of the possible rows.
_CROWDED = 10
_SAMPLED_ROWS = 200


def identify(items: Any, index: Positions) -> Positions:
    """Rewrite `index` so that equal rows of numbers, dense or CSR, share a position."""
    positions, inverse = np.unique(index, return_inverse=True)
    doubtful = np.ones(len(positions), dtype=bool)
    if isinstance(items, np.ndarray) and items.dtype.kind == "f" and items.size:
        # Of measurements, one value mostly tells a row from all the others.
        leading = items[(positions, *[0] * (items.ndim - 1))]
        _, groups, counts = np.unique(leading, return_inverse=True, return_counts=True)
        doubtful = counts[groups] > 1
    compared = positions[doubtful]
    codes = factorise(list(_row_hashes(items, compared)))[1]
    positions[doubtful] = compared[np.unique(codes, return_index=True)[1]][codes]
    return positions[inverse].reshape(index.shape)


def _row_hashes(items: Any, positions: Positions) -> Iterator[int]:
    # Hashes stand in for the rows, which may not fit in memory.
    if sparse.issparse(items):
        rows = items[positions]
        rows.sum_duplicates()
        rows.eliminate_zeros()
        for a, b in pairwise(rows.indptr):
            yield hash(rows.indices[a:b].tobytes() + rows.data[a:b].tobytes())
        return
    for block in blocks(items, len(positions)):
        rows = np.asarray(items[positions[block]])
        if rows.dtype.kind == "f":
            rows += 0.0  # makes -0.0 equal to 0.0
        yield from (hash(row.tobytes()) for row in rows)


def merge_copies(items: Any, index: Positions, originals: Any = None) -> Positions:
    """Rewrite `index` so that copies of an item share a number.

    Copies are equal rows, with texts taken up to spacing, letter case and Unicode form,
    and items with the same entry in `originals`. Where the features are so coarse that
    unrelated items are often equal, only the same position is the same item.
    """
    table = _comparable(items)
    merged = identify(table, index)
    if not np.array_equal(merged, index) and _are_coarse(table, merged):
        merged = index
    if originals is None:
        return merged
    # A copy of a copy is one too, whichever of the two rules made each.
    ends = merged.ravel(), len(originals) + originals[index].ravel()
    graph = sparse.coo_array((np.ones(index.size, bool), ends), [ends[1].max() + 1] * 2)
    return connected_components(graph, directed=False)[1][merged].astype(np.intp)


def originals_of(items: Any) -> Positions | None:
    """Number the copies among items that hold text, before an encoder hides them."""
    if sparse.issparse(items) or item_rank(items) > 1:
        return None
    if is_frame(items) and not any(map(_is_respelt, frame_arrays(items))):
        return None  # equal rows will still be equal, and large tables are common
    if not is_frame(items) and _stack(items).dtype.kind not in "OTU":
        return None
    positions = np.arange(len(items))
    merged = merge_copies(items, positions[:, None]).ravel()
    return None if np.array_equal(merged, positions) else merged


def _is_respelt(cells: NDArray[Any]) -> bool:
    texts = {c for c in cells if isinstance(c, str)} if cells.dtype.kind in "OU" else ()
    return len(set(map(fold, texts))) < len(texts)


def recurring_items(items: Any, index: Positions) -> Positions:
    """Take copies for one item if `index` itself repeats none, as in an array."""
    if np.bincount(index.ravel()).max() > 1:
        return index
    table = _comparable(items)
    merged = identify(table, index)
    return index if _meet_equals(merged) and _are_coarse(table, merged) else merged


def are_names(items: Any, used: Positions) -> bool:
    """Whether the features only say which item it is, as rows of an identity do."""
    some = as_matrix(items[used[:_SAMPLED_ROWS]])
    are_flags = (some != 0).sum() == (some == 1).sum() == some.shape[0]
    return bool(are_flags and some.sum(axis=1).max() == some.sum(axis=0).max() == 1)


def _meet_equals(merged: Positions) -> bool:
    """Say if equal rows meet as by chance. Few compare an item with itself."""
    by_chance = np.sum((np.bincount(merged.ravel()) / merged.size) ** 2)
    return bool(np.mean(merged[:, 0] == merged[:, -1]) > by_chance / 4)


def _are_coarse(table: Any, merged: Positions) -> bool:
    """Say if equal rows are more likely unrelated items than copies.

    That takes columns with few combinations of values, and two of three further signs.
    """
    if table.ndim == 1:  # whole texts or files
        return False
    distinct = np.flatnonzero(np.bincount(merged.ravel()))
    some = distinct[:: -(-len(distinct) // _SAMPLED_ROWS)]
    rows = occupied(table, some)[1].toarray() if sparse.issparse(table) else table[some]
    # For each column, the chance that two of the distinct rows agree in it.
    values = np.sort(np.nan_to_num(as_matrix(rows)), axis=0)
    is_new = np.insert(values[1:] != values[:-1], 0, True, axis=0)
    places = np.arange(len(some))[:, None]
    runs = places - np.maximum.accumulate(places * is_new)
    agreement = (2 * runs + 1).sum(axis=0) / len(some) ** 2
    if agreement.prod() * _CROWDED * len(distinct) < 1:
        return False
    # A column of names, or a flag for each name, tells the items apart.
    has_names = is_new.all(axis=0).any() or np.sum(agreement < 1) >= len(some)
    return sum([not has_names, _meet_equals(merged), len(distinct) < FEW_ITEMS]) >= 2


def _comparable(items: Any) -> Any:
    """Give numbers that are equal where the items' cells read the same."""
    if sparse.issparse(items):
        return items.tocsr()
    if is_frame(items):
        return np.column_stack([_numbered(column) for column in frame_arrays(items)])
    return _numbered(_stack(items))


def _numbered(cells: NDArray[Any]) -> NDArray[Any]:
    if cells.dtype.kind not in "OSTU":
        return cells.view(np.int64) if cells.dtype.kind in "mM" else cells
    keys = [c if isinstance(c, str) else _as_bytes(c) for c in cells.ravel().tolist()]
    distinct, codes = factorise(keys)
    folded = [fold(key) if isinstance(key, str) else key for key in distinct]
    return factorise(folded)[1][codes].reshape(cells.shape)


def fingerprint(pairs: Any) -> int:
    """Hash the items of each pair in turn, however they are numbered.

    Numbers count to single precision, whether in an array, a frame or a sparse matrix.
    """
    items, index = used_items(pairs.items, pairs.index)
    codes = item_codes(items)[index].astype("<u8")
    return int.from_bytes(sha256(codes.tobytes()).digest())


def item_codes(items: Any) -> Codes:
    """Hash each item, alike in every process."""
    if sparse.issparse(items):
        rows = sparse.csr_array(items, copy=True)
        rows.sum_duplicates()
        rows.data = _cell_codes(rows.data)
        return rows @ _weights(rows.shape[1])
    if is_frame(items):
        codes = np.zeros(len(items), dtype=np.uint64)
        columns = frame_arrays(items)
        for weight, column in zip(_weights(items.shape[1]), columns, strict=True):
            codes += weight * _cell_codes(column)
        return codes
    array = _stack(items)
    parts = (array[block].reshape(-1, array[:1].size) for block in blocks(array))
    weights = _weights(array[:1].size)
    return np.concatenate([_cell_codes(part) @ weights for part in parts])


def _stack(items: Any) -> NDArray[Any]:
    """Give items as an array, of objects if they differ in shape."""
    if not isinstance(items, list | tuple):
        return np.asarray(items)
    if item_rank(items):
        with suppress(ValueError):  # The items differ in shape.
            return np.asarray(items)
    return np.fromiter(items, object)


def _weights(n_cells: int) -> Codes:
    """Give each place in an item an odd multiplier. The sums wrap around."""
    return np.random.PCG64(0).random_raw(n_cells) | np.uint64(1)


def _cell_codes(cells: NDArray[Any]) -> Codes:
    if cells.dtype.kind in "biuf":
        # Rounding hides the last digits, in which machines differ.
        with np.errstate(over="ignore"):
            rounded = np.nan_to_num(cells.astype(np.float32) + 0, nan=-1e38)
        return rounded.view(np.uint32).astype(np.uint64)
    codes = [crc32(_as_bytes(cell)) for cell in cells.flat]
    return np.array(codes, dtype=np.uint64).reshape(cells.shape)


def _as_bytes(cell: Any) -> bytes:
    if isinstance(cell, np.ndarray) and not cell.dtype.hasobject:
        return cell.tobytes()
    # Other objects may print as their address.
    is_plain = cell is None or isinstance(cell, str | Number | date | np.generic)
    return (str(cell) if is_plain else joblib.hash(cell)).encode(errors="replace")
