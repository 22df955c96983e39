"""The path from a file of ratings to a fitted model."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.pipeline import make_pipeline

from skweak_pairs import ConfidenceMatchingClassifier, Pairs, Pairwise
from skweak_pairs.signals import RatingScaler

pd = pytest.importorskip("pandas")


@pytest.mark.filterwarnings("error::skweak_pairs.exceptions.WeakFitWarning")
def test_margins_of_votes_teach_a_model_to_spot_jokes(data_dir):
    if not (data_dir / "humour_pairs.csv.gz").exists():
        pytest.skip("needs the humour tables")
    items = pd.read_csv(data_dir / "humour_items.csv.gz", index_col="id")
    votes = pd.read_csv(data_dir / "humour_pairs.csv.gz")
    pairs = Pairs.from_frame(items["text"], votes, first="a", second="b")
    classifier = ConfidenceMatchingClassifier(prior=0.84)
    model = make_pipeline(Pairwise(TfidfVectorizer()), classifier)
    model.fit(pairs, (votes["votes_b"] - votes["votes_a"]) / 5)
    assert roc_auc_score(items["y"], model.decision_function(items["text"])) > 0.8


@pytest.fixture
def tables():
    rng = np.random.default_rng(0)
    items = pd.DataFrame(rng.normal(size=(30, 2)), columns=["u", "v"])
    a, b = rng.integers(30, size=(2, 80))
    positive = (items["u"] > 0).to_numpy(int)
    answer = 3 + 2 * (positive[b] - positive[a])
    return items, pd.DataFrame({"a": a, "b": b, "answer": answer})


def fit(items, answers):
    pairs = Pairs.from_frame(items, answers, first="a", second="b")
    c = RatingScaler(scale=(1, 5)).fit_transform(answers["answer"])
    return ConfidenceMatchingClassifier(prior=0.5).fit(pairs, c)


def test_shuffled_rows_and_swapped_sides_give_the_same_model(tables):
    items, answers = tables
    swapped = answers.assign(
        a=answers["b"], b=answers["a"], answer=6 - answers["answer"]
    )
    model = fit(*(table.sample(frac=1, random_state=0) for table in (items, swapped)))
    assert_allclose(model.coef_, fit(items, answers).coef_, rtol=1e-3)


def test_a_pair_judged_again_in_the_other_order_counts_twice(tables):
    items, answers = tables
    again = answers[:20].rename(columns={"a": "b", "b": "a"})
    model = fit(items, pd.concat([answers, again.assign(answer=6 - again["answer"])]))
    weighted = clone(model).fit(
        Pairs(items, answers[["a", "b"]]),
        (answers["answer"] - 3) / 2,
        sample_weight=[2] * 20 + [1] * 60,
    )
    assert_allclose(model.coef_, weighted.coef_, rtol=1e-3)


def test_fit_counts_the_blank_answers(tables):
    items, answers = tables
    answers["answer"] = answers["answer"].mask(answers.index < 7)
    with pytest.raises(ValueError, match="7 of the 80 .* Drop"):
        fit(items, answers)
