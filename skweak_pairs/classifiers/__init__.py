"""The classifiers. Import them from the top level of the package."""

from ._base import BackboneClassifier
from ._bradley_terry import BradleyTerryClassifier
from ._confdiff import ConfDiffClassifier
from ._crcr import CRCRClassifier
from ._matching import ConfidenceMatchingClassifier
from ._pair_classifier import PairClassifier
from ._pair_loss import PairLossClassifier
from ._pcomp import PcompClassifier
from ._same_class import SameClassClassifier
from ._sconf import SconfClassifier
from ._sd import SDClassifier
from ._supervised import SupervisedClassifier
