"""What every classifier of pairs does, from the input to a fitted model."""

from abc import ABC, abstractmethod
from dataclasses import replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike

from .._answers import AnswerKind
from .._inference import (
    Fitted,
    Method,
    check_raters,
    rater_table,
    recall,
    remember,
    train,
    with_raters,
)
from .._inference.findings import check_answers
from .._pairs import (
    Pairs,
    Rows,
    as_pairs,
    needed_items,
    pool_beside_baselines,
    pool_of,
    standard_form,
)
from .._utils import Floats, announce, used_items
from ..backbones._problem import Problem, Term
from ..objectives import MatchingLoss
from ._base import BackboneClassifier


class PairClassifier(BackboneClassifier, ABC):
    """Reads the input, has it trained on, and keeps the result."""

    @property
    @abstractmethod
    def _answer_kind(self) -> AnswerKind:
        """What `y` means."""

    @abstractmethod
    def _method(self) -> Method:
        """Give the parameters that training depends on."""

    @abstractmethod
    def _read_labels(self, pairs: Pairs) -> Rows | None:
        """Give the labelled items, with their classes' positions."""

    @abstractmethod
    def _adopt(self, fitted: Fitted, labels: Rows | None) -> None:
        """Keep what is particular to this classifier, and announce what it shows."""

    @abstractmethod
    def _orient(self, X: Any, y: ArrayLike) -> None:
        """Name the classes after the labels of some single items."""

    @abstractmethod
    def _expected_answers(self, pairs: Pairs, scores: Floats) -> Floats:
        """Give what the pairs' raters say on average of items with these scores."""

    def _method_for(self, problem: Problem) -> Method:
        """Settle what the parameters leave to the answers."""
        return self._method()

    def _usable(self, pairs: Pairs, rows: Rows) -> tuple[Pairs, Rows]:
        """Give the pairs and the answers to learn from."""
        return pairs, rows

    def fit(self, X: Any, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Train on pairs and what is known of each.

        Parameters
        ----------
        X : Pairs or array-like of shape (n_pairs, 2, ...)
            The pairs. `Pairs` may also carry raters, and a few labels, which are
            learnt from too.
        y : array-like of shape (n_pairs,)
            The answer to each pair, matched to `X` by position. Its meaning is given
            in the description of the class.
        sample_weight : array-like of shape (n_pairs,), optional
            A weight of 2 counts as judging the pair twice. For shares of votes, pass
            their number. Weights that average below 1 are only relative.

        Returns
        -------
        self
        """
        draft, pairs = self._unfitted_copy(), as_pairs(X)
        kind = draft._answer_kind
        pairs, read = draft._usable(pairs, kind.read(pairs, y, sample_weight))
        given, raters = with_raters(read, pairs, kind.tie)
        try:
            items = draft._accept_items(pairs.items)
        except ValueError:
            # An item that the fit does not use may be as bad as it likes.
            if (needed := needed_items(pairs)) is pairs:
                raise
            pairs, items = needed, draft._accept_items(needed.items)
        labels = draft._read_labels(pairs)
        labels = standard_form(items, labels) if labels else None
        rows = kind.standard_form(items, replace(given, index=pairs.index))
        term = Term(rows, MatchingLoss(kind.signal))
        problem = draft._problem(items, term, kind.held_out_loss, labels)
        if (pool := pool_of(pairs)) is None and kind.family == "graded":
            pool = pool_beside_baselines(items, pairs.index, rows.index)
        problem = replace(problem, pool=pool, originals=pairs._originals)
        announce(check_answers(kind, draft.backbone_, problem, draft._columns))

        with self._training():
            fitted = train(draft._method_for(problem), draft.backbone_, problem, labels)
            announce(fitted.findings())
            draft._seen, held_out = remember(pairs, read.weights, fitted)
        fitted = fitted.model.recalibrate(fitted, held_out)
        draft.backbone_, draft._link = fitted.fit.backbone, fitted.link
        places = np.zeros(0, dtype=np.intp)
        if raters is not None and (found := fitted.model.raters):
            draft.raters_, places = rater_table(pairs.raters, read, raters, found)
            announce(check_raters(draft.raters_))
        draft._adopt(fitted._replace(rater_rows=np.append(places, -1)), labels)
        return self._take_state(draft)

    def _pair_scores(self, pairs: Pairs, weights: Any = 1.0) -> Floats:
        """Score the pairs' items as if all were new: shape (n_pairs, 2, *outputs).

        The very pairs and `weights` of the fit get its own scores, unless that is None.
        """
        items, index = used_items(pairs.items, pairs.index)
        scores = self.decision_function(items)[index]
        if self._seen:
            entries, raw = recall(self._seen, pairs, weights)
            scores[entries] = self._link(raw.reshape(-1, *scores.shape[2:]))
        return scores
