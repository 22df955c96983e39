"""An exported model is the whole classifier, and needs no skweak_pairs."""

import io
import json
import pickle
import subprocess
import sys
from copy import deepcopy
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.feature_selection import SelectFromModel
from sklearn.frozen import FrozenEstimator
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from synthetic import (
    BACKBONES,
    METHODS,
    NEW_ITEMS,
    QUICK_NETWORK,
    difference,
    draw,
    draw_images,
    fitted,
    make_model,
    need_torch,
    small_backbone,
)

from skweak_pairs import Pairs, Pairwise, SupervisedClassifier, orient
from skweak_pairs.backbones import ResNet, TorchModule
from skweak_pairs.export import to_lightgbm, to_sklearn, to_torch

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

DATA = draw(300)
INDEX = np.arange(600).reshape(-1, 2)
EXPORTERS = {"linear": to_sklearn, "trees": to_lightgbm, "mlp": to_torch}
EXPORTERS["kernel"] = to_sklearn
STORED = sorted(Path(__file__).parents[1].glob("stored_models/format_*/*.json"))


def served(plain, items):
    """Give an exported model's probability of each class."""
    if hasattr(plain, "predict_proba"):
        return plain.predict_proba(items)
    if hasattr(plain, "predict"):
        p = plain.predict(items)
    else:
        logits = plain(need_torch().tensor(items).float())
        p = (logits.sigmoid() if logits.ndim == 1 else logits.softmax(1)).numpy()
    return np.column_stack([1 - p, p]) if p.ndim == 1 else p


def assert_same(model, plain, items, given=None):
    found = served(plain, items if given is None else given)
    assert_allclose(found, model.predict_proba(items), atol=1e-5)


def untidy_table(items):
    """Give a frame whose signal is in many categories, some spelt in two ways."""
    steps = np.digitize(items[:, 0], np.linspace(-2, 2, 39))
    towns = [f"town {step * 7 % 40}" for step in steps]
    frame = pd.DataFrame(
        {
            "noise": items[:, 2],
            "home town": [t.upper() if n % 3 == 0 else t for n, t in enumerate(towns)],
            "grade": pd.Categorical(np.where(items[:, 1] > 0, 30, 10), [30, 20, 10]),
            "size": items[:, 1] * 1e3 + 1e6,
        }
    )
    frame.loc[::11, "home town"], frame.loc[::7, "size"] = None, np.nan
    return frame


def as_categories(frame):
    return frame.astype({"home town": "category"})


@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("method", METHODS)
def test_every_classifier_exports_whichever_way_it_is_named(method, backbone):
    model = fitted(method, backbone)
    first, before = EXPORTERS[backbone](model), model.predict_proba(NEW_ITEMS)
    orient(model, NEW_ITEMS, 1 - model.predict(NEW_ITEMS))
    assert_same(model, EXPORTERS[backbone](model), NEW_ITEMS)
    assert_allclose(served(first, NEW_ITEMS), before, atol=1e-5)


@pytest.mark.parametrize("backbone", BACKBONES)
def test_many_classes_keep_their_order_and_names(backbone):
    kinds = np.digitize(DATA.X[..., 0], [-0.4, 0.4])
    names = np.array(["pear", "apple", "quince"])[kinds[:, 0]]
    limit = {"n_estimators": 20} if backbone == "trees" else {}
    backbone, export = small_backbone(backbone, **limit), EXPORTERS[backbone]
    model = make_model("same_class", backbone, n_classes=3)
    model.fit(DATA.X, kinds[:, 0] == kinds[:, 1])
    for labels in (names, kinds[:, 0]):
        assert_same(orient(model, DATA.X[:, 0], labels), export(model), NEW_ITEMS)
    model = SupervisedClassifier(backbone=backbone).fit(DATA.X[:, 0], names)
    assert_same(model, export(model), NEW_ITEMS)
    if export is to_sklearn:
        assert_array_equal(export(model).predict(NEW_ITEMS), model.predict(NEW_ITEMS))


