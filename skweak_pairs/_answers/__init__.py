"""What `y` means: one class for each kind of answer, and true labels."""

from .._pairs import Rows
from .base import RARE, AnswerKind, Estimate, ordered_rightly, score_moments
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
    encode_labels,
    labelled_rows,
    split_labels,
    votes_against,
)
from .order import Order
from .raters import RATER, RaterFit, known_raters, report_raters, with_raters
from .reading import check_weights
from .similarity import SameClass, Similarity
from .winner import Winner
