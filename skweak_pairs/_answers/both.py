"""A similarity and a difference for each pair."""

from dataclasses import replace

import numpy as np

from .._pairs import Rows
from .._utils import Floats, Mask
from .base import AnswerKind, Estimate
from .difference import Difference
from .reading import ROUNDING
from .similarity import Similarity


class Both(AnswerKind):
    """Two columns. The differences give the accuracy, as they name the classes."""

    signal = "both"
    columns = ("similarity", "difference")
    antisymmetric = (False, True)

    def check(self, y: Floats) -> None:
        if y[:, 0].min() < -ROUNDING <= y[:, 1].min():
            raise ValueError(
                "The columns of y must be (similarity, difference), but the first "
                "holds negative values and the second none. Exchange them: y[:, ::-1]."
            )
        Similarity().check(y[:, 0])
        Difference().check(y[:, 1])

    def implied(self, first: Floats, second: Floats) -> Floats:
        kinds = Similarity(), Difference()
        return np.column_stack([kind.implied(first, second) for kind in kinds])

    def accuracy(self, predicted: Mask, rows: Rows, prior: float) -> Estimate:
        return Difference().accuracy(predicted, replace(rows, y=rows.y[:, 1]), prior)

    def rare_priors(self, rows: Rows) -> tuple[float, ...]:
        return Difference().rare_priors(replace(rows, y=rows.y[:, 1]))

    def random_similarities(self, rows: Rows) -> Rows | None:
        return replace(rows, y=rows.y[:, 0])

    def sensitivity(self, scores: Floats) -> Floats:
        return Difference().sensitivity(scores)

    def certainty(self, y: Floats) -> Floats:
        return np.abs(y[:, 1])

    def scale_problem(self, rows: Rows) -> str | None:
        return Difference().scale_problem(replace(rows, y=rows.y[:, 1]))

    def check_coding(self, rows: Rows) -> None:
        Difference().check_coding(replace(rows, y=rows.y[:, 1]))
