"""Bad input is refused before any training, with its cause and the fix."""

from copy import deepcopy

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from synthetic import METHODS, NEW_ITEMS, draw, make_model, small_backbone

from skweak_pairs import Pairs, SupervisedClassifier
from skweak_pairs.backbones import Linear

DATA = draw(100)
X, C, S = DATA.X, DATA.c, DATA.s
INDEX = np.arange(200).reshape(-1, 2)
RATINGS = np.round(2 * C + 3)


class Untrainable(Linear):
    def _fit(self, task):
        raise AssertionError("training began")


def refused(method, X, y, message, weights=None, **params):
    model = make_model(method, Untrainable()).set_params(**params)
    before = deepcopy(y)
    with pytest.raises((ValueError, TypeError), match=message):
        model.fit(X, y, weights)
    assert_array_equal(y, before)
    with pytest.raises(NotFittedError):
        model.predict(NEW_ITEMS)


def spoilt(values, value):
    values = values.astype(type(value))
    values[3] = value
    return values


@pytest.mark.parametrize("method", METHODS)
def test_every_method_refuses_the_common_mistakes(method):
    X, y = DATA.given_to(method)
    refused(method, X[:, 0], y, r"single items.*np\.stack.*Pairs")
    refused(method, X[:, 0, :2], y, "single items")
    refused(method, X, y[1:], f"{len(X)} pairs and {len(X) - 1} confidences")
    refused(method, spoilt(X, np.nan), y, "NaN.*SimpleImputer")
    refused(method, X, spoilt(y, np.nan), f"1 of the {len(X)}.*NaN.*Drop")
    refused(method, X, spoilt(y, np.inf), "infinity")
    refused(method, X, None, "one confidence for each pair")
    refused(method, X[:0], y[:0], "no pairs")
    if method != "same_class":
        refused(method, X, y, "For 70%, pass 0.7", prior=70)


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (spoilt(X, np.inf), "infinity"),
        (Pairs(sparse.csr_array(spoilt(DATA.items, np.nan)), INDEX), "NaN"),
        (sparse.csr_array(X[:, 0]), "single items"),
        ((X[:, 0], X[:, 1]), r"np\.stack"),
        (np.stack([X[:, 0], X[:, 1]]), "axis=1"),
        ([["a text", "another"]] * 100, "TfidfVectorizer"),
        ([[[1, 2], [3]]] * 100, "differ in shape"),
        ([[[1, 2], [3, 4]]] * 99 + [[[1], [2]]], "differ in shape"),
        (Pairs([[1, 2]] * 199 + [[3]], INDEX), "differ in shape"),
        (Pairs([{"size": 1}] * 200, INDEX), "Pairwise"),
        (Pairs(np.arange(200.0), INDEX), "reshape"),
        (Pairs(np.zeros((200, 1), "datetime64[D]"), INDEX), "dates"),
        (X + 1j, "Complex"),
        (X[:, :, :0], "0 feature"),
        (None, "Expected pairs"),
    ],
)
def test_bad_items(X, message):
    refused("confdiff", X, C, message)


@pytest.mark.parametrize(
    ("backbone", "form"),
    [
        ("linear", np.asarray),
        ("linear", sparse.csr_array),
        ("mlp", np.asarray),
        ("mlp", lambda items: items[:, None]),
    ],
)
def test_the_largest_float_as_a_mark_for_gaps(backbone, form):
    items = DATA.items.copy()
    items[3, 1] = np.finfo(float).min
    model = make_model(backbone=small_backbone(backbone))
    with pytest.raises(ValueError, match="Feature 1.*too large.*SimpleImputer"):
        model.fit(Pairs(form(items), INDEX), C)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_bad_columns_of_a_frame_are_named(library):
    frame = pytest.importorskip(library).DataFrame
    size, days = DATA.items[:, 0], np.arange(200).astype("datetime64[D]")
    for column, message in [
        (["red", "blue"] * 100, "'odd'.*ColumnTransformer"),
        (days, "'odd'.*ColumnTransformer"),
        ([None, *range(199)], "NaN.*SimpleImputer"),
    ]:
        items = frame({"size": size, "odd": column})
        refused("confdiff", Pairs(items, INDEX), C, message)
    refused("confdiff", frame({"first": C, "second": C}), C, "Pairs")


