import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import (
    FunctionTransformer,
    MaxAbsScaler,
    OneHotEncoder,
    StandardScaler,
)
from sklearn.utils.estimator_checks import parametrize_with_checks

from skweak_pairs import Pairs, Pairwise

# Two features, so that nothing can tell pairs from items by shape[1].
ITEMS = np.array([[1.0, 10], [1000, 1000], [3, 30], [5, 20]])
INDEX = np.array([[0, 2], [3, 0], [0, 3]])
USED = ITEMS[[0, 2, 3]]
SCALED = (ITEMS - USED.mean(axis=0)) / USED.std(axis=0)


def stack(pairs):
    items = pairs.items
    return np.asarray(items.toarray() if sparse.issparse(items) else items)[pairs.index]


class Recorder(BaseEstimator):
    def fit(self, X, y="unset"):
        self.calls_ = [("fit", len(X), y)]
        return self

    def transform(self, X):
        self.calls_.append(("transform", len(X)))
        return X


@parametrize_with_checks([Pairwise(StandardScaler())])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_held_out_items_do_not_leak_into_the_fit():
    step = Pairwise(StandardScaler())
    assert_allclose(stack(step.fit_transform(Pairs(ITEMS, INDEX))), SCALED[INDEX])
    assert_allclose(step.fit(Pairs(ITEMS, INDEX)).transform(ITEMS), SCALED)
    assert step.n_features_in_ == 2


def test_each_item_is_transformed_once_and_confidences_are_withheld():
    step = Pairwise(Recorder())
    step.fit_transform(Pairs(ITEMS, INDEX), [0.1, 0.2, 0.3])
    assert step.transformer_.calls_ == [("fit", 3, None), ("transform", 3)]
    assert not hasattr(step.transformer, "calls_")


def test_each_form_of_input_comes_back_in_that_form():
    step = pickle.loads(pickle.dumps(Pairwise(StandardScaler()).fit(USED)))
    assert_allclose(step.transform(ITEMS[INDEX]), SCALED[INDEX])
    assert_allclose(step.transform(ITEMS[INDEX].tolist()), SCALED[INDEX])
    assert_allclose(step.transform(ITEMS[:2]), SCALED[:2])
    assert_allclose(stack(step.transform(Pairs(ITEMS.tolist(), INDEX))), SCALED[INDEX])


def test_images_two_pixels_high_are_told_from_pairs_by_rank():
    images = np.arange(24.0).reshape(4, 2, 3)
    step = Pairwise(FunctionTransformer(lambda X: X.reshape(len(X), -1)))
    assert step.fit_transform(images[INDEX]).shape == (3, 2, 6)
    assert_array_equal(step.transform(images), images.reshape(4, 6))


@pytest.mark.parametrize(
    "kind", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array]
)
def test_sparse_items_stay_sparse(kind):
    result = Pairwise(MaxAbsScaler()).fit_transform(Pairs(kind(ITEMS), INDEX))
    assert sparse.issparse(result.items)
    assert_allclose(stack(result), (ITEMS / USED.max(axis=0))[INDEX])


@pytest.mark.parametrize("kind", [list, np.array])
def test_pairs_of_texts(kind):
    step = Pairwise(CountVectorizer())
    result = step.fit_transform(kind([["aa bb", "bb"], ["cc", "aa bb"]]))
    assert stack(result).tolist() == [[[1, 1, 0], [0, 1, 0]], [[0, 0, 1], [1, 1, 0]]]
    assert step.transform(kind(["aa", "cc"])).shape == (2, 3)


def test_items_with_two_text_columns_are_not_taken_for_pairs():
    items = np.array([["red", "big"], ["blue", "big"], ["red", "small"]])
    step = Pairwise(OneHotEncoder()).fit(Pairs(items, [[0, 1], [1, 2]]))
    assert step.transform(items).shape == (3, 4)


def test_items_can_be_records():
    pairs = Pairs([{"a": 1}, {"unused": 1}, {"b": 2}], [[2, 0]])
    assert stack(Pairwise(DictVectorizer()).fit_transform(pairs)).tolist() == [
        [[0, 2], [1, 0]]
    ]


def test_a_shuffled_pandas_index_is_ignored():
    pd = pytest.importorskip("pandas")
    items = pd.DataFrame(ITEMS, columns=["u", "v"], index=[2, 3, 1, 0])
    step = Pairwise(make_column_transformer((StandardScaler(), ["u", "v"])))
    assert_allclose(stack(step.fit_transform(Pairs(items, INDEX))), SCALED[INDEX])


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_frames_and_feature_names_are_forwarded(library):
    frame = pytest.importorskip(library).DataFrame
    items = frame({"u": ITEMS[:, 0], "v": ITEMS[:, 1]})
    pipe = make_pipeline(Pairwise(StandardScaler()), Pairwise(FunctionTransformer()))
    result = pipe.set_output(transform=library).fit_transform(Pairs(items, INDEX))
    assert isinstance(result.items, frame)
    assert_allclose(stack(result), SCALED[INDEX])
    assert list(pipe[0].feature_names_in_) == ["u", "v"]
    assert list(pipe[0].get_feature_names_out()) == ["u", "v"]
    with pytest.raises(ValueError, match="same order"):
        pipe.transform(items[["v", "u"]])


def test_the_global_output_setting_reaches_the_items():
    pd = pytest.importorskip("pandas")
    with config_context(transform_output="pandas"):
        result = Pairwise(StandardScaler()).fit(USED).transform(ITEMS[INDEX])
    assert isinstance(result.items, pd.DataFrame)
    assert_allclose(stack(result), SCALED[INDEX])


def test_set_output_after_fit_takes_effect():
    pd = pytest.importorskip("pandas")
    step = Pairwise(StandardScaler()).fit(ITEMS).set_output(transform="pandas")
    assert isinstance(step.transform(ITEMS), pd.DataFrame)


def test_a_vectorizer_given_a_whole_frame_is_told_to_take_a_column():
    pd = pytest.importorskip("pandas")
    items = pd.DataFrame({"text": ["aa", "bb"]})
    step = Pairwise(CountVectorizer())
    with pytest.raises(ValueError, match="takes one column"):
        step.fit_transform(Pairs(items, [[0, 1]]))
    step.fit(Pairs(items["text"], [[0, 1]]))
    with pytest.raises(ValueError, match="takes one column"):
        step.transform(items)


def test_unfitted_use_is_refused():
    with pytest.raises(NotFittedError):
        Pairwise(StandardScaler()).transform(ITEMS)
