"""The pages of results, and that those in the repository are up to date."""

import numpy as np
import pytest

from benchmarks.reproduce import cell_tables, entries, gaps, page
from benchmarks.reproduce.__main__ import SAVED
from benchmarks.reproduce.plan import read_tables
from benchmarks.reproduce.store import Store

TABLES = read_tables()
TWO_SEEDS = [{"accuracy": 0.8, "positive": 0.0}, {"accuracy": 0.9, "positive": 0.2}]


@pytest.mark.parametrize(
    ("results", "entry"),
    [
        ([], "not run"),
        (TWO_SEEDS, "0.850 ± 0.071 (2; 1 one-class)"),
        ([{"accuracy": 0.9, "epochs": 3, "copy": "JPEG"}], "0.900 (1; 3 epochs; JPEG)"),
        ([{"undefined": "why"}] * 2, "undefined (2)"),
        ([{"undefined": "why"}, {"accuracy": 0.7}], "0.700 (1; 1 undefined)"),
    ],
)
def test_an_entry_says_what_was_run(results, entry):
    assert entries.summarise(results) == entry


@pytest.mark.parametrize(
    ("accuracy", "entry"),
    [(0.941, "**0.941 (1)**"), (0.942, "0.942 (1)"), (0.983, "**0.983 (1)**")],
)
def test_a_gap_either_way_is_marked(tmp_path, accuracy, entry):
    table, store = TABLES["confdiff-uci"], Store(tmp_path)
    cell = table.cell("optdigits", {"prior": 0.5, "method": "ConfDiff-ABS"}, "Protocol")
    store.add(cell.run(), {}, {"seed": 0, "accuracy": accuracy})
    text = cell_tables.render([table], store)
    assert f"0.5,ConfDiff-ABS,0.962,{entry},not run," in text


@pytest.mark.parametrize(
    ("printed", "batch", "counts", "cause"),
    [
        (0.95, None, "1,0,0", None),
        (0.562, None, "0,0,1", "unexplained"),
        (0.562, 0.75, "0,0,1", "unexplained"),
        (0.562, 0.78, "0,1,0", "`Consistency term`_"),
        (0.93, 0.999, "0,0,1", "unexplained"),
    ],
)
def test_a_gap_is_unexplained_until_a_run_halves_it(
    tmp_path, printed, batch, counts, cause
):
    table, store = TABLES["crcr-table2"], Store(tmp_path)
    row = {"prior": 0.5, "noise_ratio": 0, "method": "CRCR-ABS"}  # published: 0.962
    cell = table.cell("mnist", row, "Protocol")
    store.add(cell.run(), {}, {"seed": 0, "accuracy": printed})
    if batch:
        rerun = TABLES["check-crcr-batch"].cell("mnist", row, "One norm").run()
        store.add(rerun, {}, {"seed": 0, "accuracy": batch})
    assert gaps.cause(cell, store) == cause
    assert page.counts([table], store).endswith(f'prior 0.5",240,1,{counts}')


def test_no_cause_covers_a_cell_that_was_not_looked_into(tmp_path):
    store = Store(tmp_path)
    tables = [t for t in TABLES.values() if "Protocol" in t.columns and not t.plot]
    cells = [cell for table in tables for cell in table.cells()]
    cells = [c for c in cells if c.place["column"] == "Protocol" and c.published()]
    for cell in cells:
        store.add(cell.run(), {}, {"seed": 0, "accuracy": 0.0})
    explained = [cell for cell in cells if gaps.cause(cell, store) != "unexplained"]
    assert {cell.place["dataset"] for cell in explained} == {"gaussian_D"}


@pytest.mark.parametrize(
    ("render", "path"),
    [
        (page.render, SAVED.parents[1] / "docs" / "reproduction.rst"),
        (cell_tables.render, SAVED / "tables.rst"),
    ],
)
def test_the_pages_show_the_saved_results(render, path):
    text = render(list(TABLES.values()), Store(SAVED))
    assert path.read_text("utf-8") == text, "python -m benchmarks.reproduce --page docs"


def test_the_saved_readings_bear_out_the_pages_conclusion():
    table, store = TABLES[page.READINGS], Store(SAVED)
    found = {}
    for cell in table.cells():
        accuracies = [result["accuracy"] for result in store.results(cell.run())]
        assert len(accuracies) == 3
        place = cell.place["prior"], cell.place["column"]
        found.setdefault(place, []).append(np.mean(accuracies))
    learners = [column for column in table.columns if min(found[0.5, column]) > 0.75]
    assert learners == ["One norm"]
    assert all(max(means) < 0.81 for place, means in found.items() if place[0] != 0.5)
