import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from skweak_pairs.signals import sample_pairs

X = np.arange(3000.0)[:, None]
Y = (np.arange(3000) >= 1800).astype(int)


@pytest.mark.parametrize("replace", [False, True])
@pytest.mark.parametrize(
    ("kind", "prior", "weights"),
    [  # (-, -), (-, +), (+, -), (+, +)
        ("all", 0.2, [64, 16, 16, 4]),
        ("similar", 0.2, [64, 0, 0, 4]),
        ("similar", None, [36, 0, 0, 16]),
        ("dissimilar", 0.2, [0, 16, 16, 0]),
        ("pcomp", 0.2, [64, 16, 0, 4]),
        ("pcomp", 0.5, [1, 1, 0, 1]),
    ],
)
def test_each_kind_has_its_papers_mix_of_classes(kind, prior, weights, replace):
    pairs = sample_pairs(
        X, Y, n_pairs=800, prior=prior, kind=kind, replace=replace, random_state=0
    )
    assert pairs.items is X
    mix = Y[pairs.index] @ [2, 1]
    expected = 800 * np.divide(weights, sum(weights))
    assert_allclose(np.bincount(mix, minlength=4), expected, atol=1)
    assert abs(stats.spearmanr(mix, np.arange(800)).statistic) < 0.15
    assert (len(np.unique(pairs.index)) < 1600) == replace


def test_by_default_every_item_is_used_once():
    index = sample_pairs(X, random_state=0).index
    assert_array_equal(np.sort(index, axis=None), np.arange(3000))
    assert abs(np.corrcoef(index.T)[0, 1]) < 0.1
    assert (
        len(sample_pairs(list("abcde"))) == len(sample_pairs(X[:5], replace=True)) == 2
    )


def test_reuse_draws_all_pairs_of_distinct_items_alike():
    index = sample_pairs(X[:4], n_pairs=12_000, replace=True, random_state=0).index
    counts = np.bincount(index @ [4, 1], minlength=16).reshape(4, 4)
    assert_allclose(counts, 1000 * (1 - np.eye(4)), rtol=0.12)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.integers(2, 40),
    st.integers(2, 40),
    st.floats(0.05, 0.95),
    st.sampled_from(["all", "similar", "dissimilar", "pcomp"]),
)
def test_the_stated_supply_can_be_drawn_and_no_more(positives, negatives, prior, kind):
    y = np.repeat([1, 0], [positives, negatives])
    options = {"prior": prior, "kind": kind, "random_state": 0}
    with pytest.raises(
        ValueError, match=f"{positives} positive.*replace=True"
    ) as error:
        sample_pairs(y[:, None], y, n_pairs=1000, **options)
    most = int(re.search(r"at most (\d+)", str(error.value))[1])
    index = sample_pairs(y[:, None], y, **options).index
    assert len(np.unique(index)) == index.size == 2 * most
    assert min(positives - y[index].sum(), negatives - (1 - y[index]).sum()) < 2
    with pytest.raises(ValueError, match="at most"):
        sample_pairs(y[:, None], y, n_pairs=most + 1, **options)


def test_seeds_and_label_names():
    def draw(labels, seed):
        return sample_pairs(X, labels, prior=0.3, random_state=seed).index

    assert_array_equal(draw(Y, 0), draw(np.array(["ham", "spam"])[Y], 0))
    assert_array_equal(draw(Y, 0), draw(2 * Y - 1, 0))
    assert not np.array_equal(draw(Y, 0), draw(Y, 1))
    pd = pytest.importorskip("pandas")
    assert_array_equal(draw(Y, 0), draw(pd.Series(Y, index=np.arange(3000)[::-1]), 0))


@pytest.mark.parametrize(
    ("items", "labels", "options", "message"),
    [
        (X, None, {"prior": 0.3}, "pass y"),
        (X, None, {"kind": "pcomp"}, "pass y"),
        (X, Y, {"kind": "same"}, "kind must be"),
        (X, Y, {"n_pairs": 0}, "n_pairs"),
        (X, Y, {"prior": 1}, "between 0 and 1"),
        (X, Y[1:], {}, "inconsistent numbers"),
        (X, None, {"n_pairs": 1501}, "3000 items give at most 1500"),
        (X[:1], None, {}, "two items"),
        (sample_pairs(X), None, {}, "pairs.items"),
        (X[:4], [0, 0, 0, 1], {"prior": 0.9, "replace": True}, "single item"),
        (X[:2], [0, 1], {"kind": "similar"}, "at most 0"),
    ],
)
def test_impossible_draws_are_explained(items, labels, options, message):
    with pytest.raises(ValueError, match=message):
        sample_pairs(items, labels, **options)
