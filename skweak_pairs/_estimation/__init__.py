"""What is found without labels: the prior, calibration, accuracy and warnings."""

from .accuracy import accuracy_interval
from .calibration import (
    Calibration,
    calibrated_loss,
    fit_ordered_offset,
    fit_scale_and_offset,
)
from .diagnostics import check_learnt, check_scale, check_two_classes
from .prior import (
    check_positive_class,
    given_prior,
    mean_posterior,
    positives_are_majority,
    prior_from_differences,
    share_from_similarities,
)
