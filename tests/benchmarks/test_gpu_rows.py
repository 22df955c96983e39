"""The rows that the GPU command prints."""

from synthetic import need_torch

need_torch()
from benchmarks import gpu  # noqa: E402


def test_rows_compare_medians_and_admit_what_did_not_finish():
    runs = [["plain", 9, 0.8], ["plain", 12, 0.8], ["plain", 90, 0.5]]
    runs += [["eager", 4, 0.75], ["first compiled", 24, 0.7]]
    assert [row.rpartition('", ')[2] for row in gpu.table(gpu.summarise(runs))[2:]] == [
        "12.0, 1.0, 0.700, 3",
        "4.0, 3.0, 0.750, 1",
        "24.0, 0.5, 0.700, 1",
        "unmeasured, unmeasured, unmeasured, 0",
    ]
