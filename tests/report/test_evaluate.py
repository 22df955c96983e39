"""The figures of a report are those that new items would give."""

import pickle
from itertools import combinations

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import binomtest
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.decomposition import PCA
from sklearn.frozen import FrozenEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from synthetic import METHODS, SIMILARITIES, draw, make_model, posterior

from skweak_pairs import (
    BradleyTerryClassifier,
    Pairs,
    Pairwise,
    SameClassClassifier,
    SupervisedClassifier,
)
from skweak_pairs.exceptions import RaterWarning, WeakFitWarning
from skweak_pairs.metrics import estimate_accuracy
from skweak_pairs.model_selection import ItemDisjointKFold
from skweak_pairs.report import evaluate
from skweak_pairs.report._questions import question_of

DATA, NEW = draw(500, sharpness=4), draw(4000, seed=1, sharpness=4)
BT = make_model("bradley_terry")


def choices(n_items=80, n_pairs=400, n_features=3, seed=0, signal=2.0):
    """Give pairs whose items recur, and have a worth that the features show in part."""
    rng = np.random.default_rng(seed)
    items = rng.normal(size=(n_items, n_features))
    worths = signal * items[:, 0] + rng.normal(size=n_items) * (1 if signal else 3)
    index = rng.integers(n_items, size=(n_pairs, 2))
    y = np.sign(np.diff(worths[index])[:, 0] + rng.logistic(size=n_pairs))
    return Pairs(items, index), y


@pytest.fixture
def taught(monkeypatch):
    """List the pairs of each fit."""
    found, fit = [], BradleyTerryClassifier.fit
    monkeypatch.setattr(
        BradleyTerryClassifier, "fit", lambda s, X, y: found.append(X) or fit(s, X, y)
    )
    return found


@pytest.mark.parametrize("method", METHODS)
def test_every_classifier_gets_the_figures_of_new_items_seen_once(method):
    report = evaluate(make_model(method), *DATA.given_to(method))
    X, y = NEW.given_to(method)
    scores = report.model.decision_function(X.reshape(-1, 3)).reshape(-1, 2)
    said = np.sign(y.reshape(len(y), -1)[:, -1] - 0.5 * (method in SIMILARITIES))
    lead = scores.prod(axis=1) if method in SIMILARITIES else np.diff(scores)[:, 0]
    estimate, low, high = report.agreement
    assert estimate == pytest.approx(np.mean(np.sign(lead) == said), abs=0.05)
    assert 0.005 < high - low < 0.12
    assert (report.accuracy is None) == (method in ("bradley_terry", "same_class"))
    if report.accuracy:
        truth = report.model.score(NEW.items, NEW.labels.ravel())
        assert report.accuracy.low - 0.02 < truth < report.accuracy.high + 0.02


@pytest.mark.parametrize("cv", [None, 3, KFold(3), ItemDisjointKFold(3)], ids=str)
def test_learning_items_by_heart_earns_nothing(cv):
    pairs, y = choices(n_features=200, n_pairs=600, signal=0)
    copied = Pairs(np.tile(pairs.items, (2, 1)), pairs.index + np.r_[0, 80])
    with pytest.warns(WeakFitWarning):
        report = evaluate(BT, copied, y, cv=cv)
    assert report.model.score(copied, y) > 0.8
    assert max(report.agreement.accuracy, report.baseline.accuracy) < 0.62
    assert sum("line up with" in finding for finding in report.findings) == 1
    assert "not clearly better than guessing" in report.html


def test_nine_fits_and_the_model_is_the_one_on_all_the_answers(taught):
    pairs, y = choices()
    report = evaluate(BT, pairs, y)
    sizes = list(map(len, taught))
    assert len(sizes) == 9
    assert sizes[0] == 400
    assert sizes[1:5] == pytest.approx(np.mean(sizes[5:]) / np.r_[9, 9, 3, 3], abs=1)
    assert not hasattr(BT, "classes_")
    own = clone(BT).fit(pairs, y).decision_function(pairs.items)
    np.testing.assert_array_equal(report.model.decision_function(pairs.items), own)
    assert report.accuracy.low < 0.85 < report.accuracy.high
    assert pickle.loads(pickle.dumps(report)).html == report.html


