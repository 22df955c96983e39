"""Faults that users of similar libraries have reported."""

import os
import random
from concurrent.futures import ThreadPoolExecutor
from copy import deepcopy

import numpy as np
import pytest
from numpy.testing import assert_array_equal, assert_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from synthetic import (
    BACKBONES,
    METHODS,
    NEW_ITEMS,
    QUICK_NETWORK,
    draw,
    make_model,
    need_torch,
    small_backbone,
)

from skweak_pairs import Pairs, SupervisedClassifier
from skweak_pairs.backbones import TorchModule
from skweak_pairs.objectives import MatchingLoss

DATA = draw(200)
INDEX = np.arange(400).reshape(-1, 2)
COLUMNS = ["a", "b", "c"]

each_backbone = pytest.mark.parametrize("backbone", BACKBONES)


def scores(model):
    return model.decision_function(NEW_ITEMS)


def with_dropout():
    nn = need_torch().nn
    return nn.Sequential(nn.Linear(3, 8), nn.Dropout(), nn.ReLU(), nn.Linear(8, 1))


def random_backbone(name):
    if name == "dropout":
        need_torch()
        return TorchModule(with_dropout, **QUICK_NETWORK)
    return small_backbone(name, **({"subsample": 0.7} if name == "trees" else {}))


@each_backbone
@pytest.mark.parametrize("labels", ["shuffled", "offset", "repeated"])
def test_a_pandas_index_never_realigns_anything(backbone, labels):
    pd = pytest.importorskip("pandas")
    rng, weights = np.random.default_rng(0), 1 + np.arange(200) % 3

    def index(n):
        kinds = {"shuffled": rng.permutation(n), "offset": np.arange(n) + 50}
        return kinds.get(labels, np.zeros(n, int))

    items = pd.DataFrame(DATA.items, index(400), COLUMNS)
    pairs = Pairs(items, pd.DataFrame(INDEX, index(200)))
    y = pd.Series(DATA.c, index(200))
    model = make_model(backbone=backbone).fit(pairs, y, pd.Series(weights, index(200)))
    plain = make_model(backbone=backbone).fit(DATA.X, DATA.c, weights)
    assert_array_equal(model.predict(items), plain.predict(DATA.items))
    assert model.score(pairs[50:], y.iloc[50:]) == plain.score(DATA.X[50:], DATA.c[50:])


@each_backbone
@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_reordered_or_missing_columns_are_noticed(backbone, library):
    frame = pytest.importorskip(library).DataFrame
    items = frame(dict(zip(COLUMNS, DATA.items.T, strict=True)))
    model = make_model(backbone=backbone).fit(Pairs(items, INDEX), DATA.c)
    with pytest.raises(ValueError, match="same order"):
        model.predict(items[COLUMNS[::-1]])
    with pytest.raises(ValueError, match="same order"):
        model.score(Pairs(items[COLUMNS[::-1]], INDEX), DATA.c)
    with pytest.raises(ValueError, match="missing"):
        model.predict(items[COLUMNS[:2]])
    with pytest.warns(UserWarning, match="feature names"):
        model.predict(DATA.items)
    assert not hasattr(model.fit(DATA.X, DATA.c), "feature_names_in_")


def test_reordered_columns_that_are_numbered_are_noticed():
    items = pytest.importorskip("pandas").DataFrame(DATA.items)
    model = make_model().fit(Pairs(items, INDEX), DATA.c)
    with pytest.raises(ValueError, match="same order"):
        model.predict(items[[2, 1, 0]])
    assert_array_equal(model.predict(items), model.predict(DATA.items))


@pytest.mark.parametrize("backbone", [*BACKBONES, "instance"])
def test_a_second_fit_starts_afresh_and_clones_share_nothing(backbone):
    if backbone == "instance":
        backbone = TorchModule(with_dropout(), **QUICK_NETWORK)
    model = make_model(backbone=backbone).fit(DATA.X, DATA.c)
    expected = scores(model)
    twin = clone(model).fit(DATA.X, -DATA.c)
    assert_array_equal(scores(model), expected)
    assert_array_equal(scores(twin.fit(DATA.X, DATA.c)), expected)
    assert not [name for name in vars(model.backbone) if name.endswith("_")]


@pytest.mark.parametrize("batch_size", [1, 16])
def test_a_last_batch_of_one_does_not_break_batch_norm(batch_size):
    backbone = small_backbone(
        "mlp", batch_size=batch_size, early_stopping=False, max_epochs=1
    )
    model = make_model("crcr", backbone).fit(DATA.X[:33], DATA.c[:33])
    assert sum(model.history_[0, "batches", :, "train_batch_size"]) == 33
    labelled = SupervisedClassifier(backbone=backbone.set_params(batch_size=16))
    assert (
        labelled.fit(DATA.items[:33], np.arange(33) % 2).predict([[0, 0, 0]]).size == 1
    )


@pytest.mark.parametrize("backbone", ["mlp", "dropout", "trees"])
@pytest.mark.parametrize("seeded", [int, np.random.RandomState, np.random.default_rng])
def test_random_state_decides_the_model(backbone, seeded):
    def fit(seed):
        model = make_model("crcr", random_backbone(backbone), random_state=seeded(seed))
        return scores(model.fit(DATA.X, DATA.c))

    first = fit(1)
    assert_array_equal(fit(1), first)
    assert not np.array_equal(fit(2), first)


