"""Telling users what is amiss, at their own line however deep the cause lies."""

import sys
import warnings
from collections.abc import Iterable
from types import FrameType
from typing import NamedTuple

# What may stand between a user's call and ours, as in a Pipeline under a search.
_LIBRARIES = {"skweak_pairs", "sklearn", "joblib", "contextlib", "torch"}


class Finding(NamedTuple):
    """Sentences that name a cause and its fix, and the warning or error they make."""

    category: type[Exception]
    message: str


def announce(findings: Iterable[Finding]) -> None:
    """Warn of each finding in turn, and raise the first that is an error."""
    for category, message in findings:
        if not issubclass(category, Warning):
            raise category(message)
        warn(message, category)


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Give a warning that points at the first caller outside the libraries."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").split(".")[0] in _LIBRARIES:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
