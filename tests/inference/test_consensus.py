"""The consensus against dense linear algebra, and the accuracy that rests on it."""

import warnings

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit
from synthetic import draw, make_model
from synthetic_winners import GAINS, choices

from skweak_pairs import BradleyTerryClassifier
from skweak_pairs._inference import Consensus
from skweak_pairs._inference.consensus import tally
from skweak_pairs._inference.graph import Graph
from skweak_pairs._pairs import Rows
from skweak_pairs.exceptions import RaterWarning
from skweak_pairs.metrics import estimate_accuracy

SEEDS = st.integers(0, 1000)


def covariance(index, precisions, prior):
    design = np.diff(np.eye(index.max() + 1)[index], axis=1)[:, 0]
    matrix = design.T @ (precisions[:, None] * design) + np.eye(len(design.T)) / prior
    return np.linalg.inv(matrix), design


@given(SEEDS)
def test_variances_on_a_tree_are_exact_even_with_repeated_pairs(seed):
    rng = np.random.default_rng(seed)
    tree = np.array([[rng.integers(child), child] for child in range(1, 12)])
    index, precisions = np.r_[tree, tree[:4, ::-1]], rng.uniform(0.1, 3, 15)
    graph = Graph(index, 12)
    for _ in range(12):
        of_items, of_gaps = graph.variances(graph.by_edge(precisions), 2.0)
    exact, design = covariance(index, precisions, 2.0)
    assert_allclose(of_items, np.diag(exact))
    assert_allclose(of_gaps, np.diag(design @ exact @ design.T))


@pytest.mark.parametrize(("n_cliques", "rtol"), [(10, 1e-9), (201, 0.35)])
def test_variances_within_groups_see_short_cycles(n_cliques, rtol):
    clique = np.transpose(np.triu_indices(5, 1))
    index = np.vstack([clique + 5 * number for number in range(n_cliques)])
    precisions = np.random.default_rng(0).uniform(1, 3, len(index))
    graph = Graph(index, 5 * n_cliques)
    centring = np.kron(np.eye(n_cliques), np.eye(5) - 1 / 5)
    exact = np.diag(centring @ covariance(index, precisions, 2.0)[0] @ centring)
    found = graph.spread(graph.by_edge(precisions), 2.0)[0]
    assert_allclose(found, exact, rtol=rtol)


@given(SEEDS)
def test_worths_are_near_the_posterior_mean_by_importance_sampling(seed):
    rng = np.random.default_rng(seed)
    expected, index = rng.normal(size=4), rng.integers(4, size=(25, 2))
    y = np.sign(np.diff(rng.normal(expected)[index])[:, 0] + rng.logistic(size=25))
    draws = rng.normal(expected, size=(50_000, 4))
    chances = expit(y * np.diff(draws[:, index])[..., 0]).prod(axis=1)
    rows = tally(Rows(index, y, np.ones(25)))
    rows.columns["side"] *= 0  # the oracle has no lean
    found = Consensus(rows, 4).fit(expected, variance=1.0).worths
    assert_allclose(found, np.average(draws, axis=0, weights=chances), atol=0.1)


@pytest.mark.parametrize("unseen", [0.5, 1.5])
def test_the_scale_and_the_residual_variance_are_recovered(unseen):
    data = choices(1000, 10_000, unseen=unseen)
    rows = tally(Rows(data.pairs.index, data.y, np.ones(len(data.y))))
    found = Consensus(rows, 1000).fit(data.pairs.items @ [0.8, -0.6, 0])
    assert found.scale == pytest.approx(2, rel=0.1)
    assert found.variance**0.5 == pytest.approx(unseen, rel=0.15)