def global_state(backbone):
    state = [random.getstate(), np.random.get_state(), np.geterr()]  # noqa: NPY002
    state.append(dict(os.environ))
    if backbone in ("mlp", "dropout"):
        torch = need_torch()
        state += [
            torch.get_rng_state().numpy(),
            torch.get_num_threads(),
            torch.get_default_dtype(),
            torch.is_grad_enabled(),
            torch.get_float32_matmul_precision(),
            torch.are_deterministic_algorithms_enabled(),
            torch.backends.cudnn.benchmark,
            torch.backends.cudnn.deterministic,
            (torch.tensor(1e-30) * 1e-10).item(),  # zero if denormals are flushed
        ]
    return state


@pytest.mark.parametrize("backbone", [*BACKBONES, "dropout"])
@pytest.mark.parametrize("random_state", [None, 0])
def test_global_state_stays_and_no_file_is_written(
    backbone, random_state, tmp_path, monkeypatch
):
    model = make_model("crcr", random_backbone(backbone), random_state=random_state)
    # The first fit imports libraries, which set variables of their own.
    model.set_params(prior="auto").fit(DATA.X, DATA.c)
    monkeypatch.chdir(tmp_path)
    before = global_state(backbone)
    model.fit(DATA.X, DATA.c).predict(NEW_ITEMS)
    assert_equal(global_state(backbone), before)
    assert not list(tmp_path.iterdir())


def test_fits_in_threads_agree_and_leave_the_global_generator_alone():
    def fit(seed):
        return scores(make_model(backbone="mlp", random_state=seed).fit(DATA.X, DATA.c))

    torch = need_torch()
    expected, before = [fit(seed) for seed in range(6)], torch.get_rng_state()
    with ThreadPoolExecutor(3) as pool:
        assert_array_equal(list(pool.map(fit, range(6))), expected)
    assert torch.equal(torch.get_rng_state(), before)


def test_overlapping_fits_put_the_global_generator_back():
    torch = need_torch()
    from skweak_pairs.backbones._networks.hardware import seeded

    before = torch.get_rng_state()
    fits = [seeded(seed, torch.device("cpu")) for seed in (1, 2)]
    for fit in fits:
        fit.__enter__()
    for fit in fits:
        fit.__exit__(None, None, None)
    assert torch.equal(torch.get_rng_state(), before)


@each_backbone
@pytest.mark.parametrize("method", ["crcr", "sconf", "pcomp", "match_both"])
def test_fit_leaves_its_input_alone(method, backbone):
    X, y = DATA.given_to(method)
    signs = np.resize([1.0, -1.0], len(y))
    given = [
        X.astype(np.float32),
        y * signs if method == "pcomp" else y.copy(),
        2 + signs,
    ]
    before = deepcopy(given)
    make_model(method, backbone).fit(*given).score(*given)
    assert_equal(given, before)


@each_backbone
def test_fit_leaves_an_untidy_sparse_matrix_alone(backbone):
    # Unsorted columns and a duplicate, which in-place tidying would rearrange.
    values = (DATA.items[:, [2, 1, 0, 0]] * [1, 1, 0.5, 0.5]).ravel()
    parts = values, np.tile([2, 1, 0, 0], 400), np.arange(0, 1601, 4)
    items = sparse.csr_matrix(deepcopy(parts), shape=(400, 3))
    model = make_model(backbone=backbone).fit(Pairs(items, INDEX), DATA.c)
    tidy = make_model(backbone=backbone).fit(DATA.X, DATA.c)
    assert_array_equal(model.predict(items), tidy.predict(DATA.items))
    assert_equal((items.data, items.indices, items.indptr), parts)


@each_backbone
def test_ctrl_c_leaves_no_model(backbone, monkeypatch):
    model = make_model(backbone=backbone).fit(DATA.X, DATA.c)
    calls, gradient = iter(range(100)), MatchingLoss.gradient

    def interrupted(*arguments):
        if next(calls) == 6:
            raise KeyboardInterrupt
        return gradient(*arguments)

    monkeypatch.setattr(MatchingLoss, "gradient", interrupted)
    with pytest.raises(KeyboardInterrupt):
        model.fit(DATA.X, DATA.c)
    with pytest.raises(NotFittedError):
        model.predict(NEW_ITEMS)


@pytest.mark.parametrize("early_stopping", [True, False])
@pytest.mark.parametrize("method", ["crcr", "match_difference"])
def test_a_nan_loss_leaves_no_model(method, early_stopping):
    backbone = small_backbone("mlp", early_stopping=early_stopping)
    model = METHODS[method](prior=0.3, backbone=backbone).fit(DATA.X, DATA.c)
    with pytest.raises(ValueError, match="diverged.*learning.rate"):
        model.set_params(backbone__learning_rate=1e30).fit(DATA.X, DATA.c)
    with pytest.raises(NotFittedError):
        model.predict(NEW_ITEMS)


def test_a_nan_score_is_never_called_a_class():
    model = make_model(backbone="mlp").fit(DATA.X, DATA.c)
    with pytest.raises(ValueError, match="NaN"):
        model.predict([[1e300, 1e300, -1e300]])
