"""Answers in another coding are refused with the fix, and sound ones pass."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import VotingClassifier
from sklearn.model_selection import train_test_split
from synthetic import METHODS, SIMILARITIES, agreement, difference, draw, make_model

from skweak_pairs import Pairs
from skweak_pairs.metrics import estimate_accuracy
from skweak_pairs.signals import RatingScaler

pytestmark = pytest.mark.filterwarnings("error")

DATA = draw(500)
GRADED = ["confdiff", "crcr", "match_difference"]
SIGNED = [*GRADED, "bradley_terry"]
WON = DATA.c + np.random.default_rng(0).normal(0, 0.1, 500) > 0


@pytest.mark.parametrize("code", [-9, 88, 999.9])
@pytest.mark.parametrize("method", METHODS)
def test_a_code_for_no_answer_is_named(method, code):
    X, y = DATA.given_to(method)
    y = y.copy()
    y[::7] = code
    if method.startswith("pcomp"):
        y[1] = -1
    with pytest.raises(ValueError, match=f"holds {code} in .* Drop those pairs"):
        make_model(method).fit(X, y)


def test_a_small_whole_code_is_told_from_noise():
    with pytest.raises(ValueError, match="holds 2 in 5 of 500"):
        make_model().fit(DATA.X, np.where(np.arange(500) % 100, DATA.c, 2))


@pytest.mark.parametrize("raters", [None, np.arange(500) % 5])
@pytest.mark.parametrize("y", [WON, (1 + DATA.c) / 2], ids=["zero or one", "shares"])
@pytest.mark.parametrize("method", SIGNED)
def test_a_tie_at_one_half_is_refused(method, y, raters):
    pairs = Pairs(DATA.items, np.arange(1000).reshape(-1, 2), raters=raters)
    with pytest.raises(ValueError, match=r"2 \* y - 1"):
        make_model(method).fit(pairs, y)
    with pytest.raises(ValueError, match=r"2 \* y - 1"):
        make_model(method).fit(*DATA.given_to(method)).score(DATA.X, y)


def test_a_model_that_could_fit_the_zeros_as_ties_does_not_hide_them():
    rng = np.random.default_rng(0)
    worth = rng.normal(size=(150, 2, 1))
    X = worth * rng.normal(size=400) + 2 * rng.normal(size=(150, 2, 400))
    with pytest.raises(ValueError, match=r"2 \* y - 1"):
        make_model("bradley_terry").fit(X, np.diff(worth[..., 0]).ravel() > 0)


def test_items_that_recur_show_the_coding_when_their_features_do_not():
    rng = np.random.default_rng(0)
    index, worth = rng.integers(100, size=(1000, 2)), rng.normal(size=100)
    won = np.diff(worth[index]).ravel() + rng.logistic(-1, size=1000) > 0
    with pytest.raises(ValueError, match=r"2 \* y - 1"):
        make_model("bradley_terry").fit(Pairs(rng.normal(size=(100, 2)), index), won)


def test_too_few_zeros_and_ones_to_tell_are_not_passed_in_silence():
    with pytest.warns(UserWarning) as caught:  # noqa: PT030
        make_model("bradley_terry").fit(DATA.X[:6], [0, 1] * 3)
    assert any("0 is read as a tie" in str(each.message) for each in caught)


@pytest.mark.parametrize("method", [*GRADED, "match_both"])
def test_bare_signs_point_to_bradley_terry(method):
    X, y = DATA.given_to(method)
    signs = np.where(np.arange(500) % 20, 2.0 * WON - 1, 0)
    signs = np.column_stack([DATA.s, signs]) if y.ndim == 2 else signs
    with pytest.raises(ValueError, match="bare signs.*BradleyTerryClassifier"):
        make_model(method).fit(X, signs)
    with pytest.raises(ValueError, match="BradleyTerryClassifier"):
        estimate_accuracy(make_model(method).fit(X, y), X, signs)


@pytest.mark.parametrize("y", [2 * WON - 1, np.round(DATA.c)], ids=["winners", "ties"])
def test_a_voting_classifier_is_named_as_the_cause(y):
    voters = [(name, make_model("bradley_terry")) for name in "ab"]
    with pytest.raises(ValueError, match="VotingClassifier.*average"):
        VotingClassifier(voters, voting="soft").fit(DATA.X, y)


def winner_second(X, y):
    return np.where(y[:, None, None] < 0, X[:, ::-1], X), np.abs(y)


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("method", SIGNED)
@pytest.mark.parametrize("layout", [lambda X, y: (X, y), winner_second])
def test_differences_of_hard_labels_pass(method, layout, seed):
    data = draw(400, seed=seed)
    X, y = layout(data.X, difference(data.labels))
    model = make_model(method).fit(X, y)
    assert min(agreement(model), model.score(X, y)) > 0.88


@pytest.mark.parametrize("method", GRADED)
def test_the_crcr_paper_s_unclipped_noise_passes(method):
    data = draw(4000)
    noisy = data.c * np.random.default_rng(0).normal(1, 1 / 3, 4000)
    assert abs(noisy).max() > 1.8
    assert agreement(make_model(method).fit(data.X, noisy.round(1))) > 0.95


@pytest.mark.parametrize("method", [m for m in SIMILARITIES if m != "same_class"])
def test_similarities_that_run_backwards_are_refused(method):
    warnings.simplefilter("ignore", UserWarning)
    X, y = DATA.given_to(method)
    with pytest.raises(ValueError, match="check that 1 means 'same'"):
        make_model(method).fit(X, 1 - y)


@pytest.fixture
def joined():
    asked = pd.DataFrame({"a": range(0, 1000, 2), "b": range(1, 1000, 2), "c": DATA.c})
    asked = asked.set_axis(3 * np.arange(500))[asked["a"].to_numpy() % 9 > 0]
    items = pd.DataFrame(DATA.items)
    return Pairs.from_frame(items, asked, first="a", second="b"), asked["c"]


def test_a_column_in_another_order_is_refused_even_after_a_split(joined):
    pairs, y = joined
    shuffled = y.sample(frac=1, random_state=0)
    train, _, y_train, _ = train_test_split(pairs, shuffled, random_state=0)
    for X, answers in [(pairs, shuffled), (train, y_train)]:
        with pytest.raises(ValueError, match=r"y\.loc\[comparisons\.index\]"):
            make_model().fit(X, answers)
    with pytest.raises(ValueError, match="sample_weight is matched"):
        make_model().fit(pairs, y, sample_weight=shuffled.abs())


def test_a_column_that_was_only_numbered_afresh_passes(joined):
    pairs, y = joined
    train, _, y_train, _ = train_test_split(
        pairs, y.reset_index(drop=True), random_state=0
    )
    assert agreement(make_model().fit(train, y_train)) > 0.95


RATINGS = np.round(3 * DATA.c) + 4


@pytest.mark.parametrize("raters", [None, np.arange(500) % 10])
@pytest.mark.parametrize("code", [-9, 14, 999])
@pytest.mark.parametrize("signal", ["difference", "similarity"])
def test_a_code_does_not_become_the_end_of_a_scale(signal, code, raters):
    with pytest.raises(ValueError, match=f"hold {code}.0, far from all"):
        RatingScaler(signal).fit(np.r_[code, RATINGS[1:]], raters)


def test_a_lean_on_a_scale_whose_ends_are_known_passes():
    leaning = np.r_[1, 7, np.clip(RATINGS[2:] + 2, 1, 7)]
    raters = np.repeat(list("abc"), 500)
    found = RatingScaler().fit_transform(np.r_[RATINGS, RATINGS, leaning], raters)
    assert found[1000:] == pytest.approx((leaning - 4) / 3)
    assert RatingScaler().fit_transform(leaning - 4) == pytest.approx(found[1000:])
