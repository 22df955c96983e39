"""A user's estimator, as one more method of a paper's tables."""

from dataclasses import replace

from skweak_pairs._unwrap import final_step

from .entries import published, summarise
from .models import load_estimator
from .plan import Cell, Table, read_protocol
from .runner import list_jobs
from .store import Store

# What the protocol sets for every method.
_SHARED = ("backbone", "prior", "calibrate", "random_state")


def as_path(text: str) -> str:
    """Write ``module.name`` as ``module:name``, which no paper's method is called."""
    return text if ":" in text else ":".join(text.rpartition(".")[::2])


def check_estimator(path: str, tables: list[Table]) -> None:
    """Refuse one that cannot run, and say where its treatment will differ."""
    for paper in {table.paper for table in tables}:
        estimator = load_estimator(path, read_protocol(paper)["settings"]["signal"])
    if missing := [n for n in _SHARED if n not in final_step(estimator).get_params()]:
        print(f"{path} does not take {', '.join(missing)}, so it keeps its own.")


def with_methods(table: Table, paths: list[str]) -> Table:
    """Give each of the table's settings a row for each estimator."""
    grid = [axes | {"method": [*axes["method"], *paths]} for axes in table.grid]
    return replace(table, grid=grid)


def print_tables(
    cells: list[Cell], store: Store, seeds: list[int], max_epochs: int | None
) -> None:
    """Print the accuracies of exactly these seeds and lengths, with the paper's."""
    blocks: dict[str, dict[str, dict[str, str]]] = {}
    for cell in cells:
        place = dict(cell.place)
        _, method, column = (place.pop(key) for key in ("paper", "method", "column"))
        jobs = list_jobs([cell], seeds, max_epochs)
        found = [store.get(job.run, job.seed, job.epochs) for job in jobs]
        title = ", ".join(f"{name} {value}" for name, value in place.items())
        row = blocks.setdefault(title, {}).setdefault(method, {})
        row.setdefault("Paper", published(cell))
        row[column] = summarise([result for result in found if result])
    for title, rows in blocks.items():
        lines = [["Method", *next(iter(rows.values()))]]
        lines += [[method, *row.values()] for method, row in rows.items()]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        print(f"\n{title}")
        for line in lines:
            print("  ".join(map(str.ljust, line, widths)).rstrip())
