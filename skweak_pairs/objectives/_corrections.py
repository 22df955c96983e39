"""Risk corrections, and the smoothed absolute value that they share with CRCR."""

from dataclasses import dataclass

from ._base import Array, namespace


def huber_slope(values: Array, width: float) -> Array:
    """Differentiate `huber`."""
    if not width:
        return namespace(values).sign(values)
    return (values / width).clip(-1, 1)


def huber(values: Array, width: float) -> Array:
    """Give the absolute value, with a parabola within `width` of zero."""
    sign = huber_slope(values, width)
    return sign * (values - (0.5 * width) * sign)


@dataclass(frozen=True)
class Correction:
    """The identity above zero, and `slope` times the absolute value below.

    A slope of 0 is ReLU, 1 is the absolute value, and -1 is no correction. Smoothing
    lies wholly below zero, so it changes nothing while the risk is positive.
    """

    slope: float
    width: float = 0.0

    def value(self, risks: Array) -> Array:
        """Correct each partial risk."""
        return risks + (1 + self.slope) * huber(_below_zero(risks), self.width)

    def derivative(self, risks: Array) -> Array:
        """Differentiate `value`."""
        return 1 + (1 + self.slope) * huber_slope(_below_zero(risks), self.width)


def _below_zero(risks: Array) -> Array:
    return risks * (risks < 0)
