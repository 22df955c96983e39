"""A plain split of the pairs tells the truth about new items."""

import pickle

import numpy as np
import pytest
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from synthetic import draw, make_model

from skweak_pairs import Pairs, Pairwise, orient
from skweak_pairs.inspection import permutation_importance
from skweak_pairs.metrics import estimate_accuracy

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

RNG = np.random.default_rng(0)
NOISE, LABELS = RNG.normal(size=(120, 150)), RNG.integers(2, size=120)
PAIRS = Pairs(NOISE, RNG.integers(120, size=(900, 2)))
STEPS = np.diff(LABELS[PAIRS.index])[:, 0]


def trained_and_held_out(model, X=PAIRS, y=STEPS):
    model.fit(X[:700], y[:700])
    return model.score(X[:700], y[:700]), model.score(X[700:], y[700:])


@pytest.mark.parametrize(
    ("method", "backbone"),
    [
        *((m, "linear") for m in ("match_difference", "confdiff", "bradley_terry")),
        ("match_difference", "trees"),
        ("bradley_terry", "trees"),
        ("match_difference", "mlp"),
    ],
)
def test_noise_scores_as_noise(method, backbone):
    model = make_model(method, backbone, prior=0.5)
    trained, held_out = trained_and_held_out(model)
    assert held_out < 0.64 < trained
    loaded = pickle.loads(pickle.dumps(model))
    assert loaded.score(PAIRS[700:], STEPS[700:]) == held_out


def test_same_or_different_on_noise_scores_as_a_coin():
    _, held_out = trained_and_held_out(make_model("same_class"), y=STEPS == 0)
    assert held_out == pytest.approx(np.log(0.5), abs=0.03)


@pytest.mark.parametrize("method", ["match_difference", "bradley_terry"])
def test_the_interval_does_not_rule_out_chance(method):
    model = make_model(method, prior=0.5).fit(PAIRS[:450], STEPS[:450])
    assert estimate_accuracy(model, PAIRS[450:], STEPS[450:]).low < 0.55


def test_items_are_known_through_a_transformer_that_never_repeats_itself():
    rng = np.random.default_rng(0)
    shake = FunctionTransformer(lambda X: X + rng.normal(0, 1e-3, X.shape))
    model = make_pipeline(Pairwise(shake), make_model(prior=0.5))
    assert trained_and_held_out(model)[1] < 0.64


def test_items_are_known_in_an_array():
    step = Pairwise(PCA(100, svd_solver="randomized", random_state=0))
    model = make_pipeline(step, make_model(prior=0.5))
    assert trained_and_held_out(model, NOISE[PAIRS.index])[1] < 0.64


def test_labels_of_seen_items_do_not_flatter_either():
    labelled = Pairs(NOISE, PAIRS.index, labels=LABELS)
    model = make_model("bradley_terry", prior=0.5)
    assert trained_and_held_out(model, labelled)[1] < 0.64


@pytest.mark.parametrize("method", ["match_difference", "match_similarity"])
def test_what_is_learnt_still_shows(method):
    data, new = draw(100, sharpness=4), draw(3000, seed=1, sharpness=4)
    index = np.random.default_rng(0).integers(200, size=(1000, 2))
    model = make_model(method, "trees")
    p = data.p.ravel()[index].T
    y = model._answer_kind.implied(*p)
    _, held_out = trained_and_held_out(model, Pairs(data.items, index), y)
    assert held_out == pytest.approx(model.score(*new.given_to(method)), abs=0.05)
    orient(model, new.items, 1 - new.labels.ravel())
    flipped = model.score(Pairs(data.items, index)[700:], y[700:])
    assert flipped == pytest.approx(held_out) if "sim" in method else flipped < 0.5


def test_names_are_judged_on_the_named_items():
    pairs = Pairs(np.eye(120), PAIRS.index)
    assert trained_and_held_out(make_model("bradley_terry"), pairs)[1] > 0.95


def test_items_that_were_used_once_and_are_paired_anew():
    index = np.arange(120).reshape(-1, 2)
    first, second = Pairs(NOISE, index), PAIRS
    y = np.diff(LABELS[index])[:, 0]
    assert make_model(prior=0.5).fit(first, y).score(second, STEPS) < 0.64
    trees = make_model(backbone="trees", prior=0.5).fit(first, y)
    with pytest.raises(ValueError, match="trained on 9.% of the items"):
        trees.score(second, STEPS)
    assert np.isfinite(trees.score(first[:30], y[:30]))


def test_a_column_that_nothing_uses_has_no_importance():
    items = np.c_[NOISE[:, :20], np.zeros(120)]
    pairs = Pairs(items, PAIRS.index)
    model = make_model(prior=0.5).fit(pairs[:700], STEPS[:700])
    found = permutation_importance(
        model, pairs[700:], STEPS[700:], n_repeats=1, random_state=0
    )
    assert found.importances_mean[-1] == 0 < np.abs(found.importances_mean[:-1]).mean()


def test_flags_of_a_few_categories_are_no_names():
    towns = np.arange(120) % 4
    pairs = Pairs(np.eye(4)[towns], PAIRS.index)
    y = np.sign(np.diff(towns[PAIRS.index])[:, 0])
    model = make_model("bradley_terry", prior=0.5).fit(pairs, y)
    assert np.ptp(model.predict_proba(np.eye(4))[:, 1]) > 0.9
