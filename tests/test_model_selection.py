import pickle
from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import (
    HalvingGridSearchCV,
    HalvingRandomSearchCV,
    KFold,
    cross_val_score,
    cross_validate,
    learning_curve,
    permutation_test_score,
    validation_curve,
)
from synthetic import difference, make_model

from skweak_pairs import Pairs
from skweak_pairs.metrics import confidence_r2
from skweak_pairs.model_selection import ItemDisjointKFold

seeds = st.integers(0, 2**16)


def folds(X, n_splits=5, **params):
    splits = ItemDisjointKFold(n_splits, **params).split(X)
    return [(train.tolist(), test.tolist()) for train, test in splits]


def linked(n_items, n_pairs, seed=0):
    rng = np.random.default_rng(seed)
    items = rng.normal(size=(n_items, 3))
    return Pairs(items, rng.integers(n_items, size=(n_pairs, 2)))


@given(seeds, st.integers(2, 6), st.sampled_from([40, 200, 2000]))
def test_no_item_is_on_both_sides(seed, n_splits, n_items):
    pairs = linked(n_items, 300, seed)
    splits = folds(pairs, n_splits, random_state=seed)
    tested = [row for _, test in splits for row in test]
    assert len(splits) == n_splits
    assert len(tested) == len(set(tested))
    for train, test in splits:
        assert train
        assert test
        assert not set(pairs.index[train].flat) & set(pairs.index[test].flat)


@given(seeds, st.sampled_from([1, 3, 10]))
def test_separate_groups_stay_whole_and_nothing_is_lost(seed, size):
    chains = np.arange(50 * (size + 1)).reshape(50, -1)
    index = np.column_stack([chains[:, :-1].ravel(), chains[:, 1:].ravel()])
    index = np.random.default_rng(seed).permutation(index)
    for train, test in folds(Pairs(np.arange(chains.size), index), random_state=seed):
        assert sorted(train + test) == list(range(len(index)))
        assert len(test) == len(index) / 5


@given(seeds)
def test_folds_of_densely_linked_pairs_are_about_equal(seed):
    pairs = linked(500, 10_000, seed)
    for _, test in folds(pairs, random_state=seed):
        assert 90 < len(np.unique(pairs.index[test])) < 110


@pytest.mark.parametrize("stored", [np.asarray, np.float32, np.ndarray.tolist])
def test_equal_rows_of_an_array_are_one_item(stored):
    pairs = linked(80, 300)
    assert folds(stored(pairs.items[pairs.index])) == folds(pairs)


def test_equal_texts_are_one_item():
    pairs = linked(80, 300)
    assert folds([(f"t{a}", f"t{b}") for a, b in pairs.index]) == folds(pairs)


def test_missing_values_and_signed_zeros_do_not_hide_an_item():
    pairs = linked(80, 300)
    X = pairs.items[pairs.index]
    X[:, 0, 1:], X[:, 1, 1:] = [0.0, np.nan], [-0.0, np.nan]
    assert folds(X) == folds(pairs)


def test_folds_depend_on_the_seed_and_not_on_the_order_in_a_pair():
    pairs = linked(80, 300)
    assert folds(pairs) == folds(Pairs(pairs.items, pairs.index[:, ::-1]))
    assert folds(pairs, random_state=1) == folds(pairs, random_state=1)
    assert folds(pairs, random_state=1) != folds(pairs, random_state=2)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_remembering_items_is_not_rewarded():
    pairs, rng = linked(60, 900), np.random.default_rng(1)
    pairs = Pairs(rng.normal(size=(60, 80)), pairs.index)
    c = difference(rng.beta(0.2, 0.2, 60)[pairs.index])

    def r2(cv):
        model = make_model(prior=0.5)
        return cross_val_score(model, pairs, c, cv=cv, scoring=confidence_r2).mean()

    assert r2([(np.arange(900), np.arange(900))]) > 0.9
    assert r2(KFold(3)) < 0.1
    assert r2(ItemDisjointKFold(3)) < 0.1


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (np.zeros((20, 3)), "single items"),
        (linked(50, 4), "5 folds of 4 pairs"),
        (Pairs(np.eye(30), [[0, other] for other in range(1, 30)]), "use KFold"),
    ],
)
def test_impossible_splits_say_why(X, message):
    with pytest.raises(ValueError, match=message):
        folds(X)


def test_one_fold_is_refused():
    with pytest.raises(ValueError, match="n_splits"):
        ItemDisjointKFold(1)


@pytest.fixture(params=["Pairs", "array"])
def judged(request):
    pairs = linked(2000, 300)
    c = difference(expit(4 * pairs.items[pairs.index, 0]))
    return pairs if request.param == "Pairs" else pairs.items[pairs.index], c


@pytest.mark.filterwarnings("ignore::skweak_pairs.exceptions.ConfidenceScaleWarning")
@pytest.mark.parametrize(
    "search", [HalvingGridSearchCV, partial(HalvingRandomSearchCV, n_candidates=2)]
)
@pytest.mark.parametrize("seed", [None, 1])
def test_the_halving_searches_take_it(search, seed, judged):
    cv = pickle.loads(pickle.dumps(ItemDisjointKFold(3, random_state=seed)))
    grid = {"prior": [0.4, 0.5]}
    found = search(make_model(), grid, cv=cv, factor=2, min_resources=150).fit(*judged)
    assert found.n_iterations_ == 2
    assert np.isfinite(found.cv_results_["mean_test_score"]).all()


def test_the_halving_searches_refuse_folds_that_vary(judged):
    cv = ItemDisjointKFold(3, random_state=np.random.default_rng(0))
    search = HalvingGridSearchCV(make_model(), {}, cv=cv, min_resources=150)
    with pytest.raises(ValueError, match="consistent folds"):
        search.fit(*judged)


@pytest.mark.filterwarnings("ignore::skweak_pairs.exceptions.WeakFitWarning")
def test_the_other_users_of_a_splitter_take_it(judged):
    model, cv = make_model(prior=0.5), ItemDisjointKFold(2)
    scores = cross_validate(model, *judged, cv=cv)["test_score"]
    whole = learning_curve(model, *judged, cv=cv, train_sizes=[0.5, 1.0])[2][-1]
    curve = validation_curve(
        model, *judged, cv=cv, param_name="prior", param_range=[0.5]
    )
    real, shuffled, _ = permutation_test_score(model, *judged, cv=cv, n_permutations=2)
    assert whole == pytest.approx(scores, abs=0.01)
    assert curve[1][0] == pytest.approx(scores)
    assert real == pytest.approx(scores.mean())
    assert real > shuffled.max()
