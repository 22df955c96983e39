"""Synthetic pairs with known posteriors, and small models to fit to them."""

import warnings
from copy import deepcopy
from dataclasses import dataclass
from functools import cache, partial

import numpy as np
import pytest
from scipy.special import expit
from scipy.stats import norm

from skweak_pairs import (
    BradleyTerryClassifier,
    ConfDiffClassifier,
    ConfidenceMatchingClassifier,
    CRCRClassifier,
    PcompClassifier,
    SameClassClassifier,
    SconfClassifier,
    SDClassifier,
)
from skweak_pairs.backbones import MLP, BoostedTrees, Kernel, Linear

PRIOR = 0.3
DIRECTION = np.array([0.8, -0.6, 0.0])

METHODS = {
    "sconf": SconfClassifier,
    "confdiff": ConfDiffClassifier,
    "crcr": CRCRClassifier,
    "sd": SDClassifier,
    "pcomp": PcompClassifier,
    "pcomp_teacher": partial(PcompClassifier, teacher=True),
    "bradley_terry": BradleyTerryClassifier,
    "match_difference": ConfidenceMatchingClassifier,
    "match_similarity": partial(ConfidenceMatchingClassifier, signal="similarity"),
    "match_both": partial(ConfidenceMatchingClassifier, signal="both"),
    "same_class": partial(SameClassClassifier, n_classes=2),
}
SIMILARITIES = ["sconf", "sd", "match_similarity", "same_class"]
BACKBONES = ["linear", "mlp", "trees", "kernel"]
# The others differ from one of these only in the main term's formula.
FAMILIES = ["match_difference", "crcr", "sd", "bradley_terry", "same_class"]
SOME_MODELS = [
    (method, backbone)
    for method in METHODS
    for backbone in BACKBONES
    if backbone == "linear" or method in FAMILIES
]


def posterior(items, prior=PRIOR, sharpness=8.0):
    """For standard normal items, a logistic posterior whose mean is about `prior`."""
    offset = norm.ppf(prior) * np.hypot(sharpness, 1.7)
    return expit(sharpness * (items @ DIRECTION) + offset)


def difference(p):
    return p[:, 1] - p[:, 0]


def similarity(p):
    return p.prod(axis=1) + (1 - p).prod(axis=1)


@dataclass
class Sample:
    X: np.ndarray  # (n_pairs, 2, n_features)
    p: np.ndarray  # (n_pairs, 2)
    labels: np.ndarray  # (n_pairs, 2)

    @property
    def c(self):
        return difference(self.p)

    @property
    def s(self):
        return similarity(self.p)

    @property
    def items(self):
        return self.X.reshape(-1, self.X.shape[-1])

    def given_to(self, method):
        """Give the (X, y) that a method of `METHODS` is meant for."""
        if method.startswith("pcomp"):
            X = self.X[self.labels[:, 1] >= self.labels[:, 0]]
            return X, np.ones(len(X))
        if method == "bradley_terry":
            return self.X, np.sign(self.c)
        if method == "sd":
            return self.X, 1.0 * (self.labels[:, 0] == self.labels[:, 1])
        if method == "match_both":
            return self.X, np.column_stack([self.s, self.c])
        return self.X, self.s if method in SIMILARITIES else self.c


def draw(n_pairs=400, prior=PRIOR, seed=0, sharpness=8.0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_pairs, 2, len(DIRECTION)))
    p = posterior(X, prior, sharpness)
    return Sample(X, p, (rng.random(p.shape) < p).astype(int))


NEW_ITEMS = draw(1000, seed=99).items


def agreement(model, prior=PRIOR):
    """Give the share of new items on which a model follows the Bayes rule."""
    return np.mean(model.predict(NEW_ITEMS) == (posterior(NEW_ITEMS, prior) > 0.5))


def draw_images(n_pairs, shape, seed=0):
    """Give uint8 pairs in which the bright images are positive, and their classes."""
    rng = np.random.default_rng(seed)
    labels = rng.integers(2, size=(n_pairs, 2))
    noise = rng.integers(150, size=(n_pairs, 2, *shape))
    brightness = 100 * labels.reshape(n_pairs, 2, *[1] * len(shape))
    return (noise + brightness).astype(np.uint8), labels


def need_torch():
    pytest.importorskip("skorch")
    return pytest.importorskip("torch")


QUICK_NETWORK = {
    "max_epochs": 8,
    "batch_size": 64,
    "learning_rate": 0.02,
    "device": "cpu",
    "precision": "float32",
}


def small_backbone(name, **params):
    """Give a quick backbone, or skip the test if its extra is missing."""
    if name == "mlp":
        need_torch()
        return MLP(**{"hidden_layer_sizes": (16,)} | QUICK_NETWORK | params)
    if name == "trees":
        pytest.importorskip("lightgbm")
        return BoostedTrees(**{"num_leaves": 8} | params)
    if name == "kernel":
        return Kernel(**{"n_components": 40, "gamma": 0.5} | params)
    return Linear(**{"l2": 1e-4} | params)


def default_model(method, prior, **params):
    """Give a model that knows the prior, if it takes one."""
    known = {} if method == "same_class" else {"prior": prior}
    return METHODS[method](**known | params)


def make_model(method="match_difference", backbone="linear", **params):
    """Give a quick, seeded model that knows the prior."""
    if isinstance(backbone, str):
        backbone = small_backbone(backbone)
    defaults = {"prior": PRIOR, "backbone": backbone, "random_state": 0}
    return default_model(method, **defaults | params)


GRID_DATA = draw(1000)


def fitted(method, backbone):
    """Give a test its own copy of a model that is fitted once, with no warning."""
    return deepcopy(_fitted(method, backbone))


@cache
def _fitted(method, backbone):
    # The linear models search for their penalty, as users' do.
    model = make_model(method, Linear() if backbone == "linear" else backbone)
    with warnings.catch_warnings(action="error", category=UserWarning):
        return model.fit(*GRID_DATA.given_to(method))
