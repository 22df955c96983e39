"""The classifier of any number of classes, from "same" and "different" answers."""

from copy import copy
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.metrics import accuracy_score

from .._answers import (
    SameOrDifferent,
    best_matching,
    chance_of_sharing,
    class_positions,
    count_names,
    match_classes,
    read_names,
)
from .._inference import Method, count_classes
from .._inference.findings import check_classes_used, check_names
from .._pairs import Pairs, Rows, is_taught
from .._tables import read_labels
from .._utils import Floats, Positions, announce, check_count, with_parameters
from ..backbones._problem import Problem
from ._base import BestByDefault
from ._pair_classifier import PairClassifier

_MOST_CLASSES = 200


@with_parameters
class SameClassClassifier(BestByDefault, PairClassifier):
    """Learn any number of classes from answers to "are these two the same kind?".

    `y` is 1 for "same" and 0 for "different", or the share of the votes for "same".

    Two items share a class with chance ``sum(p * p')`` over their class probabilities
    (Hsu et al., 2019). A rater says "same" at one rate if they do, and at another if
    they do not (Gomes et al., 2011). The fit finds those rates, and maximises the
    likelihood of the answers. The classes are numbered from the largest, until labels
    in the pairs or :func:`orient` name them.

    Parameters
    ----------
    n_classes : "auto" or int, default="auto"
        The number of classes: at most 200, and at most the number of items. "auto"
        counts those that held-out answers tell apart, and takes at least two and as
        many as the labels name. Spare ones tend to stay empty, which gives a warning.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        0 to ``n_classes - 1``, or the labels' own names, sorted.
    class_shares_ : ndarray of shape (n_classes,)
        The share of the training items that is predicted to be in each class.
    same_rightly_, same_wrongly_ : float
        How often a typical rater says "same" of items of one class, and of two classes.
        Each rater's own rates are ``same_rightly`` and ``same_wrongly`` in `raters_`,
        where ``gain`` is the gap between them over a typical rater's.

    Examples
    --------
    >>> import numpy as np
    >>> from sklearn.datasets import make_blobs
    >>> from skweak_pairs import Pairs, SameClassClassifier, orient
    >>> centres = [[0, 0], [9, 0], [0, 9]]
    >>> items, kinds = make_blobs(300, centers=centres, random_state=0)
    >>> index = np.random.default_rng(0).integers(300, size=(500, 2))
    >>> same = kinds[index[:, 0]] == kinds[index[:, 1]]
    >>> model = SameClassClassifier().fit(Pairs(items, index), same)
    >>> orient(model, centres, ["oak", "ash", "elm"]).predict([[8, 1]]).tolist()
    ['ash']
    """

    n_classes: int | Literal["auto"] = "auto"
    _answer_kind = SameOrDifferent()
    _is_multi_class = True

    def _method(self, problem: Problem) -> Method:
        method = Method(self._answer_kind, n_classes=len(self.classes_))
        most = min(int(np.count_nonzero(problem.item_weights)) // 2, _MOST_CLASSES)
        if self.n_classes != "auto" or most <= method.n_classes:
            return method
        found = count_classes(method, self.backbone_, problem, most)
        return method._replace(n_classes=found)

    @property
    def n_classes_(self) -> int:
        """The number of classes, given or found."""
        return len(self.classes_)

    def _usable(self, pairs: Pairs, rows: Rows) -> tuple[Pairs, Rows]:
        """With no prior to measure, it does not matter how pairs were chosen."""
        is_auto = isinstance(self.n_classes, str) and self.n_classes == "auto"
        n_classes = 2 if is_auto else check_count(self.n_classes, "n_classes", 2)
        if n_classes > max(min(n_items := is_taught(pairs).sum(), _MOST_CLASSES), 2):
            raise ValueError(
                f"n_classes can be at most {_MOST_CLASSES}, and at most the number "
                f"of items, {n_items:,}; got {n_classes:,}. Lower it."
            )
        pairs = copy(pairs)
        pairs.suggested = None
        return pairs, rows

    def _read_labels(self, pairs: Pairs) -> Rows:
        known = np.empty(0) if pairs.labels is None else pairs.labels
        n_classes = self.n_classes
        if n_classes == "auto":
            n_classes = max(count_names(known), 2)
        labels, self.classes_ = read_names(known, np.arange(n_classes))
        return labels

    def _adopt(self, fitted: Any, labels: Rows | None) -> None:
        """Number the classes from the largest, unless labels name them."""
        (wrongly, rightly, *_), problem = fitted.model.rates, fitted.model.given
        names = self.classes_[labels.y.astype(np.intp)] if labels else np.empty(0)
        names = names.astype(object if names.dtype.kind == "U" else float)
        numbers = np.arange(fitted.model.method.n_classes)
        named, self.classes_ = read_names(names, numbers)
        self.same_wrongly_, self.same_rightly_ = float(wrongly[-1]), float(rightly[-1])
        if hasattr(self, "raters_"):
            own = fitted.rater_rows[:-1]
            self.raters_ |= {"same_rightly": rightly[own], "same_wrongly": wrongly[own]}

        def scores(positions: Positions) -> Floats:
            return self._link(self.backbone_._scores_at(problem.items, positions))

        taught = problem.item_weights + fitted.fit.problem.item_weights
        found = self._to_probabilities(scores(np.flatnonzero(taught)))
        counts = np.bincount(found.argmax(axis=1), minlength=len(self.classes_))
        self.class_shares_, self._is_named = counts / counts.sum(), False
        self._reorder(np.argsort(-counts, kind="stable"))
        if labels:
            self._name(named, self.classes_, scores(labels.index[:, 0]))
        announce(check_classes_used(self.class_shares_, self.classes_))

    def _orient(self, X: Any, y: ArrayLike) -> None:
        labels, names = read_names(read_labels(y, X), self.classes_)
        if not labels:
            raise ValueError("orient needs some labels, but y holds only blanks.")
        self._name(labels, names, self.decision_function(X)[labels.index[:, 0]])

    def _name(self, labels: Rows, names: NDArray[Any], scores: Floats) -> None:
        probabilities = self._to_probabilities(scores)
        order = match_classes(probabilities, labels.y)
        predicted = probabilities[:, order].argmax(axis=1)
        announce(check_names(names, labels.y, predicted, self.class_shares_[order]))
        self._reorder(order)
        self.classes_, self._is_named = names, True

    def _reorder(self, order: Positions) -> None:
        """Put the class now at ``order[k]`` in place k."""
        self.class_shares_ = self.class_shares_[order]
        if len(order) > 2:
            self._order = np.arange(len(order))[self._order][order]
        elif order[0]:
            self._scale = -self._scale

    def _expected_answers(self, pairs: Pairs, scores: Floats) -> Floats:
        wrongly = self._by_rater(pairs, "same_wrongly", self.same_wrongly_)
        rightly = self._by_rater(pairs, "same_rightly", self.same_rightly_)
        return wrongly + (rightly - wrongly) * chance_of_sharing(scores)

    def _score_items(self, X: Any, y: ArrayLike, weights: Any) -> float:
        labels, classes = read_labels(y, X), self.classes_
        predicted = self.predict_proba(X).argmax(axis=1)
        if not self._is_named:
            predicted, classes = best_matching(predicted, labels, len(classes))
        codes = class_positions(labels, classes)
        return accuracy_score(codes, predicted, sample_weight=weights)

    def _score_pairs(self, pairs: Pairs, y: ArrayLike, weights: Any) -> float:
        rows = self._answer_kind.read(pairs, y, weights)
        chance = self._expected_answers(pairs, self._pair_scores(pairs, rows.weights))
        each = rows.y * np.log(chance) + (1 - rows.y) * np.log1p(-chance)
        return float(np.average(each, weights=rows.weights))
