"""What `y` means: one class for each kind of answer, and true labels."""

from .._pairs import Rows, quote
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
from .estimators import (
    LearnsFromAnswers,
    answer_kind,
    given_and_implied,
    judged_rows,
    orient,
    pair_classifier_in,
    pair_scores,
)
from .labels import (
    check_labels,
    encode_classes,
    encode_labels,
    labelled_rows,
    split_labels,
    votes_against,
)
from .names import class_positions, match_classes, read_names
from .order import Order
from .raters import (
    RATER,
    RaterFit,
    evened_out,
    known_raters,
    report_raters,
    with_raters,
)
from .reading import RECODED, check_weights
from .same_or_different import SameOrDifferent, chance_of_sharing
from .similarity import SameClass, Similarity
from .winner import Winner
