"""What the flow asks of a method, and of a model of how its answers arise."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import Literal, NamedTuple

import numpy as np

from .._answers import AnswerKind
from .._pairs import Rows
from .._utils import Finding, Floats, Positions, pair_keys
from ..backbones._base import Backbone
from ..backbones._problem import Problem, Tuning
from ..objectives import Objective
from .findings import check_fit, check_learnt
from .fitting import Fit, Link
from .prior import Prior, stated_majority
from .raters import RaterFit


class Method(NamedTuple):
    """A classifier's parameters, as far as training depends on them."""

    kind: AnswerKind
    prior: float | None = None
    positive_class: str | None = None
    n_classes: int = 2
    # Makes a risk from the prior, to take the place of the answers' own likelihood.
    risk: Callable[[float], Objective] | None = None
    # If not, the answers and the scores are left as the method's paper has them.
    calibrate: bool = True
    # Puts the pairs as the risk wants them, or refuses them.
    arrange: Callable[[Rows], Rows] = lambda rows: rows


class AnswerModel(ABC):
    """``answer ~ family(gain * signal + bias)``, as far as the raters are known."""

    # Whether anything is to be learnt from held-out scores before the real fit.
    needs_pilot = True
    # How often a linear pilot may be fitted, and whether once more would be in vain.
    most_rounds, is_settled = 0, True
    # The share of the answers' variation that the pilot explains.
    r2 = 0.0
    raters: RaterFit | None = None
    # The penalty that the pilots chose, if they searched for one.
    tuning: Tuning | None = None
    # Each item's standardised score, if pilots like the real fit left each item out.
    held_out: Floats | None = None

    def __init__(self, method: Method, backbone: Backbone, given: Problem) -> None:
        self.method, self.backbone, self.given = method, backbone, given

    @abstractmethod
    def pilot_problem(self) -> Problem:
        """Give what the next pilot is to minimise."""

    def folds(self, problem: Problem) -> Positions:
        """Deal the pairs to two folds, keeping the answers to one pair together."""
        keys = pair_keys(problem.rows.index, problem.items.shape[0])
        _, first_row, pair = np.unique(keys, return_index=True, return_inverse=True)
        turns = np.cumsum(np.bincount(first_row, minlength=len(keys)))[first_row] - 1
        return (turns[pair, None] % 2).repeat(2, axis=1)

    def aligned(self, scores: Floats, own: Floats, first: Floats) -> Floats:
        """Put a fold's scores on a common scale, by its and the first's on a probe."""
        return scores

    @abstractmethod
    def fit_raters(self, scores: Floats) -> None:
        """Fit the raters to a pilot's scores for the rows of its problem."""

    def settle_prior(self) -> Prior:
        """Give the prior, which most answers cannot reveal."""
        given = self.method.prior
        return Prior.exactly(given) if given else Prior(0.5, 0.0, 1.0)

    @abstractmethod
    def problem(self, prior: float) -> Problem:
        """Give what the real backbone is to minimise."""

    @abstractmethod
    def calibrate(self, fit: Fit, prior: float) -> Link:
        """Give the link from the backbone's scores to log-odds."""

    def recalibrate(self, fitted: "Fitted", held_out: Floats | None) -> "Fitted":
        """Correct the link by each item's held-out score, if any were needed."""
        return fitted

    def label_weight(self, unit: float) -> float:
        """Weigh a label against an answer, whose loss over `unit` is a likelihood's."""
        return 6 * unit  # answers are only a proxy for the class

    def findings(self, fit: Fit) -> Iterator[Finding]:
        """Say what the fit shows to be amiss."""
        return check_learnt(self.r2, len(self.given))


class Fitted(NamedTuple):
    """All that training finds."""

    model: AnswerModel
    fit: Fit
    link: Link
    prior: Prior
    # By how much labels showed that the answers had left the log-odds too small.
    label_stretch: float = 1.0
    label_findings: tuple[Finding, ...] = ()
    learnt_from: Literal["answers", "labels", "both"] = "answers"
    # The model's entry for each row of `raters_`, and then for a stranger.
    rater_rows: Positions | slice = slice(None)

    def flipped(self) -> "Fitted":
        """Exchange the names of two classes."""
        return self._replace(link=self.link.flipped(), prior=self.prior.flipped())

    def named_as_stated(self) -> "Fitted":
        """Where the answers cannot, let the parameters say which class is positive."""
        kind, given, positive_class, *_ = self.model.method
        if kind.names_classes or kind.family == "classes":
            return self
        is_majority = stated_majority(given, positive_class) is not False
        named = self if (self.prior.value > 0.5) == is_majority else self.flipped()
        return named._replace(prior=Prior.exactly(given)) if given else named

    def findings(self) -> list[Finding]:
        """List what is amiss, for `fit` to raise or warn of."""
        model, found = self.model, list(self.label_findings)
        if model.method.n_classes == 2:
            found += check_fit(model.method.kind, model.given, self.fit)
        return [*found, *model.findings(self.fit), *self.prior.findings]
