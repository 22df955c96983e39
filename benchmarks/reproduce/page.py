"""The manual's page on the papers, filled from the saved results."""

from itertools import product
from pathlib import Path

from .entries import csv_table, fill, published, summarise
from .gaps import GAP, UNEXPLAINED, cause, gap
from .labels import name_dataset, name_paper
from .plan import Cell, Table, matches
from .store import Store

READINGS = "crcr-readings"
# The page shows the cells that a reader can run again in minutes.
SMALL = {"dataset": ["optdigits", "pendigits"], "prior": [0.5, 0.2]}
_SHOWN = {
    "sconf-gaussian": {"method": ["Sconf-Unbiased"], "noise": [0]},
    "confdiff-uci": SMALL | {"method": ["ConfDiff-ABS"], "prior": [0.5]},
}


def write_page(tables: list[Table], store: Store, folder: Path) -> Path:
    """Write ``reproduction.rst`` into `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "reproduction.rst"
    path.write_text(render(tables, store), "utf-8", newline="\n")
    return path


def render(tables: list[Table], store: Store) -> str:
    """Give the page's text."""
    parts = {t.name: readings(t, store, SMALL) for t in tables if t.name == READINGS}
    return fill("page.rst", parts | {"papers": _own_methods(tables, store)})


def _own_methods(tables: list[Table], store: Store) -> str:
    lines = [["Method", "Data", "Paper", "Here"]]
    for table in tables:
        for cell in table.cells() if table.name in _SHOWN else ():
            if matches(cell.place, _SHOWN[table.name] | {"column": ["Protocol"]}):
                place = cell.place["method"], name_dataset(cell.place["dataset"])
                lines.append([*place, published(cell), _entry(cell, store)])
    return csv_table("Test accuracy: mean ± standard deviation of five seeds", lines)


def _entry(cell: Cell, store: Store) -> str:
    return summarise(store.results(cell.run())).partition(" (")[0]


def readings(table: Table, store: Store, where: dict[str, list]) -> str:
    """Give the table of CRCR's three readings, in the cells that match `where`."""
    lines = [["Prior", "Data", "Paper", *table.columns]]
    for row, dataset in product(table.rows(), table.datasets):
        cells = [table.cell(dataset, row, column) for column in table.columns]
        if matches(cells[0].place, where):
            place = [str(row["prior"]), name_dataset(dataset), published(cells[0])]
            lines.append(place + [_entry(cell, store) for cell in cells])
    caption = "Test accuracy of CRCR-ABS: mean ± standard deviation of three seeds"
    return csv_table(caption, lines)


def counts(tables: list[Table], store: Store) -> str:
    """Give the table of how many published cells were run, and came close."""
    lines = [
        ["Table", "Published", "Run", f"Within {GAP}", "Cause shown", "Unexplained"]
    ]
    for table in tables:
        cells = [c for c in table.cells() if c.place["column"] == "Protocol"]
        cells = [cell for cell in cells if cell.published()]
        if table.plot or not cells:
            continue
        causes = [cause(cell, store) for cell in cells if gap(cell, store) is not None]
        near, unexplained = causes.count(None), causes.count(UNEXPLAINED)
        shown = len(causes) - near - unexplained
        sizes = (len(cells), len(causes), near, shown, unexplained)
        lines.append([f"{name_paper(table.paper)}, {table.title}", *map(str, sizes)])
    return csv_table("The number of cells in each of the papers' tables", lines)
