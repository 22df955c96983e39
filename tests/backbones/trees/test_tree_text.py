"""Text in a table is read as it was meant, or its column is named."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from synthetic import make_model

from skweak_pairs import Pairs

pytest.importorskip("lightgbm")
pd = pytest.importorskip("pandas")

pytestmark = pytest.mark.filterwarnings(
    "error::UserWarning", "ignore::sklearn.exceptions.ConvergenceWarning"
)

CODES = np.random.default_rng(0).integers(3, size=400)
TOWNS = np.array(["Town 1", "Orléans", "St. Mary's"])[CODES].tolist()
RESPELT = np.array([" town  1", "ORLE\u0301ANS.", "St. Mary\u2019s "])[CODES].tolist()


def fit(frame):
    differences = np.diff(0.9 * (CODES == 1).reshape(-1, 2)).ravel()
    pairs = Pairs(frame, np.arange(400).reshape(-1, 2))
    return make_model(backbone="trees").fit(pairs, differences)


@pytest.fixture(params=["pandas", "polars"])
def table(request):
    frame = pytest.importorskip(request.param).DataFrame
    return lambda towns: frame({"town": towns})


def test_a_respelt_category_predicts_as_the_original(table):
    model = fit(table(TOWNS))
    before = pickle.dumps(model)
    assert_array_equal(model.predict(table(RESPELT)), CODES == 1)
    assert pickle.dumps(model) == before


def test_several_spellings_in_training_are_one_category_and_named(table):
    with pytest.warns(UserWarning, match="'town'.*count as one"):
        model = fit(table(TOWNS[:200] + RESPELT[200:]))
    expected = fit(table(TOWNS)).decision_function(table(TOWNS))
    assert_array_equal(model.decision_function(table(TOWNS)), expected)


def test_declared_categories_stay_apart_and_a_third_spelling_is_named():
    frame = pd.DataFrame({"town": np.array(["ab", "AB", "c"])[CODES]}, dtype="category")
    with pytest.warns(UserWarning, match="'town'.*stay apart"):
        model = fit(frame)
    assert_array_equal(model.predict(frame), CODES == 1)
    with pytest.raises(ValueError, match="'town' holds 'Ab'"):
        model.predict(pd.DataFrame({"town": ["Ab"]}))


def test_a_blank_is_a_gap(table):
    blanks, gaps = (
        [gap if t == "Orléans" else t for t in TOWNS] for gap in (" ", None)
    )
    assert_array_equal(fit(table(blanks)).predict(table(gaps)), CODES == 1)


def with_rates(form, strays=()):
    rates = [*strays, *(form.format(k % 40 + 1) for k in range(400))][:400]
    return pd.DataFrame({"town": TOWNS, "rate": rates})


@pytest.mark.parametrize("strays", [(), ("n/a", "kg", "-", "unknown", "?")])
def test_numbers_as_text_are_named_with_the_fix(strays):
    with pytest.raises(ValueError, match=r"'rate'.*'1\.5%' to plain numbers"):
        fit(with_rates("{}.5%", strays))


def test_names_and_declared_categories_pass_in_silence():
    fit(with_rates("Town {}"))
    fit(with_rates("{}%").astype("category"))
