"""Each of skorch's callbacks has its effect, or is refused by name."""

import json
import pickle
from threading import Lock
from unittest.mock import MagicMock

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.base import clone
from sklearn.metrics import accuracy_score, make_scorer, roc_auc_score
from synthetic import (
    METHODS,
    NEW_ITEMS,
    QUICK_NETWORK,
    agreement,
    draw,
    make_model,
    need_torch,
    posterior,
    small_backbone,
)

from skweak_pairs import Pairs, SupervisedClassifier
from skweak_pairs.backbones import TorchModule

torch = need_torch()
callbacks = pytest.importorskip("skorch.callbacks")

# Some of these callbacks hobble the fit on purpose.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

DATA = draw(300)
NOISY = DATA.c + np.random.default_rng(0).normal(0, 0.5, 300)
# On noisy answers this overfits, so its best epoch is not its last.
WIDE = {"hidden_layer_sizes": (64, 64), "validation_fraction": 0.3, "max_epochs": 12}


def fit(y=DATA.c, method="match_difference", **params):
    return make_model(method, small_backbone("mlp", **params)).fit(DATA.X, y)


def scores(model):
    return model.decision_function(NEW_ITEMS)


def is_same(state, module):
    return all(torch.equal(state[name], t) for name, t in module.state_dict().items())


def ordered_rightly(net, X, y):
    first, second = net.forward(X).T
    return float(np.mean((second > first).numpy() == (y > 0)))


class Noting(callbacks.Callback):
    """Notes what `read` gives after each epoch, in a list for each training."""

    def __init__(self, read):
        self.read, self.trainings = read, []

    def on_train_begin(self, net, **_):
        self.trainings.append([])

    def on_epoch_end(self, net, **_):
        self.trainings[-1].append(self.read(net))


def weights(net):
    return {name: value.clone() for name, value in net.module_.state_dict().items()}


def test_no_built_in_callback_is_overlooked():
    # Neptune and Weights & Biases cannot work without their services.
    others = {"Callback", "WarmRestartLR", "NeptuneLogger", "WandbLogger"}
    with open(__file__, encoding="utf-8") as file:
        source = file.read()
    unused = {name for name in callbacks.__all__ if f"callbacks.{name}(" not in source}
    assert unused <= others


def test_a_schedule_survives_clone_refit_and_pickle():
    schedule = callbacks.LRScheduler("StepLR", step_size=2, gamma=0.1)
    model = fit(callbacks=[schedule], max_epochs=5, early_stopping=False)
    again = pickle.loads(pickle.dumps(clone(model).fit(DATA.X, DATA.c)))
    for fitted in (model.fit(DATA.X, DATA.c), again):
        assert_allclose(fitted.history_[:, "event_lr"], [0.02, 0.02, 2e-3, 2e-3, 2e-4])
    assert not hasattr(schedule, "lr_scheduler_")
    assert again.backbone.callbacks[0] is not schedule


@pytest.mark.parametrize(
    "callback",
    [
        callbacks.LRScheduler(
            "ReduceLROnPlateau", monitor="valid_loss", threshold=0.9, patience=0
        ),
        callbacks.LRScheduler("ExponentialLR", step_every="batch", gamma=0.8),
        ("clip", callbacks.GradientNormClipping(1e-4)),
        callbacks.Freezer("1.weight"),
    ],
)
def test_callbacks_take_effect(callback):
    assert np.abs(scores(fit(callbacks=[callback])) - scores(fit())).mean() > 0.01


@pytest.mark.parametrize("load_best", [False, True])
@pytest.mark.parametrize("monitor", ["train_loss", "valid_loss"])
def test_skorchs_early_stopping_stops_and_leaves_a_fitted_model(monitor, load_best):
    stop = callbacks.EarlyStopping(monitor, 2, threshold=0.2, load_best=load_best)
    held_out = {"early_stopping": monitor == "valid_loss", "patience": 50}
    model = clone(fit(callbacks=[stop], max_epochs=50, **held_out)).fit(DATA.X, DATA.c)
    assert 2 < model.n_iter_ < 50
    assert agreement(model) > 0.85


def test_a_checkpoint_does_not_make_a_clone_resume(tmp_path):
    model = fit(callbacks=[callbacks.Checkpoint(dirname=tmp_path)])
    assert (tmp_path / "params.pt").exists()
    assert_array_equal(scores(clone(model).fit(DATA.X, DATA.c)), scores(model))


def test_warm_restarts_follow_skorchs_own_simulation():
    schedule = callbacks.LRScheduler(base_period=3)
    model = fit(callbacks=[schedule, callbacks.EpochTimer()])
    assert_allclose(model.history_[:, "event_lr"], schedule.simulate(8, 0.02))
    assert min(model.history_[:, "dur"]) > 0


