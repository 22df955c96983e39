"""The reproduction runner: its plan, its pairs, its saved results and its command."""

import json

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.optimize import approx_fprime
from scipy.special import expit
from sklearn.utils import Bunch

from benchmarks.reproduce import pairs, runner
from benchmarks.reproduce.__main__ import main
from benchmarks.reproduce.models import make_learner
from benchmarks.reproduce.plan import HERE, PAPERS, read_tables
from benchmarks.reproduce.store import Store, digest
from skweak_pairs import Pairs
from skweak_pairs.signals import ConfidenceDifference

TABLES = read_tables()


def run_of(table, dataset, column="Protocol", **row):
    return TABLES[table].cell(dataset, row, column).run()


@pytest.mark.parametrize("paper", PAPERS)
def test_every_published_figure_has_one_cell(paper):
    n_figures = len((HERE / "published" / f"{paper}.csv").read_text().splitlines()) - 1
    figures = [
        cell.published()
        for table in TABLES.values()
        if table.name.startswith(paper) and not table.plot
        for cell in table.cells()
        if cell.place["column"] == "Protocol" and cell.published()
    ]
    assert len(figures) == len(set(map(id, figures))) == n_figures


@pytest.mark.parametrize(
    ("dataset", "prior", "learning_rate", "weight_decay", "n_pairs"),
    [
        ("mnist", 0.5, 1e-3, 1e-5, 15_000),
        ("cifar10", 0.5, 1e-3, 1e-5, 10_000),
        ("optdigits", 0.5, 1e-3, 1e-4, 1200),
        ("pendigits", 0.5, 1e-3, 1e-3, 2500),
        ("mnist", 0.2, 1e-4, 1e-5, 15_000),
        ("kmnist", 0.2, 1e-4, 1e-4, 15_000),
        ("fashion_mnist", 0.2, 1e-3, 1e-5, 15_000),
        ("optdigits", 0.2, 1e-3, 1e-4, 1200),
        ("pendigits", 0.2, 1e-3, 1e-5, 2500),
    ],
)
def test_crcr_settings_are_those_of_section_4_1(
    dataset, prior, learning_rate, weight_decay, n_pairs
):
    run = run_of("crcr-table2", dataset, prior=prior, method="CRCR-ABS")
    assert run["n_pairs"] == n_pairs
    for network, epochs in ((run["backbone"], 200), (run["signal"]["teacher"], 20)):
        assert network["max_epochs"] == epochs
        assert network["learning_rate"] == learning_rate
        assert network["weight_decay"] == weight_decay


def test_the_reading_on_probabilities_has_its_own_value_and_gradient():
    rng = np.random.default_rng(0)
    scores, c, ones = rng.normal(size=(8, 2)), np.linspace(-0.9, 0.8, 8), np.ones(8)
    run = run_of(
        "crcr-readings", "mnist", "Probabilities", prior=0.5, method="CRCR-ABS"
    )
    model = make_learner(run | {"backbone": "mlp"}, 0.5, None, "float32", 0)
    risk, weak = model._objective(0.5), abs(c) <= 0.4
    pulls = abs(np.diff(expit(scores))[:, 0]) / np.log(abs(c) + 1.1)
    value, gradient = risk(scores, c, ones)
    assert value == pytest.approx(
        risk.risk(scores, c, 1.0 * ~weak)[0] + pulls[weak].mean()
    )
    slopes = approx_fprime(scores.ravel(), lambda g: risk(g.reshape(8, 2), c, ones)[0])
    assert gradient.ravel() == pytest.approx(slopes, abs=1e-5)


def test_only_the_same_computation_is_shared():
    def name(table="crcr-table2", column="Protocol", **row):
        row = {"prior": 0.5, "noise_ratio": 0, "method": "CRCR-ABS"} | row
        return digest(run_of(table, "optdigits", column, **row))

    assert name() == name("crcr-figure2-alpha", alpha=1.0)
    assert name(column="Defaults") == name(column="Defaults", method="CRCR-ReLU")
    assert name(column="True labels") == name(column="True labels", noise_ratio=1)
    different = [
        name(),
        name(alpha=10),
        name(noise_ratio=1),
        name(method="CRCR-ReLU"),
        name(column="Spread"),
        name(column="Defaults"),
        name(column="Defaults", noise_ratio=1),
        name(column="Defaults", method="ConfDiff-ABS"),
    ]
    assert len(set(different)) == len(different)


