"""Importing optional dependencies."""

from importlib import import_module
from types import ModuleType


def require(module: str, extra: str, what: str = "This") -> ModuleType:
    """Import `module`, or say which extra installs it."""
    try:
        return import_module(module)
    except ImportError as error:
        raise ImportError(
            f"{what} needs {module}, which comes with the '{extra}' extra, "
            f'skweak_pairs[{extra}]. In a checkout: pip install ".[{extra}]"'
        ) from error
