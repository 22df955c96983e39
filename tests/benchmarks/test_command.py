"""The one command reaches every benchmark."""

from inspect import signature
from pkgutil import resolve_name

import pytest
from synthetic import need_torch

from benchmarks.__main__ import QUESTIONS, main


@pytest.mark.parametrize("question", QUESTIONS)
def test_every_part_takes_a_folder_and_runs_and_says_what_it_measures(question):
    need_torch()
    for place in QUESTIONS[question].values():
        part = resolve_name(f"benchmarks.{question}.{place}")
        signature(part).bind("folder", range(1))
        assert part.__doc__, place


def test_a_part_that_needs_no_data_prints_its_figures(capsys):
    pytest.importorskip("lightgbm")
    main(["accuracy", "--only", "categories", "--runs", "1"])
    rows = [row for row in capsys.readouterr().out.splitlines() if "values," in row]
    assert len(rows) == 30
    assert min(float(row.split()[-1]) for row in rows if "noise 0 " in row) > 0.93
