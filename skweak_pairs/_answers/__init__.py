"""What `y` means: one class for each kind of answer, and true labels."""

from .base import (
    RARE,
    AnswerKind,
    Estimate,
    is_clearly_above,
    ordered_rightly,
    score_moments,
)
from .both import Both
from .difference import Difference
from .labels import check_labels, encode_classes, labelled_rows, split_labels
from .names import class_positions, match_classes, read_names
from .order import Order
from .reading import RECODED, check_weights
from .same_or_different import SameOrDifferent, chance_of_sharing
from .similarity import SameClass, Similarity
from .winner import Winner
