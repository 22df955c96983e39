"""Any number of classes are learnt from "same" and "different" answers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.special import softmax
from sklearn.metrics import adjusted_rand_score, log_loss, r2_score
from synthetic import (
    BACKBONES,
    METHODS,
    QUICK_NETWORK,
    SIMILARITIES,
    need_torch,
    small_backbone,
)
from synthetic_classes import kinds

from benchmarks.data import class_tasks
from skweak_pairs import Pairs, SameClassClassifier, SupervisedClassifier
from skweak_pairs._inference import same_class
from skweak_pairs._inference.first_guess import guess_classes
from skweak_pairs._pairs import Rows
from skweak_pairs.active import suggest_pairs
from skweak_pairs.backbones import TorchModule
from skweak_pairs.exceptions import RaterWarning, WeakFitWarning
from skweak_pairs.metrics import confidence_r2, estimate_accuracy

DATA, NEW = kinds(), kinds(seed=1)


@pytest.fixture(scope="module")
def model():
    return SameClassClassifier(3, backbone="linear").fit(DATA.pairs, DATA.same)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("backbone", BACKBONES)
def test_classes_are_found_and_numbered_from_the_largest(backbone):
    model = SameClassClassifier(3, backbone=small_backbone(backbone), random_state=0)
    model.fit(DATA.pairs, DATA.same)
    assert model.score(NEW.items, np.array([2, 0, 1])[NEW.classes]) > 0.95
    assert_allclose(model.class_shares_, DATA.shares[[1, 2, 0]], atol=0.02)
    logits = model.decision_function(NEW.items)
    assert_allclose(model.predict_proba(NEW.items), softmax(logits, axis=1))


@pytest.mark.parametrize("backbone", BACKBONES)
def test_true_labels_of_three_classes(backbone):
    names = np.array(["oak", "ash", "elm"])
    model = SupervisedClassifier(backbone=small_backbone(backbone), random_state=0)
    model.fit(DATA.items, names[DATA.classes])
    assert model.score(NEW.items, names[NEW.classes]) > 0.95


def test_the_coefficients_give_the_logits(model):
    logits = NEW.items @ model.coef_.T + model.intercept_
    assert_allclose(model.decision_function(NEW.items), logits, atol=1e-8)


@pytest.mark.parametrize("seed", range(3))
def test_the_first_guess_follows_the_answers_not_the_widest_gap(seed):
    data = kinds([1] * 8, 500, 3000, seed)
    guess = guess_classes(data.items, Rows(data.index, data.same, np.ones(3000)), 8)
    assert adjusted_rand_score(data.classes, guess) > 0.85


@pytest.mark.parametrize("backbone", ["linear", "trees"])
def test_classes_that_the_start_merged_are_told_apart(backbone, monkeypatch):
    def merged(matrix, *_):
        return matrix[:, :6].argmax(axis=1).clip(max=2)

    monkeypatch.setattr(same_class, "guess_classes", merged)
    data, new = kinds([1] * 6, n_pairs=1500), kinds([1] * 6, seed=9)
    model = SameClassClassifier(6, backbone=small_backbone(backbone), random_state=0)
    assert new.matched_accuracy(model.fit(data.pairs, data.same)) > 0.95


def test_a_spare_class_stays_empty_and_is_reported():
    with pytest.warns(WeakFitWarning, match=r"3 of 4 are empty.*'auto'"):
        model = SameClassClassifier(4).fit(DATA.pairs, DATA.same)
    assert NEW.matched_accuracy(model) > 0.95


def test_shares_of_votes_teach_what_the_votes_do():
    rng = np.random.default_rng(0)
    votes = rng.random((800, 5)) < np.where(DATA.same, 0.8, 0.3)[:, None]
    each = Pairs(DATA.items, DATA.index.repeat(5, axis=0))
    for given in (each, votes.ravel()), (DATA.pairs, votes.mean(1), np.full(800, 5)):
        model = SameClassClassifier(3, backbone="linear").fit(*given)
        assert NEW.matched_accuracy(model) > 0.95
        assert model.same_rightly_ == pytest.approx(0.8, abs=0.04)
        assert model.same_wrongly_ == pytest.approx(0.3, abs=0.04)


@pytest.mark.parametrize(
    "pairs",
    [DATA.items[DATA.index], Pairs(sparse.csr_array(DATA.items), DATA.index)],
    ids=["stacked", "sparse"],
)
def test_the_container_changes_nothing(model, pairs):
    found = (
        SameClassClassifier(3, backbone="linear")
        .fit(pairs, DATA.same)
        .predict_proba(NEW.items)
    )
    assert_allclose(found, model.predict_proba(NEW.items), atol=0.01)


def test_each_raters_rates_are_found_and_used():
    # Wrongly and rightly: three good raters, a lumper, a guesser and a backward one.
    rates = np.array([[0.1, 0.9]] * 3 + [[0.5, 0.95], [0.5, 0.5], [0.9, 0.1]])
    data, rng = kinds(n_pairs=3000), np.random.default_rng(0)
    who = rng.integers(6, size=3000)
    y = rng.random(3000) < rates[who, data.same.astype(int)]
    pairs = Pairs(data.items, data.index, raters=np.array(list("abcdef"))[who])
    with pytest.warns(RaterWarning, match="'f'"):
        model = SameClassClassifier(3, backbone="linear").fit(pairs, y)
    found = np.c_[model.raters_["same_wrongly"], model.raters_["same_rightly"]]
    assert_allclose(found, rates, atol=0.09)
    assert model.raters_["weight"].argmin() == 4
    assert NEW.matched_accuracy(model) > 0.95
    assert model.score(pairs, y) > model.score(data.pairs, y) + 0.1
    strangers = Pairs(data.items, data.index, raters=["z"] * 3000)
    assert model.score(strangers, y) == model.score(data.pairs, y)


def test_a_backward_rater_who_gives_half_of_the_answers_is_turned_round():
    who = np.arange(800) % 6
    pairs = Pairs(DATA.items, DATA.index, raters=who.clip(max=3))
    with pytest.warns(RaterWarning):
        model = SameClassClassifier(3, backbone="linear").fit(
            pairs, DATA.same != (who >= 3)
        )
    assert NEW.matched_accuracy(model) > 0.95


def test_the_score_is_the_log_likelihood_of_the_answers(model):
    shared = model.predict_proba(NEW.items)[NEW.index].prod(axis=1).sum(axis=1)
    chance = shared * model.same_rightly_ + (1 - shared) * model.same_wrongly_
    weights = np.arange(800) % 3
    expected = -log_loss(NEW.same, chance, sample_weight=weights)
    assert model.score(NEW.pairs, NEW.same, weights) == pytest.approx(expected)
    r2 = confidence_r2(model, NEW.pairs, NEW.same)
    assert r2 == pytest.approx(r2_score(NEW.same, chance))


def test_a_users_module_needs_an_output_for_each_class():
    torch = need_torch()

    def fit(n_outputs):
        backbone = TorchModule(lambda: torch.nn.Linear(4, n_outputs), **QUICK_NETWORK)
        model = SameClassClassifier(3, backbone=backbone, random_state=0)
        return model.fit(DATA.pairs, DATA.same)

    assert NEW.matched_accuracy(fit(3)) > 0.95
    with pytest.raises(ValueError, match=r"one score for each.*class.*, 3\)"):
        fit(1)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("method", SIMILARITIES)
def test_too_few_sames_for_two_classes_point_to_more(method):
    model = METHODS[method](**{} if method == "same_class" else {"prior": 0.3})
    # Only it can be searched for more classes, so only it goes on.
    check = pytest.warns if method == "same_class" else pytest.raises
    kind = WeakFitWarning if method == "same_class" else ValueError
    with check(kind, match=r"Only 3\d%.*SameClassClassifier"):
        model.fit(DATA.pairs, DATA.same)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_two_classes_with_few_sames_still_get_their_prior():
    data = kinds([3, 1], n_pairs=2000)
    kept = (data.same == 0) | (np.arange(2000) % 3 == 0)
    with pytest.warns(WeakFitWarning, match="SameClassClassifier"):
        model = METHODS["sd"]().fit(data.pairs[kept], data.same[kept])
    assert abs(model.prior_ - 0.5) > 0.05


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_prior_that_cannot_exist_points_to_more_classes():
    data = kinds([1] * 6)
    with pytest.raises(ValueError, match=r"prior.*SameClassClassifier"):
        METHODS["sd"]().fit(data.pairs, data.same)


@pytest.mark.filterwarnings("error::UserWarning")
@pytest.mark.parametrize("seed", range(5))
def test_two_even_classes_point_nowhere(seed):
    data = kinds([1, 1], n_pairs=200, seed=seed)
    assert data.matched_accuracy(SameClassClassifier().fit(data.pairs, data.same)) > 0.9


@pytest.mark.parametrize(
    ("n_classes", "y", "message"),
    [
        (1, DATA.same, "n_classes"),
        ("some", DATA.same, "n_classes"),
        (3, 2 * DATA.same - 1, r"\(y \+ 1\) / 2"),
        (3, 5 * DATA.same, "divide the votes"),
    ],
)
def test_refusals_name_the_fix(n_classes, y, message):
    with pytest.raises((ValueError, TypeError), match=message):
        SameClassClassifier(n_classes).fit(DATA.pairs, y)


@pytest.mark.filterwarnings("ignore::UserWarning", "error::RuntimeWarning")
@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize(
    ("pairs", "y"),
    [
        (DATA.pairs[:3], [0, 1, 0]),
        (DATA.pairs[:50], np.ones(50)),
        (DATA.pairs[:50], np.zeros(50)),
        (np.ones((50, 2, 4)), DATA.same[:50]),
    ],
    ids=["three pairs", "all same", "all different", "constant features"],
)
def test_hopeless_data_warns_and_gives_probabilities(backbone, pairs, y):
    model = SameClassClassifier(5, backbone=small_backbone(backbone), random_state=0)
    with pytest.warns(UserWarning, match="Little was learnt|empty"):
        model.fit(pairs, y)
    assert_allclose(model.predict_proba(NEW.items).sum(axis=1), 1)


def test_tools_for_two_classes_say_so(model):
    with pytest.raises((ValueError, TypeError), match="SameClassClassifier"):
        estimate_accuracy(model, NEW.pairs, NEW.same)
    with pytest.raises((ValueError, TypeError), match="SameClassClassifier"):
        suggest_pairs(model, DATA.pairs, 5)


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_peoples_answers_about_dogs_see_past_irrelevant_clusters(data_dir):
    task = class_tasks.photos("dogs", data_dir, 0, clusters=True)
    model = SameClassClassifier(3).fit(task.pairs, task.y)
    assert task.accuracy(model.predict(task.X_test)) > 0.8
    assert_array_equal(model.raters_["rater"], np.unique(task.pairs.raters))


def overlapping(n_classes, apart, wrong=0.0):
    rng = np.random.default_rng(0)
    kinds = rng.integers(n_classes, size=6000)
    items = apart * np.eye(n_classes)[kinds] + rng.normal(size=(6000, n_classes))
    index = rng.integers(1500, size=(2500, 2))
    same = np.equal(*kinds[index.T]) != (rng.random(2500) < wrong)
    return Pairs(items, index), same, items[1500:], kinds[1500:]


@pytest.mark.parametrize("n_classes", [2, 3, 6])
def test_the_number_of_classes_is_found(n_classes):
    pairs, same, new, kinds = overlapping(n_classes, 3.5, wrong=0.1)
    model = SameClassClassifier().fit(pairs, same)
    assert model.n_classes_ == n_classes
    assert model.score(new, kinds) > 0.93


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_labels_may_name_fewer_or_more_classes_than_the_answers_show():
    pairs, same, *_ = overlapping(3, 4)
    for names, n_classes in (("ab", 3), ("abcd", 4)):
        labels = [*names, *[None] * (6000 - len(names))]
        model = SameClassClassifier().fit(
            Pairs(pairs.items, pairs.index, labels=labels), same
        )
        assert model.n_classes_ == n_classes
        assert set(names) <= set(model.classes_)


@pytest.mark.parametrize(("apart", "wrong"), [(1.2, 0), (2, 0.15)])
def test_overlap_is_told_from_careless_raters(apart, wrong):
    pairs, same, new, kinds = overlapping(3, apart, wrong)
    model = SameClassClassifier(3).fit(pairs, same)
    sure = model.predict_proba(new).max(axis=1).mean()
    assert sure == pytest.approx(model.score(new, kinds), abs=0.05)
    assert model.same_rightly_ == pytest.approx(1 - wrong, abs=0.1)
