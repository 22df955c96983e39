"""The manual's way from a file of choices to a model, run from its own lines."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from manual import block
from PIL import Image
from pretrained import need_model, save_image_model

from skweak_pairs import ConfidenceMatchingClassifier
from skweak_pairs.encoders import ImageEncoder
from skweak_pairs.exceptions import RaterWarning

GOOD, BAD = ["wonderful", "a joy", "très bon"], ["dull", "too long", '"awful"']


def write_choices(rng):
    """Save 1,500 choices among 90 texts, some blank, by raters of whom one is wrong."""
    n_good = rng.integers(5, size=90)
    texts = [
        ", ".join([*rng.choice(GOOD, n), *rng.choice(BAD, 4 - n)]) + f"\n{i}"
        for i, n in enumerate(n_good)
    ]
    index, who = rng.integers(90, size=(1500, 2)), rng.integers(5, size=1500)
    gaps = np.diff(n_good[index])[:, 0] + rng.normal(0, 0.7, 1500)
    sides = np.sign(np.round(np.where(who == 4, -gaps, gaps))).astype(int)
    table = pd.DataFrame(np.array(texts)[index], columns=["left", "right"])
    table["worker"] = np.array(["007", "r1", "NA", "r3", "r4"])[who]
    table["winner"] = np.array(["Tie", "right ", "left"])[sides]
    table.loc[:9, "winner"] = ""
    table.to_csv("choices.csv", index=False, encoding="utf-8-sig")


@pytest.fixture
def names(tmp_path, monkeypatch):
    """Give what the page has imported before its first step."""
    monkeypatch.chdir(tmp_path)
    exec(block("index", "four-lines").split("\n\n")[0], found := {})
    return found


def test_the_readme_has_the_same_four_lines():
    readme = (Path(__file__).parents[2] / "README.md").read_text("utf-8")
    assert block("index", "four-lines") in readme


def test_a_file_of_choices_becomes_a_report_and_a_served_model(names, capsys):
    need_model("text")
    write_choices(np.random.default_rng(0))
    with (
        pytest.warns(UserWarning, match="10 row.s. have no answer"),
        pytest.warns(RaterWarning, match="'r4' answer backwards"),
    ):
        exec(block("index", "four-lines"), names)
    assert (len(names["pairs"]), len(names["pairs"].items)) == (1490, 90)
    page = Path("report.html").read_text("utf-8")
    assert "by 5 raters" in page
    assert "dull" not in re.search("Highest.*?<bdi>(.*?)</bdi>", page, re.S)[1]
    model = names["report"].model
    assert capsys.readouterr().out == "[1 0]\n"
    assert model.predict(["A superb film.", "Boring."]).tolist() == [1, 0]

    exec(block("serving", "export"), names)
    expected = model.predict_proba(["A wonderful film."])[0, 1]
    printed = capsys.readouterr().out.strip("[]\n")
    assert float(printed) == pytest.approx(expected, abs=1e-3)


def test_a_folder_of_photos_becomes_a_report_with_thumbnails(names, monkeypatch):
    tiny = save_image_model(Path("model"))
    monkeypatch.setattr(ImageEncoder.__init__, "__defaults__", (tiny, None))
    Path("photos").mkdir()
    for level in (levels := np.arange(40) * 6):
        Image.new("RGB", (300, 200), (level, 90, 90)).save(f"photos/{level}.jpg")
    shown = np.random.default_rng(0).choice(levels, (200, 2))
    rows = [f"{a}.jpg,{b}.jpg,{max(a, b)}.jpg" for a, b in shown if a != b]
    Path("photos.csv").write_text("\n".join(["left,right,winner", *rows]))
    exec(block("index", "photos"), names)
    assert (report := names["report"]).agreement.low > 0.85
    assert report.model.predict(["0.jpg", "234.jpg"]).tolist() == [0, 1]
    assert report.html.count("data:image/jpeg") >= 10


def test_a_table_with_ids_and_five_point_answers_becomes_a_report(names):
    pytest.importorskip("lightgbm")
    rng = np.random.default_rng(0)
    ids, size = [f"{n:03}" for n in range(200)], rng.normal(size=200)
    table = pd.DataFrame({"id": ids, "size": size, "shop": ["x", "y"] * 100})
    index = rng.integers(200, size=(400, 2))
    answers = pd.DataFrame(np.array(ids)[index], columns=["left", "right"])
    answers["rating"] = np.round(3 + np.diff(np.tanh(3 * size)[index])[:, 0])
    table.to_csv("items.csv", index=False)
    answers.to_csv("ratings.csv", index=False)
    exec(block("index", "table"), names)
    report = names["report"]
    assert min(report.agreement.low, report.baseline.low, report.accuracy.low) > 0.8
    highest = re.search("Highest.*?Item <bdi>(...)</bdi>", report.html, re.S)[1]
    assert size[ids.index(highest)] > 0.5


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_fine_tuning_trains_only_the_last_block_and_the_head():
    need_model("image")
    exec(block("networks", "fine-tuning"), names := {})
    images = np.random.default_rng(0).integers(256, size=(16, 2, 14, 14, 3), dtype="u1")
    model = ConfidenceMatchingClassifier(prior=0.5, backbone=names["backbone"])
    model.set_params(backbone__max_epochs=1).fit(images, np.linspace(-1, 1, 16))
    before, after = (m.body.state_dict() for m in (names["Dino"](), model.module_))
    changed = {key.split(".")[2] for key in before if not before[key].equal(after[key])}
    assert changed == {"11"}
