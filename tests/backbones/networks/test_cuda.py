"""Training and predicting on a GPU. These skip where there is none."""

import os
import pickle
import subprocess
import sys

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from synthetic import (
    METHODS,
    NEW_ITEMS,
    QUICK_NETWORK,
    agreement,
    difference,
    draw,
    draw_images,
    make_model,
    need_torch,
    small_backbone,
)

from skweak_pairs import Pairs
from skweak_pairs.backbones import ResNet, TorchModule
from skweak_pairs.export import to_torch

torch = need_torch()

pytestmark = pytest.mark.skipif(
    not torch.cuda.is_available(), reason="needs a CUDA GPU"
)

DATA = draw(1000)


def on_gpu(method="match_difference", **params):
    return make_model(method, small_backbone("mlp", **{"device": "cuda"} | params))


@pytest.mark.parametrize("precision", ["auto", "float32"])
@pytest.mark.parametrize("method", METHODS)
def test_every_method_learns(method, precision):
    model = on_gpu(method, precision=precision).fit(*DATA.given_to(method))
    assert agreement(model) > 0.85


def test_auto_trains_on_the_gpu_and_keeps_the_weights_on_the_cpu():
    devices = set()

    def module():
        layer = torch.nn.Linear(3, 1)
        layer.register_forward_pre_hook(lambda _, x: devices.add(x[0].device.type))
        return layer

    model = make_model(backbone=TorchModule(module, max_epochs=1)).fit(DATA.X, DATA.c)
    assert devices == {"cuda"}
    assert model.module_.weight.device.type == "cpu"


def test_the_gpu_and_the_cpu_train_the_same_model():
    gpu, cpu = (on_gpu(device=name).fit(DATA.X, DATA.c) for name in ("cuda", "cpu"))
    assert_allclose(
        gpu.predict_proba(NEW_ITEMS), cpu.predict_proba(NEW_ITEMS), atol=0.02
    )


def test_a_seed_repeats_the_fit_and_the_global_generator_stays():
    def with_dropout():
        layers = torch.nn.Linear(3, 16), torch.nn.Dropout(), torch.nn.Linear(16, 1)
        return torch.nn.Sequential(*layers)

    backbone = TorchModule(with_dropout, **QUICK_NETWORK | {"device": "cuda"})
    model, state = make_model(backbone=backbone), torch.cuda.get_rng_state()
    first = model.fit(DATA.X, DATA.c).decision_function(NEW_ITEMS)
    assert torch.equal(torch.cuda.get_rng_state(), state)
    torch.rand(1, device="cuda")
    assert_allclose(model.fit(DATA.X, DATA.c).decision_function(NEW_ITEMS), first)


def test_resident_and_pinned_items_train_the_same_model(monkeypatch):
    X, labels = draw_images(200, (6, 6, 3))
    pinned, pin = [], torch.Tensor.pin_memory
    monkeypatch.setattr(
        torch.Tensor,
        "pin_memory",
        lambda batch: pinned.append(batch.dtype) or pin(batch),
    )

    def fit():
        pinned.clear()
        model = on_gpu(early_stopping=False).set_params(prior=0.5)
        return model.fit(X, difference(labels)), len(pinned)

    resident, few = fit()
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device=None: (1000, 1000))
    streamed, many = fit()
    assert few < QUICK_NETWORK["max_epochs"] < many
    assert set(pinned) == {torch.uint8}
    assert_allclose(streamed.predict_proba(X[:, 0]), resident.predict_proba(X[:, 0]))


def test_sparse_items_are_streamed():
    pairs = Pairs(sparse.csr_array(DATA.items), np.arange(2000).reshape(-1, 2))
    assert agreement(on_gpu().fit(pairs, DATA.c)) > 0.85


@pytest.mark.parametrize("depth", [18, 34])
def test_resnets_learn_in_mixed_precision(depth):
    X, labels = draw_images(400, (16, 16, 3))
    model = make_model("crcr", ResNet(depth, max_epochs=12, batch_size=32), prior=0.5)
    assert model.fit(X, difference(labels)).score(X[:, 0], labels[:, 0]) > 0.9


@pytest.mark.parametrize("method", ["crcr", "pcomp_teacher"])
def test_compiled_training_learns(method):
    assert agreement(on_gpu(method, compile=True).fit(*DATA.given_to(method))) > 0.85


@pytest.mark.parametrize("method", METHODS)
def test_no_step_waits_for_the_gpu(monkeypatch, method):
    from skweak_pairs.backbones._networks.net import PairNet

    step, n_watched = PairNet._step, []

    def never_waiting(net, *given):
        # The first step makes Adam's state.
        torch.cuda.set_sync_debug_mode("error" if net.n_steps else "default")
        n_watched.append(net.n_steps)
        try:
            return step(net, *given)
        finally:
            torch.cuda.set_sync_debug_mode("default")

    monkeypatch.setattr(PairNet, "_step", never_waiting)
    on_gpu(method, max_epochs=2, precision="auto").fit(*DATA.given_to(method))
    assert max(n_watched) > 10


def test_a_callers_autocast_changes_nothing():
    def scores():
        return on_gpu(precision="auto").fit(DATA.X, DATA.c).decision_function(NEW_ITEMS)

    expected = scores()
    with torch.autocast("cuda", torch.float16):
        assert_allclose(scores(), expected, atol=1e-4)


class Recurrent(torch.nn.GRU):
    def forward(self, items):
        states = super().forward(items[:, None])[0]
        assert states.dtype == torch.float32
        return states[:, 0]


def test_recurrent_layers_train_in_float32():
    module = torch.nn.Sequential(Recurrent(3, 8), torch.nn.Linear(8, 1))
    backbone = TorchModule(module, max_epochs=8, learning_rate=0.05, device="cuda")
    assert agreement(make_model(backbone=backbone).fit(DATA.X, DATA.c)) > 0.85


def test_the_export_is_the_model_on_either_device():
    model = on_gpu("crcr").fit(DATA.X, DATA.c)
    for device in ("cpu", "cuda"):
        items = torch.tensor(NEW_ITEMS, dtype=torch.float32, device=device)
        found = to_torch(model).to(device)(items).sigmoid().cpu()
        assert_allclose(found, model.predict_proba(NEW_ITEMS)[:, 1], atol=1e-4)


LOAD = """
import pickle, sys, numpy, torch
assert not torch.cuda.is_available()
model, items, expected = pickle.load(sys.stdin.buffer)
numpy.testing.assert_allclose(model.predict_proba(items), expected, atol=1e-3)
"""


@pytest.mark.parametrize("device", ["auto", "cuda"])
def test_a_model_loads_where_there_is_no_gpu(device):
    module = torch.nn.Linear(3, 1).to("cuda")
    backbone = TorchModule(module, **QUICK_NETWORK | {"device": device})
    model = make_model(backbone=backbone).fit(DATA.X, DATA.c)
    subprocess.run(
        [sys.executable, "-c", LOAD],
        input=pickle.dumps((model, NEW_ITEMS, model.predict_proba(NEW_ITEMS))),
        env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
        check=True,
    )


class Enormous(torch.nn.Linear):
    def forward(self, items):
        # More than any device has, so the request fails without taking anything.
        return super().forward(items) + items.new_empty(2**40).sum()


def test_running_out_of_memory_names_batch_size():
    backbone = TorchModule(Enormous(3, 1), batch_size=77)
    with pytest.raises(torch.cuda.OutOfMemoryError, match="batch_size=77"):
        make_model(backbone=backbone).fit(DATA.X, DATA.c)
