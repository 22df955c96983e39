"""What is found without labels: the prior, calibration, accuracy and warnings."""

from .accuracy import accuracy_interval
from .diagnostics import check_not_shares, check_scale
