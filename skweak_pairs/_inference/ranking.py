"""The worths of compared items and their errors, however the pairs were chosen."""

from copy import deepcopy
from typing import NamedTuple

import numpy as np
from scipy.stats import iqr

from .._pairs import FEW_ITEMS, Rows
from .._utils import Finding, Floats
from ..exceptions import WeakFitWarning
from .consensus import Consensus

# Answers to each pair, from which a few items need no prior.
_MANY_VOTES = 4
# The prior is refuted if the answers alone spread the worths this much more than it
# and their errors would. Beyond so many items, trying that costs too much.
_TOO_WIDE, _MOST_FREE = 3, 1000
# Random pairs never leave two groups of this size unlinked, if both have cycles.
_LEAGUE = 8
# The deviation of a level that is unknown. Gaps of twice this are as good as certain.
_UNKNOWN_LEVEL = 5.0


class Ranking(NamedTuple):
    """Each item's worth, and its deviation about the mean of all."""

    worths: Floats
    errors: Floats
    findings: list[Finding]


def rank_items(rows: Rows, expected: Floats, variance: float, lean: float) -> Ranking:
    """Move the `expected` worths, whose residuals have a `variance`, by the answers.

    That prior takes rivals for random draws. In a ladder or a league they are not, and
    it would flatten the ranking, so there the answers alone decide.
    """
    found = Consensus(rows, len(expected), lean).fit(expected, variance)
    graph, free = found.graph, _without_prior(found)
    found, is_free = free or found, bool(free)

    groups = graph.groups()
    sizes = np.bincount(groups)
    has_cycles = np.bincount(groups[graph.ends[0]], minlength=len(sizes)) > sizes
    is_league = sizes > 1 if is_free else has_cycles & (sizes >= _LEAGUE)
    levels, findings = variance / sizes, []
    if is_league.sum() > 1:
        levels[is_league] = _UNKNOWN_LEVEL**2
        message = (
            f"No pair links these {is_league.sum()} groups of items, so the answers "
            "cannot place them against each other, and every interval is wide. Add "
            "pairs between the groups, or pass the pairs of one group at a time."
        )
        findings.append(Finding(WeakFitWarning, message))
    shares = sizes / len(groups)
    between = levels * (1 - 2 * shares) + levels @ shares**2
    within = graph.variances_in_groups(found.precisions(), found.variance)
    return Ranking(found.worths, np.sqrt(within.clip(0) + between[groups]), findings)


def _without_prior(found: Consensus) -> Consensus | None:
    """Give the fit to the answers alone, if they refute the prior or need none."""
    graph, used = found.graph, found.n_answers > 0
    if (n_used := used.sum()) > _MOST_FREE:
        return None
    (free := deepcopy(found)).forget_prior()
    # Robust measures, as an item that only guessers judged could be anywhere.
    error = np.median(graph.variances_in_groups(free.precisions(), free.variance)[used])
    wide, narrow = (iqr(fit.worths[used], scale="normal") ** 2 for fit in (free, found))
    n_edges = graph.ends.shape[1]
    is_chain = np.bincount(graph.ends.ravel()).max() <= 2 and n_edges >= n_used - 1
    is_planned = is_chain or found.rows.weights.sum() >= _MANY_VOTES * n_edges
    needs_none = is_planned and (n_used < FEW_ITEMS or error < found.variance / 20)
    is_refuted = wide - narrow > _TOO_WIDE * (found.variance + error)
    return free if needs_none or is_refuted else None
