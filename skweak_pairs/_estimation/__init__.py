"""What is found without labels: the prior, calibration, accuracy and warnings."""

from .accuracy import accuracy_interval
from .consensus import consensus_accuracy, read_winners, worths_and_errors
from .diagnostics import check_not_shares, check_pcomp_sampling, check_scale
