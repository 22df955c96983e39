"""The manual's way from a file of choices to a model, run from its own lines."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from manual import block

from skweak_pairs.exceptions import RaterWarning

GOOD, BAD = ["wonderful", "a joy", "très bon"], ["dull", "too long", '"awful"']


def write_choices(rng):
    """Save 1,500 choices among 90 texts, some blank, by raters of whom one is wrong."""
    n_good = rng.integers(5, size=90)
    texts = [
        ", ".join([*rng.choice(GOOD, n), *rng.choice(BAD, 4 - n)]) + "\n" + "!" * i
        for i, n in enumerate(n_good)
    ]
    index, who = rng.integers(90, size=(1500, 2)), rng.integers(5, size=1500)
    gaps = np.diff(n_good[index])[:, 0] + rng.normal(0, 0.7, 1500)
    sides = np.sign(np.round(np.where(who == 4, -gaps, gaps))).astype(int)
    table = pd.DataFrame(np.array(texts)[index], columns=["left", "right"])
    table["rater"] = np.array(["007", "r1", "NA", "r3", "r4"])[who]
    table["winner"] = np.array(["Tie", "right ", "left"])[sides]
    table.loc[:9, "winner"] = ""
    table.to_csv("choices.csv", index=False, encoding="utf-8-sig")


def test_a_file_of_choices_becomes_a_checked_model_that_stands_alone(
    tmp_path, monkeypatch
):
    monkeypatch.chdir(tmp_path)
    write_choices(np.random.default_rng(0))
    found = {}
    with pytest.warns(UserWarning, match="10 row.s. have no answer"):
        exec(block("walkthrough", "read-choices"), found)
    with pytest.warns(RaterWarning, match="'r4' answer backwards"):  # noqa: PT031
        for name in ("train", "check", "look", "export"):
            exec(block("walkthrough", name), found)
    assert (len(found["pairs"]), len(found["pairs"].items)) == (1490, 90)
    assert len(found["model"][-1].raters_["rater"]) == 5
    assert not any(word in found["ranked"][0] for word in GOOD)
    assert not any(word in found["ranked"][-1] for word in BAD)

    alone = "import sys; sys.modules['skweak_pairs'] = None\n"
    command = [sys.executable, "-c", alone + block("walkthrough", "serve")]
    printed = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    expected = found["model"].predict_proba(["A wonderful film."])[0, 1]
    assert float(printed.strip("[]\n")) == pytest.approx(expected)
    assert expected > 0.5
