"""Reading people's saved answers as pairs."""

from ._readers import read_best_worst, read_pairs, read_rankings

__all__ = ["read_best_worst", "read_pairs", "read_rankings"]
