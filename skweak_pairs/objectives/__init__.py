"""What good scores are: pure mathematics that any backbone can minimise.

This subpackage is internal, and may change between releases.
"""

from ._base import MeanTeacher, Objective, SolverHints
from ._bradley_terry import WinnerLoss, WorthLoss
from ._classes import ClassLoss, SameClassLoss
from ._confdiff import ConfDiffRisk
from ._corrections import Correction
from ._crcr import BatchCRCRRisk, CRCRRisk, above_theta
from ._losses import LOSSES, Loss
from ._matching import MatchingLoss
from ._pcomp import PcompRisk, PcompTeacherRisk
from ._sconf import SconfRisk
from ._supervised import SupervisedRisk
