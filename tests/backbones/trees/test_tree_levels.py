"""Trees find a categorical column that matters, and leave alone one that does not."""

import numpy as np
import pytest
from scipy.special import expit
from synthetic import METHODS, Sample, default_model

from skweak_pairs import Pairs, SupervisedClassifier

pytest.importorskip("lightgbm")
pd = pytest.importorskip("pandas")

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def names(codes):
    return [f"Town {code}" for code in codes]


def fit(frame, scores, method="match_difference", index=None, noise=0.0):
    rng, p = np.random.default_rng(1), expit(scores)
    labels = 1 * (rng.random(len(p)) < p)
    if method == "supervised":
        return SupervisedClassifier(backbone="trees", random_state=0).fit(frame, labels)
    if index is None:
        index = np.arange(len(p)).reshape(-1, 2)
    rated = p + noise * rng.normal(size=len(p))
    index, y = Sample(index, rated[index], labels[index]).given_to(method)
    model = default_model(method, p.mean(), backbone="trees", random_state=0)
    return model.fit(Pairs(frame, index), y)


def towns(n_items, n_towns, seed=0):
    rng = np.random.default_rng(seed)
    town, x = rng.integers(n_towns, size=n_items), rng.normal(size=n_items)
    return pd.DataFrame({"x": x, "town": names(town)}), 3 * x + 6 * (town % 2) - 3


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize(
    ("n_items", "n_towns", "least"), [(400, 4, 0.97), (1000, 200, 0.92)]
)
def test_a_decisive_column_beside_a_measurement(n_items, n_towns, least, seed):
    test, truth = towns(2000, n_towns, seed=99)
    assert fit(*towns(n_items, n_towns, seed)).score(test, truth > 0) > least


@pytest.mark.parametrize("method", [*METHODS, "supervised"])
def test_only_discrete_columns(method):
    rng = np.random.default_rng(0)
    town, plan = rng.integers(50, size=4000), rng.choice(list("abc"), 4000)
    frame, labels = pd.DataFrame({"town": names(town), "plan": plan}), town % 3 == 0
    assert fit(frame, 8.0 * labels - 4, method).score(frame, labels) > 0.93


@pytest.mark.parametrize("form", ["pandas", "polars", "declared", "listed once"])
@pytest.mark.parametrize("n_towns", [4, 200])
def test_one_column_of_unequal_frequencies(form, n_towns):
    shares = 1 / np.arange(1, n_towns + 1)
    town = np.random.default_rng(0).choice(n_towns, 4000, p=shares / shares.sum())
    library = pytest.importorskip("polars") if form == "polars" else pd
    frame, labels = library.DataFrame({"town": names(town)}), town % 2
    if form == "listed once":
        listed = np.arange(n_towns)
        table = pd.DataFrame({"town": names(listed)})
        model = fit(table, 6.0 * (listed % 2) - 3, index=town.reshape(-1, 2))
    else:
        frame = frame.astype("category") if form == "declared" else frame
        model = fit(frame, 6.0 * labels - 3)
    assert model.score(frame, labels) > 0.99


@pytest.mark.parametrize("method", ["match_difference", "supervised"])
@pytest.mark.parametrize("seed", range(6))
def test_rare_categories_do_not_keep_the_common_ones_from_being_split(method, seed):
    rng, shares = np.random.default_rng(seed), 1 / np.arange(1, 201)
    town = rng.choice(200, 3000, p=shares / shares.sum())
    frame, labels = pd.DataFrame({"town": names(town)}), (rng.random(200) < 0.35)[town]
    assert fit(frame, 6.0 * labels - 3, method).score(frame, labels) > 0.97


@pytest.mark.parametrize("method", ["match_difference", "confdiff", "supervised"])
@pytest.mark.parametrize("n_levels", [30, 200, 5000])
def test_a_column_of_noise_is_hardly_used_beside_one_that_matters(method, n_levels):
    frame, scores = towns(2000, 40)
    frame["noise"] = names(np.random.default_rng(2).integers(n_levels, size=2000))
    _, town, noise = fit(
        frame, scores, method, noise=0.2
    ).backbone_.feature_importances_
    assert noise < 0.1 * town


def test_the_id_of_an_item_in_many_pairs_is_not_learnt():
    rng = np.random.default_rng(0)
    grades = rng.integers(5, size=(200, 2))
    frame = pd.DataFrame(grades, columns=["a", "b"]).assign(id=names(range(200)))
    scores, index = 2.0 * grades.sum(axis=1) - 9, rng.integers(200, size=(3000, 2))
    model = fit(frame, scores, index=index, noise=0.1)
    assert model.score(frame.assign(id="new"), scores > 0) > 0.95


@pytest.mark.parametrize("n_values", [3, 4, 12])
def test_the_highest_of_a_few_numbers_can_be_split_off(n_values):
    grades = np.random.default_rng(0).integers(n_values, size=(1000, 1))
    labels = grades[:, 0] == n_values - 1
    frame = np.c_[grades, np.random.default_rng(1).normal(size=1000)]
    assert fit(frame, 6.0 * labels - 3).score(frame, labels) > 0.99
