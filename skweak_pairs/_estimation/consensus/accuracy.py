"""How often a model's classes agree with those of the crowd's consensus."""

from dataclasses import replace

import numpy as np
from scipy import stats
from scipy.optimize import brentq
from scipy.special import ndtr

from ..._answers import Rows
from ..._utils import Floats, Positions
from .judgements import BIAS, GAIN
from .worths import Consensus

_ENOUGH_RECURRING = 20
_ENOUGH_LINKS = 200
_N_GROUPS = 10


def consensus_accuracy(
    scores: Floats, rows: Rows, prior: float, level: float
) -> list[float]:
    """Give the agreement and the ends of its interval, from each item's log-odds.

    The interval comes from leaving out a tenth of the items at a time.
    """
    _check_recurrence(np.bincount(rows.index.ravel()))
    consensus, accuracy = _agreement(scores, rows, prior)
    found = {GAIN: consensus.gain, BIAS: consensus.bias}
    rows = replace(rows, columns=rows.columns | found)

    # Dealing the items out by score keeps their numbering from mattering.
    groups = np.random.default_rng(0).permutation(len(scores)) % _N_GROUPS
    groups = groups[np.argsort(np.argsort(scores))][rows.index]
    parts = [rows[(groups != group).all(axis=1)] for group in range(_N_GROUPS)]
    values = [_agreement(scores, part, prior)[1] for part in parts if len(part)]
    error = np.sqrt((len(values) - 1) * np.var(values))
    margin = stats.t.ppf((1 + level) / 2, len(values) - 1) * error
    return [float(np.clip(accuracy + step, 0, 1)) for step in (0, -margin, margin)]


def _check_recurrence(n_answers: Positions) -> None:
    n_recurring = np.count_nonzero(n_answers > 1)
    n_links = np.sum(n_answers * (n_answers - 1) // 2)
    if n_recurring < _ENOUGH_RECURRING or n_links < _ENOUGH_LINKS:
        raise ValueError(
            "Cannot estimate the accuracy from these winners: too few items recur "
            f"({n_recurring} of {np.count_nonzero(n_answers)} are in several "
            "comparisons), so the model's mistakes cannot be told from the raters'. "
            "Have 50 or more held-out items compared about ten times each, or label "
            "some. score needs neither, and gives the share of answers ordered rightly."
        )


def _agreement(scores: Floats, rows: Rows, prior: float) -> tuple[Consensus, float]:
    used = np.unique(rows.index)
    standard = (scores - scores[used].mean()) / (scores[used].std() or 1)
    consensus = Consensus(rows, standard)
    means, deviations = consensus.worths[used], consensus.item_variances[used] ** 0.5
    reach = np.abs(means).max() + 10 * deviations.max()
    boundary = brentq(
        lambda t: ndtr((means - t) / deviations).mean() - prior, -reach, reach
    )
    positive = ndtr((means - boundary) / deviations)
    return consensus, float(np.where(scores[used] > 0, positive, 1 - positive).mean())
