"""Every cell of the papers' tables and figures, written beside the saved results."""

import textwrap
from collections import Counter
from itertools import compress
from pathlib import Path

from .entries import csv_table, fill, marks, published, summarise
from .gaps import cause
from .labels import name_dataset, name_setting
from .page import READINGS, counts, readings
from .plan import Cell, Table, matches, read_protocol
from .store import Store


def write_tables(tables: list[Table], store: Store) -> Path:
    """Write ``tables.rst`` and its plots into the results' folder."""
    from .plots import draw_sweep  # Only the plots need matplotlib.

    (store.folder / "figures").mkdir(parents=True, exist_ok=True)
    for table in tables:
        if table.plot and (datasets := _datasets_run(table, store)):
            draw_sweep(table, datasets, store, store.folder / _picture(table))
    path = store.folder / "tables.rst"
    path.write_text(render(tables, store), "utf-8", newline="\n")
    return path


def render(tables: list[Table], store: Store) -> str:
    """Give the text of all the tables."""
    parts = {t.name: (_sweep if t.plot else _blocks)(t, store) for t in tables}
    parts |= {t.name: readings(t, store, {}) for t in tables if t.name == READINGS}
    parts |= {"counts": counts(tables, store), "versions": _versions(store)}
    return fill("tables.rst", parts)


def _why_not_run(cell: Cell) -> str:
    notes = read_protocol("notes")["not_run"]
    reasons = (note["text"] for note in notes if matches(cell.place, note["where"]))
    return next(reasons, "no result has been saved")


def _datasets_run(table: Table, store: Store) -> list[str]:
    # A sweep passes through cells of the main tables, which alone make no curve.
    needed = len(table.rows()) / 4 if table.plot else 0
    run = Counter(
        cell.place["dataset"]
        for cell in table.cells()
        if cell.place["column"] == next(iter(table.columns))
        and store.results(cell.run())
    )
    return [name for name in table.datasets if run[name] > needed]


def _reasons(table: Table, store: Store) -> str:
    """Say why each cell that is missing was not run."""
    reasons: dict[str, dict[str, None]] = {}
    for cell in table.cells():
        if not store.results(cell.run()):
            reason = _why_not_run(cell)
            reasons.setdefault(reason, {})[name_dataset(cell.place["dataset"])] = None
    return "\n".join(
        textwrap.fill(
            f"- Cells not run on {', '.join(names)}: {reason}.",
            88,
            subsequent_indent="  ",
        )
        for reason, names in reasons.items()
    )


def _blocks(table: Table, store: Store) -> str:
    rows, first = table.rows(), next(iter(table.columns))
    axes = dict.fromkeys(axis for row in rows for axis in row)
    varied = [axis for axis in axes if len({row.get(axis) for row in rows}) > 1]
    header = [name_setting(axis).capitalize() for axis in varied]
    places = [[str(row.get(axis, "")) for axis in varied] for row in rows]

    run, parts = _datasets_run(table, store), []
    for dataset in run:
        lines = [[*header, "Published", *table.columns, "Gap"]]
        for row, place in zip(rows, places, strict=True):
            cells = [table.cell(dataset, row, column) for column in table.columns]
            lines.append([*place, published(cells[0]), *_entries(cells, store)])
        filled = [set(column[1:]) - {"", "none"} for column in zip(*lines, strict=True)]
        lines = [list(compress(line, filled)) for line in lines]
        parts.append(csv_table(name_dataset(dataset), lines))
    if rest := [name for name in table.datasets if name not in run]:
        lines = [[*header, *map(name_dataset, rest)]] + [
            place + [published(table.cell(name, row, first)) for name in rest]
            for row, place in zip(rows, places, strict=True)
        ]
        parts.append(csv_table("Published figures that were not run here", lines))
    return "\n\n".join([*parts, _reasons(table, store)]).rstrip()


def _entries(cells: list[Cell], store: Store) -> list[str]:
    """Give a row's results, then what was found about those far from the paper."""
    entries, findings = [], list[str]()
    for cell in cells:
        entry = summarise(store.results(cell.run()))
        if found := cause(cell, store):
            entry = f"**{entry}**"
            findings.append(found)
        entries.append(entry)
    return [*entries, ", ".join(dict.fromkeys(findings))]


def _picture(table: Table) -> str:
    return f"figures/{table.name}.png"


def _sweep(table: Table, store: Store) -> str:
    captions, undefined = [], Counter[str]()
    for dataset in _datasets_run(table, store):
        cells = [cell for cell in table.cells() if cell.place["dataset"] == dataset]
        saved = [results for cell in cells if (results := store.results(cell.run()))]
        low, high = min(map(len, saved)), max(map(len, saved))
        seeds = f"{low} to {high}" if low < high else str(low)
        results = [result for results in saved for result in results]
        notes = [f"{seeds} seed{'s' * (high > 1)}", *marks(results)]
        captions.append(f"{name_dataset(dataset)}: {', '.join(notes)}.")
        undefined.update(r["undefined"] for r in results if "undefined" in r)
    if not captions:
        return _reasons(table, store)
    for reason, count in undefined.items():
        runs = f"{count} run{'s' * (count > 1)}"
        captions.append(f"Undefined, and left out: {runs} in which {reason}.")
    caption = " ".join(["Mean and standard deviation.", *captions])
    body = textwrap.indent(
        f":alt: {table.title}\n\n{textwrap.fill(caption, 85)}", "   "
    )
    return f".. figure:: {_picture(table)}\n{body}\n\n{_reasons(table, store)}".rstrip()


def _versions(store: Store) -> str:
    seen: dict[str, set[str]] = {}
    for description in store.described.values():
        if "python" in description:
            for name, version in description.items():
                seen.setdefault(name, set()).add(version)
    listed = (f"{name} {' and '.join(sorted(seen[name]))}" for name in sorted(seen))
    return textwrap.fill(f"The saved results record: {', '.join(listed)}.", 88)
