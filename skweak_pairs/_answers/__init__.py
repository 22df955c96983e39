"""What `y` means: one class for each kind of answer, and true labels."""

from .base import (
    RARE,
    AnswerKind,
    Estimate,
    is_clearly_above,
    ordered_rightly,
    score_moments,
)
from .choices import SEATED, STRETCH, Order, Winner
from .confidences import (
    TAILED,
    Both,
    Difference,
    SameClass,
    SameOrDifferent,
    Similarity,
    chance_of_sharing,
)
from .labels import (
    best_matching,
    check_labels,
    class_positions,
    count_names,
    encode_classes,
    labelled_rows,
    match_classes,
    read_names,
    split_labels,
)
from .reading import RECODED, check_weights
