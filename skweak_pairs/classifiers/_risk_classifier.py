"""What the published methods share: a prior, a risk, and then calibration."""

from abc import abstractmethod
from copy import deepcopy
from typing import Any, Literal

from .._pairs import Rows
from .._utils import Floats, check_choice, check_number
from ..objectives import LOSSES, Correction, Loss, MatchingLoss, Objective
from ._arrangement import alternate_winners
from ._calibration import fit_scale_and_offset, unexplained
from ._diagnostics import check_learnt
from ._pair_classifier import PairClassifier
from ._prior import (
    Prior,
    check_positive_class,
    given_prior,
    positives_are_majority,
    prior_from_differences,
    share_from_matching,
    share_from_similarities,
)
from ._trainer import Trainer

CorrectionChoice = Literal["abs", "relu"] | float | None

_SLOPES = {"abs": 1.0, "relu": 0.0, None: -1.0}


class RiskClassifier(PairClassifier):
    """Minimises a rewritten risk, which needs the prior first."""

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

    @abstractmethod
    def _objective(self, prior: float) -> Objective:
        """Give the published risk."""

    def _estimate_prior(self, trainer: Trainer) -> Prior:
        raise NotImplementedError

    def _train(self, trainer: Trainer) -> Floats:
        given = given_prior(self.prior)
        self._set_prior(
            Prior.exactly(given) if given else self._estimate_prior(trainer)
        )
        reviewed = trainer.train(
            self.backbone_,
            self._objective(self.prior_),
            self._criterion,
            self.prior_,
            to_fit_on=self.calibrate,
        )
        self._scale, self._offset = self._calibration(*reviewed)
        # Uncalibrated scores may classify well and still match badly.
        if self.calibrate and self._supervision != "order":
            loss = self.backbone_.validation_loss_
            loss = self._criterion(*reviewed) if loss is None else loss
            check_learnt(1 - loss, len(trainer.rows.y))
        return reviewed[0]

    def _calibration(
        self, scores: Floats, y: Floats, weights: Floats
    ) -> tuple[float, float]:
        if not self.calibrate:
            return 1.0, 0.0
        return fit_scale_and_offset(self._matching(), self.prior_, scores, y, weights)

    def _matching(self) -> MatchingLoss:
        return MatchingLoss(self._signal, self.prior_)

    def _criterion(self, scores: Floats, y: Floats, weights: Floats) -> float:
        """Judge the model as it would be delivered. The risk itself is too noisy."""
        scale, offset = self._calibration(scores, y, weights)
        return unexplained(self._signal, scale * scores + offset, y, weights)


class DifferenceRiskClassifier(RiskClassifier):
    """A published method on confidence differences."""

    reorder: bool

    @property
    def _supervision(self) -> str:
        return "difference"

    def _check_params(self) -> None:
        super()._check_params()
        check_choice(self.reorder, "reorder", [True, False])

    def _arrange(self, items: Any, rows: Rows) -> Rows:
        if self.reorder:
            return alternate_winners(items, rows)
        return super()._arrange(items, rows)

    def _estimate_prior(self, trainer: Trainer) -> Prior:
        pilot = deepcopy(self.backbone_)
        return prior_from_differences(*trainer.match(pilot, "difference", None))


class SimilarityRiskClassifier(RiskClassifier):
    """A published method on whether two items share a class."""

    positive_class: str | None

    def _check_params(self) -> None:
        super()._check_params()
        check_positive_class(self.positive_class)
        if self.prior == 0.5:
            raise ValueError(
                "This risk divides by the difference between the class priors, so it "
                "is undefined at prior=0.5. For balanced classes use "
                "ConfidenceMatchingClassifier(signal='similarity')."
            )

    def _estimate_prior(self, trainer: Trainer) -> Prior:
        similarities, weights = trainer.rows.y, trainer.rows.weights
        share = share_from_similarities(similarities, weights)
        if share is None:
            pilot = deepcopy(self.backbone_)
            share = share_from_matching(*trainer.match(pilot, "similarity", None))
        is_majority = positives_are_majority(None, self.positive_class)
        return Prior.exactly(share if is_majority else 1 - share)
