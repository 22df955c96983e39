import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, KFold, cross_val_score, learning_curve
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.random_projection import GaussianRandomProjection
from sklearn.utils.estimator_checks import parametrize_with_checks

from skweak_pairs import (
    ConfDiffClassifier,
    ConfidenceMatchingClassifier,
    CRCRClassifier,
    Pairs,
    Pairwise,
    PcompClassifier,
    SameClassClassifier,
    SconfClassifier,
    SDClassifier,
)
from skweak_pairs.signals import (
    ConfidenceDifference,
    SimilarityConfidence,
    SimulatedSupervision,
)

RNG = np.random.default_rng(0)
Y = (RNG.random(1500) < 0.3).astype(int)
X = RNG.normal(size=(1500, 3)) + 2 * Y[:, None]
C, S = ConfidenceDifference(), SimilarityConfidence()


def simulate(classifier, signal, **options):
    return SimulatedSupervision(classifier, signal, **{"random_state": 0, **options})


@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks([simulate(ConfidenceMatchingClassifier(), C)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.filterwarnings("error::skweak_pairs.exceptions.PriorWarning")
@pytest.mark.parametrize(
    ("classifier", "signal"),
    [
        (ConfDiffClassifier(), C),
        (CRCRClassifier(), C),
        (PcompClassifier(prior=0.3), C),
        (SconfClassifier(), S),
        (SDClassifier(), S),
        (ConfidenceMatchingClassifier(), C),
        (ConfidenceMatchingClassifier(signal="similarity"), S),
        (ConfidenceMatchingClassifier(signal="both"), C),
        (ConfidenceMatchingClassifier(signal="both"), S),
    ],
    ids=repr,
)
def test_every_method_learns_in_a_cross_validated_pipeline(classifier, signal):
    pipe = make_pipeline(StandardScaler(), simulate(classifier, signal))
    labels = np.array(["ham", "spam"])[Y]
    assert cross_val_score(pipe, X, labels, cv=3, error_score="raise").mean() > 0.88


@pytest.mark.filterwarnings("ignore::skweak_pairs.exceptions.WeakFitWarning")
@pytest.mark.parametrize(("sampling", "same"), [("similar", 1), ("dissimilar", 0)])
def test_sconf_gets_its_own_kind_of_pairs_and_the_prior(sampling, same):
    model = simulate(SconfClassifier(sampling=sampling), S, prior=0.25).fit(X, Y)
    first, second = Y[model.pair_index_].T
    assert np.mean(first == second) == same
    assert model.classifier_.prior == 0.25
    assert model.classifier.prior == "auto"


def test_pcomp_gets_its_own_pairs_and_noise_reverses_some():
    model = simulate(PcompClassifier(), clone(C), prior=0.5).fit(X, Y)
    steps = np.diff(Y[model.pair_index_]).ravel()
    assert set(steps) == {0, 1}
    assert set(model.confidences_) == {1}
    model.set_params(signal__noise=0.3).fit(X, Y)
    reversed_ = model.confidences_ == -1
    assert reversed_[steps == 1].mean() < 0.15 < reversed_[steps == 0].mean()


def test_pcomp_left_at_its_default_prior_is_given_the_true_one():
    assert simulate(PcompClassifier(), C).fit(X, Y).classifier_.prior == Y.mean()
    assert simulate(PcompClassifier(prior=0.4), C).fit(X, Y).classifier_.prior == 0.4


def test_sd_labels_are_drawn_from_the_similarities():
    model = simulate(SDClassifier(), S, n_pairs=20_000, replace=True).fit(X, Y)
    s = model.signal_.transform(Pairs(X, model.pair_index_))
    for rows in (s < 0.1, (s > 0.5) & (s < 0.8), s > 0.9):
        assert_allclose(model.confidences_[rows].mean(), s[rows].mean(), atol=0.04)


@pytest.mark.parametrize("prior", [0.2, 0.5, 0.8])
def test_similarities_come_out_the_right_way_up(prior):
    classifier = ConfidenceMatchingClassifier(signal="similarity")
    for labels in (Y, 1 - Y):
        model = simulate(classifier, S, prior=prior).fit(X, labels)
        assert model.score(X, labels) > 0.85


@pytest.mark.parametrize("wrong", [{"prior": 0.7}, {"positive_class": "majority"}])
def test_what_the_user_told_the_classifier_stands(wrong):
    model = simulate(SconfClassifier(**wrong), S).fit(X, Y)
    assert wrong.items() <= model.classifier_.get_params().items()
    assert model.score(X, Y) < 0.2


def test_the_prior_reaches_both_the_draw_and_the_teacher():
    shifted = ConfidenceDifference(prior=0.7)
    for signal, prior in [(C, 0.7), (shifted, None), (shifted, 0.7)]:
        model = simulate(ConfDiffClassifier(), signal, prior=prior).fit(X, Y)
        assert_allclose([Y[model.pair_index_].mean(), model.prior_], 0.7, atol=0.002)
        expected = clone(shifted).fit(X, Y).transform(X[model.pair_index_])
        assert_allclose(model.confidences_, expected, atol=1e-9)


@pytest.mark.filterwarnings("ignore::skweak_pairs.exceptions.PriorWarning")
@pytest.mark.parametrize("kind", [int, np.random.RandomState, np.random.default_rng])
def test_one_seed_fixes_every_nested_source_of_chance(kind):
    def scores(seed):
        pipe = make_pipeline(
            Pairwise(GaussianRandomProjection(2)),
            ConfidenceMatchingClassifier(backbone="linear"),
        )
        search = GridSearchCV(
            pipe,
            {"pairwise__transformer__n_components": [1, 2]},
            cv=KFold(2, shuffle=True),
        )
        signal = ConfidenceDifference(RandomForestClassifier(3), noise=0.1)
        model = simulate(search, signal, random_state=kind(seed)).fit(X, Y)
        assert search.cv.random_state is signal.random_state is None
        return [*model.decision_function(X), model.classifier_.best_score_]

    before = repr(np.random.get_state())  # noqa: NPY002
    assert_array_equal(scores(1), scores(1))
    assert not np.allclose(scores(1), scores(2))
    assert repr(np.random.get_state()) == before  # noqa: NPY002


@pytest.mark.filterwarnings("ignore:The confidences lie outside", "ignore:Little was")
def test_searches_and_learning_curves_run_experiments():
    model = simulate(ConfidenceMatchingClassifier(prior=0.3), C)
    grid = {"signal__noise": [1, 0]}
    search = GridSearchCV(
        model, grid, cv=2, scoring="neg_log_loss", error_score="raise"
    )
    search.fit(X, Y)
    assert search.best_params_ == {"signal__noise": 0}
    _, _, accuracy = learning_curve(model, X, Y, train_sizes=[100, 700], cv=2)
    assert accuracy.min() > 0.85


def test_a_prefit_teacher_survives_cross_validation():
    signal = ConfidenceDifference(LogisticRegression().fit(X, 1 - Y), prefit=True)
    model = simulate(ConfidenceMatchingClassifier(), signal)
    assert cross_val_score(model, X, Y, cv=2).mean() < 0.2


def test_frames_and_labels_go_by_position():
    pd = pytest.importorskip("pandas")
    shuffled = np.random.default_rng(1).permutation(len(X))
    frame = pd.DataFrame(X, columns=list("uvw"), index=shuffled)
    model = simulate(ConfDiffClassifier(), C)
    expected = model.fit(X, Y).predict_proba(X)
    model.fit(frame, pd.Series(Y == 1, index=shuffled))
    assert_allclose(model.predict_proba(frame), expected, atol=1e-4)
    assert model.predict(frame).dtype == bool
    assert list(model.feature_names_in_) == list("uvw")


def test_texts():
    texts = np.array(["dull film", "fine film"])[Y[:200]].tolist()
    model = simulate(
        make_pipeline(Pairwise(CountVectorizer()), SconfClassifier(prior=0.3)),
        SimilarityConfidence(make_pipeline(CountVectorizer(), LogisticRegression())),
    )
    assert model.fit(texts, Y[:200]).predict(texts).tolist() == Y[:200].tolist()


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (simulate(SconfClassifier(), C), r"Pass SimilarityConfidence\(\)"),
        (simulate(PcompClassifier(), S), r"Pass ConfidenceDifference\(\)"),
        (simulate(CRCRClassifier(), "difference"), "cannot learn from"),
        (simulate(LogisticRegression(), C), "must be a pair classifier"),
        (simulate(CRCRClassifier(), C, n_pairs=751), "at most 750.*replace=True"),
        (
            simulate(CRCRClassifier(), ConfidenceDifference(prior=0.2), prior=0.3),
            "unset",
        ),
    ],
)
def test_parts_that_do_not_fit_are_explained(model, message):
    with pytest.raises((TypeError, ValueError), match=message):
        model.fit(X, Y)
    assert not hasattr(model, "classes_")


@pytest.mark.filterwarnings("ignore::skweak_pairs.exceptions.WeakFitWarning")
def test_same_class_is_named_by_the_labels_and_held_to_two_classes():
    for labels in Y, 1 - Y:
        assert simulate(SameClassClassifier(), S).fit(X, labels).score(X, labels) > 0.9
    with pytest.raises(ValueError, match="n_classes=2"):
        simulate(SameClassClassifier(3), S).fit(X, Y)
