"""Saved results as the entries of a reStructuredText table."""

import csv
import io
import re
import textwrap

import numpy as np

from .plan import HERE, Cell
from .store import Result

NOT_RUN = "not run"


def summarise(results: list[Result]) -> str:
    """Give mean and deviation, then the number of seeds and what marks them."""
    if not results:
        return NOT_RUN
    values = [result["accuracy"] for result in results if "accuracy" in result]
    if not values:
        return f"undefined ({len(results)})"
    notes = [str(len(values))]
    if len(values) < len(results):
        notes.append(f"{len(results) - len(values)} undefined")
    if collapsed := sum(result.get("positive") in (0, 1) for result in results):
        notes.append(f"{collapsed} one-class")
    deviation = f" ± {np.std(values, ddof=1):.3f}" if len(values) > 1 else ""
    return f"{np.mean(values):.3f}{deviation} ({'; '.join(notes + marks(results))})"


def marks(results: list[Result]) -> list[str]:
    """Say how these runs fall short of their protocol."""
    found = {f"{result['epochs']} epochs" for result in results if "epochs" in result}
    return sorted(found | {result["copy"] for result in results if "copy" in result})


def published(cell: Cell) -> str:
    """Give the paper's figure as it is printed."""
    return " ± ".join((cell.published() or {"": "none"}).values())


def csv_table(caption: str, rows: list[list[str]]) -> str:
    """Give a table whose first row is its header."""
    csv.writer(body := io.StringIO(), lineterminator="\n").writerows(rows)
    options = f":header-rows: 1\n\n{body.getvalue().rstrip()}"
    return f".. csv-table:: {caption}".rstrip() + "\n" + textwrap.indent(options, "   ")


def fill(template: str, parts: dict[str, str]) -> str:
    """Replace each ``@name`` line of a file in ``templates/``."""
    text = (HERE / "templates" / template).read_text("utf-8")
    return re.sub(
        r"^@(\S+)$", lambda line: parts.get(line[1], "Not run."), text, flags=re.M
    )
