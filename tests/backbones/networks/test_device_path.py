"""The path that a GPU takes, on a simulated device."""

import gc
import pickle
from collections import Counter
from copy import copy
from dataclasses import dataclass

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from synthetic import (
    METHODS,
    NEW_ITEMS,
    QUICK_NETWORK,
    difference,
    draw,
    draw_images,
    make_model,
    need_torch,
    small_backbone,
)
from synthetic_classes import kinds

from skweak_pairs import PairLossClassifier, Pairs, SupervisedClassifier, objectives
from skweak_pairs.backbones import ResNet, TorchModule

torch = need_torch()
callbacks = pytest.importorskip("skorch.callbacks")
from own_losses import absolute, confdiff  # noqa: E402
from simulated_device import DEVICE, Remote, simulated_device  # noqa: E402

from skweak_pairs.backbones._networks import hardware  # noqa: E402
from skweak_pairs.backbones._networks.net import PairNet  # noqa: E402

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

DATA, KINDS = draw(80), kinds(n_items=80, n_pairs=120)
INDEX = np.arange(160).reshape(-1, 2)
RECURRING = np.random.default_rng(0).integers(40, size=(400, 2))
_P = DATA.p.ravel()[RECURRING]
_FEW_LABELS = np.where(np.arange(160) % 8, np.nan, DATA.labels.ravel())
# The method, its parameters, X and y.
CASES = {name: (name, {}, *DATA.given_to(name)) for name in METHODS} | {
    "own": ("own", {"combine": absolute, "prior": 0.3}, DATA.X, DATA.c),
    "sigmoid": ("confdiff", {"loss": "sigmoid"}, DATA.X, DATA.c),
    "batch": ("crcr", {"consistency": "batch"}, DATA.X, DATA.c),
    "labels": ("crcr", {}, Pairs(DATA.items, INDEX, labels=_FEW_LABELS), DATA.c),
    "by_item": ("crcr", {}, Pairs(DATA.items, RECURRING), difference(_P)),
    "worths": (
        "bradley_terry",
        {},
        Pairs(DATA.items, RECURRING),
        np.sign(difference(_P)),
    ),
    "classes": ("same_class", {"n_classes": 3}, KINDS.pairs, KINDS.same),
    "supervised": (None, {}, DATA.items, DATA.labels.ravel()),
    "supervised_classes": (None, {}, KINDS.items, KINDS.classes),
}


@dataclass
class Watch:
    """What crossed between the first step of an epoch and its last."""

    objectives: set
    n_steps: int = 0
    up: int = 0
    down: int = 0


def watch_steps(monkeypatch, crossings):
    watch, notify, step, before = Watch(set()), PairNet.notify, PairNet._step, {}

    def watched_notify(net, event, **given):
        notify(net, event, **given)
        if event == "on_epoch_begin":
            before.clear()
        elif event == "on_batch_begin" and not before:
            before.update(up=crossings["up"], down=crossings["down"])
        elif event == "on_batch_end":
            watch.up += crossings["up"] - before["up"]
            watch.down += crossings["down"] - before["down"]
            before.update(crossings)

    def watched_step(net, batches, *given):
        watch.n_steps += 1
        watch.objectives |= {type(term.objective) for term in net.problem.terms}
        # A new shuffle of the items is uploaded, as a new epoch's is.
        if hasattr(batches, "n_shuffles"):
            before["up"] = crossings["up"]
        return step(net, batches, *given)

    monkeypatch.setattr(PairNet, "notify", watched_notify)
    monkeypatch.setattr(PairNet, "_step", watched_step)
    return watch


def fit(case, device, **params):
    method, options, X, y = CASES[case]
    quick = {"max_epochs": 1, "batch_size": 32, "refit": False, "device": device}
    backbone = small_backbone("mlp", **quick | params)
    if method is None:
        return SupervisedClassifier(backbone=backbone, random_state=0).fit(X, y)
    if method == "own":
        shared = {"backbone": backbone, "random_state": 0}
        return PairLossClassifier(confdiff, **options | shared).fit(X, y)
    return make_model(method, backbone, **options).fit(X, y)


def fit_on_device(monkeypatch, case, **params):
    with simulated_device() as crossings, monkeypatch.context() as patches:
        watch = watch_steps(patches, crossings)
        return fit(case, DEVICE, **params), watch


@pytest.mark.parametrize("case", CASES)
def test_no_step_crosses_to_the_cpu_and_the_model_is_the_same(monkeypatch, case):
    model, watch = fit_on_device(monkeypatch, case)
    assert watch.n_steps > 1
    assert (watch.up, watch.down) == (0, 0)
    items = KINDS.items if "classes" in case else DATA.items
    with simulated_device():
        found = model.predict_proba(items)
    assert_allclose(found, fit(case, "cpu").predict_proba(items), atol=1e-4)


def test_those_cases_cover_every_objective(monkeypatch):
    watch = watch_steps(monkeypatch, Counter())
    for case in CASES:
        fit(case, "cpu")
    offered = [thing for thing in vars(objectives).values() if isinstance(thing, type)]
    concrete = {
        cls
        for cls in offered
        if issubclass(cls, objectives.Objective) and not cls.__abstractmethods__
    }
    assert concrete <= watch.objectives


