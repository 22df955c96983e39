"""A similarity and a difference for each pair."""

from dataclasses import replace

import numpy as np

from .._pairs import Rows
from .._utils import Floats
from .difference import Difference
from .reading import ROUNDING
from .similarity import Similarity


class Both(Difference):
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
        super().check(y[:, 1])

    def implied(self, first: Floats, second: Floats) -> Floats:
        kinds = Similarity(), Difference()
        return np.column_stack([kind.implied(first, second) for kind in kinds])

    def random_similarities(self, rows: Rows) -> Rows | None:
        return replace(rows, y=rows.y[:, 0])
