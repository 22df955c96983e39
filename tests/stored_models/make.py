"""Store small fitted models and other objects, which every later release must load.

Run ``PYTHONPATH=.:tests python tests/stored_models/make.py`` for each new format or
case. It adds what the current format's folder lacks, and replaces nothing. Run it with
the oldest supported dependencies: pickles load forwards more reliably than backwards.
"""

import json
import pickle
from importlib.metadata import version
from pathlib import Path
from unittest.mock import patch

import numpy as np
from scipy.special import expit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from stored_objects import CASES

import skweak_pairs as sp
from skweak_pairs._saved import FORMAT_VERSION
from skweak_pairs.backbones import MLP, BoostedTrees, Kernel, ResNet, TorchModule

NETWORK = {"max_epochs": 5, "batch_size": 64, "learning_rate": 0.02, "device": "cpu"}
LIBRARIES = ["skweak_pairs", "scikit-learn", "numpy", "torch", "skorch", "lightgbm"]


def narrow_resnet(backbone, *shapes):
    """Build a ResNet of the real layers, but of a few kilobytes instead of 45 MB."""
    from torch import nn

    from skweak_pairs.backbones._networks.modules import ResidualBlock, ScoreHead

    blocks = ResidualBlock(3, 4, 2), ResidualBlock(4, 4, 1)
    return nn.Sequential(*blocks, nn.AdaptiveAvgPool2d(1), nn.Flatten(), ScoreHead(4))


def fitted_models():
    """Yield a name, the modules that it needs, a fitted model and items to score."""
    import pandas as pd
    import torch
    from own_losses import absolute, confdiff

    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 2, 3)).round(3)
    p = expit(X @ [6.0, -4.0, 0.0] - 4)
    c, s = p[:, 1] - p[:, 0], p.prod(axis=1) + (1 - p).prod(axis=1)
    items, seeded = X[:20, 0], {"prior": 0.3, "random_state": 0}

    yield "linear_crcr", [], sp.CRCRClassifier().fit(X, c), items
    yield "linear_confdiff", [], sp.ConfDiffClassifier().fit(X, c), items
    yield "linear_sconf", [], sp.SconfClassifier(**seeded).fit(X, s), items
    yield "linear_sd", [], sp.SDClassifier(**seeded).fit(X, s.round()), items
    yield "linear_pcomp", [], sp.PcompClassifier().fit(X, np.sign(c)), items
    labelled = sp.SupervisedClassifier().fit(X[:, 0], p[:, 0] > 0.5)
    yield "linear_supervised", [], labelled, items
    flipped = sp.ConfidenceMatchingClassifier(signal="similarity", prior=0.3)
    pipeline = make_pipeline(sp.Pairwise(StandardScaler()), flipped).fit(X, s)
    yield "linear_pipeline", [], sp.orient(pipeline, X[:, 0], p[:, 0] < 0.5), items

    def matching(backbone):
        return sp.ConfidenceMatchingClassifier(backbone=backbone, **seeded)

    ring = expit(4 * (X[..., :2] ** 2).sum(axis=2) - 10)
    kernel = matching(Kernel(n_components=30)).fit(X, ring[:, 1] - ring[:, 0])
    yield "kernel", [], kernel, items
    other = np.random.default_rng(1)
    wide = X[:60] @ other.normal(size=(3, 32)) + other.normal(size=(60, 2, 32))
    spectral = matching("linear").fit(wide := wide.round(2), c[:60])
    yield "linear_spectral", [], spectral, wide[:5, 0]

    written = sp.PairLossClassifier(confdiff, combine=absolute)
    yield "linear_own_loss", ["torch"], written.fit(X, c), items

    needs = ["torch", "skorch"]
    yield "mlp", needs, matching(MLP((8,), **NETWORK)).fit(X, c), items
    torch.manual_seed(0)
    own = TorchModule(torch.nn.Linear(3, 1), **NETWORK)
    yield "torch_module", needs, matching(own).fit(X, c), items
    images = rng.integers(100, size=(300, 2, 4, 4, 3)) + 150 * p[..., None, None, None]
    images = images.astype(np.uint8)
    with patch.object(ResNet, "_build", narrow_resnet):
        resnet = matching(ResNet(**NETWORK)).fit(images, c)
    yield "resnet", needs, resnet, images[:5, 0]

    table = pd.DataFrame(X.reshape(-1, 3), columns=["a", "b", "c"], copy=True)
    table["b"] = np.where(table["b"] > 0, "high", "low")
    table.loc[::7, "a"] = np.nan
    trees = matching(BoostedTrees(n_estimators=10, num_leaves=4))
    trees.fit(sp.Pairs(table, np.arange(600).reshape(-1, 2)), c)
    yield "trees", ["lightgbm", "pandas"], trees, table[:20]


def store(path, thing, record):
    if path.with_suffix(".pickle").exists():
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    record["made_with"] = {library: version(library) for library in LIBRARIES}
    path.with_suffix(".json").write_text(json.dumps(record) + "\n")
    path.with_suffix(".pickle").write_bytes(pickle.dumps(thing, protocol=5))


def main():
    folder = Path(__file__).with_name(f"format_{FORMAT_VERSION}")
    for name, needs, model, items in fitted_models():
        is_table = hasattr(items, "columns")
        record = {
            "needs": needs,
            "items": items.to_dict("list") if is_table else items.tolist(),
            "probabilities": model.predict_proba(items)[:, 1].tolist(),
            "predictions": model.predict(items).tolist(),
        }
        store(folder / name, model, record)
    for name, case in CASES.items():
        thing = case.make()
        answers = [np.asarray(answer).tolist() for answer in case.ask(thing)]
        store(folder / "objects" / name, thing, {"answers": answers})


if __name__ == "__main__":
    main()
