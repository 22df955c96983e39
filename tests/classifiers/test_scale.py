"""Beyond memory, and beyond one process."""

import os
import sys

import joblib
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.model_selection import GridSearchCV, cross_validate
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from synthetic import BACKBONES, draw, make_model, need_torch, small_backbone

from skweak_pairs import Pairs, Pairwise
from skweak_pairs.model_selection import ItemDisjointKFold
from skweak_pairs.report import evaluate

DATA = draw(300)
INDEX = np.arange(600).reshape(-1, 2)


def mapped(array, folder):
    np.save(folder / "items.npy", array)
    return np.load(folder / "items.npy", mmap_mode="r")


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("backbone", BACKBONES)
@pytest.mark.parametrize("dtype", [np.float32, np.uint8])
def test_memory_mapped_items_give_the_same_model(tmp_path, backbone, dtype):
    X = (DATA.X * 25 + 128).astype(dtype)
    expected = make_model(backbone=backbone).fit(X, DATA.c).decision_function(X[:, 0])
    on_disk = mapped(X, tmp_path)
    for pairs in (on_disk, Pairs(on_disk.reshape(-1, 3), INDEX)):
        model = make_model(backbone=backbone).fit(pairs, DATA.c)
        assert_array_equal(model.decision_function(on_disk[:, 0]), expected)


def test_a_network_sees_memory_mapped_items_a_batch_at_a_time(tmp_path):
    torch, sizes = need_torch(), []
    on_disk = mapped(DATA.X, tmp_path)
    with torch.nn.modules.module.register_module_forward_pre_hook(
        lambda _, inputs: sizes.append(len(inputs[0]))
    ):
        model = make_model(backbone=small_backbone("mlp", batch_size=16, max_epochs=2))
        model.fit(on_disk, DATA.c).predict(on_disk[:, 0])
    assert 0 < max(sizes) <= 2 * (16 + 1)


@pytest.mark.parametrize("backbone", ["linear", "mlp"])
def test_memory_mapped_items_reach_the_backbone_uncopied(
    tmp_path, monkeypatch, backbone
):
    on_disk, model = mapped(DATA.X, tmp_path), make_model(backbone=backbone)
    seen, fit = [], type(model.backbone)._fit
    monkeypatch.setattr(
        type(model.backbone),
        "_fit",
        lambda self, t: seen.append(t) or fit(self, t),
    )
    model.fit(on_disk, DATA.c)
    assert np.shares_memory(seen[0].items, on_disk)


class Counted(Pairs):
    n_sent = 0

    def __copy__(self):
        return Pairs(self.items, self.index)

    def __reduce__(self):
        Counted.n_sent += 1
        return Pairs, (self.items, self.index)


@pytest.mark.parametrize(
    "form", ["array", "view", "sparse", "texts", "pandas", "polars"]
)
def test_pairs_say_about_how_large_they_are(form):
    items = np.ones((10_000, 10))
    if form in ("pandas", "polars"):
        items = pytest.importorskip(form).DataFrame(items)
    elif form != "array":
        others = {"view": items[::-1], "sparse": sparse.csr_array(items)}
        items = others.get(form, ["x" * 40] * 10_000)
    assert 800_000 <= sys.getsizeof(Pairs(items, [[0, 1]])) < 1_300_000


def test_dask_gives_the_local_results_and_is_sent_the_pairs_once():
    distributed = pytest.importorskip("distributed")
    search = GridSearchCV(
        make_pipeline(Pairwise(StandardScaler()), make_model("crcr")),
        {"crcrclassifier__alpha": [0.01, 1], "crcrclassifier__theta": [0.2, 0.4]},
        cv=ItemDisjointKFold(2),
        error_score="raise",
    )
    pairs = Counted(DATA.items, INDEX)
    local = search.fit(pairs, DATA.c).cv_results_
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
        ) as cluster,
        distributed.Client(cluster) as client,
        joblib.parallel_config(backend="dask"),
    ):
        remote = search.set_params(n_jobs=-1).fit(pairs, DATA.c).cv_results_
        n_by_search, Counted.n_sent = Counted.n_sent, 0
        report = evaluate(search.estimator, pairs, DATA.c, n_jobs=-1)
        n_run = client.run(lambda dask_worker: dask_worker.state.executed_count)
    assert (n_by_search, Counted.n_sent) == (1, 1)
    assert report.agreement == evaluate(search.estimator, pairs, DATA.c).agreement
    assert sum(n_run.values()) > 0
    for key in ("split0_test_score", "split1_test_score"):
        assert_allclose(remote[key], local[key], rtol=1e-12)


def threads_in_use(model, X, y):
    from threadpoolctl import threadpool_info

    counts = [pool["num_threads"] for pool in threadpool_info()]
    if "torch" in sys.modules:
        counts.append(sys.modules["torch"].get_num_threads())
    if hasattr(model.backbone_, "booster_"):
        asked = model.backbone_.booster_.params["num_threads"]
        counts.append(os.cpu_count() if asked < 0 else asked)
    return max(counts)


def test_the_workers_of_a_parallel_search_share_the_cores(monkeypatch):
    models = [make_model(backbone=backbone) for backbone in BACKBONES]
    for name in [name for name in os.environ if name.endswith("_NUM_THREADS")]:
        monkeypatch.delenv(name)
    for model in models:
        results = cross_validate(
            model, DATA.X, DATA.c, cv=2, n_jobs=2, scoring=threads_in_use
        )
        assert results["test_score"].max() <= max(joblib.cpu_count() // 2, 1)
