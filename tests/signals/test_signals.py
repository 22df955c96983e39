import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats
from scipy.special import expit
from sklearn.base import clone
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

from skweak_pairs import Pairs
from skweak_pairs.signals import (
    ConfidenceDifference,
    PosteriorSpreader,
    SimilarityConfidence,
    sample_pairs,
)

pytestmark = pytest.mark.filterwarnings("error::UserWarning")

RNG = np.random.default_rng(0)
Y = (RNG.random(20_000) < 0.6).astype(int)
X = RNG.normal(2 * Y - 1)[:, None]
PAIRS = sample_pairs(X, random_state=0)
SIGNALS = [ConfidenceDifference, SimilarityConfidence]


def definition(signal, posteriors):
    p, q = posteriors.T
    return q - p if signal is ConfidenceDifference else 1 - p * (1 - q) - q * (1 - p)


def bayes_posterior(x, prior):
    positive = prior * stats.norm.pdf(x, 1)
    return positive / (positive + (1 - prior) * stats.norm.pdf(x, -1))


class Given:
    """A teacher for items that are their own posteriors."""

    def predict_proba(self, X):
        return np.column_stack([1 - X[:, 0], X[:, 0]])


@pytest.mark.parametrize("signal", SIGNALS)
def test_signals_equal_their_definitions(signal):
    posteriors = LogisticRegression().fit(X, Y).predict_proba(X)[:, 1]
    expected = definition(signal, posteriors[PAIRS.index])
    fitted = signal(LogisticRegression()).fit(X, np.array(["no", "yes"])[Y])
    assert_allclose(fitted.transform(PAIRS), expected, atol=1e-12)
    assert_allclose(fitted.transform(X[PAIRS.index]), expected, atol=1e-12)
    assert fitted.transform(PAIRS[:0]).shape == (0,)
    assert not hasattr(fitted, "fit_transform")


@pytest.mark.parametrize("signal", SIGNALS)
@pytest.mark.parametrize("prior", [0.2, 0.8])
def test_posteriors_are_shifted_to_the_sampled_prior(signal, prior):
    exact = bayes_posterior(X, Y.mean())
    expected = definition(signal, bayes_posterior(X[:, 0], prior)[PAIRS.index])
    shifted = signal(Given(), prefit=True, prior=prior).fit(exact, Y)
    assert_allclose(shifted.transform(exact[PAIRS.index]), expected, atol=1e-9)
    unlabelled = signal(Given(), prefit=True, prior=prior).fit(exact)
    assert_allclose(unlabelled.transform(exact[PAIRS.index]), expected, atol=0.01)
    assert_allclose(signal(prior=prior).fit(X, Y).transform(PAIRS), expected, atol=0.03)


def test_a_prefit_teacher_is_not_trained_again_even_in_a_clone():
    teacher = LogisticRegression().fit(X, Y)
    expected = definition(
        ConfidenceDifference, teacher.predict_proba(X)[PAIRS.index, 1]
    )
    signal = clone(ConfidenceDifference(teacher, prefit=True)).fit(X, 1 - Y)
    assert_allclose(signal.transform(PAIRS), expected, atol=1e-12)


@pytest.mark.parametrize("ratio", [0, 0.25, 1])
@pytest.mark.parametrize(
    ("signal", "gain"), [(ConfidenceDifference, 2**0.5), (SimilarityConfidence, 1)]
)
def test_share_and_size_of_the_noise(signal, gain, ratio):
    items = np.full((20_000, 1), 0.5)
    pairs = Pairs(items, PAIRS.index)
    noisy = signal(Given(), prefit=True, noise=0.1, noise_ratio=ratio, random_state=0)
    error = noisy.fit(items).transform(pairs) - definition(
        signal, items[PAIRS.index, 0]
    )
    assert np.mean(error != 0) == ratio
    if ratio:
        assert stats.kstest(error[error != 0] / (0.1 * gain), "norm").pvalue > 0.001


def test_noisy_similarities_are_clipped_and_differences_are_not():
    c, s = (S(noise=1 / 3, random_state=0).fit(X, Y).transform(PAIRS) for S in SIGNALS)
    assert c.min() < -1 < 1 < c.max()
    assert (s.min(), s.max()) == (0, 1)


def test_random_state_fixes_teacher_and_noise_and_spares_the_global_generator():
    def run(seed):
        forest = RandomForestClassifier(3)
        signal = ConfidenceDifference(forest, noise=0.1, random_state=seed)
        result = signal.fit(X[:100], Y[:100]).transform(PAIRS)
        assert forest.random_state is None
        return result

    before = repr(np.random.get_state())  # noqa: NPY002
    assert_array_equal(run(1), run(1))
    assert not np.allclose(run(1), run(None))
    assert repr(np.random.get_state()) == before  # noqa: NPY002


def test_the_spreader_acts_on_the_posteriors():
    posteriors = expit(5 * X)
    spread = PosteriorSpreader().fit_transform(posteriors[:, 0])
    signal = ConfidenceDifference(Given(), prefit=True, spreader=PosteriorSpreader())
    result = signal.fit(posteriors).transform(Pairs(posteriors, PAIRS.index))
    assert_allclose(result, definition(ConfidenceDifference, spread[PAIRS.index]))


