"""A few labels name the classes that "same or different" answers leave nameless."""

from copy import deepcopy
from itertools import permutations

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from synthetic import BACKBONES, small_backbone
from synthetic_classes import kinds

from skweak_pairs import Pairs, Pairwise, SameClassClassifier, orient
from skweak_pairs.exceptions import LabelWarning

DATA, NEW = kinds(), kinds(seed=1)
NAMES = np.array(["oak", "007", "=elm"])
CENTRES = 4.5 * np.eye(3, 4)
pytestmark = pytest.mark.filterwarnings("error::UserWarning")


@pytest.fixture(scope="module")
def fitted():
    return SameClassClassifier(3).fit(DATA.pairs, DATA.same)


@pytest.fixture
def model(fitted):
    return deepcopy(fitted)


def labelled(names=NAMES, blank=None):
    labels = [names[c] if i < 15 else blank for i, c in enumerate(DATA.classes)]
    return Pairs(DATA.items, DATA.index, labels=labels)


@pytest.mark.parametrize("backbone", BACKBONES)
def test_labels_in_the_pairs_name_the_classes(backbone):
    model = SameClassClassifier(3, backbone=small_backbone(backbone), random_state=0)
    model.fit(labelled(), DATA.same)
    assert model.classes_.tolist() == ["007", "=elm", "oak"]
    assert np.mean(model.predict(NEW.items) == NAMES[NEW.classes]) > 0.95
    assert_allclose(model.class_shares_, DATA.shares[[1, 2, 0]], atol=0.02)


@pytest.mark.parametrize("names", list(permutations([10, 20, 30])))
def test_numbers_beside_gaps_stay_whole_in_a_pipeline(names):
    model = make_pipeline(Pairwise(StandardScaler()), SameClassClassifier(3))
    predicted = model.fit(labelled(names, np.nan), DATA.same).predict(CENTRES)
    assert predicted.dtype.kind == "i"
    assert_array_equal(predicted, names)


def test_labels_are_learnt_from_too():
    # No pair holds an item of the last class.
    is_seen = (DATA.classes[DATA.index] < 2).all(axis=1)
    labels = np.where(np.arange(300) < 60, DATA.classes, np.nan)
    pairs = Pairs(DATA.items, DATA.index[is_seen], labels=labels)
    model = SameClassClassifier(3).fit(pairs, DATA.same[is_seen])
    assert model.score(NEW.items, NEW.classes) > 0.9


def test_orient_only_renames_however_often_it_is_called(model):
    before = np.sort(model.predict_proba(NEW.items))
    for order in permutations(range(3)):
        names = NAMES[list(order)]
        orient(model, CENTRES, names)
        assert_array_equal(model.predict(CENTRES), names)
        assert_allclose(np.sort(model.predict_proba(NEW.items)), before)
        assert model.classes_[model.class_shares_.argmax()] == names[1]
        logits = CENTRES @ model.coef_.T + model.intercept_
        assert_allclose(model.decision_function(CENTRES), logits)


def test_names_as_people_type_them(model):
    items = CENTRES[[0, 0, 0, 1, 2, 2]]
    orient(model, items, ["Oak", "oak ", "Oak", "Ash", "Elm", ""])
    assert model.predict(CENTRES).tolist() == ["Oak", "Ash", "Elm"]
    assert model.score(CENTRES, ["OAK", "ash", "ash"]) == pytest.approx(2 / 3)


def test_classes_without_a_label(model):
    orient(model, CENTRES[:2], ["oak", "ash"])
    assert model.predict(CENTRES).tolist() == ["oak", "ash", "unnamed 1"]
    with pytest.warns(LabelWarning, match="No label names"):
        orient(model, CENTRES[:1], ["fir"])
    assert model.predict(CENTRES)[0] == "fir"


def test_two_names_for_one_class_are_reported(model):
    with pytest.warns(LabelWarning, match="every item labelled 'ash'"):
        orient(model, CENTRES[[0, 0, 0, 2]], ["oak", "oak", "ash", "elm"])


@pytest.mark.parametrize(
    ("y", "message"),
    [(list("abcd"), "4 classes.*n_classes=3"), ([""] * 4, "only blanks")],
)
def test_refused_labels_leave_the_model_as_it_was(model, fitted, y, message):
    with pytest.raises(ValueError, match=message):
        orient(model, NEW.items[:4], y)
    assert_array_equal(model.predict(NEW.items), fitted.predict(NEW.items))


def test_scoring_by_other_names_than_were_given_says_what_to_do(model):
    named = orient(model, CENTRES, np.arange(len(CENTRES)))
    with pytest.raises(ValueError, match="orient"):
        named.score(CENTRES, NAMES)
