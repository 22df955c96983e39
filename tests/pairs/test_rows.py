"""Whatever is known of a row stays with it."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from synthetic import need_torch

from skweak_pairs._pairs import Rows, standard_form
from skweak_pairs.backbones._problem import Problem, Term
from skweak_pairs.objectives import MatchingLoss

ITEMS = np.arange(4.0)[:, None]


def test_a_count_becomes_rows_that_keep_their_other_columns():
    raters = {"rater": np.array([7, 8, 7, 9])}
    rows = Rows(np.array([[0, 1]] * 4), np.ones(4), np.array([1.0, 2, 4, 0]), raters)
    standard = standard_form(ITEMS, rows)
    assert sorted(standard.columns["rater"]) == [7] * 5 + [8] * 2
    assert standard.weights.tolist() == [1] * 7


@pytest.mark.parametrize("weights", [[0.01, 1, 1], [1, 2.5, 4], [50, 50, 50]])
def test_weights_that_are_no_counts_add_no_rows(weights):
    rows = Rows(np.array([[0, 1]] * 3), np.arange(3.0), np.array(weights, float))
    assert sorted(standard_form(ITEMS, rows).weights) == weights


def test_huge_counts_keep_their_weight_in_few_rows():
    counts = np.array([1.0, 10**7, 3 * 10**7])
    rows = standard_form(ITEMS, Rows(np.array([[0, 1]] * 3), np.arange(3.0), counts))
    assert len(rows) < 25_000
    assert_allclose(np.bincount(rows.y.astype(int), rows.weights), counts)


def test_other_columns_reach_a_batch_beside_their_rows():
    torch = need_torch()
    from skweak_pairs.backbones._networks.batches import ShuffledBatches
    from skweak_pairs.backbones._networks.loader import ItemLoader

    ids = np.arange(40)
    rows = Rows(np.c_[ids % 4, ids % 3], 1.0 * ids, np.ones(40), {"rater": ids + 100})
    problem = Problem(ITEMS, [Term(rows.sample(30), MatchingLoss("both"))], None, 0)
    plain = {"mean": None, "factor": None, "channels_first": False}
    loader = ItemLoader(ITEMS, torch.device("cpu"), reused=True, **plain)
    seen = set()
    for batch, (part,) in ShuffledBatches(problem, loader, batch_size=8):
        assert torch.equal(part.columns["rater"], batch.y + 100)
        assert torch.equal(batch.items[::2, 0], batch.y % 4)
        seen.update(batch.y.tolist())
    assert len(seen) == 30