@pytest.mark.parametrize("path", STORED, ids=lambda p: f"{p.parent.name}-{p.stem}")
def test_models_of_every_format_export(path):
    record = json.loads(path.read_text())
    for name in record["needs"]:
        pytest.importorskip(name)
    model = pickle.loads(path.with_suffix(".pickle").read_bytes())
    export = to_torch if "skorch" in record["needs"] else to_sklearn
    export = to_lightgbm if "lightgbm" in record["needs"] else export
    items = record["items"]
    items = pd.DataFrame(items) if isinstance(items, dict) else np.array(items)
    if export is to_lightgbm:
        texts = items.select_dtypes(exclude="number")
        items = items.astype(dict.fromkeys(texts, "category"))
    found = served(export(model), items)[:, 1]
    assert_allclose(found, record["probabilities"], atol=1e-5)


def test_a_linear_model_is_a_logistic_regression_that_checks_its_columns():
    frame = pd.DataFrame(DATA.items, columns=list("abc"))
    model = make_model().fit(Pairs(frame, INDEX), DATA.c)
    plain = to_sklearn(model)
    assert type(plain) is LogisticRegression
    assert_same(model, plain, frame)
    with pytest.raises(ValueError, match="same order"):
        plain.predict(frame[list("cba")])


def test_nested_steps_are_unwrapped_copied_and_named_apart():
    first = make_pipeline(Pairwise(StandardScaler(with_std=False)), "passthrough")
    last = make_pipeline(Pairwise(StandardScaler()), None, make_model("crcr"))
    search = GridSearchCV(last, {"crcrclassifier__alpha": [0.01]}, cv=2)
    frozen = FrozenEstimator(Pairwise(SimpleImputer()).fit(DATA.X))
    model = make_pipeline(frozen, first, search)
    model = FrozenEstimator(model.fit(DATA.X + 3, DATA.c))
    plain = to_sklearn(model)
    assert b"skweak_pairs" not in pickle.dumps(plain)
    assert len(plain.named_steps) == len(plain) == 4
    assert_same(model, plain, NEW_ITEMS + 3)
    assert plain[0] is not model.estimator[0].transformer_


def test_a_linear_model_takes_texts_and_images():
    texts = [
        " ".join(np.where(row > 0, list("abc"), list("xyz"))) for row in DATA.items
    ]
    model = make_pipeline(Pairwise(TfidfVectorizer(analyzer="char")), make_model())
    assert_same(model.fit(Pairs(texts, INDEX), DATA.c), to_sklearn(model), texts)
    X, labels = draw_images(100, (4, 4, 3))
    model = make_model().fit(X, difference(labels))
    assert_same(model, pickle.loads(pickle.dumps(to_sklearn(model))), X[:, 0])


def test_trees_match_categories_by_value_and_take_unseen_ones_for_gaps():
    model = make_model("confdiff", "trees")
    model.fit(Pairs(untidy_table(DATA.items), INDEX), DATA.c)
    booster, new = to_lightgbm(model), untidy_table(DATA.items)[::-2].copy()
    assert model.feature_importances_[1] > 0.2
    assert len(booster.pandas_categorical[0]) > 64
    new.iloc[:5, 1], new.iloc[5:9, 1] = "nowhere", " "
    new["grade"] = new["grade"].cat.reorder_categories([10, 20, 30])
    assert_same(model, booster, new, as_categories(new))
    assert booster.dump_model()["feature_names"][1] == "home_town"
    shares = booster.predict(as_categories(new), pred_contrib=True)
    assert_allclose(shares.sum(axis=1), model.decision_function(new), atol=1e-8)
    with pytest.raises(ValueError, match="categorical_feature"):
        booster.predict(new)


