"""The classifier that minimises a user's own loss."""

from collections.abc import Callable
from dataclasses import KW_ONLY
from typing import Any

from .._answers import Difference
from .._inference import Method
from .._pairs import Rows
from .._utils import require, with_parameters
from ..backbones._problem import Problem
from ..objectives import Objective
from ._matching import AnySignal
from ._risk_classifier import RiskClassifier

_TRIED_ROWS = 1000


@with_parameters
class PairLossClassifier(AnySignal, RiskClassifier):
    """Minimise a loss of your own, with the treatment that the published risks get.

    The loss is torch code, and autograd differentiates it, on any backbone. The prior,
    the raters, the stopping point and the calibration are handled as for
    :class:`ConfDiffClassifier` and :class:`SconfClassifier`, so a difference from them
    is your loss's. Needs the ``torch`` extra.

    Parameters
    ----------
    loss : callable
        ``loss(scores, y, prior)`` gives the terms of n pairs, a tensor of shape (n,) or
        (n, k). `scores` has shape (n, 2) and holds log-odds, `y` is a tensor of the
        answers, and `prior` is a float. It may be given any part of the pairs. To
        pickle the model, define it at the top level of a module.
    combine : callable, optional
        Turns the k weighted means, a tensor of shape (k,), into the number to minimise.
        By default it is their sum. A network takes the means over each batch.
    calibrate : bool, default=True
        Correct the answers for how the raters use the scale, which can take them a
        little outside their range, and for differences put the likelier positive first
        and second in turn. After training, fit a scale and an offset of the score. With
        False, the model is the minimiser of your loss, on the pairs as they were given.

    Examples
    --------
    This is the ConfDiff risk, with the absolute value as its correction.

    >>> import numpy as np
    >>> import pytest
    >>> torch = pytest.importorskip("torch")
    >>> from skweak_pairs import PairLossClassifier
    >>> def confdiff(scores, y, prior):
    ...     positive = prior + torch.stack([-y, y], dim=1)
    ...     as_positive = positive * torch.nn.functional.softplus(-scores)
    ...     as_negative = (1 - positive) * torch.nn.functional.softplus(scores)
    ...     return torch.cat([as_positive, as_negative], dim=1) / 2
    >>> model = PairLossClassifier(confdiff, combine=lambda means: means.abs().sum())
    >>> X = np.random.default_rng(0).normal(size=(500, 2, 1))
    >>> p = 1 / (1 + np.exp(-6 * X[:, :, 0]))  # what raters know and we do not
    >>> model.fit(X, p[:, 1] - p[:, 0]).predict([[-2.0], [2.0]])
    array([0, 1])
    """

    loss: Callable[[Any, Any, float], Any]
    _: KW_ONLY
    combine: Callable[[Any], Any] | None = None

    def _check_params(self) -> None:
        super()._check_params()
        require("torch", "torch", "PairLossClassifier")
        if not callable(self.loss):
            raise TypeError(
                f"loss must be a function of (scores, y, prior); got {self.loss!r}."
            )
        if not (self.combine is None or callable(self.combine)):
            raise TypeError(
                f"combine must be a function of the means; got {self.combine!r}."
            )

    def _arrange(self, rows: Rows) -> Rows:
        takes_turns = self.calibrate and self.signal == "difference"
        return Difference().alternate_winners(rows) if takes_turns else rows

    def _method(self, problem: Problem) -> Method:
        from ..objectives._autograd import AutogradLoss

        y = problem.rows.sample(_TRIED_ROWS).y
        combine = sum if self.combine is None else self.combine

        def risk(prior: float) -> Objective:
            return AutogradLoss(self.loss, combine, prior).tried_on(y)

        return super()._method(problem)._replace(risk=risk)
