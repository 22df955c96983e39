"""The classifiers whose default is "best", held to the linear backbone.

They serve the benchmarks that compare methods or solvers, and not models.
"""

from functools import partial

from skweak_pairs import BradleyTerryClassifier, ConfidenceMatchingClassifier

LinearMatching = partial(ConfidenceMatchingClassifier, backbone="linear")
LinearBradleyTerry = partial(BradleyTerryClassifier, backbone="linear")
