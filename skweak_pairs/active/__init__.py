"""Choosing which pairs to ask about next."""

from .. import _utils
from ._suggest import suggest_pairs

__all__ = ["suggest_pairs"]

_utils.publish(__name__, *__all__)
