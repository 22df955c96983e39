"""Boosted trees take tables as they are."""

import pickle

import numpy as np
import pytest
import sklearn
from numpy.testing import assert_allclose, assert_array_equal
from synthetic import difference, draw, make_model, similarity, small_backbone

from skweak_pairs import Pairs

pytest.importorskip("lightgbm")

RNG = np.random.default_rng(0)
INDEX = np.arange(1600).reshape(-1, 2)
COLOURS = RNG.choice(np.array(["red", "green", "blue", "grey", None]), 1600).tolist()
SIZES = np.where(RNG.random(1600) < 0.2, np.nan, RNG.normal(size=1600))
# A missing size is itself a sign of the class.
LABELS = np.isin(COLOURS, ["red"]) | np.isnan(SIZES)
POSTERIORS = np.where(LABELS, 0.98, 0.02)[INDEX]


@pytest.fixture(params=["pandas", "polars"])
def frame(request):
    return pytest.importorskip(request.param).DataFrame


def fit(items):
    model = make_model(backbone="trees", prior=LABELS.mean())
    return model.fit(Pairs(items, INDEX), difference(POSTERIORS))


@pytest.mark.parametrize(
    ("method", "implied"),
    [
        ("match_difference", difference),
        ("crcr", difference),
        ("match_similarity", similarity),
        ("sconf", similarity),
    ],
)
def test_text_columns_and_gaps_pass_through_and_pickle(frame, method, implied):
    items = frame({"colour": COLOURS, "size": SIZES})
    model = make_model(method, "trees", prior=LABELS.mean())
    model.fit(Pairs(items, INDEX), implied(POSTERIORS))
    assert pickle.loads(pickle.dumps(model)).score(items, LABELS) > 0.97
    assert model.feature_names_in_.tolist() == ["colour", "size"]


def test_every_way_to_store_a_table_gives_one_model():
    pd, pl = pytest.importorskip("pandas"), pytest.importorskip("polars")
    columns = {"colour": COLOURS, "size": SIZES}
    plain, polar = pd.DataFrame(columns), pl.DataFrame(columns)
    order = ["red", "pink", "grey", "green", "blue"]
    tables = [
        plain.astype(object),
        plain.convert_dtypes(),
        plain.astype({"colour": "category"}),
        plain.astype({"colour": pd.CategoricalDtype(order)}),
        plain.set_axis(RNG.permutation(1600)),
        polar,
        polar.fill_nan(None).cast({"colour": pl.Categorical}),
        polar.cast({"colour": pl.Enum(order)}),
    ]
    model = fit(plain)
    expected = model.decision_function(plain)
    for table in tables:
        assert_array_equal(model.decision_function(table), expected)
        assert_array_equal(fit(table).decision_function(plain), expected)


def test_an_unseen_category_counts_as_missing_and_rows_stand_alone(frame):
    model = fit(frame({"colour": COLOURS, "size": SIZES}))

    def score(*colours):
        rows = frame({"colour": colours, "size": [0.0] * len(colours)})
        return model.decision_function(rows)[0]

    assert score("mauve") == score(None) < 0 < score("red") == score("red", "blue")


def test_numbered_categories_are_not_silently_lost_to_their_type():
    pd = pytest.importorskip("pandas")
    codes = pd.Series(pd.factorize(pd.Series(COLOURS))[0])
    numbers = pd.DataFrame({"code": codes, "size": SIZES})
    texts = numbers.astype({"code": str})
    model = fit(numbers.astype({"code": "category"}))
    assert model.score(numbers.astype(float), LABELS) > 0.97
    with pytest.raises(ValueError, match="'code' held numbers in fit"):
        model.predict(texts)
    with pytest.raises(ValueError, match="'code' held text in fit"):
        fit(texts).predict(numbers)


def test_a_stray_mark_does_not_silently_turn_numbers_into_categories(frame):
    sizes = ["?" if np.isnan(size) else f"{size:.3f}" for size in SIZES]
    with pytest.raises(ValueError, match=r"'size'.*'\?'.*missing"):
        fit(frame({"colour": COLOURS, "size": sizes}))


def test_columns_that_trees_cannot_read_are_named(frame):
    days = np.arange(1600).astype("datetime64[D]")
    with pytest.raises(ValueError, match="'day'"):
        fit(frame({"day": days, "size": SIZES}))
    model = fit(frame({"colour": COLOURS, "size": SIZES}))
    with pytest.raises(ValueError, match="'size'"):
        model.predict(frame({"colour": ["red"], "size": ["large"]}))
    with pytest.raises(ValueError, match="DataFrame"):
        model.predict(np.zeros((1, 2)))


def test_large_integers_keep_their_digits():
    times = 1_700_000_000_000 + (2000 * LABELS + np.arange(1600))[:, None]
    assert fit(times).score(times, LABELS) > 0.99


@pytest.mark.parametrize("as_text", [False, True])
def test_a_table_with_few_distinct_rows_is_learnt(frame, as_text):
    red = np.isin(COLOURS, ["red"])
    items = frame({"colour": COLOURS if as_text else red, "gap": np.isnan(SIZES)})
    assert fit(items).score(items, LABELS) == 1


def test_early_stopping_picks_the_number_of_trees():
    data = draw(300)
    c = data.c + np.random.default_rng(0).normal(0, 0.5, 300)
    backbone = small_backbone("trees", n_estimators=150, patience=5, learning_rate=0.3)
    model = make_model(backbone=backbone).fit(data.X, c)
    assert model.n_iter_ < 100
    assert_allclose(model.backbone_.feature_importances_.sum(), 1)
    assert model.backbone_.feature_importances_.argmin() == 2
    assert (
        model.set_params(backbone__early_stopping=False).fit(data.X, c).n_iter_ == 150
    )


def test_the_global_output_setting_does_not_reach_the_starting_model():
    X, y = draw(300).given_to("match_similarity")
    expected = make_model("match_similarity", "trees").fit(X, y).predict_proba(X[:, 0])
    with sklearn.config_context(transform_output="pandas"):
        model = make_model("match_similarity", "trees").fit(X, y)
    assert np.array_equal(model.predict_proba(X[:, 0]), expected)
