"""What a spreadsheet does to a CSV file that it opens and saves."""

import csv
import io
import re


def resave_cell(cell):
    if cell.lower() in ("true", "false"):
        return cell.upper()
    if re.fullmatch(r"\d+-\d+(-\d+)?( [\d:]+)?|mar\d", cell.lower()):
        return "1/2/2020"
    try:
        number = float(cell)
    except ValueError:
        return "#NAME?" if cell.startswith(tuple("=+-@")) else cell
    return f"{number:.5E}" if abs(number) >= 1e11 else f"{number:.11g}"


def resave_csv(text):
    saved = io.StringIO()
    rows = csv.reader(io.StringIO(text))
    csv.writer(saved).writerows(map(resave_cell, row) for row in rows)
    return saved.getvalue()