@pytest.mark.filterwarnings("ignore::skweak_pairs.exceptions.RaterWarning")
@pytest.mark.parametrize("gains", [None, GAINS], ids=["unnamed", "mixed"])
@pytest.mark.parametrize("unseen", [0.7, 3.0])
def test_the_estimate_is_the_agreement_with_the_true_worths(unseen, gains):
    train = choices(unseen=unseen, gains=gains)
    model, found = BradleyTerryClassifier(prior=0.3).fit(train.pairs, train.y), []
    for seed in range(1, 7):
        test = choices(200, 1200, seed=seed, unseen=unseen, gains=gains)
        labels = test.worth > np.quantile(test.worth, 0.7)
        actual = np.mean(model.predict(test.pairs.items) == labels)
        found.append([actual, *estimate_accuracy(model, test.pairs, test.y)])
    actual, estimate, low, high = np.transpose(found)
    assert estimate.mean() == pytest.approx(actual.mean(), abs=0.025)
    assert np.sum((low <= actual) & (actual <= high)) >= 5
    assert np.all(high - low < 0.25)


def test_a_few_items_that_always_win_or_lose_do_not_run_away_with_the_scale():
    rng = np.random.default_rng(0)
    scores, index = rng.standard_t(4, 1200) / 2**0.5, np.arange(1200).reshape(-1, 2)
    y = np.sign(np.diff(scores[index])[:, 0] + rng.normal(size=600))
    # Six items of middling score are in eight answers each, and never go both ways.
    scores[:6], index[:48, 0], index[:3, 1] = 0, np.arange(48) % 6, [6, 7, 8]
    y[:48] = (-1) ** np.arange(48)
    found = Consensus(tally(Rows(index, y, np.ones(600))), 1200).fit(scores)
    assert found.variance <= 100
    assert 1 < found.scale / found.variance**0.5 < 2  # 2 ** 0.5 by construction


def test_no_estimate_is_given_from_items_seen_once():
    X, y = draw().given_to("bradley_terry")
    model = make_model("bradley_terry").fit(X, y)
    with pytest.raises(ValueError, match="too few items recur"):
        estimate_accuracy(model, X, y)


def test_pcomp_will_not_score_people_s_choices_but_only_its_own_sampling():
    data = choices(2000, 2000, unseen=0.5)
    model = make_model("pcomp", prior=0.5).fit(data.pairs, data.y)
    with pytest.raises(ValueError, match="BradleyTerryClassifier"):
        model.score(data.pairs, data.y)
    with pytest.raises(ValueError, match="BradleyTerryClassifier"):
        estimate_accuracy(model, data.pairs, data.y)
    with warnings.catch_warnings(action="error"):
        model.score(*draw(2000, prior=0.5).given_to("pcomp"))


def test_pcomp_says_that_it_has_no_use_for_raters():
    data = choices(gains=GAINS[:3])
    with pytest.warns(RaterWarning, match="BradleyTerryClassifier"):
        model = make_model("pcomp").fit(data.pairs, data.y)
    assert_allclose(model.coef_, make_model("pcomp").fit(data.unnamed, data.y).coef_)


@pytest.mark.filterwarnings("ignore::skweak_pairs.exceptions.RaterWarning")
def test_many_brief_raters_leave_the_unit_of_gain_alone():
    gains = np.repeat([0.7, 1.0, 1.3, 0.0, -1.0], [75, 75, 75, 45, 30])
    data = choices(400, 4000, gains=gains)
    found = BradleyTerryClassifier(prior=0.5).fit(data.pairs, data.y).raters_["gain"]
    # Regressing the truth on well-shrunk estimates gives a slope of 1.
    assert found @ gains / (found @ found) == pytest.approx(1, abs=0.08)


@pytest.mark.parametrize("seed", range(3))
def test_a_variance_near_zero_settles(seed):
    rng = np.random.default_rng(seed)
    scores, index = rng.normal(size=3000), rng.integers(3000, size=(3000, 2))
    # Repeats that contradict the first answers leave no room for a residual.
    y = np.sign(np.diff(scores[index])[:, 0] + rng.logistic(size=3000))
    twice = np.r_[index, np.roll(index[:600], 1, axis=1)], np.r_[y, y[:600]]
    found = Consensus(Rows(*twice, np.ones(3600), {"side": np.zeros(3600)}), 3000).fit(
        scores
    )
    assert found.variance < 0.1
    assert found._next_variance() == pytest.approx(found.variance, rel=0.25)
