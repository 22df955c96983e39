"""The manual's page on the papers, filled from the saved results."""

from pathlib import Path

import numpy as np

from .entries import csv_table, fill, published, summarise
from .gaps import GAP, UNEXPLAINED, cause, gap
from .labels import name_dataset, name_paper
from .plan import Table
from .store import Store

READINGS = "crcr-readings"


def write_page(tables: list[Table], store: Store, folder: Path) -> Path:
    """Write ``reproduction.rst`` into `folder`."""
    folder.mkdir(parents=True, exist_ok=True)
    path = folder / "reproduction.rst"
    path.write_text(render(tables, store), "utf-8", newline="\n")
    return path


def render(tables: list[Table], store: Store) -> str:
    """Give the page's text."""
    parts = {t.name: _readings(t, store) for t in tables if t.name == READINGS}
    return fill("page.rst", parts | {"counts": _counts(tables, store)})


def _readings(table: Table, store: Store) -> str:
    lines = [["Prior", "Data", "Paper", *table.columns]]
    distances = []
    for row in table.rows():
        for dataset in table.datasets:
            cells = [table.cell(dataset, row, column) for column in table.columns]
            place = [str(row["prior"]), name_dataset(dataset), published(cells[0])]
            entries = (summarise(store.results(cell.run())) for cell in cells)
            lines.append(place + [entry.partition(" (")[0] for entry in entries])
            if None not in (gaps := [gap(cell, store) for cell in cells]):
                distances.append(np.abs(gaps))
    if distances:
        means = (f"{mean:.3f}" for mean in np.mean(distances, axis=0))
        lines.append(["", "Mean gap", "", *means])
    return csv_table("Test accuracy of CRCR-ABS: mean ± standard deviation", lines)


def _counts(tables: list[Table], store: Store) -> str:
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
        counts = (len(cells), len(causes), near, shown, unexplained)
        lines.append([f"{name_paper(table.paper)}, {table.title}", *map(str, counts)])
    return csv_table("The number of cells in each of the papers' tables", lines)
