"""The warnings that this package gives, so that each can be filtered.

A solver that stops early gives scikit-learn's ``ConvergenceWarning``.
"""

__all__ = [
    "ConfidenceScaleWarning",
    "LabelWarning",
    "PriorWarning",
    "RaterWarning",
    "WeakFitWarning",
]


class ConfidenceScaleWarning(UserWarning):
    """The confidences do not look like calibrated probabilities.

    Examples
    --------
    >>> import warnings
    >>> warnings.simplefilter("error", ConfidenceScaleWarning)
    """


class LabelWarning(UserWarning):
    """The labels overrule the prior, or leave classes unnamed.

    Examples
    --------
    >>> import warnings
    >>> warnings.simplefilter("error", LabelWarning)
    """


class PriorWarning(UserWarning):
    """The pairs do not settle the class prior.

    Examples
    --------
    >>> import warnings
    >>> warnings.simplefilter("error", PriorWarning)
    """


class RaterWarning(UserWarning):
    """Some raters answer backwards, or the classifier has no use for raters.

    Examples
    --------
    >>> import warnings
    >>> warnings.simplefilter("error", RaterWarning)
    """


class WeakFitWarning(UserWarning):
    """The model learnt little, leaves a class empty, or is at risk of a wrong fit.

    Examples
    --------
    >>> import warnings
    >>> warnings.simplefilter("error", WeakFitWarning)
    """
