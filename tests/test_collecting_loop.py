"""The manual's loop of collecting answers, run from its own lines on real files."""

import json
import re
import uuid
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from manual import block
from sklearn.metrics import roc_auc_score
from spreadsheet import resave_csv

from skweak_pairs import Pairs

openpyxl = pytest.importorskip("openpyxl")
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

_RNG = np.random.default_rng(0)
IDS = [f"{n:03}" for n in range(494)]
IDS += ["7", "NA", "=A1", "é 1", "1234567890123456789", "1234567890123456788"]
IS_SPAM = pd.Series(_RNG.random(500) < 0.3, IDS)
_WORDS = {True: ["win", "prize", "free"], False: ["lunch", "café", "agenda"]}
_STARTS = ["=1+1", "-", "@all", '"Hi",\n', "+44", "Re:"]
TEXTS = pd.Series(
    [f"{_RNG.choice(_STARTS)} {' '.join(_RNG.choice(_WORDS[s], 2))}" for s in IS_SPAM],
    IDS,
)
GAINS = {"ann": 1, "bo": 1, "cy": 1, "di": -1}
SCALE = {-1: "Surely first", 0: "tie ", 1: "surely second"}


@pytest.fixture
def study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TEXTS.rename_axis("id").rename("text").to_csv("items.csv")
    return {}


def judge(first_text, second_text, rng):
    """Give a rater and an answer, from what the rater is shown."""
    a, b = (bool(re.search("win|prize|free", t)) for t in (first_text, second_text))
    rater = str(rng.choice(list(GAINS)))
    return rater, GAINS[rater] * (b - a)


def fill_in(rows, rng):
    """Answer most rows, sort them by their text, and leave an empty one among them."""
    header, *rows = map(list, rows)
    assert header[-4:] == ["first_text", "second_text", "rater", "answer"]
    for row in rows[:-15]:
        row[-2], answer = judge(*row[-4:-2], rng)
        row[-1] = SCALE[answer]
    rows.sort(key=lambda row: row[-3])
    return [header, *rows[:9], [None] * len(header), *rows[9:]]


def answer_workbook(path, rng):
    cells = list(openpyxl.load_workbook(path).active)
    assert not any(cell.data_type == "f" for row in cells for cell in row)
    saved = openpyxl.Workbook()
    for row in fill_in(([cell.value for cell in row] for row in cells), rng):
        saved.active.append(row)
    saved.save(path)


def answer_csv(path, rng):
    path.write_text(resave_csv(path.read_text("utf-8")), "utf-8")
    rows = pd.read_csv(path, header=None, dtype=str, keep_default_na=False)
    assert "#NAME?" not in rows.to_numpy()
    pd.DataFrame(fill_in(rows.to_numpy(), rng)).to_csv(path, header=False, index=False)


def answer_tasks(path, rng):
    """Add to an export, laid out as Label Studio's "Export annotations" describes."""
    view = ElementTree.fromstring(block("collecting", "label-studio"))
    control, export = view.find("Pairwise"), Path("export.json")
    fields = {text.get("name"): text.get("value")[1:] for text in view.iter("Text")}
    shown = [fields[name] for name in control.get("toName").split(",")]
    done = json.loads(export.read_bytes()) if export.exists() else []
    for number, task in enumerate(json.loads(path.read_bytes())[:-5]):
        rater, answer = judge(*(task["data"][field] for field in shown), rng)
        side = {-1: "left", 1: "right"}[answer or rng.choice([-1, 1])]
        result = {"from_name": control.get("name"), "type": "pairwise"}
        user = list(GAINS).index(rater)
        annotation = {
            "completed_by": {"id": user, "first_name": rater} if number % 2 else user,
            "was_cancelled": number < 5,
            "result": []
            if 5 <= number < 10
            else [result | {"value": {"selected": side}}],
        }
        done.insert(0, task | {"id": len(done), "annotations": [annotation]})
    export.write_text(json.dumps(done, ensure_ascii=False), "utf-8")


def marked(pairs):
    marks = np.zeros(len(pairs)) if pairs.suggested is None else pairs.suggested
    return sorted(np.column_stack([pairs.index, marks]).tolist())


@pytest.mark.parametrize(
    ("suffix", "send", "answer", "read"),
    [
        ("xlsx", "send-sheet", answer_workbook, "read-sheets"),
        ("csv", "send-sheet", answer_csv, "read-sheets"),
        ("json", "send-tasks", answer_tasks, "read-export"),
    ],
)
def test_three_rounds_come_back_as_they_left(study, suffix, send, answer, read):
    def run(name, number=1):
        code = block("collecting", name).replace("round1", f"round{number}")
        if suffix == "csv":
            code = code.replace("_excel", "_csv").replace("xlsx", "csv")
        exec(code, study)

    rng, sent = np.random.default_rng(0), []
    run("first-round")
    study["pairs"].index[:6, 0] = np.arange(494, 500)  # the awkward ids all go out
    for number in (1, 2, 3):
        sent += marked(study["pairs"])
        run(send, number)
        answer(Path(f"round{number}.{suffix}"), rng)
        for name in (read, "next-round"):
            run(name)
        assert marked(study["asked"]) == sorted(sent)
        assert len(study["answered"]) == len(sent) - 15 * number

    answered, raters = study["answered"], study["classifier"].raters_
    assert answered.items.to_dict() == TEXTS.to_dict()
    gaps = np.diff(IS_SPAM.to_numpy(int)[answered.index])[:, 0]
    is_backwards = np.isin(answered.raters, [raters["rater"][3]])
    assert (np.where(is_backwards, -gaps, gaps) == study["y"])[gaps != 0].all()
    assert np.sign(raters["gain"]).tolist() == list(GAINS.values())
    assert roc_auc_score(IS_SPAM, study["model"].decision_function(TEXTS)) > 0.95


def test_tasks_are_valid_json_whatever_the_items_hold(study):
    items = pd.DataFrame(
        {
            "text": ["é", None, "b"],
            "price": [np.nan, np.inf, 2.5],
            "sent": pd.to_datetime(["2024-03-01", None, "2024-03-03"]),
            "key": [uuid.UUID(int=n) for n in range(3)],
        },
        pd.date_range("2024", periods=3),
    )
    study["pairs"] = Pairs(items, [[0, 1], [2, 0]])
    exec(block("collecting", "send-tasks"), study)
    tasks = json.loads(Path("round1.json").read_bytes(), parse_constant=pytest.fail)
    sent = pd.DataFrame(task["data"] for task in tasks)
    assert tasks[0]["data"]["first_price"] is None
    assert sent["first_sent"][1].startswith("2024-03-03")
    back = Pairs.from_frame(items, sent, first="first", second="second")
    assert back.index.tolist() == [[0, 1], [2, 0]]
