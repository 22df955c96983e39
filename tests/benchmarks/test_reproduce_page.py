"""The results page, and that the one in the docs is up to date."""

import pytest

from benchmarks.reproduce import page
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
    assert page.summarise(results) == entry


@pytest.mark.parametrize(
    ("accuracy", "entry"),
    [(0.941, "**0.941 (1)**"), (0.942, "0.942 (1)"), (0.983, "**0.983 (1)**")],
)
def test_a_gap_either_way_is_marked(tmp_path, accuracy, entry):
    table, store = TABLES["confdiff-uci"], Store(tmp_path)
    cell = table.cell("optdigits", {"prior": 0.5, "method": "ConfDiff-ABS"}, "Protocol")
    store.add(cell.run(), {}, {"seed": 0, "accuracy": accuracy})
    assert f"0.5,ConfDiff-ABS,0.962,{entry},not run," in page.render([table], store)


def test_the_docs_show_the_saved_results_and_account_for_every_cell():
    text = page.render(list(TABLES.values()), Store(SAVED))
    written = (SAVED.parents[1] / "docs" / "reproduction.rst").read_text("utf-8")
    assert written == text, "Run: python -m benchmarks.reproduce --page docs"
    assert page.UNEXPLAINED not in text
    assert page.NO_REASON not in " ".join(text.split())
