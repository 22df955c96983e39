"""Pairs from one answer keep their id, and count as that answer."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.preprocessing import StandardScaler
from synthetic_rankings import broken, orders

from skweak_pairs import (
    BradleyTerryClassifier,
    ConfidenceMatchingClassifier,
    Pairs,
    Pairwise,
)
from skweak_pairs._answers import Winner
from skweak_pairs.active import suggest_pairs
from skweak_pairs.inspection import item_scores
from skweak_pairs.metrics import estimate_accuracy

ITEMS = pd.DataFrame({"x": [1.0, 2, 4, 8]}, index=list("pqrs"))
INDEX = [[0, 1], [0, 2], [1, 2], [3, 0], [2, 3]]
IDS = ["=a", "=a", "=a", "007", None]


def test_the_ids_survive_slicing_pairwise_and_pickle():
    pairs = Pairs(ITEMS, INDEX, judgements=IDS)
    scaled = Pairwise(StandardScaler()).fit_transform(pairs[[4, 0, 3]])
    assert pickle.loads(pickle.dumps(scaled)).judgements.tolist() == [None, "=a", "007"]


def test_the_ids_survive_a_sheet(tmp_path):
    sheet = Pairs(ITEMS, INDEX, judgements=IDS).to_frame()
    assert sheet["judgement_id"][0] == "'=a"
    sheet.assign(judgement="left").to_csv(path := tmp_path / "sheet.csv", index=False)
    back = Pairs.from_frame(ITEMS, pd.read_csv(path), first="first", second="second")
    assert back.judgements.tolist() == IDS


def test_a_table_names_its_column_of_ids():
    table = pd.DataFrame({"a": ["p", "p"], "b": ["q", "r"], "Task": [7, 7]})
    pairs = Pairs.from_frame(ITEMS, table, first="a", second="b", judgement="task")
    assert pairs.judgements.tolist() == [7, 7]


def test_concat_keeps_one_answer_whole_and_two_apart():
    pairs = Pairs(ITEMS, INDEX, judgements=[5, 5, 5, 6, 6])
    assert Pairs.concat([pairs[:2], pairs[2:]]).judgements.tolist() == [5, 5, 5, 6, 6]
    later, plain = Pairs(ITEMS, INDEX[:2], judgements=[5, 5]), Pairs(ITEMS, INDEX[:1])
    ids = Pairs.concat([pairs[:3], later, plain]).judgements
    assert pd.factorize(ids)[0].tolist() == [0, 0, 0, 1, 1, -1]
    assert Pairs.concat([pairs[3:], later]).judgements.tolist() == [6, 6, 5, 5]
    assert len(set(Pairs.concat([pairs, pairs]).judgements)) == 4


def test_one_id_for_each_pair():
    with pytest.raises(ValueError, match="one id for each pair; got 2 for 5"):
        Pairs(ITEMS, INDEX, judgements=[0, 1])


@pytest.mark.parametrize("kind", ["ranking", "best-worst", "best"])
@pytest.mark.parametrize("k", [2, 3, 4, 7])
def test_the_weight_makes_the_score_vary_as_its_information(kind, k):
    """Bartlett's identity, which any true likelihood meets, among equal items."""
    rng = np.random.default_rng(0)
    pairs, y = broken(range(k), orders(np.zeros(k), 2000, k, rng), kind)
    weights = Winner().read(pairs, y).weights
    pulls = weights * ((pairs.index == 0) @ [0.5, -0.5])
    information = weights @ (pairs.index == 0).any(axis=1) / 4
    assert np.sum(np.bincount(pairs.judgements, pulls) ** 2) == pytest.approx(
        information, rel=0.08
    )


def test_blanks_and_other_raters_are_other_answers():
    index, y = [[0, 1]] * 6, [1, 1, 1, 1, 0, 0]
    ids, raters = [None, None, 1, 1, 2, 2], list("aaabaa")
    rows = Winner().read(Pairs(ITEMS, index, judgements=ids, raters=raters), y)
    assert_allclose(rows.weights, [1, 1, 1, 1, 0.5, 0.5])