def test_a_schedule_can_watch_each_batchs_loss():
    plateau = {"threshold": 0.9, "patience": 0, "factor": 0.5}
    schedule = callbacks.LRScheduler("ReduceLROnPlateau", step_every="batch", **plateau)
    rates = fit(callbacks=[schedule]).history_[0, "batches", :, "event_lr"]
    assert_allclose(rates[:4], [0.02, 0.02, 0.01, 0.005])


@pytest.mark.parametrize("use_caching", [True, False])
@pytest.mark.parametrize("on_train", [True, False])
def test_scoring_callbacks_judge_pairs_and_leave_training_alone(on_train, use_caching):
    options = {"lower_is_better": False, "on_train": on_train}
    options["use_caching"] = use_caching
    by_epoch = callbacks.EpochScoring(ordered_rightly, name="all", **options)
    by_batch = callbacks.BatchScoring(ordered_rightly, name="each", **options)
    model = fit(callbacks=[by_epoch, by_batch])
    history = model.history_
    assert history[0, "all_best"]
    assert min(history[-1, "all"], history[-1, "each"]) > 0.8
    assert len(history[-1, "batches", :, "each"]) == (5 if on_train else 1)
    if not on_train:
        assert_allclose(history[:, "each"], history[:, "all"])
    assert_array_equal(scores(model), scores(fit(refit=False)))


@pytest.mark.parametrize("method", METHODS)
def test_a_scoring_function_can_ask_about_labelled_items(method):
    items, labels = 5 * NEW_ITEMS + 9, posterior(NEW_ITEMS) > 0.5

    def auc(net, X, y):
        assert len(net.predict(X)) == len(y)
        return roc_auc_score(labels, net.predict_proba(items)[:, 1])

    watching = [callbacks.EpochScoring(auc), callbacks.BatchScoring(auc, name="each")]
    X, y = DATA.given_to(method)
    model = make_model(method, small_backbone("mlp", callbacks=watching, max_epochs=2))
    found = model.fit(5 * X + 9, y).history_[model.backbone_.best_epoch_ - 1, "auc"]
    expected = roc_auc_score(labels, model.decision_function(items))
    assert abs(found - 0.5) == pytest.approx(abs(expected - 0.5), abs=1e-4)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_scikit_learns_scorers_work_where_there_are_labels(n_classes):
    labels = np.digitize(DATA.items[:, 0], [0, 1][: n_classes - 1])
    watching = [
        callbacks.EpochScoring(name, on_train=True) for name in (None, "neg_log_loss")
    ]
    watching.append(callbacks.BatchScoring(accuracy_score, on_train=True))
    backbone = small_backbone("mlp", callbacks=watching, early_stopping=False)
    model = SupervisedClassifier(backbone=backbone, random_state=0)
    last = model.fit(DATA.items, labels).history_[-1]
    p = model.predict_proba(DATA.items)[np.arange(600), labels]
    assert last["score"] == pytest.approx(model.score(DATA.items, labels))
    assert last["neg_log_loss"] == pytest.approx(np.log(p).mean(), abs=1e-5)
    assert last["accuracy_score"] > 0.85


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_dataset_gives_each_pair_with_its_answer(form):
    rows = []

    class Reading(callbacks.Callback):
        def on_epoch_begin(self, net, dataset_train, dataset_valid, **_):
            for dataset in (dataset_train, dataset_valid):
                rows.extend(dataset[row] for row in range(len(dataset)))

    backbone = small_backbone("mlp", callbacks=[Reading], max_epochs=1)
    pairs = Pairs(form(DATA.items), np.arange(600).reshape(-1, 2))
    make_model(backbone=backbone).fit(pairs, DATA.c)
    X, y = map(np.array, zip(*rows, strict=True))
    assert X.shape == DATA.X.shape
    assert_allclose(y, np.diff(posterior(X))[:, 0], atol=1e-12)


class Doubling(callbacks.Callback):
    def on_batch_end(self, net, batch, training, loss, **_):
        X, y = batch
        assert X.shape == (len(y), 2, 3)
        assert len(batch.items) == 2 * len(batch.weights)
        name = "train_loss" if training else "valid_loss"
        assert net.history[-1, "batches", -1, name] == loss.item()
        if training:
            net.history.record_batch("twice", 2 * loss.item())


def test_each_batchs_loss_is_in_the_history_as_it_comes():
    passing = callbacks.PassthroughScoring("twice", on_train=True)
    history = fit(
        callbacks=[Doubling, passing, callbacks.PassthroughScoring("valid_loss")]
    ).history_
    assert_allclose(history[:, "twice"], 2 * np.array(history[:, "train_loss"]))
    assert history[:, "valid_loss"] == fit().history_[:, "valid_loss"]


