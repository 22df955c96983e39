"""Leaderboards and chances of winning, against plain fits and the truth."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from synthetic_rankings import broken, orders

from skweak_pairs import (
    BradleyTerryClassifier,
    ConfidenceMatchingClassifier,
    Pairs,
    Pairwise,
)
from skweak_pairs.exceptions import WeakFitWarning
from skweak_pairs.inspection import item_scores, leaderboard, win_probability

COLUMNS = "item score low high rank rank_low rank_high n_answers group"


def votes(worth, n_votes, lean=0.0, gains=1.0, seed=0):
    rng = np.random.default_rng(seed)
    first = rng.integers(len(worth), size=n_votes)
    index = np.c_[first, (first + rng.integers(1, len(worth), n_votes)) % len(worth)]
    return index, np.sign(rng.logistic(gains * np.diff(worth[index])[:, 0] + lean))


def by_item(table):
    return table.set_index("item").sort_index()


def test_it_is_the_plain_fit_with_a_lean_and_ties_as_half_wins():
    index, y = votes(np.linspace(-2, 2, 12), 6000, lean=0.4)
    y[::7] = 0
    steps = np.tile(np.diff(np.eye(12)[index], axis=1)[:, 0], (2, 1))
    plain = LogisticRegression(C=1e6, tol=1e-8, max_iter=500)
    plain.fit(steps, np.repeat([0, 1], 6000), np.r_[1 - y, 1 + y])
    table = leaderboard(index, y)
    assert list(table) == COLUMNS.split()
    assert table["rank"].tolist() == list(range(1, 13))
    assert table.score.is_monotonic_decreasing
    assert_allclose(by_item(table).score, plain.coef_[0], atol=0.01)
    assert table.attrs["lean"] == pytest.approx(plain.intercept_[0], abs=0.01)
    assert by_item(table).n_answers.tolist() == np.bincount(index.ravel()).tolist()


def test_names_come_in_any_container():
    names = np.array(["007", "=x", "NA", "b"])
    index, y = votes(np.arange(4.0), 200)
    cells, named = names[index], pd.DataFrame({"x": range(4)}, index=names)
    expected = leaderboard(cells.tolist(), y)
    assert expected["item"].tolist() == ["b", "NA", "=x", "007"]
    frames = pd.DataFrame(cells), pl.DataFrame(cells, orient="row")
    for X in cells, *frames, Pairs(pd.Series(names), index), Pairs(named, index):
        pd.testing.assert_frame_equal(
            leaderboard(X, y), expected, atol=1e-3, check_like=True
        )
    with pytest.raises(ValueError, match="lack a name, the first at position 1"):
        leaderboard([["a", "b"], ["a", None]], [1, 1])


@pytest.mark.parametrize(
    ("kind", "k", "n_answers"),
    [("ranking", 2, 300), ("ranking", 6, 60), ("best-worst", 4, 150), ("best", 4, 200)],
)
def test_intervals_hold(kind, k, n_answers):
    held = []
    for rng in map(np.random.default_rng, range(15)):
        worth = rng.normal(size=30)
        table = leaderboard(*broken(range(30), orders(worth, n_answers, k, rng), kind))
        assert table.n_answers.sum() == k * n_answers
        assert table.attrs["lean"] == 0
        truth = pd.Series(worth[table["item"]])
        held.append((truth - truth.mean()).between(table.low, table.high))
        held.append(
            truth.rank(ascending=False).between(table.rank_low, table.rank_high)
        )
    assert 0.92 < np.mean(held[::2]) < 0.98
    assert 0.93 < np.mean(held[1::2]) < 0.995


def test_best_and_worst_do_not_widen_the_scores():
    rng, worth = np.random.default_rng(0), np.linspace(-1, 1, 10)
    pairs, y = broken(range(10), orders(worth, 6000, 6, rng), "best-worst")
    found = by_item(leaderboard(pairs, y)).score
    assert found @ worth / (worth @ worth) == pytest.approx(1, abs=0.04)


def test_rankings_beside_seated_pairs_fake_no_lean():
    rng, worth = np.random.default_rng(0), np.linspace(-1, 1, 10)
    index, y = votes(worth, 3000, lean=0.5)
    for k in (2, 4):
        ranked, wins = broken(range(10), orders(worth, 800, k, rng))
        if k == 4:  # some pairs are written with the winner second
            ranked.index[::6], wins[::6] = ranked.index[::6, ::-1].copy(), 1
        both = Pairs.concat([Pairs(range(10), index), ranked])
        lean = leaderboard(both, np.r_[y, wins]).attrs["lean"]
        assert lean == pytest.approx(0.5, abs=0.1)


@pytest.mark.parametrize("spread", [0.3, 1.5])
def test_careless_raters_do_not_change_the_scale(spread):
    worth, raters = spread * np.linspace(-1.7, 1.7, 15), np.arange(4000) % 10
    index, y = votes(worth, 4000, gains=np.r_[0, 0, -1, np.ones(7)][raters])
    table = by_item(leaderboard(Pairs(range(15), index, raters=raters), y))
    assert table.score @ worth / (worth @ worth) == pytest.approx(1, abs=0.15)


def test_raters_do_not_inflate_slight_differences():
    for rng in map(np.random.default_rng, range(3)):
        worth, raters = 0.3 * rng.normal(size=20), np.arange(300) % 12
        order = orders(worth, 300, 5, rng, np.r_[0, 0, -1, np.ones(9)][raters])
        assert leaderboard(*broken(range(20), order, raters=raters)).score.std() < 0.6


def test_unlinked_groups_are_ranked_apart():
    index, y = votes(np.arange(5.0), 600)
    index = np.r_[index[:300] % 3, index[300:] + 4]  # item 3 is in no pair
    with pytest.warns(WeakFitWarning, match="these 2 groups"):
        table = leaderboard(Pairs(list("abcdefghi"), index), y)
    assert "".join(table["item"][:5]) == "ihgfe"
    assert table.group.tolist() == [0] * 5 + [1] * 3
    assert table["rank"].tolist() == [1, 2, 3, 4, 5, 1, 2, 3]
    assert table.rank_high[5:].max() == 3
    assert_allclose(table.groupby("group").score.mean(), 0, atol=1e-9)
    assert (table.high - table.low).max() < 2


def test_many_items_have_the_intervals_of_few(monkeypatch):
    index, y = votes(np.random.default_rng(1).normal(size=150), 1500)
    exact = by_item(leaderboard(index, y))
    monkeypatch.setattr("skweak_pairs._inference.graph._FEW_ITEMS", 0)
    drawn = by_item(leaderboard(index, y))
    assert_allclose(drawn.low, exact.low, atol=0.03)
    widths = [(t.rank_high - t.rank_low).mean() for t in (drawn, exact)]
    assert_allclose(*widths, rtol=0.1)


def test_winners_as_0_and_1_are_refused():
    index, y = votes(np.arange(5.0), 200)
    with pytest.raises(ValueError, match=r"Pass 2 \* y - 1"):
        leaderboard(index, y > 0)
    winner_second = np.where(y[:, None] > 0, index, index[:, ::-1])
    assert leaderboard(winner_second, np.arange(200) % 4 > 0)["item"][0] == 4


def test_an_unbeaten_item_has_a_finite_score():
    table = leaderboard([["a", "b"]] * 3, [-1] * 3)
    assert table["item"].tolist() == ["a", "b"]
    assert 0 < table.score[0] < table.high[0] < 5


@pytest.fixture(scope="module")
def studied():
    rng = np.random.default_rng(0)
    items = rng.normal(size=(2300, 2))
    worth = 2 * items[:, 0] + 1.5 * rng.normal(size=2300)
    index, y = votes(worth[:300], 1200, lean=0.5)
    steps = Pairwise(StandardScaler()), BradleyTerryClassifier(backbone="linear")
    pairs = Pairs(items[:300], index)
    return make_pipeline(*steps).fit(pairs, y), pairs, y, items, worth


def test_a_model_of_the_features_sharpens_it(studied):
    model, pairs, y, _, worth = studied
    tables = [by_item(leaderboard(pairs, y, estimator=e)) for e in (model, None)]
    errors = [np.std(t.score - worth[t.index]) for t in tables]
    assert errors[0] < 0.85 * errors[1]
    assert tables[0].attrs["lean"] == pytest.approx(0.5, abs=0.2)


def test_one_long_ranking_is_no_league(studied):
    model, _, _, items, worth = studied
    order = np.arange(300, 330).reshape(3, 10)
    order = np.take_along_axis(order, np.argsort(-worth[order]), axis=1)
    assert item_scores(model, *broken(items[:330], order)).std.max() < 2.5


def test_chances_are_calibrated_on_new_items_and_ignore_the_seats(studied):
    model, _, _, items, worth = studied
    index, y = votes(worth[300:], 20_000)
    chances = win_probability(model, Pairs(items[300:], index))
    assert_allclose(win_probability(model, items[300:][index[:, ::-1]]), 1 - chances)
    slope = LogisticRegression().fit(logit(chances)[:, None], y).coef_[0, 0]
    assert slope == pytest.approx(1, abs=0.15)


def test_chances_between_names_follow_their_worths():
    index, y = votes(worth := np.linspace(-2, 2, 8), 3000)
    pairs = Pairs(np.eye(8), index)
    chances = win_probability(BradleyTerryClassifier().fit(pairs, y), pairs)
    assert_allclose(chances, expit(np.diff(worth[index])[:, 0]), atol=0.08)


def test_other_classifiers_are_refused():
    X = np.random.default_rng(0).normal(size=(100, 2, 1))
    model = ConfidenceMatchingClassifier(backbone="linear")
    with pytest.raises(TypeError, match="needs a BradleyTerryClassifier"):
        win_probability(model.fit(X, np.diff(expit(5 * X[..., 0]))[:, 0]), X)
