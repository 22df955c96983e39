"""The papers' data sets: Gaussian setups and binary benchmarks."""

from .. import _saved
from ._benchmarks import fetch_benchmark, split_benchmark
from ._gaussians import make_gaussian_setup

__all__ = ["fetch_benchmark", "make_gaussian_setup", "split_benchmark"]

__getattr__ = _saved.moved_from(__name__)
