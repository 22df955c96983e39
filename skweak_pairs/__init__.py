"""Classifiers trained from pairwise comparisons alone."""

from ._orient import orient
from ._pairs import Pairs
from .classifiers import (
    BradleyTerryClassifier,
    ConfDiffClassifier,
    ConfidenceMatchingClassifier,
    CRCRClassifier,
    PairLossClassifier,
    PcompClassifier,
    SameClassClassifier,
    SconfClassifier,
    SDClassifier,
    SupervisedClassifier,
)
from .preprocessing import Pairwise

__version__ = "0.1.0"

__all__ = [
    "BradleyTerryClassifier",
    "CRCRClassifier",
    "ConfDiffClassifier",
    "ConfidenceMatchingClassifier",
    "PairLossClassifier",
    "Pairs",
    "Pairwise",
    "PcompClassifier",
    "SDClassifier",
    "SameClassClassifier",
    "SconfClassifier",
    "SupervisedClassifier",
    "orient",
]