def test_a_splitter_s_answers_are_the_ones_checked():
    pairs, y = choices(n_items=1000)
    y[::3] = 0
    train, test = next(ItemDisjointKFold(2).split(pairs))
    report = evaluate(BT, pairs, y, cv=[(train[:100], test)])
    own = clone(BT).fit(pairs[train[:100]], y[train[:100]]).score(pairs[test], y[test])
    assert report.agreement.accuracy == pytest.approx(own)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_baseline_is_logistic_regression_in_any_units_and_order(form):
    pairs, y = choices(n_items=5000, n_pairs=600, n_features=10)
    gaps = np.diff(pairs.items[pairs.index], axis=1)[:, 0]
    train, test = next(ItemDisjointKFold(2).split(pairs))
    by_hand = LogisticRegression().fit(gaps[train], y[train]).score(gaps[test], y[test])
    index = np.where(y[:, None] > 0, pairs.index[:, ::-1], pairs.index)
    sorted_pairs = Pairs(form(pairs.items * np.logspace(-3, 3, 10)), index)
    report = evaluate(BT, sorted_pairs, -np.ones(600), cv=[(train, test)])
    assert report.baseline.accuracy == pytest.approx(by_hand, abs=0.02)
    assert "cannot show that" in report.html


def test_the_interval_is_wilson_s_and_widens_where_answers_share_items():
    y = np.sign(DATA.c)
    right = 1.0 * (np.arange(500) < 400)
    asked = question_of(clone(BT).fit(DATA.X, y), DATA.X, y)
    for values in (right, 1 + 0 * right):
        wilson = binomtest(int(values.sum()), 500).proportion_ci(method="wilson")
        assert asked.share(values)[1:] == pytest.approx(wilson)
    repeated = question_of(asked.classifier, DATA.X[np.arange(500) // 10], y)
    wilson = binomtest(40, 50).proportion_ci(method="wilson")
    assert repeated.share(right)[1:] == pytest.approx(wilson)


@pytest.mark.parametrize("method", ["bradley_terry", "same_class"])
def test_people_s_agreement_is_that_of_two_raters_on_one_pair(method):
    rng, is_order = np.random.default_rng(0), method == "bradley_terry"
    index = np.array([rng.permutation(7)[:2] for _ in range(150)])
    said, raters = rng.choice([-1, 0, 1, 1], 150), rng.integers(4, size=150)
    chose = np.where(said > 0, *index.T[::-1]) if is_order else said
    alike = {n: [] for n in range(150)}
    for a, b in combinations(np.flatnonzero(said), 2):
        if set(index[a]) == set(index[b]) and raters[a] != raters[b]:
            alike[a].append(chose[a] == chose[b])
            alike[b].append(chose[a] == chose[b])
    model = make_model(method).fit(*DATA.given_to(method))
    pairs = Pairs(DATA.items, index, raters=raters)
    found = question_of(model, pairs, said if is_order else (1 + said) / 2)
    expected = np.mean([np.mean(others) for others in alike.values() if others])
    assert found.among_people().accuracy == pytest.approx(expected)
    assert question_of(model, *DATA.given_to(method)).among_people() is None


def test_classes_that_each_fold_numbers_its_own_way_are_matched():
    centres = 8 * np.eye(4)
    items, kinds = make_blobs(120, centers=centres, random_state=0)
    index = np.random.default_rng(0).integers(120, size=(500, 2))
    same = kinds[index[:, 0]] == kinds[index[:, 1]]
    report = evaluate(SameClassClassifier(backbone="linear"), Pairs(items, index), same)
    assert report.agreement.accuracy > 0.97
    assert report.baseline.accuracy > 0.85
    assert report.html.count("<h3>Class ") == 4
    guess = report.html.split("the commonest answer")[1].split("</b>")[0]
    assert guess.endswith(f"{1 - same.mean():.0%}")


def test_labels_give_the_accuracy_even_if_a_fold_lacks_a_class():
    items, kinds = make_blobs(151, centers=2, cluster_std=2, random_state=1)
    items[0], labels = 50, np.array(["b", "c", "a"])[np.r_[2, kinds[1:]]]
    report = evaluate(SupervisedClassifier(), items, labels)
    assert report.agreement == report.accuracy
    assert 0.95 < report.agreement.accuracy < 1
    assert report.baseline.accuracy == pytest.approx(0.99, abs=0.03)
    assert "Labelled <bdi>a</bdi>" in report.html


def test_an_item_that_is_in_every_pair_stays_in_every_fit():
    items = DATA.items[:301]
    index = np.column_stack([np.zeros(300, int), np.arange(1, 301)])
    y = np.sign(np.diff(posterior(items)[index])[:, 0])
    assert evaluate(BT, Pairs(items, index), y).agreement.low > 0.8


@pytest.mark.filterwarnings("ignore:The model predicts one class")
def test_names_are_checked_on_new_answers():
    pairs, y = choices(n_items=12)
    report = evaluate(BT, Pairs(np.eye(12), pairs.index), y)
    assert report.agreement.low > 0.65
    assert "only say which item is which" in report.html


def test_a_ranking_counts_once_and_labels_of_held_out_items_are_hidden(taught):
    pairs, _ = choices(n_items=300)
    orders = np.arange(300).reshape(-1, 3)
    orders = np.take_along_axis(orders, np.argsort(pairs.items[orders, 0]), axis=1)
    index = orders[:, [0, 1, 0, 2, 1, 2]].reshape(-1, 2)
    labels = np.where(np.arange(300) % 9, np.nan, pairs.items[:, 0] > 0.5)
    ranked = Pairs(pairs.items, index, judgements=np.arange(300) // 3, labels=labels)
    ranked.index[::2], y = ranked.index[::2, ::-1].copy(), np.tile([-1, 1], 150)
    report = evaluate(BT, ranked, y)
    assert "cannot show that" in report.html
    assert "learnt from 100 answers about 300 items" in report.html
    for part in taught:
        assert set(np.flatnonzero(~np.isnan(part.labels))) <= set(part.index.ravel())


def test_chosen_pairs_do_not_count_towards_the_accuracy():
    is_close = np.abs(NEW.c) < 0.02
    X = np.concatenate([DATA.X, NEW.X[is_close][:500]]).reshape(-1, 3)
    c = np.append(DATA.c, np.random.default_rng(0).normal(0, 0.02, 500))
    pairs = Pairs(X, np.arange(2000).reshape(-1, 2), suggested=np.arange(1000) >= 500)
    report = evaluate(make_model(), pairs, c, cv=2)
    alone = estimate_accuracy(report.model, pairs[:500], c[:500])
    assert report.accuracy == pytest.approx(alone, abs=0.01)
    pairs.suggested[:] = True
    assert evaluate(make_model(), pairs, c, cv=2).accuracy is None


@pytest.mark.filterwarnings("ignore::skweak_pairs.exceptions.WeakFitWarning")
def test_a_fit_that_fails_on_few_answers_only_shortens_the_curve():
    def at_least(n_items):
        return make_pipeline(Pairwise(PCA(n_items)), BT)

    pairs, y = choices(n_items=1000, n_features=100, signal=20)
    assert evaluate(at_least(90), pairs, y).html.count("<circle") == 2 + 5
    with pytest.raises(ValueError, match="(?s)n_components.*raise cv"):
        evaluate(at_least(100), pairs[:60], y[:60])


def test_a_search_is_evaluated_whole_and_a_seed_deals_other_folds():
    pairs, y = choices()
    model = make_pipeline(Pairwise(StandardScaler()), BT)
    search = GridSearchCV(model, {}, cv=2)
    first, second = (evaluate(each, pairs, y, cv=2) for each in (model, search))
    assert second.agreement == first.agreement
    assert second.model.best_params_ == {}
    seeded = evaluate(
        clone(BT).set_params(random_state=None), pairs, y, cv=2, random_state=1
    )
    assert seeded.agreement != first.agreement
    assert seeded.model.random_state is not None


def test_findings_are_kept_and_each_is_warned_of_once():
    pairs, y = choices(n_pairs=600)
    raters = np.arange(600) % 4
    pairs = Pairs(pairs.items, pairs.index, raters=raters)
    with pytest.warns(RaterWarning) as caught:
        report = evaluate(BT, pairs, np.where(raters, y, -y))
    assert report.findings == [str(warning.message) for warning in caught]
    assert len(caught) == 1
    assert caught[0].filename == __file__


def test_a_candidate_that_lost_leaves_no_finding():
    grid = {"alpha": [0.05, 1000]}
    search = GridSearchCV(make_model("crcr"), grid, cv=2, refit=lambda results: 0)
    with pytest.warns(WeakFitWarning, match="alpha=1000"):
        report = evaluate(search, DATA.X[:150], DATA.c[:150], cv=2)
    assert report.findings == []


@pytest.mark.filterwarnings("ignore:The model predicts one class")
def test_a_model_that_trails_the_baseline_is_told_so():
    poor = make_model("bradley_terry", "trees")
    poor.set_params(backbone__n_estimators=1, backbone__num_leaves=2)
    with pytest.warns(WeakFitWarning, match="plain logistic regression agrees with"):
        report = evaluate(poor, DATA.X, np.sign(DATA.c), cv=2)
    assert "behind a plain model" in report.html


def test_bad_input_is_refused_with_its_cause():
    pairs, y = choices()
    with pytest.raises(TypeError, match="got LogisticRegression"):
        evaluate(LogisticRegression(), pairs, y)
    frozen = FrozenEstimator(clone(BT).fit(pairs, y))
    for model in (frozen, GridSearchCV(BT, {}, refit=False)):
        with pytest.raises(ValueError, match="afresh"):
            evaluate(model, pairs, y)
    with pytest.raises(ValueError, match="cv == 1, must be"):
        evaluate(BT, pairs, y, cv=1)
    with pytest.raises(ValueError, match="TextEncoder"):
        evaluate(BT, [["good", "bad"], ["fine", "poor"]], [-1, -1])
    few = Pairs(pairs.items, [[0, 1]] * 5)
    with pytest.warns(WeakFitWarning), pytest.raises(ValueError, match="too few"):
        evaluate(BT, few, np.ones(5))
