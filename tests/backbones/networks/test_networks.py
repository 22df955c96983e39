"""Training a network: stopping, callbacks, a user's module and the hardware."""

import pickle

import numpy as np
import published
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from synthetic import (
    NEW_ITEMS,
    PRIOR,
    QUICK_NETWORK,
    agreement,
    draw,
    make_model,
    need_torch,
    small_backbone,
)

from skweak_pairs.backbones import TorchModule

torch = need_torch()
nn = torch.nn
callbacks = pytest.importorskip("skorch.callbacks")
from skweak_pairs.backbones._networks import hardware  # noqa: E402

DATA = draw(300)
NOISY = DATA.c + np.random.default_rng(0).normal(0, 0.5, 300)


def fit(y=DATA.c, **params):
    return make_model(backbone=small_backbone("mlp", **params)).fit(DATA.X, y)


def own(module, *arguments, **params):
    return make_model(
        backbone=TorchModule(module, *arguments, **QUICK_NETWORK | params)
    )


def scores(model):
    return model.decision_function(NEW_ITEMS)


class Shallow(nn.Sequential):
    def __init__(self, width=8, n_outputs=1):
        super().__init__(nn.Linear(3, width), nn.ReLU(), nn.Linear(width, n_outputs))


def test_early_stopping_restores_the_best_weights():
    params = {"hidden_layer_sizes": (64, 64), "patience": 4, "validation_fraction": 0.3}
    params["refit"] = False
    model = fit(NOISY, max_epochs=100, **params)
    losses, best = model.history_[:, "valid_loss"], model.backbone_.best_epoch_
    assert best == np.argmin(losses) + 1 < model.n_iter_ < 100
    assert model.backbone_.validation_loss_ == min(losses)
    assert_array_equal(scores(model), scores(fit(NOISY, max_epochs=best, **params)))


def test_many_pairs_are_not_trained_on_for_slight_gains():
    many = draw(16_000)

    def losses(patience):
        params = {"max_epochs": 30, "batch_size": 256, "learning_rate": 0.005}
        backbone = small_backbone("mlp", patience=patience, **params)
        model = make_model(backbone=backbone).fit(many.X, many.c)
        return model.history_[:, "valid_loss"]

    automatic, fixed = losses("auto"), losses(5)
    assert len(automatic) < len(fixed)
    assert min(automatic[:-5]) - min(automatic) < 0.003


class Counting(Shallow):
    """Counts the items that it has been trained on."""

    def __init__(self):
        super().__init__()
        self.register_buffer("n_seen", torch.tensor(0))

    def forward(self, items):
        self.n_seen += len(items) * self.training
        return super().forward(items)


@pytest.mark.parametrize(
    ("method", "params", "n_pairs"),
    [
        ("match_difference", {}, 300),
        ("match_difference", {"refit": False}, 270),
        ("match_difference", {"callbacks": [callbacks.EpochTimer()]}, 270),
        ("confdiff", {}, 270),
        ("confdiff", {"refit": True}, 300),
    ],
)
def test_a_refit_runs_the_best_number_of_epochs_on_every_pair(method, params, n_pairs):
    backbone = TorchModule(Counting, **QUICK_NETWORK | params)
    model = make_model(method, backbone).fit(DATA.X, NOISY)
    assert model.module_.n_seen == 2 * n_pairs * model.backbone_.best_epoch_
    assert agreement(model) > 0.85


def test_wide_layers_train_like_plain_ones():
    layer = small_backbone("mlp", hidden_layer_sizes=(300,))._build((300,), 1)[1]
    items = torch.randn(200, 300, generator=torch.Generator().manual_seed(0))
    layer.train()(items).square().sum().backward()
    expected = 2 * (items @ layer.weight.T).T @ items
    assert_allclose(layer.weight.grad, expected.detach(), atol=1e-3)


def test_without_early_stopping_every_epoch_runs_on_every_pair():
    model = fit(early_stopping=False, max_epochs=3)
    assert model.n_iter_ == model.backbone_.best_epoch_ == 3
    assert sum(model.history_[-1, "batches", :, "train_batch_size"]) == 300