def test_pcomp_rows_order_the_same_pairs_by_the_noisy_difference(tmp_path):
    def training_set(target, signal):
        run = {"dataset": "gaussian_B", "n_pairs": 400}
        run |= {"target": target, "signal": signal}
        data = pairs.load_data(run, 0, None)
        return pairs.training_set(run, data, 0, tmp_path, "float32")

    noisy = {"noise": 1 / 3, "noise_ratio": 0.5}
    X, differences = training_set("difference", noisy)
    X_ordered, order = training_set("order", noisy)
    assert_array_equal(X.index, X_ordered.index)
    assert_array_equal(order, np.sign(differences))
    assert np.mean(differences != training_set("difference", {})[1]) == 0.5


@pytest.mark.parametrize("share", [0, 0.1, 0.4])
def test_pairing_again_meets_the_share_with_the_same_items(share):
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=1000)
    X = rng.normal(3 * y)[:, None]
    signal = ConfidenceDifference().fit(X, y)
    given = Pairs(X, np.arange(1000).reshape(-1, 2))
    again = pairs.pair_again(given, signal, share, 0)
    assert np.sum(np.abs(signal.transform(again)) > 0.5) == share * 500
    assert 990 <= len(np.unique(again.index)) == again.index.size
    with pytest.raises(pairs.Undefined, match="too few"):
        pairs.pair_again(given, signal, 1, 0)


@pytest.mark.parametrize(
    ("prior", "counts"), [(0.2, [400, 100]), (0.5, [400, 400]), (0.8, [150, 600])]
)
def test_test_set_is_the_largest_at_the_prior(prior, counts):
    data = Bunch(X_test=np.arange(1000), y_test=np.repeat([0, 1], [400, 600]))
    X, y = pairs.resample_test(data, prior, 0)
    assert np.bincount(y).tolist() == counts
    assert_array_equal(y, X >= 400)
    assert len(set(X)) == len(X)


# Written by release 0.1. Never edit these lines: they stand for users' saved results.
FORMAT_1 = """\
{"format":1,"run":"ad4403ae7e17","setup":"c4f6b8f65890","seed":0,"accuracy":0.8931,"po\
sitive":0.6031,"cpu_seconds":2.7,"settings":{"paper":"sconf","dataset":"gaussian_A","n\
_pairs":400,"target":"similarity","signal":{},"classifier":"SconfClassifier","params":\
{"correction":"none","calibrate":false},"backbone":{"network":"MLP","normalize":false,\
"max_epochs":30,"batch_size":128,"learning_rate":0.1,"weight_decay":0.001,"n_rates":1,\
"hidden_layer_sizes":[],"batch_norm":false}},"versions":{"skweak_pairs":"0.1.0","sciki\
t-learn":"1.9.1","numpy":"2.4.6","scipy":"1.17.1","torch":"2.13.0+cpu","skorch":"1.4.0\
","python":"3.11.7","precision":"float32"}}
{"format":1,"run":"ad4403ae7e17","setup":"c4f6b8f65890","seed":1,"accuracy":0.8712,"po\
sitive":0.6975,"cpu_seconds":0.1}
"""


def test_format_1_keeps_opening(tmp_path):
    (tmp_path / "old.jsonl").write_text(FORMAT_1)
    store = Store(tmp_path)
    run = run_of("sconf-gaussian", "gaussian_A", method="Sconf-Unbiased", noise=0)
    assert [r["accuracy"] for r in store.results(run)] == [0.8931, 0.8712]
    assert store.described[digest(run)] == run


def test_a_newer_format_is_refused(tmp_path):
    (tmp_path / "new.jsonl").write_text('{"format": 2}\n')
    with pytest.raises(ValueError, match="in format 2"):
        Store(tmp_path)


def test_the_longest_runs_are_reported_and_never_mixed(tmp_path):
    run, store = {"paper": "crcr", "dataset": "mnist"}, Store(tmp_path)
    for seed, epochs in ((0, 2), (1, 2), (0, 40)):
        store.add(run, {}, {"seed": seed, "epochs": epochs})
    assert [result["epochs"] for result in Store(tmp_path).results(run)] == [40]
    assert store.has(run, 1, 2)
    assert not store.has(run, 0, None)
    store.add(run, {}, {"seed": 3})
    assert [result["seed"] for result in Store(tmp_path).results(run)] == [3]
    assert store.has(run, 3, 40)


def saved(folder):
    results = Store(folder).results
    run = run_of("sconf-gaussian", "gaussian_A", "True labels", method="Supervised")
    return {result["seed"]: result["accuracy"] for result in results(run)}


def command(folder, *more):
    cell = ["--dataset", "gaussian_A", "--column", "True labels"]
    return main(["sconf-gaussian", *cell, "--results", str(folder), *more])


