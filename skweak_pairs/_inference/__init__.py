"""How every classifier trains, and what can be inferred without labels."""

from .accuracy import accuracy_interval, consensus_accuracy, prior_std
from .answer_model import Fitted, Method
from .consensus import LOGITS_PER_DEVIATION, Consensus, read_tally
from .cross_fitting import recall, remember
from .crowd import damping
from .findings import check_held_out, check_scale
from .fitting import Link
from .flow import count_classes, train
from .graded import RaterCorrection
from .labels import votes_against
from .prior import Prior, given_prior, stated_majority
from .ranking import Ranking
from .raters import are_backwards, check_raters, known_raters, rater_table, with_raters
