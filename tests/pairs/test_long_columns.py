"""Long columns, which are read at once, mean what they would cell by cell."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from skweak_pairs import Pairs
from skweak_pairs.signals import RatingScaler

ROWS = np.random.default_rng(0).integers(5, size=(2000, 2))
WORDS = ["no", "hardly", "tie", "rather", "yes"]
IDS = {
    "close": [3, 1, 2, 0, 4],
    "negative": [3, -1, 2, -70, 4],
    "scattered": [2**63 - 1, 5, -(2**63), 2**53, 2**53 + 1],
    "floats": [3.0, 1.0, 2.0, 9e12, 4.0],
    "texts": WORDS,
}


@pytest.fixture(params=["pandas", "polars"])
def library(request):
    return pytest.importorskip(request.param)


def join(library, ids, first, second):
    items = library.DataFrame({"id": ids, "x": range(len(ids))})
    asked = library.DataFrame({"a": first, "b": second})
    return Pairs.from_frame(items, asked, first="a", second="b", id="id").index


@pytest.mark.parametrize("kind", IDS)
def test_ids_are_looked_up_at_once(library, kind):
    sides = np.array(IDS[kind])[ROWS].T.tolist()
    assert_array_equal(join(library, IDS[kind], *sides), ROWS)


@pytest.mark.parametrize("kind", ["close", "texts"])
def test_an_item_without_an_id_keeps_its_row(library, kind):
    sides = np.array(IDS[kind])[ROWS].T.tolist()
    assert_array_equal(join(library, [None, *IDS[kind]], *sides), ROWS + 1)


def test_an_untidy_id_among_many_is_found(library):
    first, second = np.array(WORDS)[ROWS].T.tolist()
    first[7] = f" {first[7]}\N{NO-BREAK SPACE}"
    assert_array_equal(join(library, WORDS, first, second), ROWS)


@pytest.mark.parametrize("stranger", [-1, 2, 5, 3.5, 2**62])
@pytest.mark.parametrize("last", [4, 10**12])
def test_a_number_near_the_ids_is_not_taken_for_one(library, stranger, last):
    with pytest.raises(ValueError, match="Unknown ids in column 'b'"):
        join(library, [0, 1, 3, last], [0], [stranger])


@pytest.mark.parametrize("ids", [[1, 2, 1], [1, 10**12, 1], ["p", "q", " p"]])
def test_a_duplicate_is_found_even_if_no_pair_names_it(library, ids):
    with pytest.raises(ValueError, match="Duplicated"):
        join(library, ids, ids[1:2], ids[1:2])


@pytest.mark.parametrize(
    ("answers", "scale"),
    [
        (WORDS, WORDS),
        ([1, 2, 3, 4, 5], (1, 5)),
        ([1, 2, 3, 4, 5], range(1, 6)),
        ([0.5, 1, 1.5, 2, 2.5], None),
        (list("12345"), (1, 5)),
    ],
)
@pytest.mark.parametrize("names", [None, *IDS.values()])
def test_ratings_are_scaled_at_once(library, answers, scale, names):
    ratings = library.Series([None, *np.array(answers)[ROWS[1:, 0]].tolist()])
    raters = names and library.Series(np.array(names)[ROWS[:, 1]].tolist())
    scaler = RatingScaler(scale=scale)
    result = scaler.fit_transform(ratings, raters)
    assert_allclose(result, [np.nan, *(ROWS[1:, 0] / 2 - 1)])
    assert_array_equal(scaler.transform(ratings, raters), result)


@pytest.mark.parametrize("scale", [(1, 5), None])
def test_the_callers_ratings_are_left_as_they_were(scale):
    ratings = np.array([1.0, 3.0, 5.0])
    RatingScaler(scale=scale).fit_transform(ratings)
    RatingScaler(scale=scale).fit(ratings).transform(ratings)
    assert ratings.tolist() == [1, 3, 5]


def test_raters_of_a_small_type_keep_their_names_and_order():
    raters = np.tile(np.int8([127, -128]), 150)
    scaler = RatingScaler("similarity").fit(np.arange(300), raters)
    assert list(scaler.rater_ranges_.items()) == [(127, (0, 298)), (-128, (1, 299))]