def default_differences(items, labels):
    pairs = sample_pairs(items, random_state=0)
    return ConfidenceDifference().fit(items, labels).transform(pairs)


def test_the_default_teacher_converges_in_any_units():
    items, labels = load_breast_cancer(return_X_y=True)
    expected = default_differences(items, labels)
    for same in (items * 1e6 + 1e9, items.tolist()):
        assert_allclose(default_differences(same, labels), expected, atol=1e-4)
    assert_allclose(
        default_differences(sparse.csr_array(items), labels), expected, atol=0.05
    )


def test_the_default_teacher_flattens_images():
    digits = load_digits(n_class=2)
    assert_allclose(
        default_differences(digits.images.astype(np.uint8), digits.target),
        default_differences(digits.data, digits.target),
        atol=1e-4,
    )


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_the_default_teacher_reads_tables_with_words_and_gaps(library):
    labels = Y[:200]
    words = [None, *np.array(["low", "high"])[labels[1:]].tolist()]
    table = pytest.importorskip(library).DataFrame(
        {"size": [1.0, None] * 100, "level": words}
    )
    truth = np.diff(labels[sample_pairs(table, random_state=0).index]).ravel()
    assert np.abs(default_differences(table, labels) - truth).mean() < 0.05


def test_texts_need_a_teacher_that_reads_them():
    texts, labels = ["bad film", "good film"] * 5, [0, 1] * 5
    with pytest.raises(ValueError, match="TfidfVectorizer"):
        ConfidenceDifference().fit(texts, labels)
    teacher = make_pipeline(CountVectorizer(), LogisticRegression())
    signal = ConfidenceDifference(teacher).fit(texts, labels)
    assert signal.transform([("bad", "good")])[0] > 0.3


@pytest.mark.parametrize(
    ("options", "items", "labels", "message"),
    [
        ({}, PAIRS, Y, "single items"),
        ({}, X, None, "prefit=True"),
        ({}, X, Y[1:], "one label for each item"),
        ({}, X, np.arange(len(X)) % 3, "3 classes"),
        ({}, X, 0 * Y, "two classes"),
        ({"prefit": True}, X, Y, "needs a fitted classifier"),
        ({"estimator": LinearSVC()}, X, Y, "predict_proba"),
        ({"estimator": LogisticRegression(), "prefit": True}, X, Y, "not fitted"),
        ({"noise": -1}, X, Y, "noise"),
        ({"noise_ratio": 50}, X, Y, "noise_ratio"),
        ({"prior": 30}, X, Y, "pass 0.3"),
    ],
)
def test_bad_fits_are_explained(options, items, labels, message):
    with pytest.raises((ValueError, TypeError), match=message):
        ConfidenceDifference(**options).fit(items, labels)


def test_transform_needs_a_fit_and_pairs():
    with pytest.raises(NotFittedError):
        SimilarityConfidence().transform(PAIRS)
    with pytest.raises(ValueError, match="takes pairs"):
        SimilarityConfidence().fit(X, Y).transform(X)


@pytest.mark.parametrize("fraction", [0, 0.02, 0.2])
def test_the_spreader_matches_an_exact_kernel_density(fraction):
    p = expit(np.random.default_rng(1).normal(0, 6, 2000))
    density = stats.gaussian_kde(p)(p)
    doubt = np.log(np.minimum(p, 1 - p) + np.exp(-10))
    kept = doubt[density >= np.percentile(density, 100 * fraction)]
    half = np.interp(doubt, [kept.min(), kept.max()], [0, 0.5])
    result = PosteriorSpreader(fraction).fit_transform(p)
    assert_allclose(result, np.where(p > 0.5, 1 - half, half), atol=1e-3)
    assert np.mean(np.abs(result - 0.5) < 0.4) > np.mean(np.abs(p - 0.5) < 0.4) + 0.3


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=30), st.floats(0, 0.9))
def test_the_spreader_keeps_order_and_sides(posteriors, fraction):
    grid = np.sort([*posteriors, *np.linspace(0, 1, 21)])
    result = PosteriorSpreader(fraction).fit(posteriors).transform(grid)
    assert np.all(np.diff([0, *result, 1]) >= 0)
    assert np.all((result - 0.5) * (grid - 0.5) >= 0)


@pytest.mark.parametrize("posteriors", [[0, 1, 1], [0.3, 0.3], [0.1, 0.9]])
def test_posteriors_with_nothing_to_spread_pass_unchanged(posteriors):
    assert_array_equal(PosteriorSpreader().fit_transform(posteriors), posteriors)


@pytest.mark.parametrize(
    ("posteriors", "message"),
    [([[0.2, 0.8]], r"\[:, 1\]"), ([0.2, 80], r"\[0, 1\]"), ([np.nan], "NaN")],
)
def test_the_spreader_refuses_other_things(posteriors, message):
    with pytest.raises(ValueError, match=message):
        PosteriorSpreader().fit(posteriors)
