"""The confidence-matching classifier."""

from dataclasses import KW_ONLY

from .._answers import AnswerKind, Both, Difference, Similarity
from .._utils import check_choice, with_parameters
from ._base import BestByDefault
from ._pair_classifier import BinaryClassifier

_KINDS = {kind.signal: kind for kind in (Difference(), Similarity(), Both())}


@with_parameters
class AnySignal:
    """For a classifier that is told which confidences it learns from.

    Parameters
    ----------
    signal : {"difference", "similarity", "both"}, default="difference"
        What `y` is: ``p(second) - p(first)``; the probability that the items share a
        class; or shape (n_pairs, 2), with columns (similarity, difference).
    positive_class : {"majority", "minority"}, optional
        For similarities alone: which class is positive, if `prior` does not say. Labels
        in the pairs, or :func:`orient`, also name the classes, even balanced ones.
        Until something does, `predict` and `predict_proba` refuse, and
        `decision_function` is above zero for the majority.
    """

    _: KW_ONLY
    signal: str = "difference"
    positive_class: str | None = None

    @property
    def _answer_kind(self) -> AnswerKind:
        check_choice(self.signal, "signal", _KINDS)
        return _KINDS[self.signal]


@with_parameters
class ConfidenceMatchingClassifier(AnySignal, BestByDefault, BinaryClassifier):
    """Fit the confidences that the model implies to the given ones. Start here.

    Minimises their squared error, which is zero at the truth, so it is far less noisy
    than the published risks. It needs no prior, no independent pairs and no imbalance
    between the classes. The penalty, or the stopping point, is chosen on held-out pairs
    that share no item with the rest.

    Parameters
    ----------
    prior : "auto" or float, default="auto"
        The share of positive items. With differences, a number pulls the mean
        probability towards it; with similarities alone, it only names the classes.
        "auto" reads it off the model, and warns if the pairs do not settle it.

    Examples
    --------
    >>> import numpy as np
    >>> from skweak_pairs import ConfidenceMatchingClassifier
    >>> X = np.random.default_rng(0).normal(size=(500, 2, 1))
    >>> p = 1 / (1 + np.exp(-6 * X[:, :, 0]))  # what raters know and we do not
    >>> model = ConfidenceMatchingClassifier().fit(X, p[:, 1] - p[:, 0])
    >>> model.predict([[-2.0], [2.0]]), round(model.prior_, 1)
    (array([0, 1]), 0.5)
    """
