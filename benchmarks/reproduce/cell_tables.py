"""The results page: ``template.rst``, its ``@`` lines filled from saved results."""

import csv
import io
import re
import textwrap
from collections import Counter
from itertools import compress
from pathlib import Path

import numpy as np

from .labels import name_dataset, name_setting
from .plan import HERE, Cell, Table, matches, read_protocol
from .store import Result, Store

GAP = 0.02
NOT_RUN = "not run"
UNEXPLAINED = "not looked into"
NO_REASON = "no result has been saved"
# The columns that follow a paper, and so should agree with it.
_PROTOCOLS = ("Protocol", "Spread")


def write_page(tables: list[Table], store: Store, folder: Path) -> Path:
    """Write ``reproduction.rst`` and its plots into `folder`."""
    from .plots import draw_sweep  # Only the plots need matplotlib.

    (folder / "reproduction").mkdir(parents=True, exist_ok=True)
    for table in tables:
        if table.plot and (datasets := _datasets_run(table, store)):
            draw_sweep(table, datasets, store, folder / _picture(table))
    path = folder / "reproduction.rst"
    path.write_text(render(tables, store), "utf-8", newline="\n")
    return path


def render(tables: list[Table], store: Store) -> str:
    """Give the page's text."""
    parts = {
        table.name: (_sweep if table.plot else _blocks)(table, store)
        for table in tables
    } | {"summary": _summary(tables, store), "versions": _versions(store)}
    template = (HERE / "template.rst").read_text("utf-8")
    return re.sub(
        r"^@(\S+)$", lambda line: parts.get(line[1], "Not run."), template, flags=re.M
    )


def summarise(results: list[Result]) -> str:
    """Give mean and deviation, then the number of seeds and what marks them."""
    if not results:
        return NOT_RUN
    values = [result["accuracy"] for result in results if "accuracy" in result]
    if not values:
        return f"undefined ({len(results)})"
    marks = [str(len(values))]
    if len(values) < len(results):
        marks.append(f"{len(results) - len(values)} undefined")
    if collapsed := sum(result.get("positive") in (0, 1) for result in results):
        marks.append(f"{collapsed} one-class")
    deviation = f" ± {np.std(values, ddof=1):.3f}" if len(values) > 1 else ""
    return f"{np.mean(values):.3f}{deviation} ({'; '.join(marks + _marks(results))})"


def gap(cell: Cell, store: Store) -> float | None:
    """Give our protocol run less the published figure, if there are both."""
    values = [r["accuracy"] for r in store.results(cell.run()) if "accuracy" in r]
    if cell.place["column"] in _PROTOCOLS and values and (paper := cell.published()):
        return round(float(np.mean(values)) - float(paper["mean"]), 6)
    return None


def _marks(results: list[Result]) -> list[str]:
    marks = {f"{result['epochs']} epochs" for result in results if "epochs" in result}
    return sorted(marks | {result["copy"] for result in results if "copy" in result})


def _note(kind: str, cell: Cell, otherwise: str) -> str:
    notes = read_protocol("notes")[kind]
    return next(
        (n["text"] for n in notes if matches(cell.place, n["where"])), otherwise
    )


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
            reason = _note("not_run", cell, NO_REASON)
            reasons.setdefault(reason, {})[name_dataset(cell.place["dataset"])] = None
    return "\n".join(
        textwrap.fill(
            f"- Cells not run on {', '.join(names)}: {reason}.",
            88,
            subsequent_indent="  ",
        )
        for reason, names in reasons.items()
    )


def _csv_table(caption: str, rows: list[list[str]]) -> str:
    csv.writer(body := io.StringIO(), lineterminator="\n").writerows(rows)
    options = f":header-rows: 1\n\n{body.getvalue().rstrip()}"
    return f".. csv-table:: {caption}".rstrip() + "\n" + textwrap.indent(options, "   ")


def _published(cell: Cell) -> str:
    return " ± ".join((cell.published() or {"": "none"}).values())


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
            lines.append([*place, _published(cells[0]), *_entries(cells, store)])
        filled = [set(column[1:]) - {"", "none"} for column in zip(*lines, strict=True)]
        lines = [list(compress(line, filled)) for line in lines]
        parts.append(_csv_table(name_dataset(dataset), lines))
    if rest := [name for name in table.datasets if name not in run]:
        lines = [[*header, *map(name_dataset, rest)]] + [
            place + [_published(table.cell(name, row, first)) for name in rest]
            for row, place in zip(rows, places, strict=True)
        ]
        parts.append(_csv_table("Published figures that were not run here", lines))
    return "\n\n".join([*parts, _reasons(table, store)]).rstrip()


def _entries(cells: list[Cell], store: Store) -> list[str]:
    """Give a row's results, then what was found about those far from the paper."""
    entries, findings = [], list[str]()
    for cell in cells:
        entry = summarise(store.results(cell.run()))
        if abs(gap(cell, store) or 0) > GAP:
            entry = f"**{entry}**"
            findings.append(_note("finding", cell, UNEXPLAINED))
        entries.append(entry)
    return [*entries, ", ".join(dict.fromkeys(findings))]


def _picture(table: Table) -> str:
    return f"reproduction/{table.name}.png"


def _sweep(table: Table, store: Store) -> str:
    captions, undefined = [], Counter[str]()
    for dataset in _datasets_run(table, store):
        cells = [cell for cell in table.cells() if cell.place["dataset"] == dataset]
        saved = [results for cell in cells if (results := store.results(cell.run()))]
        low, high = min(map(len, saved)), max(map(len, saved))
        seeds = f"{low} to {high}" if low < high else str(low)
        results = [result for results in saved for result in results]
        marks = [f"{seeds} seed{'s' * (high > 1)}", *_marks(results)]
        captions.append(f"{name_dataset(dataset)}: {', '.join(marks)}.")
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


def _summary(tables: list[Table], store: Store) -> str:
    lines = [["Table", "Published", "Run", f"Within {GAP}", "Higher", "Lower"]]
    for table in tables:
        cells = [cell for cell in table.cells() if cell.place["column"] == "Protocol"]
        n_published = sum(cell.published() is not None for cell in cells)
        if table.plot or table.name.startswith("check") or not n_published:
            continue
        gaps = np.array([g for cell in cells if (g := gap(cell, store)) is not None])
        counts = (sum(abs(gaps) <= GAP), sum(gaps > GAP), sum(gaps < -GAP))
        lines.append(
            [f"``{table.name}``", *map(str, (n_published, len(gaps), *counts))]
        )
    return _csv_table("Cells of the Protocol column", lines)


def _versions(store: Store) -> str:
    seen: dict[str, set[str]] = {}
    for description in store.described.values():
        if "python" in description:
            for name, version in description.items():
                seen.setdefault(name, set()).add(version)
    listed = (f"{name} {' and '.join(sorted(seen[name]))}" for name in sorted(seen))
    return textwrap.fill(f"The saved results record: {', '.join(listed)}.", 88)
