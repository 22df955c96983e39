"""A model that the answers leave without classes ranks, but will not predict."""

import pickle

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GridSearchCV
from synthetic import BACKBONES, NEW_ITEMS, agreement, draw, make_model, posterior
from synthetic_classes import kinds

from skweak_pairs import Pairs, SameClassClassifier, orient
from skweak_pairs.export import to_lightgbm, to_sklearn, to_torch
from skweak_pairs.metrics import estimate_accuracy

pytestmark = pytest.mark.filterwarnings("error")

DATA, TRUTH = draw(2000), posterior(NEW_ITEMS) > 0.5
UNNAMED = ["sconf", "sd", "match_similarity"]
ARGUMENTS = {"bradley_terry": "prior"} | dict.fromkeys(UNNAMED, "positive_class")


@pytest.mark.parametrize(
    ("backbone", "export"),
    zip(BACKBONES, [to_sklearn, to_torch, to_lightgbm, to_sklearn], strict=True),
)
@pytest.mark.parametrize("method", ARGUMENTS)
def test_scores_work_and_classes_are_refused(method, backbone, export):
    X, y = DATA.given_to(method)
    model = make_model(method, backbone, prior="auto").fit(X, y)
    model = pickle.loads(pickle.dumps(model))
    auc = roc_auc_score(TRUTH, model.decision_function(NEW_ITEMS))
    assert max(auc, 1 - auc) > 0.95
    assert model.score(X, y) > 0.8
    for refused in (model.predict, model.predict_proba, lambda _: export(model)):
        with pytest.raises(ValueError, match=ARGUMENTS[method]) as error:
            refused(NEW_ITEMS)
        assert ". " not in str(error.value)


@pytest.mark.parametrize("method", ARGUMENTS)
def test_a_search_needs_no_classes(method):
    model = make_model(method, prior="auto")
    search = GridSearchCV(model, {"backbone__l2": [1e-3, 1e-2]}, cv=2)
    assert search.fit(*DATA.given_to(method)).best_score_ > 0.8


@pytest.mark.parametrize("method", UNNAMED)
def test_orient_or_a_second_fit_gives_similarities_their_classes(method):
    model = make_model(method, prior="auto").fit(*DATA.given_to(method))
    assert agreement(orient(model, NEW_ITEMS[:10], TRUTH[:10])) > 0.9
    with pytest.raises(ValueError, match="positive_class"):
        model.fit(*DATA.given_to(method)).predict(NEW_ITEMS)
    model.set_params(positive_class="minority").fit(*DATA.given_to(method))
    assert agreement(model) > 0.9


def test_an_even_prior_names_no_class():
    model = make_model("match_similarity", prior=0.5).fit(DATA.X, DATA.s)
    with pytest.raises(ValueError, match="positive_class"):
        model.predict(NEW_ITEMS)


def test_labels_of_one_class_do_not_place_the_boundary_of_winners():
    labels = np.where((DATA.p.ravel() > 0.9) & (np.arange(4000) < 50), 1, np.nan)
    pairs = Pairs(DATA.items, np.arange(4000).reshape(-1, 2), labels=labels)
    model = make_model("bradley_terry", prior="auto").fit(pairs, np.sign(DATA.c))
    with pytest.raises(ValueError, match="prior"):
        orient(model, NEW_ITEMS, TRUTH).predict(NEW_ITEMS)
    with pytest.raises(ValueError, match="prior"):
        estimate_accuracy(model, pairs, np.sign(DATA.c))


def test_unnamed_classes_are_scored_by_their_best_matching():
    data = kinds([3, 2, 1])
    model = SameClassClassifier(3).fit(data.pairs, data.same)
    found = model.predict(items := data.pairs.items)
    assert model.score(items, np.array(["z", "x", "y"])[found]) == 1
    assert model.score(items, (found + 1) % 3) == 1
    split = np.where(np.arange(len(found)) < 10, 7, found)
    assert model.score(items, split) == pytest.approx(1 - 10 / len(found))
    assert orient(model, items, found).score(items, (found + 1) % 3) == 0


@pytest.mark.parametrize(("n_pairs", "n_classes"), [(5, 11), (600, 201), (600, 10**12)])
def test_too_many_classes_are_refused(n_pairs, n_classes):
    with pytest.raises(ValueError, match="n_classes can be at most 200"):
        SameClassClassifier(n_classes).fit(DATA.X[:n_pairs], DATA.s[:n_pairs])
