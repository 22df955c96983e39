"""What good scores are: pure mathematics that any backbone can minimise.

This subpackage is internal, and may change between releases.
"""

from ._base import MeanTeacher, Objective, SolverHints
from ._likelihoods import (
    ClassLoss,
    MatchingLoss,
    SameClassLoss,
    SupervisedRisk,
    WinnerLoss,
    WorthLoss,
)
from ._losses import LOSSES, Loss
from ._risks import (
    BatchCRCRRisk,
    ConfDiffRisk,
    Correction,
    CRCRRisk,
    PcompRisk,
    PcompTeacherRisk,
    SconfRisk,
    above_theta,
)
