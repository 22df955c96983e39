"""The linear backbone and its solver."""

from .backbone import Linear
