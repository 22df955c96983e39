"""Choosing which pairs to ask about next."""

from ._suggest import suggest_pairs

__all__ = ["suggest_pairs"]
