"""How every classifier trains, and what can be inferred without labels."""

from .accuracy import accuracy_interval, consensus_accuracy, prior_std
from .answer_model import Fitted, Method
from .consensus import LOGITS_PER_DEVIATION, Consensus
from .findings import check_held_out, check_scale
from .flow import count_classes, train
from .graded import RaterCorrection
from .labels import votes_against
from .link import Link
from .logistic_raters import damping
from .prior import Prior, given_prior, stated_majority
from .ranking import Ranking
from .raters import (
    RATER,
    are_backwards,
    check_raters,
    known_raters,
    rater_table,
    with_raters,
)
from .seen import recall, remember
from .tally import read_tally
