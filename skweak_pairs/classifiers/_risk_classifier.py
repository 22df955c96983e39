"""What the published methods share: a loss, a correction, and optional calibration."""

from dataclasses import replace
from typing import Any, Literal

from .._answers import Difference
from .._estimation.calibration import Calibration
from .._estimation.prior import (
    check_positive_class,
    share_from_similarities,
)
from .._pairs import Pairs, Rows
from .._utils import check_choice, check_number, warn
from ..exceptions import WeakFitWarning
from ..objectives import LOSSES, Correction, Loss
from ._fitting import Task, fit_backbone
from ._pair_classifier import PairClassifier

CorrectionChoice = Literal["abs", "relu"] | float | None

_SLOPES = {"abs": 1.0, "relu": 0.0, None: -1.0}


class RiskClassifier(PairClassifier):
    """Minimises a rewritten risk, which needs the prior first.

    Parameters
    ----------
    correction : {"abs", "relu"}, float or None, default="abs"
        What replaces a negative partial risk v: ``|v|``, 0, ``k * |v|`` for a slope k,
        or with None v itself (the unbiased risk).
    loss : {"logistic", "sigmoid", "squared"}, default="logistic"
        The loss of a score against a class.
    calibrate : bool, default=True
        Fit a scale and an offset of the score to the confidences after training. With
        False, the model is the minimiser of the published risk, on the answers as they
        were given: raters are reported in `raters_`, but not corrected for.
    """

    correction: CorrectionChoice
    loss: str
    calibrate: bool

    def _check_params(self) -> None:
        super()._check_params()
        check_choice(self.calibrate, "calibrate", [True, False])
        self._loss_and_correction()

    def _loss_and_correction(self) -> tuple[Loss, Correction]:
        check_choice(self.loss, "loss", LOSSES)
        if self.correction is None or isinstance(self.correction, str | bool):
            check_choice(self.correction, "correction, unless a slope,", _SLOPES)
            slope = _SLOPES[self.correction]
        else:
            slope = check_number(self.correction, "correction")
        return LOSSES[self.loss], Correction(slope)

    @property
    def _is_as_published(self) -> bool:
        return not self.calibrate

    def _calibration(self, task: Task) -> Calibration | None:
        return super()._calibration(task) if self.calibrate else None

    def _usable(self, pairs: Pairs, rows: Rows) -> tuple[Rows, None]:
        """Leave out the chosen pairs, which would bias the risk."""
        if pairs.suggested is None or not pairs.suggested.any():
            return rows, None
        cause = f"{type(self).__name__}'s risk assumes pairs drawn at random"
        advice = "Use ConfidenceMatchingClassifier or BradleyTerryClassifier to learn"
        if not (weights := rows.weights * ~pairs.suggested).any():
            raise ValueError(f"{cause}, and all were suggested. {advice} from them.")
        warn(
            f"{cause}, so the {pairs.suggested.sum()} suggested ones were left out. "
            f"{advice} from those too.",
            WeakFitWarning,
        )
        return replace(rows, weights=weights), None


class DifferenceRiskClassifier(RiskClassifier):
    """A published method on confidence differences.

    Parameters
    ----------
    reorder : bool, default=True
        Put the likelier positive first and second in turn, so that it does not matter
        how the pairs were stored. With False, corrections see the order given.
    """

    reorder: bool
    _answer_kind = Difference()

    def _check_params(self) -> None:
        super()._check_params()
        check_choice(self.reorder, "reorder", [True, False])

    def _arrange(self, items: Any, rows: Rows) -> Rows:
        if self.reorder:
            return self._answer_kind.alternate_winners(items, rows)
        return super()._arrange(items, rows)


class SimilarityRiskClassifier(RiskClassifier):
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

    Attributes
    ----------
    prior_bounds_ : tuple of two floats
        Both are `prior_`: these pairs leave no range. It is no confidence interval.
    """

    def _check_params(self) -> None:
        super()._check_params()
        check_positive_class(self.positive_class)
        if self.prior == 0.5:
            raise ValueError(
                "This risk divides by the difference between the class priors, so it "
                "is undefined at prior=0.5. For balanced classes use "
                "ConfidenceMatchingClassifier(signal='similarity')."
            )

    def _estimate_prior(self, matching: Task) -> tuple[float]:
        def match() -> tuple:
            fit = fit_backbone(self.backbone_, matching)
            return *fit.fair, fit.r2

        share = share_from_similarities(matching.rows, match)
        return (1 - share if self.positive_class == "minority" else share,)