def test_an_interrupted_run_resumes_without_loss(tmp_path, monkeypatch):
    assert command(tmp_path / "whole", "--jobs", "2") == 0
    measure, started = runner.measure, []

    def interrupted(job, *arguments):
        started.append(job.seed)
        if len(started) == 4:
            raise KeyboardInterrupt
        return measure(job, *arguments)

    monkeypatch.setattr(runner, "measure", interrupted)
    with pytest.raises(KeyboardInterrupt):
        command(tmp_path)
    assert list(saved(tmp_path)) == [0, 1, 2]
    (path,) = tmp_path.glob("*.jsonl")
    path.write_text(path.read_text()[:-20])  # As if killed while saving seed 2.

    assert command(tmp_path) == 0
    assert started == [0, 1, 2, 3, 2, 3, 4]
    assert saved(tmp_path) == saved(tmp_path / "whole")
    assert len(set(saved(tmp_path).values())) > 1
    first = json.loads(path.read_text().splitlines()[0])
    assert first["settings"]["n_pairs"] == 400
    assert first["versions"]["numpy"] == np.__version__


def test_a_failure_is_reported_and_stops_nothing_else(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(runner, "measure", lambda job, *_: {"accuracy": 1 / job.seed})
    assert command(tmp_path) == 1
    assert list(saved(tmp_path)) == [1, 2, 3, 4]
    assert "ZeroDivisionError" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([], "name a table"),
        (["crcr-table9"], "no table crcr-table9"),
        (["crcr-table2", "--dataset", "usps"], "these have pendigits"),
        (["crcr-table2", "--where", "prior=0.2"], "these have 0.5"),
        (["crcr-table2", "--data", "no/such/folder"], "is not a folder"),
        (["crcr-table2", "--max-epochs", "0"], "from 1"),
        (["--quick"], "needs --results"),
    ],
)
def test_bad_commands_say_what_to_type(arguments, message, capsys):
    with pytest.raises(SystemExit):
        main(arguments)
    assert message in capsys.readouterr().err


def test_a_data_set_that_the_folder_lacks_is_skipped(tmp_path, capsys):
    folder = str(tmp_path)
    arguments = ["--dataset", "svhn", "--data", folder, "--results", folder]
    assert main(["sconf-images", *arguments]) == 0
    assert "Skipping svhn" in capsys.readouterr().out


def test_quick_mode_runs_a_sweep_through_to_its_page(tmp_path):
    pytest.importorskip("skorch")
    pytest.importorskip("matplotlib")
    arguments = ["--quick", "--column", "Protocol", "--results", str(tmp_path)]
    assert main(["crcr-figure2-theta", "crcr-figure1", *arguments]) == 0
    page = " ".join((tmp_path / "tables.rst").read_text("utf-8").split())
    assert "Digits: 1 seed, 2 epochs" in page
    assert (tmp_path / "figures" / "crcr-figure1.png").exists()
    assert "Not run." in (tmp_path / "reproduction.rst").read_text("utf-8")


def test_no_pair_above_theta_is_undefined(tmp_path):
    pytest.importorskip("skorch")
    row = {"method": "CRCR-ABS", "prior": 0.5, "theta": 1, "n_pairs": 100}
    run = run_of("crcr-figure2-theta", pairs.STAND_IN, **row)
    store = Store(tmp_path)
    assert runner.run_jobs([runner.Job(run, 0)], store, None, 1, "float32") == 0
    assert store.results(run)[0]["undefined"] == "no pair is above theta"


@pytest.mark.parametrize("loss", ["siamese", "contrastive"])
@pytest.mark.parametrize("channels", [(), (3,)])
def test_baselines_learn_the_one_pixel_that_matters(loss, channels):
    pytest.importorskip("skorch")
    from benchmarks.reproduce.baselines import EmbeddingBaseline
    from skweak_pairs.backbones import MLP

    rng = np.random.default_rng(0)
    y = rng.integers(2, size=1200)
    # One telling pixel among many: an untrained embedding would be near chance.
    X = rng.normal(size=(1200, 5, 5, *channels))
    X[y == 1, 0, 0] += 6
    index = np.arange(1000).reshape(-1, 2)
    network = MLP((32,), batch_norm=False, max_epochs=30, learning_rate=0.01)
    model = EmbeddingBaseline(loss, network, 1, 0)
    model.fit(Pairs(X, index), y[index[:, 0]] == y[index[:, 1]])
    model.name_classes(X[:1000], y[:1000])
    assert np.mean(model.predict(X[1000:]) == y[1000:]) > 0.95
