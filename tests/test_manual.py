"""The manual's blocks of code that are no doctests."""

import re
from pathlib import Path

import pytest
from manual import block
from numpy.testing import assert_allclose
from sklearn.model_selection import GridSearchCV
from synthetic import draw

from skweak_pairs import CRCRClassifier

TESTS = Path(__file__).parent


def test_a_test_names_every_block_of_python():
    tests = "".join(path.read_text("utf-8") for path in TESTS.rglob("test_*.py"))
    pages = "".join(p.read_text("utf-8") for p in (TESTS.parent / "docs").glob("*.rst"))
    names = re.findall(r"code-block:: python\n(?:   :name: (.+))?", pages)
    assert len(names) > 10
    by_backbone = {"onnx-linear", "onnx-trees", "onnx-mlp"}
    assert not {n for n in names if not n or f'"{n}"' not in tests} - by_backbone


def test_a_search_runs_on_a_cluster():
    distributed = pytest.importorskip("distributed")
    data = draw(200)
    X, search = (
        data.items.reshape(200, 2, -1),
        GridSearchCV(CRCRClassifier(prior=0.3), {}),
    )
    expected = search.fit(X, data.c).best_score_
    with distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        processes=False,
        protocol="tcp://",
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "dashboard": False},
    ) as cluster:
        names = {"address": cluster.scheduler_address, "search": search}
        exec(block("checking", "cluster"), names | {"X": X, "c": data.c})
        assert any(worker.state.executed_count for worker in cluster.workers.values())
    assert_allclose(search.best_score_, expected)
