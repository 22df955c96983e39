"""A few labels beside the pairs."""

import warnings

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from synthetic import (
    METHODS,
    NEW_ITEMS,
    PRIOR,
    SIMILARITIES,
    SOME_MODELS,
    agreement,
    draw,
    make_model,
    posterior,
)

from skweak_pairs import (
    BradleyTerryClassifier,
    ConfidenceMatchingClassifier,
    Pairs,
    Pairwise,
)
from skweak_pairs.exceptions import LabelWarning, PriorWarning
from skweak_pairs.model_selection import ItemDisjointKFold

quiet = pytest.mark.filterwarnings("ignore::UserWarning")


def beside(X, others, labels):
    """Give stacked pairs as `Pairs`, with more items that have labels and no pair."""
    items = np.concatenate([X.reshape(-1, X.shape[-1]), others])
    index = np.arange(2 * len(X)).reshape(-1, 2)
    return Pairs(items, index, labels=np.append(np.full(index.size, np.nan), labels))


def labelled(method, n_labels=40, reverse=False):
    X, y = draw().given_to(method)
    others = draw(n_labels // 2, seed=1).items
    return beside(X, others, (posterior(others) > 0.5) != reverse), y


def fit_without(category, model, *data):
    with warnings.catch_warnings():
        warnings.simplefilter("error", category)
        return model.fit(*data)


@quiet
@pytest.mark.parametrize(
    ("method", "backbone"),
    [m for m in SOME_MODELS if m[1] == "linear" or m[0] not in ("crcr", "sd")],
)
def test_labels_teach_what_the_answers_do_not_show(method, backbone):
    X, y = draw(300).given_to(method)
    others = draw(200, seed=1).items

    def truth(items):  # the raters cannot see the last feature
        return (posterior(items) > 0.5) | (items[:, 2] > 0.8)

    def auc(pairs):
        scores = make_model(method, backbone).fit(pairs, y).decision_function(NEW_ITEMS)
        return roc_auc_score(truth(NEW_ITEMS), scores)

    assert auc(beside(X, others, truth(others))) > auc(X) + 0.01


@quiet
@pytest.mark.parametrize("method", METHODS)
def test_labels_that_agree_do_no_harm_and_give_no_warning(method):
    pairs, y = labelled(method)
    alone = make_model(method).fit(Pairs(pairs.items, pairs.index), y)
    both = fit_without(LabelWarning, make_model(method), pairs, y)
    assert agreement(both) > agreement(alone) - 0.03


@quiet
@pytest.mark.parametrize("method", [m for m in METHODS if m not in SIMILARITIES])
def test_a_reversed_sign_is_caught(method):
    pairs, y = labelled(method, 20, reverse=True)
    with pytest.raises(ValueError, match="sign may be reversed"):
        make_model(method).fit(pairs, y)


@quiet
def test_labels_of_one_class_catch_a_reversed_sign():
    data, others = draw(), NEW_ITEMS[posterior(NEW_ITEMS) > 0.5][:5]
    pairs = beside(data.X, others, np.ones(5))
    fit_without(LabelWarning, make_model(), pairs, data.c)
    with pytest.raises(ValueError, match="sign may be reversed"):
        make_model().fit(pairs, -data.c)


@quiet
def test_a_reversed_scale_of_similarity_is_caught():
    data = draw()
    labels = np.where(np.arange(800) < 40, data.labels.ravel(), np.nan)
    pairs = Pairs(data.items, np.arange(800).reshape(-1, 2), labels=labels)
    fit_without(LabelWarning, make_model("match_similarity"), pairs, data.s)
    with pytest.raises(ValueError, match="scale may be reversed"):
        make_model("match_similarity").fit(pairs, 1 - data.s)


@quiet
@pytest.mark.parametrize("reverse", [False, True])
@pytest.mark.parametrize(
    ("method", "backbone"), [m for m in SOME_MODELS if m[0] in SIMILARITIES]
)
def test_labels_name_the_classes_of_similarities(method, backbone, reverse):
    pairs, y = labelled(method, 10, reverse)
    model = make_model(method, backbone, prior="auto")
    fit_without((LabelWarning, PriorWarning)[method != "sd"], model, pairs, y)
    assert abs(agreement(model) - reverse) > 0.85
    share = model.class_shares_[1] if method == "same_class" else model.prior_
    assert (share > 0.5) == reverse


@quiet
@pytest.mark.parametrize("method", [m for m in SIMILARITIES if m != "same_class"])
def test_labels_overrule_a_prior_that_names_the_other_class(method):
    with pytest.warns(LabelWarning, match="labels were followed"):
        model = make_model(method, prior=1 - PRIOR).fit(*labelled(method))
    assert agreement(model) > 0.9
    assert model.prior_ == pytest.approx(PRIOR)


def test_labels_place_the_boundary_for_winners():
    pairs, y = labelled("bradley_terry", 60)
    alone = BradleyTerryClassifier(prior=0.5).fit(Pairs(pairs.items, pairs.index), y)
    both = fit_without(PriorWarning, BradleyTerryClassifier(), pairs, y)
    assert both.prior_ == pytest.approx(PRIOR, abs=0.06)
    assert agreement(alone) < 0.85 < 0.93 < agreement(both)
    assert BradleyTerryClassifier(prior=0.6).fit(pairs, y).prior_ == 0.6


@quiet
def test_labels_place_the_boundary_that_unsure_answers_leave_open():
    pairs, y = labelled("match_difference", 100)
    y = 0.03 * y  # too small to be stretched all the way
    alone = ConfidenceMatchingClassifier().fit(Pairs(pairs.items, pairs.index), y)
    both = fit_without(PriorWarning, ConfidenceMatchingClassifier(), pairs, y)
    assert abs(alone.prior_ - PRIOR) > 0.1
    assert both.prior_ == pytest.approx(PRIOR, abs=0.06)
    assert agreement(both) > 0.93


@quiet
def test_many_labels_beside_a_few_pairs_are_not_drowned():
    rng = np.random.default_rng(0)
    items, weights = rng.normal(size=(2400, 20)), rng.normal(size=20)
    truth, index = items @ weights > 0, np.arange(40).reshape(-1, 2)
    pairs = Pairs(items[:400], index, labels=truth[:400])
    y = np.clip(np.diff(1.0 * truth[index])[:, 0] + rng.normal(0, 0.5, 20), -1, 1)
    theirs = LogisticRegression().fit(items[:400], truth[:400])
    ours = ConfidenceMatchingClassifier().fit(pairs, y)
    test = items[400:], truth[400:]
    assert ours.score(*test) > theirs.score(*test) - 0.02


@pytest.mark.parametrize(
    "spell",
    [
        lambda known: 2 * known - 1,
        lambda known: pd.array(known, dtype="Int64"),
        lambda known: pd.Series(known).map({1: True, 0: False}),
        lambda known: pd.Series(known).map({1: " Yes", 0: "no"}).fillna(""),
    ],
)
def test_every_spelling_of_the_labels_gives_the_same_model(spell):
    pairs, y = labelled("match_difference")
    spelt = Pairs(pairs.items, pairs.index, labels=spell(pairs.labels))
    assert_array_equal(
        make_model().fit(spelt, y).coef_, make_model().fit(pairs, y).coef_
    )


@pytest.mark.parametrize("labels", [["spam", "ham"], [1, 2], [-1, 0, 1]])
def test_labels_that_do_not_say_which_class_is_positive_are_refused(labels):
    data = draw()
    column = labels + [None] * (800 - len(labels))
    pairs = Pairs(data.items, np.arange(800).reshape(-1, 2), labels=column)
    with pytest.raises(ValueError, match="labels must be 1 for the positive class"):
        make_model().fit(pairs, data.c)


def test_blank_labels_change_nothing():
    data = draw()
    pairs = beside(data.X, NEW_ITEMS[:5], np.full(5, np.nan))
    expected = make_model().fit(data.X, data.c).coef_
    assert_allclose(make_model().fit(pairs, data.c).coef_, expected)


@quiet
def test_labels_reach_the_classifier_through_a_pipeline_and_as_sparse_items():
    pairs, y = labelled("bradley_terry")
    expected = BradleyTerryClassifier().fit(pairs, y).predict_proba(NEW_ITEMS)
    model = make_pipeline(Pairwise(StandardScaler()), BradleyTerryClassifier())
    assert_allclose(model.fit(pairs, y).predict_proba(NEW_ITEMS), expected, atol=0.1)
    spread = Pairs(sparse.csr_array(pairs.items), pairs.index, labels=pairs.labels)
    assert agreement(BradleyTerryClassifier().fit(spread, y)) > 0.93


@quiet
def test_no_fold_learns_from_the_label_of_a_held_out_item():
    data, cv = draw(90), ItemDisjointKFold(3)
    index, labels = np.arange(180).reshape(-1, 2), data.labels.ravel()

    def first_fold(labels):
        pairs = Pairs(data.items, index, labels=labels)
        found = cross_validate(
            make_model(), pairs, data.c, cv=cv, return_estimator=True
        )
        return found["estimator"][0].coef_

    _, test = next(cv.split(Pairs(data.items, index)))
    held_out = np.isin(np.arange(180), index[test])
    assert_array_equal(first_fold(labels ^ held_out), first_fold(labels))
    trained_on = ~held_out & (np.arange(180) % 3 == 0)
    assert not np.allclose(
        first_fold(labels ^ trained_on), first_fold(labels), atol=0.1
    )


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    ("method", "backbone"),
    [("bradley_terry", "linear"), ("match_difference", "trees"), ("crcr", "linear")],
)
def test_answers_to_another_question_do_not_outvote_the_labels(method, backbone):
    data, new = draw(800), draw(1000, seed=1)
    labels = np.where(np.arange(1600) < 300, data.items[:, 2] > 0.5, np.nan)
    pairs = Pairs(data.items, np.arange(1600).reshape(-1, 2), labels=labels)
    model = make_model(method, backbone, prior="auto")
    model.fit(pairs, data.given_to(method)[1])
    assert model.score(new.items, new.items[:, 2] > 0.5) > 0.94
    assert model.prior_ == pytest.approx(0.31, abs=0.05)