def test_training_is_adam_on_the_published_risk():
    start = Shallow()
    settings = {"early_stopping": False, "batch_size": 300, "weight_decay": 0.01}
    backbone = TorchModule(start, **QUICK_NETWORK | settings)
    model = make_model("sconf", backbone, calibrate=False).fit(DATA.X, DATA.s)

    X, s = torch.tensor(DATA.X).float(), torch.tensor(DATA.s).float()[:, None]
    adam = torch.optim.Adam(start.parameters(), lr=0.02, weight_decay=0.01)
    for epoch in range(8):
        g = start(X)[..., 0]
        partials = published.sconf_partials(g.detach().numpy(), DATA.s, PRIOR)
        expected = published.corrected(partials, 1)
        assert model.history_[epoch, "train_loss"] == pytest.approx(expected, abs=1e-4)
        positive = ((s - (1 - PRIOR)) * nn.functional.softplus(-g)).mean()
        negative = ((PRIOR - s) * nn.functional.softplus(g)).mean()
        adam.zero_grad()
        ((positive.abs() + negative.abs()) / abs(2 * PRIOR - 1)).backward()
        adam.step()
    expected = start(torch.tensor(NEW_ITEMS).float()).detach().ravel()
    assert_allclose(scores(model), expected, atol=1e-4)


@pytest.mark.parametrize(
    "arguments",
    [
        (Shallow, {"width": 16}),
        (lambda: nn.Sequential(Shallow(), nn.Flatten(0)),),
        (
            lambda: nn.Sequential(
                nn.LazyLinear(8), nn.LazyBatchNorm1d(), nn.LazyLinear(1)
            ),
        ),
        (lambda: Shallow().double(),),
    ],
)
def test_any_module_with_one_score_an_item_learns(arguments):
    assert agreement(own(*arguments, max_epochs=20).fit(DATA.X, DATA.c)) > 0.85


def test_an_instance_is_fine_tuned_in_a_copy_and_frozen_layers_stay():
    module = Shallow()
    module[0].requires_grad_(False)
    before = module[2].weight.clone()
    trained = own(module).fit(DATA.X, DATA.c).module_
    assert torch.equal(module[2].weight, before)
    assert torch.equal(trained[0].weight, module[0].weight)
    assert not torch.equal(trained[2].weight, before)


@pytest.mark.parametrize("prior", [PRIOR, "auto"])
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_saved_model_holds_the_users_module_and_one_trained_copy(prior):
    module = Shallow(width=20_000)
    model = own(module, max_epochs=1).set_params(prior=prior).fit(DATA.X, DATA.c)
    assert model.backbone.module is module
    assert 2 < len(pickle.dumps(model)) / len(pickle.dumps(module)) < 2.1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((Shallow, {"n_outputs": 2}), "one score for each item"),
        ((Shallow(), {"width": 2}), "module_params"),
        (("resnet",), "torch.nn.Module"),
        ((lambda: "resnet",), "torch.nn.Module"),
        ((Shallow().requires_grad_(False),), "frozen|no parameter"),
    ],
)
def test_an_unsuitable_module_is_explained(arguments, message):
    with pytest.raises((ValueError, TypeError), match=message):
        own(*arguments).fit(DATA.X, DATA.c)


def test_an_item_scores_the_same_alone_and_after_the_module_was_used():
    model = fit()
    expected = scores(model)
    model.module_.train()
    assert_allclose(model.decision_function(NEW_ITEMS[:1]), expected[:1], atol=1e-5)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
def test_fit_works_where_the_caller_has_turned_gradients_off(mode):
    with mode():
        model = fit()
    assert_array_equal(scores(model), scores(fit()))


def test_a_default_dtype_of_float64_is_harmless():
    torch.set_default_dtype(torch.float64)
    try:
        assert agreement(fit()) > 0.85
    finally:
        torch.set_default_dtype(torch.float32)


def test_bfloat16_trains_float32_weights():
    model = fit(precision="bfloat16")
    assert {weight.dtype for weight in model.module_.parameters()} == {torch.float32}
    assert 0 < np.abs(scores(model) - scores(fit())).mean() < 0.5


