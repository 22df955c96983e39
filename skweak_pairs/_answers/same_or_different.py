"""Whether two items share one of any number of classes."""

import numpy as np
from scipy.special import softmax

from .._utils import Floats
from .reading import ROUNDING, describe_span
from .similarity import Similarity


class SameOrDifferent(Similarity):
    """1 for "same", 0 for "different", or the share of the votes for "same"."""

    family = "classes"

    def check(self, y: Floats) -> None:
        if y.min() < -ROUNDING or y.max() > 1 + ROUNDING:
            cause = (
                "so divide the votes for 'same' by the number of votes, or recode it."
            )
            if y.min() < -ROUNDING:
                cause = (
                    "so recode it: if -1 means 'different', pass (y + 1) / 2, and if "
                    "it means no answer, drop those pairs."
                )
            raise ValueError(
                "y must lie in [0, 1], with 1 for 'same' and 0 for 'different', but "
                f"{describe_span(y, cause)}"
            )


def chance_of_sharing(scores: Floats) -> Floats:
    """Give each pair's chance of sharing a class, from log-odds or from logits."""
    p = softmax(np.stack([0 * scores, scores], -1) if scores.ndim == 2 else scores, -1)
    return np.einsum("nk,nk->n", p[:, 0], p[:, 1])
