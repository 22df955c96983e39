"""Every classifier behaves as scikit-learn expects."""

import pickle
from functools import partial

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_array_equal
from sklearn.base import BaseEstimator, ClassifierMixin, clone, is_classifier
from sklearn.exceptions import NotFittedError
from sklearn.experimental import enable_halving_search_cv  # noqa: F401
from sklearn.model_selection import GridSearchCV, HalvingGridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils import check_consistent_length, column_or_1d, estimator_checks
from sklearn.utils.validation import check_is_fitted
from synthetic import (
    BACKBONES,
    FAMILIES,
    METHODS,
    NEW_ITEMS,
    SIMILARITIES,
    agreement,
    draw,
    fitted,
    make_model,
    small_backbone,
)

import skweak_pairs
from skweak_pairs import PairLossClassifier, Pairs, Pairwise, SupervisedClassifier
from skweak_pairs._answers import check_weights, split_labels
from skweak_pairs.backbones import (
    MLP,
    BoostedTrees,
    Kernel,
    Linear,
    ResNet,
    TorchModule,
)
from skweak_pairs.model_selection import ItemDisjointKFold

DATA = draw(400)
CLASSIFIERS = [
    getattr(skweak_pairs, name) for name in skweak_pairs.__all__ if "Classifier" in name
]
CLASSIFIERS.remove(PairLossClassifier)  # which needs a loss, and has its own tests


def test_the_list_of_methods_is_complete():
    tested = {type(make()) for make in METHODS.values()}
    assert tested == set(CLASSIFIERS) - {SupervisedClassifier}


@pytest.mark.parametrize(
    "make",
    [
        *CLASSIFIERS,
        partial(PairLossClassifier, abs),
        Linear,
        Kernel,
        MLP,
        ResNet,
        BoostedTrees,
        partial(TorchModule, abs),
    ],
)
@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_no_attributes_set_in_init,
        estimator_checks.check_get_params_invariance,
        estimator_checks.check_set_params,
    ],
)
def test_parameters_are_stored_as_given(make, check):
    check(type(make()).__name__, make())


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("method", METHODS)
def test_clone_is_unfitted_and_pickle_predicts_alike(method, backbone):
    model, (X, y) = fitted(method, backbone), draw(120, seed=1).given_to(method)
    assert is_classifier(model)
    restored = pickle.loads(pickle.dumps(model))
    assert_array_equal(
        restored.predict_proba(NEW_ITEMS), model.predict_proba(NEW_ITEMS)
    )
    assert restored.score(X, y) == model.score(X, y)
    assert repr(clone(model)) == repr(model)
    with pytest.raises(NotFittedError):
        clone(model).predict(NEW_ITEMS)


@pytest.mark.parametrize("backbone", ["linear", "mlp", "trees"])
def test_a_fitted_model_does_not_hold_its_training_data(backbone):
    X = DATA.X.copy()
    stored = pickle.dumps(make_model(backbone=backbone).fit(X, DATA.c))
    assert X[7, 0].tobytes() not in stored
    assert DATA.c[7].tobytes() not in stored


def as_items_and_index(X):
    return Pairs(X.reshape(-1, 3), np.arange(2 * len(X)).reshape(-1, 2))


@pytest.mark.parametrize("method", FAMILIES)
def test_a_parallel_search_of_a_stock_pipeline_needs_no_labels(method):
    X, y = DATA.given_to(method)
    pipeline = make_pipeline(Pairwise(StandardScaler()), make_model(method))
    grid = {f"{pipeline.steps[-1][0]}__backbone__l2": [1e-2, 1e-3]}
    search = GridSearchCV(pipeline, grid, cv=ItemDisjointKFold(2), error_score="raise")
    local = clone(search).fit(X, y).cv_results_["mean_test_score"]
    search.set_params(n_jobs=2).fit(as_items_and_index(X), y)
    assert search.cv_results_["mean_test_score"] == pytest.approx(local)
    assert agreement(search) > 0.85


@pytest.mark.parametrize("stored", [np.asarray, as_items_and_index])
@pytest.mark.parametrize("method", FAMILIES)
def test_successive_halving(method, stored):
    X, y = DATA.given_to(method)
    search = HalvingGridSearchCV(
        make_model(method),
        {"backbone__l2": [1e-2, 1e-3]},
        factor=2,
        min_resources=len(y) // 2,
        cv=2,
        error_score="raise",
        random_state=0,
    )
    assert agreement(search.fit(stored(X), y)) > 0.85
    assert search.n_iterations_ == 2


