"""The papers' data sets: Gaussian setups and binary benchmarks."""

from .. import _utils
from ._benchmarks import fetch_benchmark, split_benchmark
from ._gaussian import gaussian_posterior, make_gaussian_setup  # noqa: F401

__all__ = ["fetch_benchmark", "make_gaussian_setup", "split_benchmark"]

_utils.publish(__name__, *__all__, "gaussian_posterior")
