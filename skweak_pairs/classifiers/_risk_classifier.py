"""What the published methods share: optional calibration, a loss and a correction."""

from abc import abstractmethod
from copy import copy
from dataclasses import KW_ONLY, replace
from typing import Literal

from .._answers import Difference
from .._inference import Method
from .._pairs import Pairs, Rows
from .._utils import check_choice, check_number, warn, with_parameters
from ..backbones._problem import Problem
from ..exceptions import WeakFitWarning
from ..objectives import LOSSES, Correction, Loss, Objective
from ._pair_classifier import BinaryClassifier

_SLOPES = {"abs": 1.0, "relu": 0.0, None: -1.0}


@with_parameters
class RiskClassifier(BinaryClassifier):
    """Minimises a risk, which needs the prior first.

    Parameters
    ----------
    calibrate : bool, default=True
        Correct the answers for how the raters use the scale, and fit a scale and an
        offset of the score to them after training. With False, the model is the
        minimiser of the published risk, on the answers as they were given.
    """

    _: KW_ONLY
    calibrate: bool = True

    def _arrange(self, rows: Rows) -> Rows:
        """Put the pairs as the risk wants them, or refuse them."""
        return rows

    def _check_params(self) -> None:
        super()._check_params()
        check_choice(self.calibrate, "calibrate", [True, False])

    def _method(self, problem: Problem) -> Method:
        method = super()._method(problem)
        return method._replace(calibrate=bool(self.calibrate), arrange=self._arrange)

    def _usable(self, pairs: Pairs, rows: Rows) -> tuple[Pairs, Rows]:
        """Leave out the chosen pairs, which would bias the risk."""
        if pairs.suggested is None or not pairs.suggested.any():
            return pairs, rows
        cause = f"{type(self).__name__}'s risk assumes pairs drawn at random"
        advice = "Use ConfidenceMatchingClassifier or BradleyTerryClassifier to learn"
        if not (weights := rows.weights * ~pairs.suggested).any():
            raise ValueError(f"{cause}, and all were suggested. {advice} from them.")
        warn(
            f"{cause}, so the {pairs.suggested.sum()} suggested ones were left out. "
            f"{advice} from those too.",
            WeakFitWarning,
        )
        random = copy(pairs)
        random.suggested = None
        return random, replace(rows, weights=weights)


@with_parameters
class RewrittenRiskClassifier(RiskClassifier):
    """Minimises the supervised risk, as a paper rewrites it for pairs.

    Parameters
    ----------
    correction : {"abs", "relu"}, float or None, default="abs"
        What replaces a negative partial risk v: ``|v|``, 0, ``k * |v|`` for a slope k,
        or with None v itself (the unbiased risk).
    loss : {"logistic", "sigmoid", "squared"}, default="logistic"
        The loss of a score against a class.
    """

    _: KW_ONLY
    correction: Literal["abs", "relu"] | float | None = "abs"
    loss: str = "logistic"

    @abstractmethod
    def _objective(self, prior: float) -> Objective:
        """Give the risk."""

    def _check_params(self) -> None:
        super()._check_params()
        self._loss_and_correction()

    def _method(self, problem: Problem) -> Method:
        return super()._method(problem)._replace(risk=self._objective)

    def _loss_and_correction(self) -> tuple[Loss, Correction]:
        check_choice(self.loss, "loss", LOSSES)
        if self.correction is None or isinstance(self.correction, str | bool):
            check_choice(self.correction, "correction, unless a slope,", _SLOPES)
            slope = _SLOPES[self.correction]
        else:
            slope = check_number(self.correction, "correction")
        return LOSSES[self.loss], Correction(slope)


@with_parameters
class DifferenceRiskClassifier(RewrittenRiskClassifier):
    """A published method on confidence differences.

    Parameters
    ----------
    reorder : bool, default=True
        Put the likelier positive first and second in turn, so that it does not matter
        how the pairs were stored. With False, corrections see the order given.
    """

    _: KW_ONLY
    reorder: bool = True
    _answer_kind = Difference()

    def _check_params(self) -> None:
        super()._check_params()
        check_choice(self.reorder, "reorder", [True, False])

    def _arrange(self, rows: Rows) -> Rows:
        return self._answer_kind.alternate_winners(rows) if self.reorder else rows


@with_parameters
class SimilarityRiskClassifier(RewrittenRiskClassifier):
    """A published method on whether two items share a class.

    Parameters
    ----------
    prior : "auto" or float, default="auto"
        The share of positive items, other than 0.5. "auto" estimates the larger
        class's share from the mean of `y`. If that is too near 0.5 to tell, it tries
        confidence matching and warns, or raises if the classes look balanced.
    positive_class : {"majority", "minority"}, optional
        Which class is positive, if `prior` does not say. Labels in the pairs, or
        :func:`orient`, also name the classes. Until something does, `predict` and
        `predict_proba` refuse, and `decision_function` is above zero for the majority.
    """

    _: KW_ONLY
    positive_class: str | None = None

    def _check_params(self) -> None:
        super()._check_params()
        if self.prior == 0.5:
            raise ValueError(
                "This risk divides by the difference between the class priors, so it "
                "is undefined at prior=0.5. For balanced classes use "
                "ConfidenceMatchingClassifier(signal='similarity')."
            )