def test_a_search_finds_a_good_crcr_and_knows_its_accuracy():
    data, test = draw(1500), draw(5000, seed=1)
    grid = {"alpha": [0.03, 10], "theta": [0.2, 0.4], "correction": ["abs", "relu"]}
    model = make_model("crcr")
    collapses = {"alpha": [10], "calibrate": [False]}
    search = GridSearchCV(model, [collapses, grid], cv=2).fit(data.X, data.c)
    accuracies = [
        clone(model)
        .set_params(**params)
        .fit(data.X, data.c)
        .score(test.items, test.labels.ravel())
        for params in search.cv_results_["params"]
    ]
    assert min(accuracies) < max(accuracies) - 0.1
    assert accuracies[search.best_index_] > max(accuracies) - 0.01
    assert search.best_score_ == pytest.approx(max(accuracies), abs=0.05)


class OnLabels(ClassifierMixin, BaseEstimator):
    """Turns labelled items into pairs, so that the estimator checks can run.

    The items reach the pair classifier untouched, so it is the one that checks them.
    """

    def __init__(self, method="match_difference", random_state=None):
        self.method = method
        self.random_state = random_state

    def fit(self, X, y, sample_weight=None):
        y = column_or_1d(y, warn=True)
        check_consistent_length(X, y)
        if not len(y):
            raise ValueError("There are no items.")
        weights = check_weights(sample_weight, len(y))
        classes, _ = split_labels(y[weights > 0], y[weights > 0])
        labels = 1.0 * (y == classes[1])
        # All ordered pairs, or for many items a band of them.
        steps = np.arange(len(y) if len(y) < 40 else 6)
        first = np.repeat(np.arange(len(y)), len(steps))
        index = np.c_[first, (first + np.tile(steps, len(y))) % len(y)]
        a, b = labels[index].T
        if self.method.startswith("pcomp"):
            index, target = index[b >= a], np.ones(np.sum(b >= a))
        elif self.method in SIMILARITIES:
            target = 1.0 * (a == b)
        else:
            target = np.c_[a == b, b - a] if self.method == "match_both" else b - a
        prior = round(np.average(labels, weights=weights), 9)
        model = make_model(
            self.method,
            Linear(l2=0.01, tol=1e-9 if self.method.startswith("match") else 1e-5),
            prior=prior + 1e-3 * (prior == 0.5),
        )
        items = X if hasattr(X, "shape") else np.asarray(X)
        items = items.tocsr() if hasattr(items, "tocsr") else items
        self.model_ = model.fit(
            Pairs(items, index), target, weights[index].prod(axis=1)
        )
        if self.method in SIMILARITIES:
            skweak_pairs.orient(model, items, labels)
        self.classes_, self.n_features_in_ = classes, model.n_features_in_
        return self

    def decision_function(self, X):
        check_is_fitted(self)
        return self.model_.decision_function(X)

    def predict_proba(self, X):
        check_is_fitted(self)
        return self.model_.predict_proba(X)

    def predict(self, X):
        check_is_fitted(self)
        return self.classes_[self.model_.predict(X)]

    def __sklearn_tags__(self):
        tags = METHODS[self.method](backbone="linear").__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def failed_checks(estimator):
    results = estimator_checks.check_estimator(estimator, on_fail=None, on_skip=None)
    assert len(results) > 40
    if sklearn.__version__.startswith("1.6."):
        # Its weight checks give a binary classifier's two fits different labels.
        results = [r for r in results if "equivalence" not in r["check_name"]]
    return {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("method", [m for m in FAMILIES if m != "sd"])
def test_estimator_checks_on_pairs(method):
    failed = failed_checks(OnLabels(method))
    if method == "bradley_terry":
        # Folds and residuals go by item, so a heavy item is not two equal ones.
        failed = {name: e for name, e in failed.items() if "equivalence" not in name}
    assert failed == {}


@pytest.mark.parametrize("backbone", BACKBONES)
def test_estimator_checks_on_labels(backbone):
    model = SupervisedClassifier(backbone=small_backbone(backbone))
    if backbone == "linear":
        model = SupervisedClassifier()
    failed = failed_checks(model)
    if backbone != "linear":
        # Batches and leaves count rows, so weights are not exactly repeats.
        failed = {
            name: why for name, why in failed.items() if "equivalence" not in name
        }
    assert failed == {}