def once_and_thrice(n_items):
    rng = np.random.default_rng(0)
    items, index = rng.normal(size=(n_items, 3)), rng.integers(n_items, size=(600, 2))
    raters, rows = rng.integers(6, size=600), np.arange(600).repeat(3)
    gaps = np.diff((2 * items[:, 0] + rng.normal(size=n_items))[index])[:, 0]
    thrice = Pairs(items, index[rows], raters=raters[rows], judgements=rows)
    felt = gaps + rng.logistic(size=600) + 0.5
    return Pairs(items, index, raters=raters), thrice, felt, rows


@pytest.mark.parametrize("n_items", [80, 900])
def test_a_winner_written_thrice_counts_once(n_items):
    once, thrice, felt, rows = once_and_thrice(n_items)
    found = []
    for pairs, y in (once, np.sign(felt)), (thrice, np.sign(felt)[rows]):
        model = BradleyTerryClassifier(prior=0.5, backbone="linear").fit(pairs, y)
        found.append([model.coef_, *item_scores(model, pairs, y)])
        found[-1] += [
            model.raters_[k] for k in ("n_answers", "gain", "gain_low", "bias")
        ]
    for ours, theirs in zip(*found, strict=True):
        assert_allclose(ours, theirs, atol=0.02)


def test_a_rating_written_thrice_narrows_no_interval():
    once, thrice, felt, rows = once_and_thrice(900)
    y, widths = np.tanh((felt - 0.5) / 3), []
    for pairs, given in (once, y), (thrice, y[rows]):
        model = ConfidenceMatchingClassifier(prior=0.5, backbone="linear")
        raters = model.fit(pairs, given).raters_
        _, low, high = estimate_accuracy(model, pairs, given)
        widths.append([high - low, np.mean(raters["gain_high"] - raters["gain_low"])])
        assert raters["n_answers"].sum() == 600
    assert_allclose(*widths, rtol=0.1)


def test_pairs_of_one_answer_share_their_error_without_an_item():
    X = np.random.default_rng(0).normal(size=(400, 2, 1))
    y = np.diff(expit(5 * X[..., 0]))[:, 0]
    model = ConfidenceMatchingClassifier(prior=0.5, backbone="linear").fit(X, y)
    y[np.arange(400) // 10 % 5 == 0] *= -1  # some whole answers are backwards
    items, index = X.reshape(800, 1) + 1e-3, np.arange(800).reshape(400, 2)
    apart, whole = (
        np.ptp(estimate_accuracy(model, Pairs(items, index, judgements=ids), y))
        for ids in (None, np.arange(400) // 10)
    )
    assert whole > 1.5 * apart


def test_guessers_are_found_from_rankings_of_new_items():
    rng = np.random.default_rng(0)
    items, raters = rng.normal(size=(900, 2)), np.arange(300) % 6
    worth = 1.5 * items[:, 0] + rng.normal(size=900)
    pairs, y = broken(items, orders(worth, 300, 6, rng, raters > 0), raters=raters)
    found = BradleyTerryClassifier(backbone="linear").fit(pairs, y).raters_
    assert_array_equal(found["n_answers"], 50)
    assert (
        found["gain_low"][0] < 0 < found["gain_high"][0] < found["gain_low"][1:].min()
    )


def test_suggested_pairs_have_no_ids():
    rng = np.random.default_rng(0)
    items = rng.normal(size=(60, 1))
    pairs, y = broken(items, orders(3 * items[:, 0], 40, 3, rng))
    model = BradleyTerryClassifier(backbone="linear").fit(pairs, y)
    both = Pairs.concat([pairs, suggest_pairs(model, pairs, 2, random_state=0)])
    assert both.judgements[-3:].tolist() == [39, None, None]
