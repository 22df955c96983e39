"""What `suggest_pairs` promises of its pairs."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from scipy.special import expit
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from synthetic import (
    BACKBONES,
    QUICK_NETWORK,
    difference,
    draw,
    draw_images,
    make_model,
    need_torch,
    posterior,
)

from skweak_pairs import ConfidenceMatchingClassifier, Pairs, Pairwise
from skweak_pairs.active import suggest_pairs
from skweak_pairs.backbones import TorchModule
from skweak_pairs.model_selection import ItemDisjointKFold
from skweak_pairs.signals import sample_pairs

ITEMS = draw(1000).items
ASKED = sample_pairs(ITEMS, n_pairs=200, random_state=0)
C = difference(posterior(ITEMS)[ASKED.index])
MODEL = make_model().fit(ASKED, C)

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def assert_new(chosen, asked, n_pairs):
    ends = set(map(frozenset, chosen.index.tolist()))
    assert len(chosen) == len(ends) == n_pairs
    assert all(len(pair) == 2 for pair in ends)
    assert not ends & set(map(frozenset, asked.index.tolist()))
    assert chosen.items is asked.items
    assert chosen.suggested.all()


@given(st.integers(0, 999), st.integers(2, 12), st.floats(0, 1), st.floats(0, 1))
def test_no_pair_recurs_even_as_a_small_pool_runs_out(seed, n_items, used, wanted):
    rng = np.random.default_rng(seed)
    every = rng.permutation(list(combinations(range(n_items), 2)))
    old = every[: int(used * (len(every) - 1))]
    asked = Pairs(ITEMS[:n_items], np.r_[old, old[::2, ::-1], [[0, 0]]])
    n_left = len(every) - len(old)
    for n_pairs in (max(1, int(wanted * n_left)), n_left):
        assert_new(suggest_pairs(MODEL, asked, n_pairs, random_state=0), asked, n_pairs)
    with pytest.raises(ValueError, match=f"{n_left} have not been asked"):
        suggest_pairs(MODEL, asked, n_left + 1)


def test_items_recur_only_once_they_run_out():
    assert len(np.unique(suggest_pairs(MODEL, ASKED, 700).index)) == 1400


def test_the_sides_are_in_random_order_and_a_seed_repeats():
    index = suggest_pairs(MODEL, ASKED, 400, random_state=0).index
    for values in (index, posterior(ITEMS)[index]):
        assert np.mean(values[:, 0] < values[:, 1]) == pytest.approx(0.5, abs=0.08)
    assert_array_equal(suggest_pairs(MODEL, ASKED, 400, random_state=0).index, index)
    assert (suggest_pairs(MODEL, ASKED, 400, random_state=1).index != index).any()


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("method", ["match_difference", "crcr"])
def test_chosen_pairs_are_ones_that_the_model_is_unsure_of(method, backbone):
    model = make_model(method, backbone).fit(ASKED, C)
    chosen = suggest_pairs(model, ASKED, 100, random_state=0)
    assert_new(chosen, ASKED, 100)

    def sureness(pairs):
        return np.median(np.abs(model.decision_function(ITEMS)[pairs.index]))

    assert sureness(chosen) < 0.85 * sureness(ASKED)


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("method", ["bradley_terry", "pcomp"])
def test_winners_are_asked_of_items_that_differ(method, backbone):
    model = make_model(method, backbone).fit(ASKED, np.sign(C))
    chosen = suggest_pairs(model, ASKED, 100, random_state=0)
    assert_new(chosen, ASKED, 100)

    def distance(pairs):
        return np.linalg.norm(difference(ITEMS[pairs.index]), axis=1).mean()

    assert distance(chosen) > 1.1 * distance(ASKED)


def test_chosen_pairs_teach_more_than_as_many_random_ones():
    errors = []
    for seed in range(4):
        rng = np.random.default_rng(seed)
        items = rng.normal(size=(4000, 30))
        p = expit(2 * items @ rng.normal(size=30))

        def fit(pairs, p=p):
            y = np.round(2 * difference(p[pairs.index])) / 2
            return ConfidenceMatchingClassifier(backbone="linear").fit(pairs, y)

        random = sample_pairs(items, n_pairs=250, random_state=seed)
        asked = random[:50]
        for _ in range(4):
            new = suggest_pairs(fit(asked), asked, 50, random_state=rng)
            asked = Pairs.concat([asked, new])
        errors.append([1 - fit(each).score(items, p > 0.5) for each in (asked, random)])
    chosen, random = np.mean(errors, axis=0)
    assert chosen < 0.8 * random


def test_labels_and_ids_go_along_and_raters_do_not():
    items = pd.DataFrame(ITEMS, columns=list("abc")).rename("item {}".format)
    labels = np.where(np.arange(2000) < 9, posterior(ITEMS) > 0.5, np.nan)
    asked = Pairs(items, ASKED.index, raters=np.arange(200) % 2, labels=labels)
    chosen = suggest_pairs(make_model().fit(asked, C), asked, 5)
    assert_array_equal(chosen.labels, labels)
    assert chosen.raters is None
    assert asked.suggested is None
    assert list(chosen.to_frame()["first"]) == list(items.index[chosen.index[:, 0]])


def test_a_search_over_a_pipeline_chooses_among_texts_that_it_never_saw():
    words = np.random.default_rng(0).integers(900, size=(2000, 4))
    moods = np.where(posterior(ITEMS) > 0.5, "good", "bad")
    texts = [
        f"{mood} " + " w".join(map(str, w))
        for mood, w in zip(moods, words, strict=True)
    ]
    asked = Pairs(texts, ASKED.index)
    model = make_pipeline(Pairwise(TfidfVectorizer()), ConfidenceMatchingClassifier())
    grid = {"pairwise__transformer__binary": [False, True]}
    search = GridSearchCV(model, grid, cv=ItemDisjointKFold(2)).fit(asked, C)
    chosen = suggest_pairs(search, asked, 50, random_state=0)
    assert_new(chosen, asked, 50)
    assert np.isin(chosen.index, asked.index).mean() < 0.5


def test_trees_choose_in_a_table_with_gaps_and_categories():
    items = pd.DataFrame(ITEMS, columns=list("abc"))
    items["c"] = items["c"].where(items["c"] > 0)
    items["kind"] = pd.Categorical(np.array(["x", "y", None])[np.arange(2000) % 3])
    asked = Pairs(items, ASKED.index)
    model = make_model(backbone="trees").fit(asked, C)
    assert_new(suggest_pairs(model, asked, 30), asked, 30)


def test_a_network_stands_in_by_its_last_hidden_layer():
    model = make_model(backbone="mlp").fit(ASKED, C)
    hidden = np.c_[model._embedding(ITEMS), np.ones(2000)]
    scores = model.decision_function(ITEMS)
    assert hidden.shape == (2000, 17)
    fitted = hidden @ np.linalg.lstsq(hidden, scores, rcond=None)[0]
    assert np.abs(fitted - scores).max() < 1e-3


def test_a_module_without_a_linear_head_stands_in_by_its_images():
    nn = need_torch().nn
    images, labels = draw_images(100, (1, 4, 4))
    module = nn.Sequential(nn.Conv2d(1, 1, 4), nn.Flatten())
    asked = Pairs(images.reshape(-1, 1, 4, 4), np.arange(120).reshape(-1, 2))
    model = make_model(backbone=TorchModule(module, **QUICK_NETWORK))
    model.fit(asked, difference(labels[:60]))
    assert_new(suggest_pairs(model, asked, 10), asked, 10)


def test_a_model_that_learnt_nothing_still_chooses():
    asked = Pairs(np.ones((50, 3)), ASKED.index[:5] % 50)
    assert_new(suggest_pairs(MODEL, asked, 20), asked, 20)
    assert_new(suggest_pairs(MODEL, ASKED[:0], 20), ASKED[:0], 20)


@pytest.mark.parametrize(
    ("model", "asked", "n_pairs", "error", "message"),
    [
        (make_model(), ASKED, 5, NotFittedError, "not fitted"),
        (MODEL, ITEMS[ASKED.index], 5, TypeError, "asked must be Pairs"),
        (MODEL, ASKED, 0, ValueError, "n_pairs"),
        (MODEL, Pairs(ITEMS[:, :2], [[0, 1]]), 5, ValueError, "features"),
    ],
)
def test_bad_input_is_explained(model, asked, n_pairs, error, message):
    with pytest.raises(error, match=message):
        suggest_pairs(model, asked, n_pairs)


def test_similarities_are_refused():
    model = make_model("match_similarity").fit(*draw().given_to("sconf"))
    with pytest.raises(ValueError, match="learns from similarities"):
        suggest_pairs(model, ASKED, 5)
