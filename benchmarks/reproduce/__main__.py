"""Rerun the papers' tables and figures. Runs that are already saved are skipped."""

import argparse
import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from .cell_tables import write_tables
from .own import as_path, check_estimator, print_tables, with_methods
from .page import write_page
from .pairs import STAND_IN, is_built_in
from .plan import HERE, Table, is_own, matches, parse_value, read_tables
from .runner import list_jobs, run_jobs
from .store import Store

SAVED = HERE.parent / "results"


def _parser(tables: dict[str, Table]) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "python -m benchmarks.reproduce", description=__doc__
    )
    add = parser.add_argument
    add("tables", nargs="*", metavar="TABLE", help=f"all, or of {', '.join(tables)}")
    add(
        "--estimator",
        action="append",
        type=as_path,
        default=[],
        metavar="MODULE:NAME",
        help="also run your estimator, and print it beside the paper's methods",
    )
    add("--dataset", nargs="+", help="only these data sets")
    add("--method", nargs="+", help="only the rows of these methods")
    add("--column", nargs="+", help="only these columns, such as Protocol")
    add("--where", nargs="+", default=[], help="only rows like prior=0.2,0.5")
    add("--seed", nargs="+", type=int, default=range(5), help="default: 0 to 4")
    add("--max-epochs", type=int, help="shorten the protocols; results are marked")
    add("--precision", choices=["float32", "bfloat16"], default="float32")
    add("--data", type=Path, help="a folder of data sets; default: download them")
    add("--results", type=Path, help="their folder; default: benchmarks/results[/own]")
    add("--jobs", type=int, default=1, help="parallel workers")
    add("--redo", action="store_true", help="run saved cells again")
    add("--count", action="store_true", help="only count the runs that are left")
    add("--page", type=Path, metavar="FOLDER", help="only write the page and tables")
    add("--quick", action="store_true", help="a small trial that needs no data")
    return parser


def shrink(table: Table) -> Table:
    """Keep every method and column, on a few pairs of data that is always at hand."""
    dataset = table.datasets[0]
    grid = [
        {
            axis: values if axis in ("method", "draw") else values[-1:]
            for axis, values in axes.items()
        }
        | {"n_pairs": [200]}
        for axes in table.grid
    ]
    return replace(
        table, datasets=[dataset if is_built_in(dataset) else STAND_IN], grid=grid
    )


def _selection(options: argparse.Namespace) -> dict[str, list[Any]]:
    where = {
        name: chosen
        for name in ("dataset", "method", "column")
        if (chosen := getattr(options, name))
    }
    for condition in options.where:
        name, _, values = condition.partition("=")
        where[name] = [parse_value(value) for value in values.split(",")]
    if "method" in where:
        where["method"] = where["method"] + options.estimator
    return where


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    known = read_tables()
    parser = _parser(known)
    options = parser.parse_args(arguments)
    if unknown := set(options.tables) - {*known, "all"}:
        parser.error(f"no table {min(unknown)}; choose from {', '.join(known)}")
    if not (options.tables or options.quick or options.page):
        parser.error(f"name a table, or all; choose from {', '.join(known)}")
    if options.quick and not (options.results or options.estimator):
        parser.error("--quick needs --results FOLDER, to keep its trial runs apart")
    if options.data and not options.data.is_dir():
        parser.error(f"--data {options.data} is not a folder")
    if min(options.seed) < 0:
        parser.error("--seed counts from 0")
    if options.max_epochs is not None and options.max_epochs < 1:
        parser.error("--max-epochs counts from 1")

    # The saved runs may be longer, or from other data or hardware, than a user's.
    store = Store(options.results or (SAVED / "own" if options.estimator else SAVED))
    if options.page:
        return _write_page(list(known.values()), store, options.page)
    names = [] if "all" in options.tables else options.tables
    tables = [known[name] for name in names or known]
    if options.quick:
        tables = [shrink(t) for t in tables if names or not t.name.startswith("check")]
        options.seed, options.max_epochs = [0], 2

    for path in options.estimator:
        try:
            check_estimator(path, tables)
        except (ImportError, AttributeError, TypeError, ValueError) as error:
            parser.error(f"--estimator {path}: {error}")
    tables = [with_methods(table, options.estimator) for table in tables]

    cells = [cell for table in tables for cell in table.cells()]
    for name, values in _selection(options).items():
        present = dict.fromkeys(c.place[name] for c in cells if name in c.place)
        if strange := [value for value in values if value not in present]:
            listed = ", ".join(map(str, present)) or "none"
            parser.error(f"no cell has {name} {strange[0]}; these have {listed}")
        cells = [cell for cell in cells if matches(cell.place, {name: values})]

    jobs = list_jobs(cells, options.seed, options.max_epochs)
    is_saved = store.get if options.estimator else store.has
    left = [
        job
        for job in jobs
        # A user's code may have changed since its last run.
        if options.redo
        or is_own(job.run["classifier"])
        or not is_saved(job.run, job.seed, job.epochs)
    ]
    print(f"{len(left)} of {len(jobs)} runs to do.", flush=True)
    if options.count:
        return 0
    if run_jobs(left, store, options.data, options.jobs, options.precision):
        return 1
    if options.estimator:
        print_tables(cells, store, options.seed, options.max_epochs)
        return 0
    return _write_page(tables, store, store.folder) if options.quick else 0


def _write_page(tables: list[Table], store: Store, folder: Path) -> int:
    print(f"Wrote {write_page(tables, store, folder)}.")
    print(f"Wrote {write_tables(tables, store)}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
