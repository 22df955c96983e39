"""A user's estimator in the reproduction, beside a paper's methods."""

import re
import sys
from types import SimpleNamespace

import pytest
from sklearn.dummy import DummyClassifier
from sklearn.pipeline import make_pipeline
from synthetic import need_torch

from benchmarks.reproduce.__main__ import main
from skweak_pairs import ConfDiffClassifier, PairLossClassifier

need_torch()
from own_losses import absolute, confdiff, sconf  # noqa: E402

GAUSSIAN = "sconf-gaussian --dataset gaussian_B --where noise=0.1 --seed 0 1"


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Give a function that runs an estimator, and reads the printed rows."""

    def run(estimator, command, path="mine:model"):
        monkeypatch.setitem(sys.modules, "mine", SimpleNamespace(model=estimator))
        own = ["--estimator", path, "--results", str(tmp_path)]
        assert main([*command.split(), *own]) == 0
        rows = [re.split(" {2,}", row) for row in capsys.readouterr().out.splitlines()]
        return {name: entries for name, *entries in rows}

    return run


def test_a_papers_loss_gets_its_figures_whatever_the_estimator_was_set_to(run):
    unfair = {"prior": 0.9, "backbone": "trees", "calibrate": True, "random_state": 5}
    mine = PairLossClassifier(confdiff, combine=absolute, **unfair)
    rows = run(
        make_pipeline(mine),
        "confdiff-uci --quick --method ConfDiff-ABS --column Protocol",
    )
    assert rows["Method"] == ["Paper", "Protocol"]
    assert rows["mine:model"][1] == rows["ConfDiff-ABS"][1]
    assert mine.get_params().items() >= unfair.items()


def test_the_defaults_column_calibrates_it_as_it_does_the_others(run):
    mine = PairLossClassifier(
        sconf, combine=absolute, signal="similarity", calibrate=False
    )
    rows = run(lambda: mine, f"{GAUSSIAN} --column Defaults", "mine.model")
    ours, theirs = (float(rows[n][1][:5]) for n in ("mine:model", "Sconf-Unbiased"))
    assert ours == pytest.approx(theirs, abs=0.002)


def test_an_edited_loss_is_run_again_and_lengths_are_never_mixed(run):
    mine, command = PairLossClassifier(sconf, signal="similarity"), GAUSSIAN
    command += " --column Protocol"
    first = run(mine, command)
    assert first["mine:model"][1] == first["Sconf-Unbiased"][1]
    mine.set_params(loss=lambda scores, *others: sconf(-scores, *others))
    second = run(mine, command)
    assert "2 of 4 runs to do." in second
    assert float(second["mine:model"][1][:5]) < 0.5
    short = run(mine, f"{command} --max-epochs 1")
    assert "1 epochs" in short["Sconf-Unbiased"][1]


class Plain(DummyClassifier):
    def fit(self, X, y):
        return super().fit(X.items[:3], [1, 1, 0])


def test_it_is_said_if_an_estimator_cannot_take_the_protocol(run):
    rows = run(Plain, f"{GAUSSIAN} --column Protocol")
    assert any("does not take backbone, prior, calibrate," in line for line in rows)
    assert rows["mine:model"][1].startswith("0.625")


@pytest.mark.parametrize(
    ("path", "message"),
    [
        ("absent:model", "No module named 'absent'"),
        ("mine:other", "no attribute 'other'"),
        ("mine:model", "does not learn from a confidence similarity"),
    ],
)
def test_a_wrong_estimator_is_refused_before_any_run(run, path, message, capsys):
    with pytest.raises(SystemExit):
        run(ConfDiffClassifier(), GAUSSIAN, path)
    assert message in capsys.readouterr().err
