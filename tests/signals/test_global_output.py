"""scikit-learn's global choice of a transformer's output changes no result."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import config_context
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from skweak_pairs import ConfDiffClassifier, Pairs, Pairwise
from skweak_pairs.datasets import make_gaussian_setup, split_benchmark
from skweak_pairs.signals import (
    ConfidenceDifference,
    PosteriorSpreader,
    RatingScaler,
    SimilarityConfidence,
    SimulatedSupervision,
)

ITEMS = np.random.default_rng(0).normal(size=(200, 4))
LABELS = ITEMS[:, 0] > 0
INDEX = np.arange(200).reshape(-1, 2)
TABLE = {"x": ITEMS[:, 0], "town": list("abcd") * 50}
FORMS = {
    "array": lambda: ITEMS,
    "images": lambda: ITEMS.reshape(-1, 2, 2),
    "sparse": lambda: sparse.csr_array(ITEMS),
    "pandas": lambda: pytest.importorskip("pandas").DataFrame(TABLE),
    "polars": lambda: pytest.importorskip("polars").DataFrame(TABLE),
}


@pytest.fixture(params=["pandas", "polars"])
def output(request):
    pytest.importorskip(request.param)
    return request.param


@pytest.mark.parametrize("signal", [ConfidenceDifference, SimilarityConfidence])
@pytest.mark.parametrize("form", FORMS)
def test_the_default_teacher(output, signal, form):
    items = FORMS[form]()
    pairs, options = Pairs(items, INDEX), {"spreader": PosteriorSpreader()}
    outside = signal(**options).fit(items, LABELS)
    expected = outside.transform(pairs)
    with config_context(transform_output=output):
        inside = signal(**options).fit(items, LABELS)
        assert_allclose(inside.transform(pairs), expected)
        assert_allclose(outside.transform(pairs), expected)
    assert_allclose(inside.transform(pairs), expected)


def test_the_users_own_teacher_may_rely_on_the_setting(output):
    by_name = make_column_transformer(("passthrough", ["x0"]))
    teacher = make_pipeline(StandardScaler(), by_name, LogisticRegression())
    with config_context(transform_output=output):
        signal = ConfidenceDifference(teacher).fit(ITEMS, LABELS)
        assert signal.transform(ITEMS[INDEX]).shape == (100,)


def experiment():
    model = make_pipeline(Pairwise(StandardScaler()), ConfDiffClassifier(prior=0.5))
    simulated = SimulatedSupervision(
        model, ConfidenceDifference(noise=0.1), random_state=0
    )
    return simulated.fit(ITEMS, LABELS).predict_proba(ITEMS)


@pytest.mark.parametrize(
    "call",
    [
        experiment,
        lambda: PosteriorSpreader().fit_transform([0.01, 0.2, 0.999]),
        lambda: RatingScaler().fit_transform([1, 3, 5]),
        lambda: make_gaussian_setup("A", random_state=0).posterior(ITEMS[:, :2]),
        lambda: split_benchmark("optdigits", ITEMS, np.arange(200) % 10).X_train,
    ],
)
def test_everything_else(output, call):
    with config_context(transform_output=output):
        result = call()
    assert type(result) is np.ndarray
    assert_allclose(result, call(), atol=1e-6)
