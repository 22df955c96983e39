"""Warning at the user's own line, however deep the cause lies."""

import sys
import warnings
from types import FrameType

# What may stand between a user's call and ours, as in a Pipeline under a search.
_LIBRARIES = {"skweak_pairs", "sklearn", "joblib", "contextlib", "torch"}


def warn(message: str, category: type[Warning] = UserWarning) -> None:
    """Give a warning that points at the first caller outside the libraries."""
    frame: FrameType | None = sys._getframe()
    level = 1
    while frame and frame.f_globals.get("__name__", "").split(".")[0] in _LIBRARIES:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, category, stacklevel=level)
