"""Checking a model on new items, and a page that says what was found."""

from ._evaluate import evaluate
from ._report import Report

__all__ = ["Report", "evaluate"]
