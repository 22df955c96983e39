"""Frozen pretrained models that turn texts and images into features."""

from ._images import ImageEncoder
from ._text import TextEncoder

__all__ = ["ImageEncoder", "TextEncoder"]
