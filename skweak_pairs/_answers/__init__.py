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
from .difference import TAILED, Difference
from .labels import check_labels, encode_classes, labelled_rows, split_labels
from .names import (
    best_matching,
    class_positions,
    count_names,
    match_classes,
    read_names,
)
from .order import Order
from .reading import RECODED, check_weights
from .similarity import SameClass, SameOrDifferent, Similarity, chance_of_sharing
from .winner import SEATED, STRETCH, Winner
