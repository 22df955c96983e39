"""The manual's ONNX recipes, run as they are printed."""

import numpy as np
import pandas as pd
import pytest
from manual import block
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from synthetic import (
    NEW_ITEMS,
    PRIOR,
    difference,
    draw,
    draw_images,
    make_model,
    small_backbone,
)

from skweak_pairs import Pairs, Pairwise

pytestmark = pytest.mark.filterwarnings("ignore")

CONVERTERS = {"linear": "skl2onnx", "trees": "onnxmltools", "mlp": "onnxscript"}
DATA = draw(500)


def with_codes_and_gaps(items):
    items = items.astype(np.float32)
    items[:, 0] = np.digitize(items[:, 0], np.linspace(-2, 2, 11)) * 5 % 12
    items[::9, 0] = items[::7, 1] = np.nan
    return items


def as_table(items):
    codes = np.nan_to_num(items[:, 0], nan=-1).astype(int)
    towns = pd.Categorical.from_codes(codes, list("abcdefghijkl"))
    return pd.DataFrame({"town": towns, "b": items[:, 1], "c": items[:, 2]})


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def serve(model, backbone, items):
    for name in ("onnxruntime", CONVERTERS[backbone]):
        pytest.importorskip(name, reason="needs the ONNX tools of docs/serving.rst")
    exec(block("serving", f"onnx-{backbone}"), {"model": model, "items": items[:2]})
    exec(block("serving", "onnx-run"), server := {"items": items})
    return expit(server["served"]) if backbone == "mlp" else server["served"][:, 1]


@pytest.mark.parametrize("backbone", CONVERTERS)
def test_onnxruntime_gives_the_classifiers_probabilities(backbone):
    model = make_model("crcr", small_backbone(backbone))
    train, items = (3 * x.astype(np.float32) + 9 for x in (DATA.items, NEW_ITEMS))
    given = items
    if backbone == "linear":
        model = make_pipeline(Pairwise(SimpleImputer()), model)
        items[::7, 1] = np.nan
    if backbone == "trees":
        items = with_codes_and_gaps(NEW_ITEMS)
        train, given = as_table(with_codes_and_gaps(DATA.items)), as_table(items)
    model.fit(Pairs(train, np.arange(1000).reshape(-1, 2)), DATA.c)
    expected = model.predict_proba(given)[:, 1]
    assert_allclose(serve(model, backbone, items), expected, atol=1e-4)


@pytest.mark.parametrize("backbone", ["linear", "trees"])
def test_a_model_of_images_is_served_flat_ones(backbone):
    X, labels = draw_images(100, (4, 4, 3))
    model = make_model("crcr", backbone, prior=0.5).fit(X, difference(labels))
    served = serve(model, backbone, X[:, 0].astype(np.float32))
    assert_allclose(served, model.predict_proba(X[:, 0])[:, 1], atol=1e-4)


@pytest.mark.parametrize("value", [0, 1], ids=["no tree", "one leaf"])
def test_trees_with_no_split_give_the_prior(value):
    X = np.full((500, 2, 3), value, np.float32)
    model = make_model(backbone="trees").fit(X, DATA.c)
    assert_allclose(serve(model, "trees", X[:5, 0]), PRIOR, atol=1e-4)