def test_the_log_and_the_progress_bar_show(capsys):
    bars = Noting(lambda net: dict(net.callbacks_)["bar"].pbar_)
    shown = [callbacks.PrintLog(), ("bar", callbacks.ProgressBar()), bars]
    model = fit(callbacks=shown, max_epochs=3)
    header, _, *rows = capsys.readouterr().out.splitlines()
    assert header.split() == ["epoch", "train_loss", "valid_loss", "dur"]
    assert len(rows) == 3
    assert f"{model.history_[-1, 'valid_loss']:.4f}" in rows[-1]
    bar = bars.trainings[0][-1]
    assert bar.n == bar.total == 6
    assert "valid_loss" in bar.postfix


class Service(MagicMock):
    """Stands in for a logger's connection, which cannot be copied."""

    def __deepcopy__(self, memo):
        return pickle.dumps(Lock())


@pytest.mark.parametrize("method", ["confdiff", "bradley_terry"])
def test_loggers_get_the_one_training_that_history_holds(method):
    writer, experiment, client = Service(), Service(), Service()
    loggers = [
        callbacks.TensorBoard(writer),
        callbacks.SacredLogger(experiment, log_on_batch_end=True, epoch_suffix=""),
        callbacks.MlflowLogger(Service(), client),
    ]
    backbone = small_backbone("mlp", callbacks=loggers, refit=True, max_epochs=3)
    model = make_model(method, backbone)
    model.set_params(prior="auto" if method == "confdiff" else 0.3)
    history = model.fit(*DATA.given_to(method)).history_

    def logged(function, name):
        calls = [(*c.args, *c.kwargs.values()) for c in function.call_args_list]
        return [call[call.index(name) + 1] for call in calls if name in call]

    losses = history[:, "valid_loss"]
    assert logged(writer.add_scalar, "Loss/valid_loss") == losses
    assert logged(experiment.log_scalar, "valid_loss") == losses
    assert logged(client.log_metric, "valid_loss") == losses
    by_batch = np.ravel(history[:, "batches", :, "train_loss"])
    assert_array_equal(logged(experiment.log_scalar, "train_loss_batch"), by_batch)
    assert writer.close.call_count == client.set_terminated.call_count == 1


@pytest.mark.parametrize("refit", [False, True])
def test_checkpoints_hold_the_weights_that_are_kept(tmp_path, refit):
    saving = [
        callbacks.Checkpoint(dirname=tmp_path),
        callbacks.TrainEndCheckpoint(dirname=tmp_path),
    ]
    model = fit(NOISY, callbacks=saving, refit=refit, **WIDE)
    assert model.backbone_.best_epoch_ < model.n_iter_
    for name in ("params.pt", "train_end_params.pt"):
        assert is_same(torch.load(tmp_path / name), model.module_)
    saved = json.loads((tmp_path / "history.json").read_text())
    assert len(saved) == model.backbone_.best_epoch_


@pytest.mark.parametrize("best", [2, 12])
@pytest.mark.parametrize("name", ["EarlyStopping", "Checkpoint"])
def test_load_best_chooses_the_weights(tmp_path, name, best):
    distance = callbacks.EpochScoring(
        lambda net, X, y: abs(len(net.history) - best), name="distance"
    )
    chooser = callbacks.EarlyStopping("distance", 3, load_best=True)
    if name == "Checkpoint":
        chooser = callbacks.Checkpoint(
            "distance_best", dirname=tmp_path, load_best=True
        )
    noting = Noting(weights)
    model = fit(NOISY, callbacks=[distance, noting, chooser], **WIDE)
    assert model.backbone_.best_epoch_ == best
    assert model.backbone_.validation_loss_ == model.history_[best - 1, "valid_loss"]
    assert is_same(noting.trainings[0][best - 1], model.module_)


def test_a_checkpoint_that_notes_no_event_still_names_the_best_epoch(tmp_path):
    silent = callbacks.Checkpoint(dirname=tmp_path, load_best=True, event_name=None)
    best = fit(NOISY, callbacks=[silent], **WIDE).backbone_.best_epoch_
    assert best == fit(NOISY, **WIDE).backbone_.best_epoch_ < WIDE["max_epochs"]


@pytest.mark.parametrize("monitor", ["valid_loss", "train_loss"])
def test_a_refit_repeats_the_schedule_and_runs_to_the_best_epoch(monitor):
    noting = Noting(lambda net: net.optimizer_.param_groups[0]["lr"])
    plateau = {"threshold": 0.9, "patience": 0, "factor": 0.9}
    given = [
        noting,
        callbacks.LRScheduler("ReduceLROnPlateau", monitor="valid_loss", **plateau),
        callbacks.EarlyStopping(monitor, 3, threshold=0.6),
    ]
    model = fit(callbacks=given, refit=True, max_epochs=30)
    first, second = noting.trainings
    assert 2 < model.backbone_.best_epoch_ <= len(first) < 30
    assert second == first[: model.backbone_.best_epoch_]
    assert second[-1] < second[0]
    assert agreement(model) > 0.85


