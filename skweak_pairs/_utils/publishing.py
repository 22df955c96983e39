"""Making saved objects independent of the files that define them."""

import sys
from inspect import isclass, isfunction


def publish(package: str, *names: str) -> None:
    """Make pickles name these classes and functions by the package that offers them."""
    for name in names:
        thing = getattr(sys.modules[package], name)
        members = vars(thing).values() if isclass(thing) else []
        methods = (getattr(member, "__func__", member) for member in members)
        # doctest skips a method whose module is not its class's.
        for each in (thing, *filter(isfunction, methods)):
            each.__module__ = package
