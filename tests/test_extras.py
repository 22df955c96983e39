"""Optional dependencies load only when used, and a missing one names its extra."""

import subprocess
import sys

import pytest
from synthetic import draw, make_model

from skweak_pairs.backbones import MLP, BoostedTrees, ResNet, TorchModule
from skweak_pairs.inspection import ConfidenceFitDisplay

LINEAR_PATH = """
import pickle, sys
import numpy as np
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
import skweak_pairs as sp
from skweak_pairs import backbones, datasets, encoders, inspection, metrics, report

X = np.random.default_rng(0).normal(size=(200, 2, 1))
c = np.diff(1 / (1 + np.exp(-6 * X[:, :, 0]))).ravel()
for model in (sp.CRCRClassifier(), sp.ConfidenceMatchingClassifier()):
    model = make_pipeline(sp.Pairwise(StandardScaler()), model).fit(X, c)
    metrics.estimate_accuracy(pickle.loads(pickle.dumps(model)), X, c)
for backbone in (backbones.MLP(), backbones.ResNet(), backbones.BoostedTrees()):
    repr(clone(sp.CRCRClassifier(backbone=backbone)))
repr(clone(encoders.TextEncoder())), report.evaluate(model, X, c, cv=2)
extras = {"torch", "skorch", "lightgbm", "matplotlib", "transformers", "diskcache"}
print(sorted(extras & set(sys.modules)))
"""


def test_the_linear_path_imports_no_extra():
    assert subprocess.check_output([sys.executable, "-c", LINEAR_PATH]).strip() == b"[]"


@pytest.mark.parametrize(
    ("backbone", "module", "extra"),
    [
        (MLP(), "torch", "torch"),
        (ResNet(), "skorch", "torch"),
        (TorchModule(object), "torch", "torch"),
        (BoostedTrees(), "lightgbm", "trees"),
    ],
)
def test_a_backbone_names_its_missing_extra(monkeypatch, backbone, module, extra):
    data = draw(20)
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(ImportError, match=rf"skweak_pairs\[{extra}\]"):
        make_model(backbone=backbone).fit(data.X, data.c)


def test_the_display_names_its_missing_extra(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib.pyplot", None)
    with pytest.raises(ImportError, match=r"skweak_pairs\[plot\]"):
        ConfidenceFitDisplay(given=[0, 1], implied=[0, 1]).plot()
