"""The rows that the GPU command prints."""

from pathlib import Path

from synthetic import need_torch

need_torch()
from benchmarks import gpu  # noqa: E402

PAGE = Path(__file__).parents[2] / "docs" / "performance.rst"


def test_rows_compare_medians_and_admit_what_did_not_finish():
    runs = [["plain", 9, 0.8], ["plain", 12, 0.8], ["plain", 90, 0.5]]
    runs += [["eager", 4, 0.75], ["first compiled", 24, 0.7]]
    assert [row.rpartition('", ')[2] for row in gpu.table(gpu.summarise(runs))[2:]] == [
        "12.0, 1.0, 0.700, 3",
        "4.0, 3.0, 0.750, 1",
        "24.0, 0.5, 0.700, 1",
        "unmeasured, unmeasured, unmeasured, 0",
    ]


def test_the_page_has_the_same_rows():
    page = PAGE.read_text("utf-8")
    assert gpu.table({})[0] in page
    assert all(f'"{title}", ' in page for title in gpu.ROWS.values())
