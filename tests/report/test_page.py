"""The page says what is so, keeps users' text as text, and needs nothing else."""

import re
from html import unescape
from html.parser import HTMLParser

import numpy as np
import pytest
from PIL import Image
from scipy.special import expit
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from synthetic import draw, draw_images, make_model

from skweak_pairs import Pairs, Pairwise, SupervisedClassifier
from skweak_pairs.backbones import Linear
from skweak_pairs.report import evaluate

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
MARKUP = '<script>alert(1)</script><img src="x">{{ 7 * 7 }} &amp; "\ud800'
RNG = np.random.default_rng(0)
N_GOOD = np.r_[-3, 9, RNG.integers(6, size=98)]
TEXTS = [
    f"{MARKUP} #{n}# " + "good " * (k + 3) + "bad " * (9 - k) + "." * 5000
    for n, k in enumerate(N_GOOD)
]


def section(report, heading):
    """Give the words under a heading."""
    html = report.html.split(f"<h2>{heading}")[1].split("<h2>")[0]
    return " ".join(unescape(re.sub("<[^>]*>", " ", html)).split())


@pytest.fixture(scope="module")
def report():
    """Five raters lean to the first seat. One guesses, and one answers backwards."""
    index, who = np.tile(RNG.integers(100, size=(1000, 2)), (2, 1)), np.arange(2000) % 7
    gaps = np.diff(N_GOOD[index])[:, 0] * np.array([1, 1, 1, 1, 1, 0, -1])[who]
    y = np.sign(gaps - 1 + RNG.logistic(size=2000))
    index[[0, 7]], y[[0, 7]] = (0, 1), -1
    names = np.array([*"abcde", "guesser", "<i>contrary</i>"])[who]
    model = make_pipeline(Pairwise(CountVectorizer()), make_model("bradley_terry"))
    return evaluate(model, Pairs(TEXTS, index, raters=names), y)


def test_users_text_stays_text_and_nothing_is_fetched(report, tmp_path):
    report.save(tmp_path / "report.html")
    html, tags, words = (tmp_path / "report.html").read_text("utf-8"), [], []
    parser = HTMLParser()
    parser.handle_starttag = lambda tag, pairs: tags.extend([tag, *dict(pairs)])
    parser.handle_data = words.append
    parser.feed(html)
    assert not {"script", "img", "i", "link", "src", "href"} & set(tags)
    assert any(MARKUP[:-1] in text for text in words)
    assert "<i>contrary</i>" in words
    assert len(html) < 40_000


def test_a_notebook_gets_the_page_in_a_frame_of_its_own(report):
    frame = re.fullmatch(
        '<iframe sandbox .* srcdoc="([^"]*)"></iframe>', report._repr_html_()
    )
    assert unescape(frame[1]) == report.html


def test_the_figures_are_the_report_s(report):
    words = section(report, "How good")
    for name, found in {
        "model": report.agreement,
        "regression)": report.baseline,
    }.items():
        assert "{} {:.0%} {:.0%} to {:.0%}".format(name, *found) in words
    assert f"give {report.accuracy.accuracy:.0%} of the items" in words
    assert "One person, with another" in words
    assert report.findings[0] in section(report, "What needs")


def test_the_raters_and_their_lean_are_found_and_not_held_against_the_model(report):
    words = section(report, "Can the raters")
    assert "5 clearly sound, 1 close to guessing and 1 answering backwards" in words
    assert re.search(r"contrary</i> 285 [12]\d% Answers backwards guesser", words)
    words = section(report, "Did the order")
    assert "lean towards the first item" in words
    share = int(re.search(r"about (\d+)%", words)[1]) / 100
    assert share == pytest.approx(expit(1), abs=0.04)
    said, got = re.findall(r"(\d+)%", section(report, "Is it as sure"))[:2]
    assert int(got) == pytest.approx(int(said), abs=2)


def test_the_ends_and_the_worst_answer_come_first(report):
    highest, lowest = section(report, "Which items").split("Lowest")
    assert [re.search(r"#(\d+)#", end)[1] for end in (highest, lowest)] == ["1", "0"]
    assert "Highest over 99% likely" in highest
    assert lowest.startswith(" under 1% likely")
    _, worst, second, *_ = section(report, "Which answers").split("Rater ")
    assert not ("#0#" in second and "#1#" in second)
    assert re.match(
        "a picked the first The rater's pick .*#0#.*model's pick.*#1#", worst
    )


def test_the_curve_tells_a_starved_model_from_a_sated_one(report):
    assert "Not much." in section(report, "Would more")
    X = RNG.normal(size=(400, 2, 80))
    starved = evaluate(make_model("bradley_terry"), X, np.sign(np.diff(X.sum(axis=2))))
    assert "Yes, probably." in section(starved, "Would more")
    assert "no clear lean" in section(starved, "Did the order")
    assert "too few items recur" in section(starved, "How good")


def test_ratings_show_their_lean_and_an_overfitted_model_is_too_sure():
    data = draw(600, sharpness=2)
    c = data.c + RNG.normal(0, 0.05, 600)
    report = evaluate(make_model(), data.X, c + 0.2)
    assert "Yes, as far as" in section(report, "Is it as sure")
    words = section(report, "Did the order")
    assert re.search(
        r"second item. Between two equal items, they answer (19|2[01])%", words
    )
    items = np.hstack([data.X[:150, 0], RNG.normal(size=(150, 40))])
    unpenalised = SupervisedClassifier(backbone=Linear(l2=1e-6))
    bold = evaluate(unpenalised, items, data.labels[:150, 0])
    assert "it is too sure" in section(bold, "Is it as sure")


def test_a_rating_between_two_sure_items_is_not_the_worst():
    X = np.concatenate([[[[5.0], [50.0]], [[-1.0], [1.0]]], draw(300).X[..., :1]])
    c = np.r_[-1, -1, np.diff(expit(4 * X[2:, :, 0]))[:, 0]]
    words = section(evaluate(make_model(prior=0.5), X, c), "Which answers")
    assert "Item 2 " in words.split("The rater picked")[1]


def test_pairs_that_were_sorted_by_worth_are_no_lean():
    data = draw(600)
    order = np.sign(data.c) * np.where(np.arange(600) % 5, 1, -1)
    X = np.where(order[:, None, None] > 0, data.X, data.X[:, ::-1])
    report = evaluate(make_model(), X, data.c * order)
    assert "no lean was assumed" in section(report, "Did the order")


def test_arrays_are_shown_as_images_but_a_text_never_brings_in_a_file(tmp_path):
    images, labels = draw_images(100, (5, 5))
    report = evaluate(make_model(), images / 255 - 0.5, np.diff(labels)[:, 0], cv=2)
    assert report.html.count("data:image/jpeg") >= 10
    paths = [str(tmp_path / f"{'good' if n % 2 else 'bad'} {n}.png") for n in range(30)]
    for path in paths:
        Image.new("L", (4, 4)).save(path)
    index = RNG.integers(30, size=(100, 2))
    model = make_pipeline(Pairwise(CountVectorizer()), make_model())
    report = evaluate(
        model, Pairs(np.array(paths), index), np.diff(index % 2)[:, 0], cv=2
    )
    assert "<img" not in report.html
    assert "Item <bdi>" not in report.html
