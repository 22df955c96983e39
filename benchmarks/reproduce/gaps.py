"""How far a cell is from its paper, and whether an experiment has shown why."""

import numpy as np

from .plan import Cell, matches, read_protocol
from .store import Store

GAP = 0.02
UNEXPLAINED = "unexplained"
# The columns that follow a paper, and so should agree with it.
_PROTOCOLS = ("Protocol", "Spread")


def gap(cell: Cell, store: Store) -> float | None:
    """Give our run less the published figure, if there are both."""
    values = [r["accuracy"] for r in store.results(cell.run()) if "accuracy" in r]
    if values and (paper := cell.published()):
        return round(float(np.mean(values)) - float(paper["mean"]), 6)
    return None


def cause(cell: Cell, store: Store) -> str | None:
    """Name the cause of a gap, or call it unexplained. Give None if there is no gap."""
    size = abs(gap(cell, store) or 0)
    if size <= GAP or cell.place["column"] not in _PROTOCOLS:
        return None
    for note in read_protocol("notes")["cause"]:
        if "change" in note:
            left = gap(Cell(cell.place, cell.changes | note["change"]), store)
            if left is not None and abs(left) <= size / 2:
                return note["text"]
        elif matches(cell.place, note["where"]):
            return note["text"]
    return UNEXPLAINED
