"""When items recur, a step draws items and takes the pairs among them."""

import numpy as np
import pytest
from synthetic import (
    FAMILIES,
    QUICK_NETWORK,
    Sample,
    agreement,
    draw,
    make_model,
    need_torch,
    posterior,
)

from skweak_pairs import Pairs
from skweak_pairs._pairs import Rows
from skweak_pairs.backbones import TorchModule
from skweak_pairs.backbones._problem import Problem, Term
from skweak_pairs.objectives import MatchingLoss

torch = need_torch()

ITEMS = draw(200).items
INDEX = np.random.default_rng(0).integers(400, size=(8000, 2))
_P = posterior(ITEMS)
_LABELS = np.random.default_rng(1).random(400) < _P
DATA = Sample(ITEMS[INDEX], _P[INDEX], _LABELS[INDEX].astype(int))


def item_batches(index, batch_size=64):
    from skweak_pairs.backbones._networks.batches import ItemBatches
    from skweak_pairs.backbones._networks.loader import ItemLoader

    ids = np.arange(index.max() + 1.0)[:, None]
    rows = Rows(index, np.arange(len(index)), np.ones(len(index)))
    plain = {"mean": None, "factor": None, "channels_first": False}
    loader = ItemLoader(ids, torch.device("cpu"), reused=True, **plain)
    problem = Problem(ids, [Term(rows, MatchingLoss("difference"))], None, 0)
    return ItemBatches(problem, loader, batch_size)


def test_a_step_holds_every_pair_among_its_items_and_no_other():
    index = 3 * INDEX  # so that positions differ from places among the items in use
    batches, n_met = item_batches(index), 0
    for batch, parts in batches:
        ids, rows = batch.items[:, 0], batch.y.long().numpy()
        assert len(ids.unique()) == len(ids) <= 64
        assert np.array_equal(batches.lay_out(ids, parts)[0], index[rows])
        assert sorted(rows) == np.flatnonzero(np.isin(index, ids).all(axis=1)).tolist()
        n_met += len(rows)
    assert n_met == pytest.approx(len(index), rel=0.15)


@pytest.mark.parametrize(
    ("index", "saves_work"),
    [
        (INDEX, True),
        (np.arange(8000).reshape(-1, 2), False),
        (INDEX[:400], False),
        (INDEX * [0, 1], False),
    ],
    ids=["dense", "disjoint", "thin", "one item in every pair"],
)
def test_items_are_drawn_only_where_that_saves_work(index, saves_work):
    assert item_batches(index).saves_work == saves_work


@pytest.mark.parametrize("method", [*FAMILIES, "pcomp_teacher"])
def test_every_method_learns_from_recurring_items(method):
    assert agreement(make_model(method, "mlp").fit(*DATA.given_to(method))) > 0.85


def n_scored_in_an_epoch(**settings):
    sizes = []

    def module():
        layer, own = torch.nn.Linear(3, 1), []
        sizes.append(own)
        layer.register_forward_pre_hook(
            lambda layer, given: own.append(len(given[0]) * layer.training)
        )
        return layer

    settings = QUICK_NETWORK | {"max_epochs": 1, "refit": False} | settings
    make_model(backbone=TorchModule(module, **settings)).fit(
        Pairs(ITEMS, INDEX), DATA.c
    )
    return sum(sizes[0])  # later modules only score the items that they left out


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_the_cost_follows_the_items_unless_the_protocol_is_explicit():
    assert n_scored_in_an_epoch() < 5 * len(ITEMS)
    assert n_scored_in_an_epoch(early_stopping=False) == 2 * len(INDEX)
