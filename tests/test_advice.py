"""An error from a wrongly built model points to the real fix."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import BaggingClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.feature_selection import RFE
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from synthetic import draw, make_model

from skweak_pairs import Pairs, Pairwise

DATA, INDEX = draw(50), np.arange(100).reshape(-1, 2)
PAIRS = Pairs(pd.DataFrame(DATA.items, columns=list("abc")), INDEX)
TEXTS = pd.DataFrame({name: [f"{name} {n}" for n in range(50)] for name in "abc"})
PATHS = [f"photos/cat {n}.JPEG" for n in range(100)]


@pytest.mark.parametrize(
    "step",
    [
        StandardScaler(),
        CountVectorizer(),
        make_column_transformer((StandardScaler(), ["a"])),
        make_column_transformer((StandardScaler(), [0])),
        make_column_transformer((StandardScaler(), make_column_selector("a"))),
    ],
)
def test_a_bare_step_is_to_be_wrapped(step):
    with pytest.raises(TypeError, match="wrap this step in Pairwise"):
        make_pipeline(step, make_model()).fit(PAIRS, DATA.c)


@pytest.mark.parametrize(
    ("wrapper", "fix"),
    [(BaggingClassifier, "Bagging.*average"), (RFE, "RFE.*permutation_importance")],
)
def test_wrappers_that_cannot_take_pairs_are_named(wrapper, fix):
    with pytest.raises(TypeError, match=fix):
        wrapper(make_model("bradley_terry")).fit(PAIRS, np.sign(DATA.c))


@pytest.mark.parametrize("steps", [[], [Pairwise(CountVectorizer())]])
@pytest.mark.parametrize("X", [TEXTS, TEXTS.to_numpy(), TEXTS.to_numpy().tolist()])
def test_three_columns_of_text_are_to_become_two(X, steps):
    with pytest.raises(ValueError, match=r"\[first, second\].*Join a prompt"):
        make_pipeline(*steps, make_model()).fit(X, DATA.c)


def test_a_vectorizer_of_the_user_s_own_still_takes_lists_of_words():
    step = Pairwise(CountVectorizer(analyzer=list))
    assert step.fit_transform([["a", "b", "c"], ["a"]]).shape == (2, 3)


@pytest.mark.parametrize(
    "X",
    [
        Pairs(PATHS, INDEX),
        Pairs(list(map(Path, PATHS)), INDEX),
        Pairs(pd.DataFrame({"size": 1, "file": PATHS}), INDEX),
        np.reshape(PATHS, (-1, 2)),
        np.reshape(list(map(Path, PATHS)), (-1, 2)),
    ],
)
def test_paths_of_images_are_to_be_read(X):
    with pytest.raises(
        (TypeError, ValueError), match="paths of images.*ImageEncoder"
    ) as error:
        make_model().fit(X, DATA.c)
    assert "Tfidf" not in str(error.value)


@pytest.mark.parametrize("name", ["id", "product-id", "itemId"])
def test_an_id_column_that_could_be_meant_is_not_passed_over(name):
    asked = pd.DataFrame({"a": [1, 2], "b": [3, 1]})

    def join(ids, name=name):
        items = pd.DataFrame({name: ids, "x": 0})
        return Pairs.from_frame(items, asked, first="a", second="b").index.tolist()

    with pytest.raises(ValueError, match=f"Pass id='{name}'"):
        join([1, 2, 3, 4])
    as_asked = asked.to_numpy().tolist()
    assert join([0, 1, 2, 3]) == join([3, 50, 60, 70]) == as_asked
    assert join([1, 2, 3, 4], "paid") == as_asked