@pytest.mark.parametrize("missing", [None, "NA"])
def test_blanks_in_pandas_objects_are_counted(missing):
    pd = pytest.importorskip("pandas")
    y = pd.Series([getattr(pd, missing or "", None), *C[1:]], dtype=object)
    for stored in (y, y.astype("Float64"), y.to_frame()):
        with pytest.raises(ValueError, match="1 of the 100.*NaN"):
            make_model().fit(X, stored)


def test_masked_values_are_not_silently_used():
    hidden = np.arange(100) == 3
    refused("confdiff", X, np.ma.array(C, mask=hidden), "1 of the 100")
    refused("confdiff", np.ma.masked_greater(X, 2), C, "NaN")


@pytest.mark.parametrize(
    ("method", "y", "message"),
    [
        ("sconf", C, "differences.*ConfDiffClassifier"),
        ("match_similarity", C, "signal='difference'"),
        ("sconf", 100 * S, "percentages.*100"),
        ("sconf", np.round(4 * S + 1), "1-5.*RatingScaler"),
        ("sconf", S + 0.1, "clip"),
        ("confdiff", 100 * C, "percentages.*100"),
        ("crcr", 50 * C + 50, "RatingScaler"),
        ("confdiff", RATINGS, "1-5.*RatingScaler"),
        ("match_difference", 2 * C + 3, "1-5.*RatingScaler"),
        ("crcr", RATINGS - 3, "RatingScaler"),
        ("confdiff", ["much more"] * 100, "RatingScaler"),
        ("confdiff", DATA.p, r"\(n_pairs,\)"),
        ("confdiff", 0.5, r"\(n_pairs,\)"),
        ("confdiff", C + 1j, "numbers"),
        ("match_both", C, r"\(similarity, difference\)"),
        ("match_both", np.c_[C, S], r"\(similarity, difference\)"),
        ("crcr", C / 100, "above theta.*Lower theta"),
        ("pcomp", 1 * (C > 0), r"\+1 where the second.*2 \* y - 1"),
        ("pcomp", C, "ConfidenceMatchingClassifier"),
        ("sd", 2 * S.round() - 1, "1 for a pair of the same class and 0"),
        ("sd", S, "SconfClassifier"),
    ],
)
def test_bad_confidences(method, y, message):
    refused(method, X, y, message)


@pytest.mark.parametrize(
    "weights",
    [np.ones(99), np.ones((100, 2)), np.zeros(100), C, spoilt(S, np.nan), ["a"] * 100],
)
def test_bad_weights(weights):
    refused("confdiff", X, C, "sample_weight", weights)


@pytest.mark.parametrize(
    ("method", "params", "message"),
    [
        *[
            ("crcr", {"prior": prior}, "prior.*share of positive")
            for prior in (0, 1, -0.2, np.nan, "0.3", None, True, [0.3, 0.7])
        ],
        ("sconf", {"prior": 0.5}, "prior=0.5.*ConfidenceMatchingClassifier"),
        ("sd", {"prior": 0.5}, "prior=0.5.*ConfidenceMatchingClassifier"),
        ("pcomp", {"prior": "auto"}, "numeric prior"),
        ("sconf", {"prior": "auto", "sampling": "similar"}, "numeric prior"),
        ("crcr", {"backbone": "resnet"}, "'resnet18'"),
        ("crcr", {"backbone": Linear}, "instance"),
        ("crcr", {"backbone": StandardScaler()}, "skweak_pairs.backbones"),
        *[
            (method, {name: value}, name)
            for method, name, value in [
                ("sconf", "sampling", "same"),
                ("sconf", "positive_class", 1),
                ("confdiff", "correction", "ReLU"),
                ("confdiff", "correction", -1),
                ("confdiff", "correction", True),
                ("confdiff", "loss", "hinge"),
                ("confdiff", "calibrate", "no"),
                ("confdiff", "reorder", None),
                ("crcr", "alpha", -1),
                ("crcr", "alpha", np.nan),
                ("crcr", "theta", "0.4"),
                ("crcr", "epsilon", 1),
                ("crcr", "verbose", "yes"),
                ("crcr", "verbose", None),
                ("crcr", "random_state", "seed"),
                ("crcr", "random_state", -1),
                ("pcomp", "teacher_decay", 1),
                ("match_difference", "signal", "order"),
            ]
        ],
    ],
)
def test_bad_parameters(method, params, message):
    refused(method, *DATA.given_to(method), message, **params)


