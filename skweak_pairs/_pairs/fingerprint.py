"""A number that stands for the content of pairs, the same in every process."""

from contextlib import suppress
from datetime import date
from hashlib import sha256
from numbers import Number
from typing import Any
from zlib import crc32

import joblib
import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._utils import blocks, frame_arrays, is_frame, item_rank, used_items

Codes = NDArray[np.uint64]


def fingerprint(pairs: Any) -> int:
    """Hash the items of each pair in turn, however they are numbered.

    Numbers count to single precision, whether in an array, a frame or a sparse matrix.
    """
    items, index = used_items(pairs.items, pairs.index)
    codes = item_codes(items)[index].astype("<u8")
    return int.from_bytes(sha256(codes.tobytes()).digest())


def item_codes(items: Any) -> Codes:
    """Hash each item."""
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
    array = stack(items)
    parts = (array[block].reshape(-1, array[:1].size) for block in blocks(array))
    weights = _weights(array[:1].size)
    return np.concatenate([_cell_codes(part) @ weights for part in parts])


def stack(items: Any) -> NDArray[Any]:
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
    codes = [crc32(as_bytes(cell)) for cell in cells.flat]
    return np.array(codes, dtype=np.uint64).reshape(cells.shape)


def as_bytes(cell: Any) -> bytes:
    """Give the content of any cell."""
    if isinstance(cell, np.ndarray) and not cell.dtype.hasobject:
        return cell.tobytes()
    # Other objects may print as their address.
    is_plain = cell is None or isinstance(cell, str | Number | date | np.generic)
    return (str(cell) if is_plain else joblib.hash(cell)).encode(errors="replace")
