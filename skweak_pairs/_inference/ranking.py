"""The worths of compared items and their errors, however the pairs were chosen."""

from copy import deepcopy

import numpy as np
from scipy.stats import iqr

from .._pairs import FEW_ITEMS, Rows
from .._utils import Finding, Floats, Positions, blocks
from ..exceptions import WeakFitWarning
from .consensus import SIDE, Consensus

# Answers to each pair, from which a few items need no prior.
_MANY_VOTES = 4
# The prior is refuted if the answers alone spread the worths this much more than it
# and their errors would. Beyond so many items, trying that costs too much.
_TOO_WIDE, _MOST_FREE = 3, 1000
# Random pairs never leave two groups of this size unlinked, if both have cycles.
_LEAGUE = 8
# The deviation of a level that is unknown. Gaps of twice this are as good as certain.
_UNKNOWN_LEVEL = 5.0


class Ranking:
    """Moves `expected` worths, whose residuals have a `variance`, by the answers.

    That prior takes rivals for random draws. In a ladder or a league they are not, and
    it would flatten the ranking, so there the answers alone decide. With no `variance`,
    they also say how widely the worths spread.
    """

    def __init__(
        self, rows: Rows, expected: Floats, variance: float = 0.0, lean: float = 0.0
    ) -> None:
        found = Consensus(rows, len(expected), lean)
        stretch = found.stretch(expected.var() + variance)
        found.fit(expected * stretch, variance * stretch**2)
        stretch = stretch if variance else found.stretch(found.variance)
        self._variance = found.variance / stretch**2
        free = _without_prior(found, has_model=bool(variance))
        found, self._is_free, self._graph = free or found, bool(free), found.graph
        self.groups, self.n_answers = found.graph.groups(), found.n_answers
        self.worths = found.worths / stretch
        self.lean = found.lean if rows.columns[SIDE].any() else 0.0
        within, self._draws = found.graph.spread(found.precisions(), found.variance)
        if not (variance or free):  # how far to shrink is itself in doubt
            shrunk = within / found.variance * found.worths
            within += (shrunk * found.log_variance_std) ** 2
        self.errors_in_group = np.sqrt(within.clip(0)) / stretch
        self._draws /= stretch

    def errors(self) -> tuple[Floats, list[Finding]]:
        """Give each item's deviation about the mean of all."""
        groups, sizes = self.groups, np.bincount(self.groups)
        has_cycles = np.bincount(groups[self._graph.ends[0]], None, len(sizes)) > sizes
        has_cycles &= np.bincount(groups, self.n_answers) > 2 * sizes  # not one ranking
        is_league = sizes > 1 if self._is_free else has_cycles & (sizes >= _LEAGUE)
        levels, findings = self._variance / sizes, []
        if is_league.sum() > 1:
            levels[is_league] = _UNKNOWN_LEVEL**2
            message = (
                f"No pair links these {is_league.sum()} groups of items, so the "
                "answers cannot place them against each other, and every interval is "
                "wide. Add pairs between the groups, or use leaderboard, which ranks "
                "each group apart."
            )
            findings.append(Finding(WeakFitWarning, message))
        shares = sizes / len(groups)
        between = levels * (1 - 2 * shares) + levels @ shares**2
        return np.sqrt(self.errors_in_group**2 + between[groups]), findings

    def ranks(self) -> tuple[Positions, ...]:
        """Give each item's rank in its group, and the ends of a 95% interval."""
        groups, n_draws = self.groups, len(self._draws)
        ahead = np.sort(groups).searchsorted(groups)

        def rank(worths: Floats) -> Positions:
            order = np.lexsort(np.broadcast_arrays(-worths, groups))
            return (order.argsort() - ahead + 1).astype(np.int32)

        own, draws = rank(self.worths), self._draws
        drawn = np.vstack([rank(self.worths + draws[some]) for some in blocks(draws)])
        drawn.sort(axis=0)
        tail = round(0.025 * n_draws - 1)
        return own, np.minimum(drawn[tail], own), np.maximum(drawn[-1 - tail], own)


def _without_prior(found: Consensus, has_model: bool) -> Consensus | None:
    """Give the fit to the answers alone, if they refute the prior or need none."""
    graph, used = found.graph, found.n_answers > 0
    if (n_used := used.sum()) > _MOST_FREE:
        return None
    n_edges = graph.ends.shape[1]
    is_chain = np.bincount(graph.ends.ravel()).max() <= 2 and n_edges >= n_used - 1
    is_planned = is_chain or found.rows.weights.sum() >= _MANY_VOTES * n_edges
    free = deepcopy(found)
    # Only a model can have misjudged the raters. A refit trades scale with the worths.
    if not has_model or (is_planned and n_used < FEW_ITEMS):
        free.raters = None
    free.forget_prior()
    # Robust measures, as an item that only guessers judged could be anywhere.
    error = np.median(graph.spread(free.precisions(), free.variance)[0][used])
    wide, narrow = (iqr(fit.worths[used], scale="normal") ** 2 for fit in (free, found))
    needs_none = is_planned and (n_used < FEW_ITEMS or error < found.variance / 20)
    is_refuted = wide - narrow > _TOO_WIDE * (found.variance + error)
    return free if needs_none or is_refuted else None
