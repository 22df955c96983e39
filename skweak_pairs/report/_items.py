"""Showing an item to a person."""

from base64 import b64encode
from io import BytesIO
from typing import Any

import numpy as np
from scipy import sparse

from .._pairs import Pairs, names_of
from .._utils import frame_arrays, is_frame, looks_like_image, read_image, used_items
from ..encoders import ImageEncoder

_THUMBNAIL, _MOST_FIELDS = (160, 160), 6


class Cards:
    """Gives an item's name, text, first fields and thumbnail, by its position."""

    def __init__(self, pairs: Pairs, model: Any) -> None:
        self._items, self._names = pairs.items, names_of(pairs)
        parts = getattr(model, "best_estimator_", model).get_params().values()
        # A text that only looks like a path must not bring a file into the page.
        self._encoder = next((p for p in parts if isinstance(p, ImageEncoder)), None)

    def __getitem__(self, position: int) -> dict[str, Any]:
        one = used_items(self._items, np.array([position]))[0]
        if is_frame(one):
            cells = [column[0] for column in frame_arrays(one)]
            fields = list(zip(one.columns, cells, strict=True))
            item: Any = next(filter(looks_like_image, cells), None)
            item, fields = (cells[0], []) if len(cells) == 1 else (item, fields)
        else:
            item, fields = None if sparse.issparse(one) else next(iter(one)), []
            if np.ndim(item) == 1 and len(item) <= _MOST_FIELDS:
                fields = [(f"column {n}", cell) for n, cell in enumerate(item)]
        is_image = np.ndim(item) in (2, 3) or (self._encoder and item is not None)
        text = _brief(item) if item is not None and np.ndim(item) == 0 else ""
        return {
            "name": "" if (name := str(self._names[position])) == text else name,
            "text": text,
            "fields": [(key, _brief(cell)) for key, cell in fields[:_MOST_FIELDS]],
            "image": self._thumbnail(item) if is_image else "",
        }

    def _thumbnail(self, item: Any) -> str:
        if self._encoder:
            item = self._encoder._located(item)
        elif (item := np.asarray(item)).dtype != np.uint8:
            item = (1.0 * item - item.min()) / (np.ptp(1.0 * item) or 1)
        try:
            image = read_image(item)
        except ValueError:  # an array of something else
            return ""
        image.thumbnail(_THUMBNAIL)
        image.save(file := BytesIO(), "JPEG", quality=80)
        return b64encode(file.getvalue()).decode()


def _brief(cell: Any) -> str:
    return f"{cell:.5g}" if isinstance(cell, float | np.floating) else str(cell)
