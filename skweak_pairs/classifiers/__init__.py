"""The classifiers. Import them from the top level of the package."""

import sys

from .._answers import estimators, orient
from ._base import BackboneClassifier
from ._bradley_terry import BradleyTerryClassifier
from ._confdiff import ConfDiffClassifier
from ._crcr import CRCRClassifier
from ._matching import ConfidenceMatchingClassifier
from ._pcomp import PcompClassifier
from ._same_class import SameClassClassifier
from ._sconf import SconfClassifier
from ._sd import SDClassifier
from ._supervised import SupervisedClassifier

# Format 1 names `orient` by this path.
sys.modules[f"{__name__}._orient"] = estimators
