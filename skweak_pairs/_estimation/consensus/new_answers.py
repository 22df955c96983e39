"""Bringing a fitted model and some winners together."""

from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ..._answers import RATER, Rows, Winner, known_raters, with_raters
from ..._utils import Floats, Positions
from ..diagnostics import check_not_shares
from .judgements import BIAS, GAIN, distinct_judgements
from .worths import Consensus


def read_winners(
    classifier: Any, pairs: Any, y: ArrayLike, index: Positions, scores: Floats
) -> Rows:
    """Give distinct judgements, with the gain and bias of each rater whom `fit` met."""
    rows, names = with_raters(Winner().read(pairs, y), pairs)
    check_not_shares(Winner(), scores[index], rows)
    rows = distinct_judgements(replace(rows, index=index))
    if names is None or not hasattr(classifier, "raters_"):
        return rows
    known = classifier.raters_
    found = known_raters(known, names)[rows.columns[RATER]]
    columns = {key: np.append(known[key], np.nan)[found] for key in (GAIN, BIAS)}
    return replace(rows, columns=rows.columns | columns)


def worths_and_errors(classifier: Any, scores: Floats, rows: Rows) -> list[Floats]:
    """From items' log-odds, give their worths above the boundary, and errors."""
    expected, variance = classifier._as_perceived(scores), classifier._residual_variance
    consensus = Consensus(rows, expected, variance=variance)
    return [consensus.worths, consensus.errors()]
