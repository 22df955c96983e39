"""A table of answers on its way to `Pairs`, with errors that name its rows."""

import re
from collections.abc import Hashable, Iterator
from contextlib import contextmanager
from os import PathLike
from typing import Any

import numpy as np

from .._pairs import Pairs
from .._tables import (
    Catalogue,
    as_ids,
    column_name,
    is_sheet,
    locate,
    named_column,
    quote,
    read_column,
    read_items,
    read_raters,
    refuse_unused_id_column,
)
from .._utils import Positions, is_frame, kept_items, used_items, warn
from ._files import read_file, refuse_title

# The options that say how a file is written, and so hold for a file of items too.
_OF_FORMAT = {"encoding", "decimal", "thousands"}


class Table:
    """Reads the `shown` items of each row, as a `Column` with a code for each cell."""

    def __init__(
        self, source: Any, shown: list[Any], others: list[Any], options: dict[str, Any]
    ) -> None:
        names = [name for name in (*shown, *others) if name is not None]
        self._name, self._options = "The table", options
        if isinstance(source, str | PathLike) or hasattr(source, "read"):
            self._name = str(getattr(source, "name", source))
            source = read_file(source, names, options)
        elif not is_frame(source) or options:
            raise TypeError(
                "source must be a path, or with no options a pandas or polars "
                f"DataFrame; got {type(source).__name__} and {list(options)}."
            )
        self._frame = source
        self._rows = source.index if hasattr(source, "iloc") else np.arange(len(source))
        self.names = [column_name(source, name) for name in names]
        if not set(self.names) <= set(source.columns):
            refuse_title(source, names, "the table", {})
        if len(set(self.names)) < len(names):
            raise ValueError(f"Each column can have only one part, but got {names}.")
        try:
            self.shown = read_items([self[name] for name in shown])
        except (TypeError, NotImplementedError) as error:
            raise ValueError(
                f"Each cell of {shown} must be a text, a name or an id ({error}). Join "
                "a list, such as a chat's messages, into one text first."
            ) from error
        self.is_shown: Any = ~self.shown.blank()

    def __getitem__(self, name: Hashable) -> Any:
        return named_column(self._frame, name, self._name)

    @contextmanager
    def naming_rows(self) -> Iterator[None]:
        """Give the table's own rows in errors, in place of positions."""
        try:
            yield
        except ValueError as error:
            message = re.sub(
                r"(?<=first )at position (\d+)(?=[).])",
                lambda found: f"in row {self._rows[int(found[1])]}",
                str(error),
            )
            raise ValueError(message) from None

    def refuse(self, wrong: Any, problem: str, fix: str, answers: Any = None) -> None:
        """Raise if any row is `wrong`, and show the first."""
        if wrong.any():
            row = wrong.argmax()
            held = quote(map(_short, self.shown.at((slice(None), row))), 8)
            if answers is not None:
                held += f" and the answer {_short(answers.to_list()[row])!r}"
            raise ValueError(
                f"{self._name} has {wrong.sum()} row(s) with {problem}. The first is "
                f"row {self._rows[int(row)]}, with {held}. {fix}"
            )

    def refuse_second_header(self) -> None:
        """Raise if a few rows hold the columns' names, which no other row does."""
        names = {str(name).strip() for name in self._frame.columns}
        # A pasted file brings its byte order mark along.
        names |= {f"\ufeff{q}{name}{q}" for name in names for q in ("", '"')}
        if names.isdisjoint(self.shown.cells):
            return
        n_names = self.shown.map(names.__contains__, bool).sum(axis=0)
        if 1 not in n_names and 2 * np.sum(n_names > 1) < self.is_shown[0].sum():
            self.refuse(
                n_names > 1,
                "the header again, as when two files are pasted together",
                "Delete them, and check that the columns below are in the same order. "
                "If items do have those names, rename the columns.",
            )

    def pairs(
        self, wanted: dict[tuple[int, int], Any], rater: Any, items: Any, id: Any
    ) -> tuple[Pairs, Positions]:
        """Pair two seats in the rows where it is `wanted`. Give their rows too."""
        masks: Any = np.array(list(wanted.values()))
        if not (answered := masks.any(axis=0)).any():
            raise ValueError(f"{self._name} has no row with an answer.")
        cells, codes = self.shown
        if not (is_used := self.is_shown & answered).all():
            codes = np.where(is_used, codes, codes.flat[is_used.argmax()])
        rows = np.repeat(np.arange(len(answered)), len(masks))
        kept = slice(None) if masks.all() else np.flatnonzero(masks.T)

        def index(places: Positions) -> Positions:
            seats = np.column_stack(tuple(places))
            if len(places) > 2:
                seats = seats.take(np.ravel(list(wanted)), axis=1)
            return seats.reshape(-1, 2)[kept]

        items = self._read_items(items, id)
        if items is None:
            cells, codes = used_items(cells[: codes.max() + 1], codes)
            pairs = Pairs(cells, index(codes))
        elif len(masks) == 1 and is_sheet(self._frame, *self.names[:2]):
            sheet, self._rows = kept_items(self._frame, answered)[0], self._rows[kept]
            first, second = self.names[:2]
            pairs = Pairs.from_frame(items, sheet, first=first, second=second, id=id)
        else:
            is_table = is_frame(items) or hasattr(items, "keys")
            known = Catalogue(items, id, by_position=id is None and not is_table)
            places = locate(cells, known.places, loosely=True)[codes]
            self.refuse(
                ((places < 0) & is_used).any(axis=0),
                "an id that is not among the items",
                "Correct or drop them, or name the items' column of ids with id=.",
            )
            pairs = Pairs(known.items, index(places))
            pairs._ids = None if id is None else known.ids
            if id is None:
                refuse_unused_id_column(items, places)
        if rater is not None:
            raters = read_raters(self[rater], len(answered), "row", rows[kept])
            pairs.raters = as_ids(*raters)
        if n_dropped := np.count_nonzero(self.is_shown.any(axis=0) & ~answered):
            warn(f"{n_dropped} row(s) have no answer, and were dropped.")
        return pairs, rows[kept]

    def move(self, seats: Positions, to: int) -> None:
        """Exchange each row's item in one of the `seats` with that in another."""
        places = seats.astype(np.intp) * len(seats) + np.arange(len(seats))
        for values in self.shown.codes, self.is_shown:
            moved = values.take(places)
            values.put(places, values[to])
            values[to] = moved

    def _read_items(self, items: Any, id: Hashable | None) -> Any:
        """Read a file of items with its features as numbers, and its ids as text."""
        if items is None and id is not None:
            raise ValueError(f"id={id!r} is a column of items, so pass items too.")
        if not isinstance(items, str | PathLike):
            return items
        if id is None:
            raise ValueError(f"Name the column of ids in {items} with id=.")
        options = {k: v for k, v in self._options.items() if k in _OF_FORMAT}
        ids = named_column(read_file(items, [id], options), id, str(items))
        frame = read_file(items, [id], options, as_text=False)
        frame[column_name(frame, id)] = ids
        return frame[~read_column(ids, "items").blank()]


def _short(cell: Any) -> Any:
    return f"{cell[:37]}..." if isinstance(cell, str) and len(cell) > 40 else cell
