"""Having pandas read a file, and saying why it could not."""

import csv
import re
from collections.abc import Iterable
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from .._tables import fold
from .._utils import require

_WORKBOOKS = {".xlsx", ".xlsm", ".xls", ".ods"}
_TOP_ROWS = 50


def read_file(
    path: Any, names: list[Any], options: dict[str, Any], *, as_text: bool = True
) -> Any:
    """Give a table whose index is the numbers of the file's rows."""
    pd = require("pandas", "sheets", "Reading a file")
    kinds = {suffix.lower() for suffix in Path(str(path)).suffixes[-2:]}
    # Ids such as 007 and NA must stay as they are.
    usual: dict[str, Any] = {"dtype": str, "keep_default_na": False} if as_text else {}
    read, start, lines = pd.read_excel, 2, []
    if kinds & {".parquet", ".pq"}:
        read, usual, start = pd.read_parquet, {}, 1
    elif kinds & {".jsonl", ".ndjson", ".json"}:
        read, usual, start = pd.read_json, {"lines": ".json" not in kinds}, 1
        usual |= {"dtype": False, "encoding": "utf-8-sig"}
    elif not kinds & _WORKBOOKS:
        read, lines = pd.read_csv, list(islice(_lines(path, options), _TOP_ROWS))
        usual |= {"skip_blank_lines": False, "skipinitialspace": True}
        filled = (n for n, line in enumerate(lines) if line.strip('\ufeff,;" \t\r\n'))
        usual["skiprows"] = next(filled, 0)
        if not {"sep", "delimiter"} & options.keys():
            usual |= {"sep": None, "engine": "python"}
            usual["encoding"] = getattr(path, "encoding", "utf-8-sig")
    try:
        frame = read(path, **(options := usual | options))
    except UnicodeError as error:
        numbered = enumerate(_lines(path, options), 1)
        row = next((n for n, line in numbered if "\ufffd" in line), 1)
        raise ValueError(
            f"{path} has an unexpected encoding, as row {row} shows. Save it as 'CSV "
            "UTF-8', or give its own, such as encoding='cp1252' or encoding='utf-16'."
        ) from error
    except (csv.Error, ValueError) as error:
        refuse_title(lines, names, path, options)
        fix = "Check that its name ends as its format's should."
        if read is pd.read_csv:
            fix = "Quote any text that holds the separator, or give that as sep=."
        raise ValueError(f"{path} cannot be read as a table: {error}. {fix}") from error
    if not {fold(str(n)) for n in names} <= {fold(str(c)) for c in frame.columns}:
        refuse_title(lines or frame, names, path, options)
    elif read is pd.read_csv and not isinstance(frame.index, pd.RangeIndex):
        raise ValueError(
            f"Row 2 of {path} has more cells than the header. Put quotes around any "
            "text that holds the separator, or for empty cells pass index_col=False."
        )
    above = options.get("skiprows") or 0
    start += above if isinstance(above, int) else np.size(above)
    return frame.set_axis(range(start, start + len(frame)))


def refuse_title(lines: Any, names: list[Any], source: Any, options: Any) -> None:
    """Raise if some lines, or a frame, name the wanted columns below the first row."""
    if hasattr(lines, "columns"):
        if "skiprows" in options:
            return
        lines = ["", *(" ".join(map(str, row)) for row in lines[:_TOP_ROWS].to_numpy())]
    words = [rf"(?<!\w){re.escape(fold(str(name)))}(?!\w)" for name in names]
    rows = enumerate(map(fold, lines))
    above = next((n for n, row in rows if all(re.search(w, row) for w in words)), 0)
    if above and above != options.get("skiprows"):
        raise ValueError(
            f"The header of {source} is in row {above + 1}, under a title or other "
            f"rows. Read the file with skiprows={above}."
        )


def _lines(path: Any, options: dict[str, Any]) -> Iterable[str]:
    encoding = options.get("encoding", "utf-8")
    with (
        suppress(OSError, TypeError, UnicodeError),
        open(path, encoding=encoding, errors="replace") as file,
    ):
        yield from file
