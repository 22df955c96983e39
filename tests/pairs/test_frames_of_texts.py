"""A frame is single items. If it may be pairs of texts, the message says what to do."""

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import (
    CountVectorizer,
    HashingVectorizer,
    TfidfVectorizer,
)
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer

from skweak_pairs import Pairs, Pairwise, PcompClassifier
from skweak_pairs.model_selection import ItemDisjointKFold
from skweak_pairs.signals import ConfidenceDifference

TEXTS = {"chosen": ["thanks, sorted"] * 40, "rejected": ["nope, busy"] * 40}
Y = -np.ones(40)
ADVICE = r"'chosen' and 'rejected'.*frame\.to_numpy\(\)"


@pytest.fixture(params=["pandas", "polars"])
def frame(request):
    return pytest.importorskip(request.param).DataFrame


def count_letters(texts):
    return np.array([[text.count(letter) for letter in "sbt"] for text in texts])


@pytest.mark.parametrize(
    "encoder",
    [
        TfidfVectorizer(),
        HashingVectorizer(n_features=64),
        make_pipeline(CountVectorizer(), TruncatedSVD(2, random_state=0)),
        make_union(CountVectorizer()),
        FunctionTransformer(count_letters),
    ],
)
def test_the_advice_for_two_text_columns_works(frame, encoder):
    model = make_pipeline(Pairwise(encoder), PcompClassifier())
    with pytest.raises(ValueError, match=ADVICE):
        model.fit(frame(TEXTS), Y)
    model.fit(frame(TEXTS).to_numpy(), Y)
    assert model.predict(["thanks, sorted", "nope, busy"]).tolist() == [1, 0]
    with pytest.raises(ValueError, match=ADVICE):
        model.score(frame(TEXTS), Y)


def teacher():
    texts = make_pipeline(CountVectorizer(), LogisticRegression())
    return ConfidenceDifference(texts).fit(["nope", "thanks"], [0, 1])


@pytest.mark.parametrize(
    "call",
    [
        lambda X: PcompClassifier().fit(X, Y),
        lambda X: Pairwise(TfidfVectorizer()).fit(X),
        lambda X: Pairwise(TfidfVectorizer()).fit_transform(X[:2]),
        lambda X: next(ItemDisjointKFold().split(X)),
        lambda X: teacher().transform(X),
    ],
)
def test_whatever_takes_pairs_gives_the_advice(frame, call):
    with pytest.raises(ValueError, match=ADVICE):
        call(frame(TEXTS))
    with pytest.raises(ValueError, match=r"frame\[\[first, second\]\]\.to_numpy"):
        call(frame({"prompt": [None, "help"] * 20, **TEXTS, "margin": Y}))


def test_items_with_two_text_columns_stay_items(frame):
    items = frame(TEXTS)
    step = Pairwise(
        make_column_transformer(*((CountVectorizer(), name) for name in TEXTS))
    )
    assert step.fit_transform(items).shape == (40, 4)
    assert step.transform(Pairs(items, [[0, 1]])).shape == (1, 2, 4)
    with pytest.raises(ValueError, match="takes one column") as caught:
        Pairwise(CountVectorizer()).fit(Pairs(items, [[0, 1]]))
    assert "to_numpy" not in str(caught.value)
