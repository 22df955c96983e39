"""What winners say of each item's worth, and of each rater."""

from .accuracy import consensus_accuracy
from .gains import damping
from .judgements import distinct_judgements
from .new_answers import read_winners, worths_and_errors
from .worths import LOGITS_PER_DEVIATION, Consensus
