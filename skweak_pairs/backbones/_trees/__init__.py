"""Boosted trees. LightGBM is imported only when they are fitted."""

from .backbone import BoostedTrees