@pytest.mark.parametrize(
    ("backbone", "name", "value"),
    [
        ("linear", "l2", -1),
        ("linear", "l2", None),
        ("linear", "max_iter", 0),
        ("linear", "tol", 0),
        ("mlp", "hidden_layer_sizes", (0,)),
        ("mlp", "batch_size", 0),
        ("mlp", "max_epochs", 1.5),
        ("mlp", "learning_rate", 0),
        ("mlp", "validation_fraction", 10),
        ("mlp", "patience", 0),
        ("mlp", "precision", "half"),
        ("mlp", "device", "gpu"),
        ("mlp", "device", "cuda:99"),
        ("mlp", "device", "xpu:99"),
        ("mlp", "device", None),
        ("mlp", "callbacks", [print]),
        ("trees", "num_leaves", 1),
        ("trees", "subsample", 2),
        ("trees", "n_estimators", 0),
    ],
)
def test_bad_backbone_parameters(backbone, name, value):
    with pytest.raises((ValueError, TypeError), match=name):
        make_model(backbone=small_backbone(backbone, **{name: value})).fit(X, C)


@pytest.mark.parametrize(("sampling", "value"), [("similar", 0.0), ("dissimilar", 1.0)])
def test_a_similarity_that_the_sampling_cannot_draw(sampling, value):
    refused("sconf", X, spoilt(S, value), "never draw.*clip", sampling=sampling)


@pytest.mark.parametrize("call", ["predict", "predict_proba", "decision_function"])
@pytest.mark.parametrize(
    ("items", "message"),
    [
        (X, "single items.*leave scoring unset"),
        (X.tolist(), "single items"),
        (Pairs(DATA.items, INDEX), "single items.*pairs.items"),
        (NEW_ITEMS[:, :2], "2 features.*expecting 3"),
        (NEW_ITEMS[0], "reshape"),
        (np.zeros((5, 3, 3)), r"items of shape \(3,\)"),
        (spoilt(NEW_ITEMS, np.nan), "NaN"),
    ],
)
def test_bad_items_at_prediction(call, items, message):
    with pytest.raises(ValueError, match=message):
        getattr(make_model().fit(X, C), call)(items)


def test_two_features_are_not_mistaken_for_a_pair():
    model = make_model().fit(X[..., :2], C)
    assert model.predict([[2, -2], [-2, 2]]).tolist() == [1, 0]


def test_scoring_by_labels_on_pairs_says_to_leave_scoring_unset():
    search = GridSearchCV(make_model(), {}, scoring="accuracy", error_score="raise")
    with pytest.raises(ValueError, match="leave scoring unset"):
        search.fit(X, C)


def test_a_bare_scaler_points_to_pairwise():
    with pytest.raises(TypeError, match="Pairwise"):
        make_pipeline(StandardScaler(), make_model()).fit(Pairs(DATA.items, INDEX), C)


def test_bad_input_leaves_a_fitted_model_as_it_was():
    model = make_model().fit(X, C)
    before = model.decision_function(NEW_ITEMS)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(spoilt(X, np.nan)[..., :2], C)
    assert_array_equal(model.decision_function(NEW_ITEMS), before)


def test_an_item_that_no_pair_uses_may_be_incomplete():
    items = np.vstack([np.full(3, np.nan), DATA.items])
    model = make_model().fit(Pairs(items, INDEX + 1), C)
    assert model.score(Pairs(items, INDEX + 1), C) == make_model().fit(X, C).score(X, C)


def test_true_labels_must_be_of_single_items_and_several_classes():
    model = SupervisedClassifier()
    with pytest.raises(ValueError, match="ConfidenceMatchingClassifier"):
        model.fit(Pairs(DATA.items, INDEX), C)
    with pytest.raises(ValueError, match="one class"):
        model.fit(DATA.items, np.ones(200))