def test_trees_take_sparse_items_and_may_have_no_split():
    items = sparse.csr_matrix(DATA.items * (DATA.items > -1))
    model = make_model(backbone="trees").fit(Pairs(items, INDEX), DATA.c)
    assert_same(model, to_lightgbm(model), items)
    for labels in (np.arange(30) % 3 == 0, np.arange(30) % 3):
        for items in (np.ones((30, 2)), np.zeros((30, 2))):  # a leaf, and no tree
            model = SupervisedClassifier(backbone="trees").fit(items, labels)
            assert_same(model, to_lightgbm(model), items)


def test_categories_that_lightgbm_cannot_store_are_named():
    frame = pd.DataFrame({"band": pd.cut(DATA.items[:, 0], 4)})
    model = make_model(backbone="trees").fit(Pairs(frame, INDEX), DATA.c)
    with pytest.raises(ValueError, match="'band'.*Interval.*rename_categories"):
        to_lightgbm(model)


@pytest.mark.parametrize("shape", [(5, 6), (3, 5, 6), (5, 6, 3)])
def test_a_network_takes_images_as_they_were_given(shape):
    X, labels = draw_images(100, shape)
    X = X // np.arange(1, shape[-1] + 1, dtype=np.uint8)
    model = make_model("crcr", small_backbone("mlp", max_epochs=1))
    assert_same(model.fit(X, difference(labels)), to_torch(model), X[:, 0])


def test_a_module_is_a_frozen_copy_even_of_our_layers_inside_a_users():
    torch = need_torch()
    ours = make_model(backbone="mlp").fit(DATA.X, DATA.c).module_
    module = torch.nn.Sequential(torch.nn.Dropout(), ours)
    model = make_model("crcr", TorchModule(module, **QUICK_NETWORK))
    before = pickle.dumps(model.fit(DATA.X, DATA.c))
    plain = to_torch(model)
    assert pickle.dumps(model).count(b"Dense") == before.count(b"Dense") > 0
    assert b"skweak_pairs" not in pickle.dumps(plain)
    assert all(parameter.requires_grad for parameter in model.module_.parameters())
    assert_same(model, deepcopy(plain), NEW_ITEMS[:1])


def test_features_that_float32_would_blur_are_refused():
    model = make_model(backbone="mlp").fit(DATA.X + np.array([0, 1e6, 0]), DATA.c)
    with pytest.raises(ValueError, match="column 1 .*float32"):
        to_torch(model)


@pytest.mark.parametrize("backbone", ["trees", "mlp"])
def test_steps_that_would_be_left_out_are_refused(backbone):
    model = make_pipeline(Pairwise(StandardScaler()), make_model(backbone=backbone))
    model.fit(5 * DATA.X, DATA.c)
    with pytest.raises(ValueError, match=r"\['pairwise'\].*transformer_"):
        EXPORTERS[backbone](model)
    plain = EXPORTERS[backbone](model[-1])
    assert_same(model, plain, NEW_ITEMS, model[0].transformer_.transform(NEW_ITEMS))


@pytest.mark.parametrize("backbone", BACKBONES)
def test_what_cannot_be_exported_says_why(backbone):
    model, right = make_model(backbone=backbone), EXPORTERS[backbone]
    with pytest.raises(NotFittedError):
        right(model)
    with pytest.raises(TypeError, match="got LogisticRegression"):
        right(LogisticRegression())
    model.fit(DATA.X, DATA.c)
    for wrong in set(EXPORTERS.values()) - {right}:
        with pytest.raises(ValueError, match=f"Use {right.__name__}"):
            wrong(model)


def test_a_step_that_needs_this_package_is_named():
    select = SelectFromModel(SupervisedClassifier())
    model = make_pipeline(select, SupervisedClassifier())
    with pytest.raises(ValueError, match="'selectfrommodel'.*SupervisedClassifier"):
        to_sklearn(model.fit(DATA.items, DATA.labels.ravel()))


def in_main(part, monkeypatch):
    """Make a function or a class look as if a script had defined it."""
    part.__module__, part.__qualname__ = "__main__", part.__name__
    monkeypatch.setattr(sys.modules["__main__"], part.__name__, part, raising=False)
    return part


