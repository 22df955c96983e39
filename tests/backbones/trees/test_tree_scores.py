"""The scores that a fit leaves behind are those that its trees predict."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from synthetic import draw, small_backbone

from skweak_pairs._pairs import Rows
from skweak_pairs.backbones._problem import Problem, Term
from skweak_pairs.objectives import MatchingLoss

DATA = draw(300)
INDEX = np.arange(600).reshape(-1, 2)


@pytest.mark.parametrize("store", [np.array, np.round, sparse.csr_matrix])
@pytest.mark.parametrize("asked", ["trained rows", "other rows", "other items"])
def test_row_scores_are_predictions(store, asked):
    items, rows = store(DATA.items), Rows(INDEX, DATA.c, np.ones(300))
    term = Term(rows[100:], MatchingLoss("difference"))
    trees = small_backbone("trees", early_stopping=False)
    trees._encode(items, reset=True)
    trees._fit(Problem(items, [term], None, seed=0, base_score=-1.0))
    given = -items if asked == "other items" else items
    some = INDEX if asked == "other rows" else INDEX[150:]
    assert_allclose(
        trees._scores_at(given, some), trees._scores(given)[some], atol=1e-9
    )
