"""What backbone="best" chooses."""

import sys

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from synthetic import FAMILIES, METHODS, default_model, draw, draw_images, need_torch

from skweak_pairs import (
    BradleyTerryClassifier,
    ConfidenceMatchingClassifier,
    Pairs,
    SupervisedClassifier,
)
from skweak_pairs.backbones import MLP, BoostedTrees, Kernel, Linear, ResNet
from skweak_pairs.backbones._shorthands import make_backbone

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

STRAIGHT, CURVED, INDEX = draw(300), draw(300), np.arange(600).reshape(-1, 2)
CURVED.p = expit(5 * (CURVED.X[..., 0] ** 2 - 1.1))
CURVED.labels = 1 * (CURVED.p > 0.5)


@pytest.mark.parametrize("method", METHODS)
def test_only_classifiers_of_no_paper_choose_by_default(method):
    is_ours = method.startswith(("match", "bradley", "same"))
    assert METHODS[method]().backbone == ("best" if is_ours else "auto")


@pytest.mark.parametrize(("data", "expected"), [(STRAIGHT, Linear), (CURVED, Kernel)])
@pytest.mark.parametrize("method", [*FAMILIES, "labels"])
def test_the_choice_follows_the_truth(method, data, expected):
    if method == "labels":
        model = SupervisedClassifier(backbone="best")
        model.fit(data.items, data.labels.ravel())
    else:
        model = default_model(method, 0.3, backbone="best").fit(*data.given_to(method))
    assert type(model.backbone_) is expected


@pytest.mark.parametrize("n_rows", [100, 5000], ids=["on a sample", "on all"])
@pytest.mark.parametrize("n_features", [3, 40])
def test_a_linear_choice_is_the_linear_model(n_features, n_rows, monkeypatch):
    monkeypatch.setattr("skweak_pairs.backbones._kernel.backbone._CHOICE_ROWS", n_rows)
    X = STRAIGHT.X @ np.random.default_rng(0).normal(size=(3, n_features))
    best, linear = (
        ConfidenceMatchingClassifier(backbone=name).fit(X, STRAIGHT.c)
        for name in ("best", "linear")
    )
    assert best.coef_.tolist() == linear.coef_.tolist()


@pytest.mark.parametrize("n_pairs", [3, 12, 300])
def test_answers_that_cannot_tell_keep_it_linear(n_pairs):
    y = np.random.default_rng(0).permutation(CURVED.c)[:n_pairs]
    model = ConfidenceMatchingClassifier(prior=0.3).fit(CURVED.X[:n_pairs], y)
    assert type(model.backbone_) is Linear


@pytest.mark.parametrize("name", ["coef_", "intercept_"])
def test_a_kernel_says_how_to_get_weights(name):
    model = ConfidenceMatchingClassifier().fit(CURVED.X, CURVED.c)
    with pytest.raises(AttributeError, match='backbone="linear"'):
        getattr(model, name)


@pytest.mark.parametrize("verbose", [0, 1])
def test_progress_is_shown_on_request(capsys, verbose):
    ConfidenceMatchingClassifier(verbose=verbose).fit(CURVED.X, CURVED.c)
    assert ("Choosing the" in capsys.readouterr().err) == verbose


def table(column):
    return pd.DataFrame({"a": STRAIGHT.items[:, 0], "b": column})


SECOND = STRAIGHT.items[:, 1]
UNTIDY = {
    "text": table(np.where(SECOND > 0, "high", "low")),
    "declared numbers": table(pd.Categorical(1 * (SECOND > 0))),
    "a gap": table(np.append(np.nan, SECOND[1:])),
    "a gap in an array": table(np.append(np.nan, SECOND[1:])).to_numpy(),
}


@pytest.mark.parametrize("form", UNTIDY)
def test_categories_and_gaps_go_to_trees_or_name_their_extra(form, monkeypatch):
    pytest.importorskip("lightgbm")
    model, pairs = ConfidenceMatchingClassifier(), Pairs(UNTIDY[form], INDEX)
    assert type(model.fit(pairs, STRAIGHT.c).backbone_) is BoostedTrees
    assert model.score(UNTIDY[form], STRAIGHT.labels.ravel()) > 0.8
    monkeypatch.setitem(sys.modules, "lightgbm", None)
    with pytest.raises(ImportError, match=r"categories or gaps.*skweak_pairs\[trees\]"):
        model.fit(pairs, STRAIGHT.c)


@pytest.mark.parametrize("column", [SECOND.astype(str), SECOND > 0])
def test_written_numbers_and_flags_are_numbers(column):
    model = ConfidenceMatchingClassifier().fit(Pairs(table(column), INDEX), STRAIGHT.c)
    assert not isinstance(model.backbone_, BoostedTrees)


@pytest.mark.parametrize(
    "texts",
    [
        [f"review {n}" for n in range(600)],
        [f"A long review, which is shown more than once: {n % 50}" for n in range(600)],
    ],
)
def test_free_text_is_no_category(texts):
    with pytest.raises(ValueError, match="TfidfVectorizer"):
        ConfidenceMatchingClassifier().fit(Pairs(table(texts), INDEX), STRAIGHT.c)


@pytest.mark.parametrize(("shape", "expected"), [((8, 8), MLP), ((8, 8, 3), ResNet)])
def test_images_go_to_the_networks(shape, expected):
    need_torch()
    assert type(make_backbone("best", draw_images(2, shape)[0][:, 0])) is expected


def test_weights_fitted_to_the_winners_do_not_win_the_kernel_the_choice():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(4600, 50))[:600].reshape(300, 2, 50)
    worth = X @ rng.normal(size=50)
    y = np.sign(np.diff(3 * worth / worth.std())[:, 0] + rng.logistic(size=300))
    assert isinstance(BradleyTerryClassifier().fit(X, y).backbone_, Linear)