@pytest.mark.parametrize("precision", ["float32", "bfloat16"])
def test_a_callers_autocast_changes_nothing(precision):
    expected = scores(fit(precision=precision))
    with torch.autocast("cpu", torch.bfloat16):
        assert_array_equal(scores(fit(precision=precision)), expected)


class Recurrent(nn.GRU):
    def forward(self, items):
        assert not torch.is_autocast_enabled("cpu")
        return super().forward(items[:, None])[0][:, 0]


def test_recurrent_layers_never_train_under_autocast(monkeypatch):
    native = {"avx512_bf16": True}
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: native, raising=False)
    model = own(lambda: nn.Sequential(Recurrent(3, 8), nn.Linear(8, 1)))
    model.set_params(backbone__precision="auto").fit(DATA.X, DATA.c)
    assert agreement(model) > 0.85
    with pytest.warns(UserWarning, match="recurrent layers.*float32"):
        model.set_params(backbone__precision="bfloat16").fit(DATA.X, DATA.c)


class Versioned(Shallow):
    """Has a state that is no tensor, and that changes in place."""

    def __init__(self):
        super().__init__()
        self.notes = {"steps": 0}

    def forward(self, items):
        self.notes["steps"] += self.training
        return super().forward(items)

    def get_extra_state(self):
        return self.notes

    def set_extra_state(self, state):
        self.notes = state


def test_extra_state_is_that_of_the_best_epoch():
    params = {"refit": False, "patience": 3, "max_epochs": 60, "learning_rate": 0.2}
    model = own(Versioned, **params).fit(DATA.X, NOISY)
    best, n_steps = model.backbone_.best_epoch_, model.history_[0, "train_batch_count"]
    assert best < model.n_iter_
    assert model.module_.notes == {"steps": best * n_steps}


@pytest.fixture
def graphs(monkeypatch):
    """List the graphs that torch traces, and the ones that then run."""
    # Tracing is what can break; generating machine code takes a minute.
    traced, ran, compile = [], [], torch.compile

    def run_as_traced(graph, inputs):
        traced.append(graph)
        return lambda *given: ran.append(graph) or graph.forward(*given)

    def traced_only(module, mode, **options):
        return compile(module, backend=run_as_traced, **options)

    monkeypatch.setattr(torch, "compile", traced_only)
    torch.compiler.reset()
    hardware._compiled.cache_clear()
    yield traced, ran
    hardware._compiled.cache_clear()


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_every_candidate_of_a_search_is_compiled_and_only_once(graphs):
    traced, ran = graphs
    quick = {"compile": True, "max_epochs": 2, "early_stopping": False}
    # torch stops at eight compilations of one piece of code.
    for width, size in [*((width, 64) for width in range(4, 12)), (5, 70), (4, 64)]:
        ran.clear()
        fit(hidden_layer_sizes=(width,), batch_size=size, **quick)
        assert len(ran) == 2 * (300 // size)
    assert len(traced) == 9


def test_compile_changes_neither_the_result_nor_what_is_stored(graphs):
    model = pickle.loads(pickle.dumps(fit(compile=True)))
    assert graphs[1]
    assert type(model.module_) is nn.Sequential
    assert_allclose(scores(model), scores(fit()), atol=1e-4)


class Greedy(Shallow):
    def forward(self, items):
        if self.training or len(items) > 100:
            raise torch.cuda.OutOfMemoryError("CUDA out of memory")
        return super().forward(items)


def test_running_out_of_memory_names_batch_size():
    with pytest.raises(torch.cuda.OutOfMemoryError, match="batch_size=64.*Lower"):
        own(Greedy).fit(DATA.X, DATA.c)


@pytest.mark.parametrize("device", ["cuda:99", 99, np.int64(99), 0, "cuda"])
def test_a_model_that_names_an_absent_device_predicts_on_what_there_is(device):
    model = fit()
    expected = scores(model)
    model.backbone_.device = device
    assert_allclose(scores(model), expected, atol=1e-3)


@pytest.mark.parametrize("device", ["cuda", 0])
def test_a_gpu_that_is_listed_but_unusable_is_absent(device, monkeypatch):
    model = fit()
    expected = scores(model)
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    model.backbone_.device = device
    assert_allclose(scores(model), expected)
    with pytest.raises(ValueError, match="finds no such device"):
        fit(device=device)
