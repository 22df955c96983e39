"""The same data gives the same model, however it is stored."""

from functools import cache

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from synthetic import BACKBONES, METHODS, SIMILARITIES, draw, make_model

from skweak_pairs import Pairs
from skweak_pairs.backbones import Linear

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def few_seeds(test):
    return settings(max_examples=2)(given(seed=st.integers(0, 2**16))(test))


def whole_numbers(X):
    """Make features that every type can hold exactly."""
    return np.round(X * 25 + 128).clip(0, 255)


NEW = whole_numbers(draw(100, seed=99).items)


def fit(method, backbone, X, y, weights=None):
    # Choosing the penalty is most of the work, and alike for every method.
    if backbone == "linear":
        backbone = Linear(l2="auto" if method == "match_difference" else 1e-3)
    return make_model(method, backbone).fit(X, y, weights)


def sample(method, seed):
    X, y = draw(150, seed=seed, sharpness=4).given_to(method)
    return whole_numbers(X), y


def assert_same(model, reference, items=NEW, atol=1e-3):
    assert_allclose(model.predict_proba(items), reference.predict_proba(NEW), atol=atol)


def read_only(array):
    array = array.copy()
    array.flags.writeable = False
    return array


def framed(library):
    def store(items):
        frame = pytest.importorskip(library).DataFrame
        return frame(dict(zip("abc", items.T, strict=True)))

    return store


ARRAYS = {
    "lists": np.ndarray.tolist,
    "tuples": lambda X: tuple(map(tuple, X)),
    "uint8": lambda X: X.astype(np.uint8),
    "int64": lambda X: X.astype(np.int64),
    "float32": lambda X: X.astype(np.float32),
    "big-endian": lambda X: X.astype(">f8"),
    "objects": lambda X: X.astype(object),
    "read-only": read_only,
    "fortran": np.asfortranarray,
    "reversed strides": lambda X: X[::-1].copy()[::-1],
    "strided": lambda X: np.repeat(X, 2, axis=-1)[..., ::2],
    "other units": lambda X: X * [1e6, 1e-6, 1] + [1e9, 0, 1e9],
}
TABLES = {
    "pandas": framed("pandas"),
    "nullable pandas": lambda items: framed("pandas")(items).convert_dtypes(),
    "polars": framed("polars"),
    "a series of vectors": lambda items: pytest.importorskip("pandas").Series(
        list(items)
    ),
    "a list of vectors": list,
    "csr": sparse.csr_matrix,
    "coo integers": lambda items: sparse.coo_array(items.astype(int)),
}


@cache
def reference(backbone):
    return fit("crcr", backbone, *sample("crcr", 0))


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("form", [*ARRAYS, *TABLES])
def test_containers_types_and_units(form, backbone):
    (X, y), store = sample("crcr", 0), (ARRAYS | TABLES)[form]
    index = np.arange(2 * len(y)).reshape(-1, 2)
    pairs = store(X) if form in ARRAYS else Pairs(store(X.reshape(-1, 3)), index)
    model = fit("crcr", backbone, pairs, y)
    # Trees split midway between training values, where rounding can tip a new one.
    items = X[:, 0] if backbone == "trees" else NEW
    expected = reference(backbone).predict_proba(items)
    assert_allclose(model.predict_proba(store(items)), expected, atol=1e-3)
    assert model.score(pairs, y) == pytest.approx(reference(backbone).score(X, y))


@pytest.mark.parametrize("library", [None, "pandas", "polars"])
def test_confidences_in_any_container(library):
    X, y = sample("crcr", 0)
    forms = [y.tolist(), y[:, None], y.astype(np.float32), read_only(y), y.astype(str)]
    if library:
        module = pytest.importorskip(library)
        forms = [module.Series(y), module.DataFrame({"c": y})]
    for stored in forms:
        assert_same(fit("crcr", "linear", X, stored), reference("linear"))


def swapped(method, X, y, where):
    X = np.where(where[:, None, None], X[:, ::-1], X)
    if method in SIMILARITIES:
        return X, y
    signs = np.where(where, -1, 1)
    return X, y * (np.c_[np.ones(len(y)), signs] if y.ndim == 2 else signs)


@pytest.mark.parametrize("method", METHODS)
@few_seeds
def test_swapped_pairs(method, seed):
    X, y = sample(method, seed)
    where = np.random.default_rng(seed).random(len(y)) < 0.5
    model = fit(method, "linear", *swapped(method, X, y, where))
    expected = fit(method, "linear", X, y)
    assert_same(model, expected)
    assert expected.score(*swapped(method, X, y, where)) == pytest.approx(
        expected.score(X, y)
    )


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("method", ["confdiff", "crcr", "match_difference"])
def test_the_winner_always_second(method, backbone):
    X, y = sample(method, 0)
    model = fit(method, backbone, *swapped(method, X, y, y < 0))
    assert_same(model, fit(method, backbone, X, y))


@pytest.mark.parametrize("method", METHODS)
@few_seeds
def test_other_units_and_a_constant_column(method, seed):
    def converted(X):
        return np.concatenate([X * 1e6 + 1e9, np.full_like(X[..., :1], 0.1)], axis=-1)

    X, y = sample(method, seed)
    model = fit(method, "linear", converted(X), y)
    # The raters' rates come from a rough model, whose penalty counts the columns.
    atol = 1e-2 if method == "same_class" else 1e-3
    assert_same(model, fit(method, "linear", X, y), converted(NEW), atol)


@pytest.mark.parametrize("method", METHODS)
@few_seeds
def test_integer_weights_are_repeated_pairs(method, seed):
    X, y = sample(method, seed)
    counts = np.random.default_rng(seed).integers(4, size=len(y))
    rows = np.repeat(np.arange(len(y)), counts)
    weighted = fit(method, "linear", X, y, counts)
    assert_same(weighted, fit(method, "linear", X[rows], y[rows]))
    assert weighted.score(X, y, counts) == pytest.approx(
        weighted.score(X[rows], y[rows])
    )


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("factor", [1e-6, 1e6])
def test_the_scale_of_the_weights_is_immaterial(backbone, factor):
    X, y = sample("crcr", 0)
    assert_same(fit("crcr", backbone, X, y, np.full(150, factor)), reference(backbone))


@pytest.mark.parametrize("backbone", BACKBONES)
def test_the_numbering_of_items_and_unused_ones_are_immaterial(backbone):
    X, y = sample("crcr", 0)
    order = np.random.default_rng(0).permutation(1000)
    items = np.vstack([X.reshape(-1, 3), np.full((700, 3), 1e9)])[order]
    pairs = Pairs(items, np.argsort(order)[:300].reshape(-1, 2))
    assert_same(fit("crcr", backbone, pairs, y), reference(backbone))
