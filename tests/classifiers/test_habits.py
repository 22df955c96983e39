"""How people use the scale and the seats, whether or not they are named."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from synthetic import agreement, draw, make_model
from synthetic_winners import choices

from skweak_pairs import BradleyTerryClassifier, Pairs
from skweak_pairs.backbones import Linear
from skweak_pairs.inspection import item_scores

DATA, NEW = draw(1000), draw(3000, seed=1)
DIFFERENCES = ["match_difference", "confdiff", "crcr"]


def probabilities(method, y, X=DATA.X, **params):
    return make_model(method, **params).fit(X, y).predict_proba(NEW.items)[:, 1]


@pytest.mark.parametrize(("gain", "lean"), [(0.4, 0), (0.7, 0), (1, -0.35), (0.5, 0.2)])
@pytest.mark.parametrize("method", DIFFERENCES)
def test_the_scale_and_the_lean_are_taken_out(method, gain, lean):
    model = make_model(method, prior="auto").fit(DATA.X, gain * DATA.c + lean)
    plain = make_model(method, prior="auto").fit(DATA.X, DATA.c)
    assert model.prior_ == pytest.approx(plain.prior_, abs=0.02)
    assert agreement(model) > agreement(plain) - 0.02
    found = model.score(NEW.X, gain * NEW.c + lean)
    assert found == pytest.approx(plain.score(NEW.X, NEW.c), abs=0.02)
    assert not hasattr(model, "raters_")


@pytest.mark.parametrize("method", ["match_similarity", "sconf"])
def test_similarities_drawn_towards_one_half(method):
    timid, plain = (probabilities(method, s) for s in (0.3 + 0.4 * DATA.s, DATA.s))
    assert np.abs(timid - plain).mean() < 0.02


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_published_method_takes_the_answers_as_given():
    params = {"backbone": Linear(l2=0.01), "calibrate": False}
    timid, plain = (probabilities("confdiff", g * DATA.c, **params) for g in (0.4, 1))
    assert timid.std() < 0.7 * plain.std()


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_small_answers_of_a_hard_task_are_not_stretched():
    p = expit(0.7 * DATA.X[..., 0])
    found = probabilities("match_difference", p[:, 1] - p[:, 0], prior=p.mean())
    assert_allclose(found, expit(0.7 * NEW.items[:, 0]), atol=0.03)


@pytest.mark.parametrize(
    "habit", [lambda c: np.clip(2 * c, -1, 1), lambda c: np.sign(c) * (abs(c) > 0.15)]
)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_exaggerated_answers_do_not_raise_the_score(habit):
    X = np.random.default_rng(0).normal(size=(3000, 2, 2))
    p = expit(2 * X[..., 0] - 1.5)
    y = habit(p[:, 1] - p[:, 0])
    model = make_model(prior=p.mean()).fit(X[:1000], y[:1000])
    actual = np.where(model.predict(X[:, 0]), p[:, 0], 1 - p[:, 0]).mean()
    assert model.score(X[1000:], y[1000:]) == pytest.approx(actual, abs=0.04)


def test_habits_that_no_linear_model_could_see():
    X = np.random.default_rng(0).normal(size=(1000, 2, 2))
    p = expit(8 * X.prod(axis=2) - 2)
    y = (p[:, 1] - p[:, 0]) / 2 - 0.2
    found = make_model(backbone="trees", prior=p.mean()).fit(X, y)._rater_correction
    assert_allclose([found["gain"], found["offset"]], [[[0.5]], [[-0.2]]], atol=0.04)


def test_pairs_that_are_mostly_sorted_have_no_lean():
    rng = np.random.default_rng(0)
    c = DATA.c + rng.normal(0, 0.3, len(DATA.c))
    swap = (c < 0) & (rng.random(len(c)) < 0.8)
    X = np.where(swap[:, None, None], DATA.X[:, ::-1], DATA.X)
    found = probabilities("match_difference", np.where(swap, -c, c), X)
    assert_allclose(found, probabilities("match_difference", c), atol=0.02)


@pytest.mark.parametrize("method", DIFFERENCES)
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_prior_is_of_the_items_however_often_a_baseline_recurs(method):
    items = np.random.default_rng(0).normal(size=(500, 2))
    items[0] = [1, 0]
    pairs = Pairs(items, np.c_[np.zeros(499), np.arange(1, 500)])
    y = np.diff(expit(3 * items[pairs.index, 0]))[:, 0]
    model = make_model(method, prior=0.5).fit(pairs, y)
    assert model.predict(items).mean() == pytest.approx(0.5, abs=0.08)


@pytest.mark.parametrize("raters", [None, "one", "several"])
@pytest.mark.parametrize("n_items", [200, 6000])
def test_a_lean_is_not_put_down_to_the_items_in_the_favoured_seat(n_items, raters):
    rng = np.random.default_rng(0)
    items = np.c_[rng.normal(size=n_items), np.arange(n_items) % 2]
    index = rng.integers(n_items, size=(3000, 2))
    swap = np.diff(items[index, 1])[:, 0] > 0
    index[swap] = index[swap, ::-1]
    y = np.sign(rng.logistic(1.5 * np.diff(items[index, 0])[:, 0] - 1))
    who = raters and rng.integers(1 if raters == "one" else 5, size=3000)
    model = BradleyTerryClassifier(prior=0.5).fit(Pairs(items, index, raters=who), y)
    assert abs(model.coef_[0, 1]) < 0.2 * model.coef_[0, 0]
    if raters:
        assert model.raters_["bias"].mean() == pytest.approx(-1, abs=0.3)


@pytest.mark.parametrize("n_items", [200, 4000])
def test_winners_that_are_mostly_stored_second_teach_nearly_as_much(n_items):
    data = choices(n_items, 2000)
    swap = (data.y < 0) & (np.arange(2000) % 3 > 0)
    index = np.where(swap[:, None], data.pairs.index[:, ::-1], data.pairs.index)
    given = (Pairs(data.pairs.items, index), np.where(swap, 1, data.y))
    found, expected = (
        item_scores(BradleyTerryClassifier().fit(*answers), *answers).score
        for answers in (given, (data.pairs, data.y))
    )
    assert np.corrcoef(found, expected)[0, 1] > 0.98


@pytest.mark.parametrize("method", ["bradley_terry", *DIFFERENCES, "match_similarity"])
def test_raters_who_only_tie_count_for_nothing(method):
    (X, y), who = DATA.given_to(method), np.arange(1000) % 40
    items, index = DATA.items, np.arange(2000).reshape(-1, 2)
    pairs, ties = Pairs(items, index, raters=who), who >= 10
    spoilt = np.where(ties, 0.5 * (method == "match_similarity"), y)
    model = make_model(method).fit(pairs, spoilt)
    expected = make_model(method).fit(pairs[~ties], y[~ties])
    assert_allclose(model.predict_proba(X[:, 0]), expected.predict_proba(X[:, 0]))
    assert model.score(pairs, spoilt) == pytest.approx(
        expected.score(pairs[~ties], y[~ties]), abs=0.01
    )
    found = model.raters_
    assert found["n_answers"].tolist() == [25] * 40
    assert not found["weight"][10:].any()
    assert_allclose(found["gain"][:10], expected.raters_["gain"])


def test_a_brief_rater_s_few_ties_are_answers():
    y, who = np.round(2 * DATA.c) / 2, np.arange(1000) // 2
    pairs = Pairs(DATA.items, np.arange(2000).reshape(-1, 2), raters=who)
    assert make_model().fit(pairs, y).raters_["weight"].all()


@pytest.mark.filterwarnings("ignore::skweak_pairs.exceptions.RaterWarning")
@pytest.mark.parametrize("n_items", [200, 5000])
def test_a_busy_backwards_rater_spoils_neither_the_lean_nor_the_scale(n_items):
    data = choices(n_items, 3000, gains=np.repeat([-1.0, 1.0], [6, 4]), bias=0.5)
    raters = np.maximum(data.pairs.raters, 5)
    pairs = Pairs(data.pairs.items, data.pairs.index, raters=raters)
    model = BradleyTerryClassifier(prior=0.5).fit(pairs, data.y)
    slope, _ = np.polyfit(item_scores(model, pairs, data.y).score, data.worth, 1)
    assert slope == pytest.approx(1, abs=0.4)
    if n_items == 200:  # only cycles show a lean beside so muddled a pilot
        assert model.raters_["bias"].mean() == pytest.approx(0.5, abs=0.2)
