"""Classes, probabilities and rankings from winners."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import brentq
from scipy.special import ndtr
from scipy.stats import spearmanr
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from synthetic import BACKBONES, DIRECTION, NEW_ITEMS, agreement, draw, make_model
from synthetic_winners import GAINS, choices

from skweak_pairs import BradleyTerryClassifier, Pairs, Pairwise
from skweak_pairs.backbones import Linear
from skweak_pairs.exceptions import WeakFitWarning
from skweak_pairs.inspection import item_scores
from skweak_pairs.signals import ConfidenceDifference, SimulatedSupervision

DATA = choices()
pytestmark = pytest.mark.filterwarnings("ignore::skweak_pairs.exceptions.RaterWarning")


def fit(data, prior=0.3, **params):
    return BradleyTerryClassifier(prior=prior, **params).fit(data.pairs, data.y)


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("n_items", [400, 5000], ids=["recurring", "seldom"])
def test_every_backbone_learns_from_a_mixed_crowd(backbone, n_items):
    data = choices(n_items, 3000, gains=GAINS)
    model = make_model("bradley_terry", backbone).fit(data.pairs, data.y)
    assert agreement(model) > 0.88
    assert np.argsort(model.raters_["gain"])[:2].tolist() == [8, 7]


@pytest.mark.parametrize("unseen", [0.7, 2.0])
@pytest.mark.parametrize("votes", [1, 2, 5], ids=["winners", "ties", "margins"])
def test_probabilities_are_of_the_class(unseen, votes):
    data = choices(600, 6000, unseen=unseen, votes=votes)

    def chance(items, boundary):
        return ndtr((2 * items @ DIRECTION - boundary) / unseen)

    boundary = brentq(lambda b: chance(data.pairs.items, b).mean() - 0.3, -9, 9)
    found = fit(data).predict_proba(NEW_ITEMS)[:, 1]
    assert np.abs(found - chance(NEW_ITEMS, boundary)).mean() < 0.025


def test_one_busy_item_does_not_bend_the_features():
    # An item that is poor by its features wins all of a third of the comparisons.
    items, index = DATA.pairs.items.copy(), DATA.pairs.index
    items[0] = -2 * DIRECTION + [0, 0, 2]
    rivals = np.arange(1000) % 199 + 1
    index = np.r_[index, np.c_[rivals, np.zeros_like(rivals)]]
    y = np.r_[DATA.y, np.ones(1000)]
    coef = BradleyTerryClassifier(prior=0.3).fit(Pairs(items, index), y).coef_[0]
    assert coef @ DIRECTION / np.linalg.norm(coef) > 0.98


def test_the_prior_moves_only_the_boundary():
    even = fit(DATA, "auto")
    rare, items = fit(DATA, 0.1), DATA.pairs.items
    assert (even.prior_, even.prior_bounds_) == (0.5, (0, 1))
    assert_allclose(even.coef_, rare.coef_)
    assert rare.predict_proba(items)[:, 1].mean() == pytest.approx(0.1, abs=0.02)


def test_storing_the_winner_second_changes_nothing():
    index = np.where(DATA.y[:, None] > 0, DATA.pairs.index, DATA.pairs.index[:, ::-1])
    pairs = Pairs(DATA.pairs.items, index)
    stored = BradleyTerryClassifier(prior=0.3).fit(pairs, np.ones(len(pairs)))
    assert_allclose(stored.coef_, fit(DATA).coef_, atol=1e-6)


@pytest.mark.parametrize("sharpness", [1.5, 15])
@pytest.mark.parametrize("steps", [1, 5, 1000], ids=["ties", "votes", "exact"])
def test_precise_margins_of_items_seen_once_keep_the_gains_sane(sharpness, steps):
    data, raters = draw(1500, sharpness=sharpness), np.arange(1500) % len(GAINS)
    y = np.round(steps * np.sign(GAINS)[raters] * data.c) / steps
    y[raters == 7] = np.random.default_rng(0).permutation(y)[raters == 7]
    pairs = Pairs(data.items, np.arange(3000).reshape(-1, 2), raters=raters)
    model = BradleyTerryClassifier(prior=0.3).fit(pairs, y)
    assert model.coef_[0] @ DIRECTION > 0.98 * np.linalg.norm(model.coef_)
    assert_allclose(model.raters_["gain"], np.sign(GAINS), atol=0.6)


def test_the_penalty_varies_less_than_one_search_would_leave_it(monkeypatch):
    def spread():
        found = []
        for seed in range(12):
            data = choices(300, 150, seed=seed)
            noise = np.random.default_rng(seed).normal(size=(300, 30))
            pairs = Pairs(np.c_[data.pairs.items, noise], data.pairs.index)
            model = BradleyTerryClassifier(backbone="linear").fit(pairs, data.y)
            found.append(np.log(model.backbone_.l2_))
        return np.std(found)

    pooled = spread()
    monkeypatch.setattr("skweak_pairs._inference.cross_fitting._SEARCHED_ANSWERS", 1)
    assert pooled < 0.75 * spread()
    assert fit(DATA, backbone=Linear(l2=0.25)).backbone_.l2_ == 0.25


def test_the_score_is_the_share_of_winners_ordered_rightly():
    high, low = DIRECTION, -DIRECTION
    X = np.array([[low, high], [low, high], [high, low], [low, low], [low, high]])
    assert fit(DATA).score(X, [1, -0.2, -1, 1, 0]) == pytest.approx(2.5 / 4)


def test_mistaken_answers_are_named():
    model = BradleyTerryClassifier(prior=0.3)
    with pytest.raises(ValueError, match=r"2 \* y - 1"):
        model.fit(DATA.pairs, DATA.y > 0)
    with pytest.warns(WeakFitWarning) as caught:
        model.fit(DATA.pairs, np.roll(DATA.y, 1))
    assert any("line up" in str(warning.message) for warning in caught)
    with pytest.raises(ValueError, match="encode_winners"):
        model.fit(DATA.pairs, 1 + (DATA.y > 0))
    with pytest.raises(ValueError, match="tie"):
        model.fit(DATA.pairs, 0 * DATA.y)


def test_simulated_supervision_gives_winners_and_the_prior():
    data = draw(600)
    model = SimulatedSupervision(
        BradleyTerryClassifier(), ConfidenceDifference(), prior=0.3, random_state=0
    ).fit(data.items, data.labels.ravel())
    assert model.classifier_.prior_ == pytest.approx(0.3, abs=0.01)
    assert agreement(model) > 0.93


def test_item_scores_beat_the_features_alone_and_their_intervals_cover():
    covered = []
    for seed in range(5):
        data = choices(seed=seed, gains=GAINS)
        model = fit(data)
        score, std = item_scores(model, data.pairs, data.y)
        by_features = model.decision_function(data.pairs.items)
        assert spearmanr(score, data.worth)[0] > spearmanr(by_features, data.worth)[0]
        error = score - data.worth
        covered.append(np.abs(error - error.mean()) < 1.96 * std)
    assert 0.9 <= np.mean(covered) <= 0.99


def test_item_scores_line_up_with_the_items_through_a_pipeline():
    unused = np.array([3 * DIRECTION, -3 * DIRECTION])
    pairs = Pairs(np.r_[unused, DATA.pairs.items], DATA.pairs.index + 2)
    model = make_pipeline(Pairwise(StandardScaler()), BradleyTerryClassifier(prior=0.3))
    score, std = item_scores(model.fit(pairs, DATA.y), pairs, DATA.y)
    assert spearmanr(score[2:], DATA.worth)[0] > 0.95
    assert np.mean(score > 0) == pytest.approx(0.3, abs=0.06)
    assert score[0] > 2
    assert score[1] < -2
    assert std[:2].min() > std[2:].max()

    of_array = item_scores(model, pairs.items[pairs.index], DATA.y)
    assert_allclose(of_array.score, score[pairs.index], atol=0.02)


def test_equal_rows_of_coarse_features_are_not_one_item():
    # Forty-nine combinations of two ratings stand for 4,000 different items.
    data = draw(2000)
    X, y = data.X[..., :2].round().clip(-3, 3), np.sign(data.c)
    score, _ = item_scores(BradleyTerryClassifier(prior=0.3).fit(X, y), X, y)
    are_equal = (X[:, 0] == X[:, 1]).all(axis=1)
    assert_allclose(np.sign(np.diff(score[are_equal])[:, 0]), y[are_equal])


def test_item_scores_refuse_other_classifiers():
    data = draw()
    with pytest.raises(TypeError, match="decision_function"):
        item_scores(make_model().fit(data.X, data.c), data.X, data.c)


def test_people_s_choices_between_movie_reviews(data_dir):
    pytest.importorskip("pandas")
    from benchmarks.data.people import load

    movies = load(data_dir, "movie")
    model = fit(movies, 0.5)
    gains = dict(zip(model.raters_["rater"], model.raters_["gain"], strict=True))
    assert gains[56] < 0 < np.median(list(gains.values()))
    score = item_scores(model, movies.pairs, movies.y).score
    assert spearmanr(score, movies.items.stars)[0] > 0.89