@pytest.mark.parametrize("kind", ["main", "local", "lambda", "nested"])
def test_a_function_that_only_this_program_has_is_refused(kind, monkeypatch):
    def double(items, times=2):
        return times * items

    if kind in ("main", "nested"):
        in_main(double, monkeypatch)
    step = FunctionTransformer((lambda items: items) if kind == "lambda" else double)
    if kind == "nested":
        step = make_column_transformer((FunctionTransformer(partial(double)), [0, 1]))
    model = make_pipeline(Pairwise(step), make_model()).fit(DATA.X, DATA.c)
    with pytest.raises(ValueError, match="'pairwise'.*(double|lambda>) exists only"):
        to_sklearn(model)


def test_a_network_whose_class_only_this_program_has_is_refused(monkeypatch):
    class Mine(need_torch().nn.Linear):
        pass

    backbone = TorchModule(in_main(Mine, monkeypatch)(3, 1), **QUICK_NETWORK)
    model = make_model(backbone=backbone).fit(DATA.X, DATA.c)
    with pytest.raises(ValueError, match="Mine exists only in this program"):
        to_torch(model)


USERS_CODE = """
import torch

class Gated(torch.nn.Linear):
    def forward(self, items):
        scores = super().forward(items)
        return scores if items.sum() > 1e9 else scores.tanh()[:, 0]
"""
SERVE = """
import io, pickle, sys
sys.modules["skweak_pairs"] = sys.modules["skorch"] = None
import lightgbm, torch
found = []
for kind, saved, items in pickle.load(sys.stdin.buffer):
    if kind == "sklearn":
        found.append(pickle.loads(saved).predict_proba(items)[:, 1])
    elif kind == "lightgbm":
        found.append(lightgbm.Booster(model_str=saved).predict(items))
    else:
        module = torch.load(io.BytesIO(saved), weights_only=False)
        found.append(module(torch.tensor(items).float()).sigmoid().numpy())
pickle.dump(found, sys.stdout.buffer)
"""


def test_exports_are_served_where_this_package_cannot_be_imported(
    tmp_path, monkeypatch
):
    torch = need_torch()
    (tmp_path / "users_code.py").write_text(USERS_CODE)
    monkeypatch.syspath_prepend(tmp_path)
    from users_code import Gated

    frame, (images, labels) = untidy_table(DATA.items), draw_images(12, (8, 8, 3))
    encoder = make_column_transformer(
        (OneHotEncoder(), ["home town", "grade"]), remainder=SimpleImputer()
    )
    linear = make_pipeline(Pairwise(encoder), make_model("crcr"))
    trees = make_model("crcr", "trees")
    for model in (linear, trees):
        model.fit(Pairs(frame, INDEX), DATA.c)
    jobs = [
        ("sklearn", pickle.dumps(to_sklearn(linear)), frame),
        ("lightgbm", to_lightgbm(trees).model_to_string(), as_categories(frame)),
    ]
    expected = [model.predict_proba(frame)[:, 1] for model in (linear, trees)]
    own = TorchModule(Gated(3, 1), normalize=True, **QUICK_NETWORK)
    resnet = ResNet(max_epochs=1, early_stopping=False, precision="float32")
    for backbone, X, y in [
        (small_backbone("mlp"), 3 * DATA.X + 10, DATA.c),
        (own, 3 * DATA.X + 10, DATA.c),
        (resnet.set_params(device="cpu"), images, difference(labels)),
    ]:
        model, saved = make_model("crcr", backbone).fit(X, y), io.BytesIO()
        torch.save(to_torch(model), saved)
        jobs.append(("torch", saved.getvalue(), X[:, 0]))
        expected.append(model.predict_proba(X[:, 0])[:, 1])
    output = subprocess.check_output(
        [sys.executable, "-c", SERVE], input=pickle.dumps(jobs), cwd=tmp_path
    )
    for found, wanted in zip(pickle.loads(output), expected, strict=True):
        assert np.ptp(wanted) > 0.1
        assert_allclose(found, wanted, atol=1e-4)