@pytest.mark.parametrize(
    ("slip", "crossing"),
    [
        (lambda y: y.sum().item(), "down"),
        (lambda y: bool(y.sum() > 0), "down"),
        (lambda y: y.tolist(), "down"),
        (lambda y: y[y > 0], "down"),
        (lambda y: y + torch.tensor(1.0, device=y.device), "up"),
        (lambda y: y + torch.ones(len(y)), "mixes"),
        (lambda y: y[torch.arange(2)], "mixes"),
        (lambda y: y.double(), "float64"),
    ],
)
def test_a_slip_in_a_step_is_caught(monkeypatch, slip, crossing):
    gradient = objectives.MatchingLoss.gradient

    def slipping(self, scores, y, *others):
        if torch.is_tensor(y):
            slip(y)
        return gradient(self, scores, y, *others)

    monkeypatch.setattr(objectives.MatchingLoss, "gradient", slipping)
    if crossing in ("up", "down"):
        _, watch = fit_on_device(monkeypatch, "match_difference")
        assert getattr(watch, crossing) == watch.n_steps
    else:
        with pytest.raises(AssertionError, match=crossing):
            fit_on_device(monkeypatch, "match_difference")


def test_only_callbacks_that_watch_batches_make_a_step_wait(monkeypatch):
    given = [
        callbacks.LRScheduler("ExponentialLR", step_every="batch", gamma=0.9),
        callbacks.GradientNormClipping(1.0),
        callbacks.EarlyStopping(),
    ]
    assert fit_on_device(monkeypatch, "crcr", callbacks=given)[1].down == 0
    given = [
        callbacks.BatchScoring(
            lambda net, X, y: net.predict(X).mean(), target_extractor=len
        )
    ]
    assert fit_on_device(monkeypatch, "crcr", callbacks=given)[1].down > 0


@pytest.mark.parametrize("form", ["float64", "int64", "uint8", "sparse"])
def test_items_that_do_not_fit_go_a_batch_at_a_time(monkeypatch, form):
    items = 20 * DATA.items + (128 if form == "uint8" else 1e9 * (form != "sparse"))
    items = sparse.csr_array(items) if form == "sparse" else items.astype(form)
    model = make_model(backbone=small_backbone("mlp", max_epochs=1, refit=False))
    expected = model.fit(Pairs(items, INDEX), DATA.c).predict_proba(items)
    with simulated_device(free_bytes=100) as crossings:
        watch = watch_steps(monkeypatch, crossings)
        model.set_params(backbone__device=DEVICE).fit(Pairs(items, INDEX), DATA.c)
        assert_allclose(model.predict_proba(items), expected, atol=1e-5)
    assert (watch.up, watch.down) == (watch.n_steps - 1, 0)


def test_a_resnets_steps_stay_on_the_device(monkeypatch):
    X, labels = draw_images(4, (4, 4, 3))
    backbone = ResNet(max_epochs=1, batch_size=2, early_stopping=False, device=DEVICE)
    with simulated_device() as crossings:
        watch = watch_steps(monkeypatch, crossings)
        make_model("crcr", backbone).fit(X, difference(labels))
    assert (watch.n_steps, watch.up, watch.down) == (2, 0, 0)


def test_predictions_upload_the_module_once_unless_it_changes():
    model = fit("crcr", "cpu")
    model.backbone_.device, n_weights = DEVICE, len(list(model.module_.parameters()))

    def predict():
        with simulated_device() as crossings:
            return model.backbone_._scores(NEW_ITEMS[:1]), crossings["up"]

    (first, many), (second, few) = predict(), predict()
    assert many > n_weights > few == 1
    assert first == second
    assert len(pickle.loads(pickle.dumps(model)).module_) == len(model.module_)
    with torch.no_grad():
        model.module_[-1].bias += 1
    assert_allclose(predict()[0], first + 1, atol=1e-6)
    model.module_[-1].bias.data += 1  # which torch does not count as an edit
    assert_allclose(predict()[0], first + 2, atol=1e-6)
    gc.collect()
    n_kept = len(hardware._UPLOADED)
    del model.backbone_
    assert len(hardware._UPLOADED) == n_kept - 1


def with_head(body, scale):
    return torch.nn.Sequential(body, torch.nn.Linear(len(scale), 1))


@pytest.mark.parametrize("given_as", ["module", "module_params"])
def test_a_module_given_on_the_device_is_saved_once_and_on_the_cpu(given_as):
    with simulated_device():
        body = torch.nn.Linear(3, 4).to(DEVICE)
        parts = {"body": body, "scale": torch.ones(4, device=DEVICE)}
        given = (with_head(**parts),) if given_as == "module" else (with_head, parts)
        quick = QUICK_NETWORK | {"device": DEVICE, "max_epochs": 1}
        model = make_model(backbone=TorchModule(*given, **quick)).fit(DATA.X, DATA.c)
        expected, saved = model.predict_proba(NEW_ITEMS), pickle.dumps(model)
        assert copy(model.backbone).module is given[0]
    assert isinstance(body.weight, Remote)
    loaded = pickle.loads(saved)
    assert loaded.backbone.module is loaded.backbone_.module
    assert_allclose(loaded.predict_proba(NEW_ITEMS), expected, atol=1e-6)
