"""The rule that picks the number of classes from a search."""

import numpy as np
import pytest
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from synthetic_classes import kinds

from skweak_pairs import Pairwise, SameClassClassifier
from skweak_pairs.model_selection import fewest_classes


def results(counts, means):
    """Give candidates whose two splits put the standard error at 0.1."""
    return {
        "params": [{"n_classes": count} for count in counts],
        "split0_test_score": np.add(means, 0.1),
        "split1_test_score": np.subtract(means, 0.1),
    }


@pytest.mark.parametrize(
    ("counts", "means", "expected"),
    [
        ([2, 3, 4], [-0.9, -0.59, -0.5], 1),
        ([2, 3, 4], [-0.9, -0.61, -0.5], 2),
        ([5, 4, 3], [-0.5, -0.55, -0.9], 1),
        ([3, 3, 4], [-0.58, -0.55, -0.5], 1),
        ([2, 3, 4], [np.nan, -0.55, -0.5], 1),
    ],
    ids=["within", "beyond", "any order", "best of the fewest", "a failed fit"],
)
def test_the_fewest_within_one_standard_error(counts, means, expected):
    assert fewest_classes(results(counts, means)) == expected


def test_only_the_last_round_of_halving_counts():
    found = results([2, 3, 3], [-0.4, -0.4, -0.5]) | {"iter": [0, 0, 1]}
    assert fewest_classes(found) == 2


def test_other_searches_are_refused():
    with pytest.raises(ValueError, match="n_classes in every candidate"):
        fewest_classes({"params": [{"C": 1}]})
    with pytest.raises(ValueError, match="one score"):
        fewest_classes({"params": [{"n_classes": 3}], "split0_test_r2": [0.5]})


@pytest.mark.filterwarnings("ignore::skweak_pairs.exceptions.WeakFitWarning")
def test_a_search_of_a_pipeline_finds_the_number():
    data = kinds([1] * 4)
    classifier = SameClassClassifier(backbone="linear")
    pipeline = make_pipeline(Pairwise(StandardScaler()), classifier)
    grid = {"sameclassclassifier__n_classes": [2, 3, 4, 5, 6]}
    search = GridSearchCV(pipeline, grid, cv=3, refit=fewest_classes)
    assert len(search.fit(data.pairs, data.same).classes_) == 4