@pytest.mark.parametrize("name", ["Checkpoint", "TrainEndCheckpoint"])
def test_load_init_state_resumes_the_real_training_alone(tmp_path, name):
    options = {"monitor": None} if name == "Checkpoint" else {}
    saving = getattr(callbacks, name)(dirname=tmp_path, **options)
    given = [callbacks.LoadInitState(saving), saving]
    params = {"max_epochs": 3, "batch_size": 300, "early_stopping": False}

    def fit_with(**changes):
        backbone = small_backbone("mlp", **params | changes)
        return make_model("confdiff", backbone, prior="auto").fit(DATA.X, DATA.c)

    first = fit_with(callbacks=given)
    assert_array_equal(scores(first), scores(fit_with()))
    second = fit_with(callbacks=given)
    assert second.history_[:, "epoch"] == [1, 2, 3, 4, 5, 6]
    assert second.prior_ == first.prior_
    losses = second.history_[:, "train_loss"]
    assert losses[:3] == first.history_[:, "train_loss"]
    assert losses[3] < losses[2]


@pytest.mark.parametrize("method", ["match_difference", "pcomp_teacher"])
def test_unfreezing_before_the_first_step_is_never_having_frozen(method):
    def fit_module(module, given):
        backbone = TorchModule(module, callbacks=given, refit=False, **QUICK_NETWORK)
        return make_model(method, backbone).fit(*DATA.given_to(method))

    module = torch.nn.Linear(3, 1)
    expected = scores(fit_module(module, None))
    thawed = fit_module(module.requires_grad_(False), [callbacks.Unfreezer("*")])
    assert_array_equal(scores(thawed), expected)


def test_weights_move_only_between_unfreezing_and_freezing():
    noting = Noting(lambda net: net.module_[1].weight.clone())
    live = Noting(lambda net: net.average.module[1].weight.clone())
    given = [
        callbacks.Initializer("1.weight", fn=torch.nn.init.ones_),
        callbacks.Freezer("1.*"),
        callbacks.Unfreezer("1.*", at=3),
        callbacks.ParamMapper("1.*", fn=lambda p: p.requires_grad_(False), at=5),
    ]
    fit(callbacks=[*given, noting, live])
    by_epoch = noting.trainings[0]
    assert [bool((w == 1).all()) for w in by_epoch[:3]] == [True, True, False]
    assert not torch.equal(by_epoch[2], by_epoch[3])
    assert all(torch.equal(w, by_epoch[4]) for w in by_epoch[5:])
    # What is judged in between is an average, like the other layers' weights.
    assert not (live.trainings[0][3] == 1).all()
    assert not torch.equal(by_epoch[3], live.trainings[0][3])


NO_HELD_OUT = {"early_stopping": False}


@pytest.mark.parametrize(
    ("callback", "params", "reason"),
    [
        (callbacks.InputShapeSetter(), {}, "LazyLinear"),
        (callbacks.Checkpoint(f_pickle="net.pkl"), {}, "f_pickle"),
        (callbacks.TrainEndCheckpoint(f_pickle="net.pkl"), {}, "f_pickle"),
        (callbacks.LoadInitState(callbacks.Checkpoint()), {"refit": True}, "refit"),
        (callbacks.EpochScoring("accuracy"), {}, "labels"),
        (callbacks.EpochScoring(None), {}, "labels"),
        (callbacks.BatchScoring(accuracy_score), {}, "labels"),
        (callbacks.BatchScoring(make_scorer(accuracy_score)), {}, "labels"),
        (callbacks.EpochScoring(ordered_rightly), NO_HELD_OUT, "held-out"),
        (callbacks.BatchScoring(ordered_rightly), NO_HELD_OUT, "held-out"),
        (callbacks.EarlyStopping(), NO_HELD_OUT, "held-out"),
        (callbacks.Checkpoint(), NO_HELD_OUT, "held-out"),
        (
            callbacks.LRScheduler("ReduceLROnPlateau", monitor="valid_loss"),
            NO_HELD_OUT,
            "held-out",
        ),
    ],
)
def test_what_cannot_work_is_refused_by_name_before_training(callback, params, reason):
    noting = Noting(weights)
    backbone = small_backbone("mlp", callbacks=[noting, callback], **params)
    pairs = Pairs(DATA.items, np.arange(600).reshape(-1, 2))
    with pytest.raises(ValueError, match=f"{type(callback).__name__}.*{reason}"):
        make_model("confdiff", backbone, prior="auto").fit(pairs, DATA.c)
    assert not noting.trainings
