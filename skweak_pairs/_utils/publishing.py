"""Making public objects independent of the files and classes that define them."""

import re
import sys
from inspect import cleandoc, isclass, isfunction, signature

_ENTRY = re.compile(r"^(\w+)[\w, ]* : .*\n(?: .*\n)*", re.MULTILINE)


def publish(package: str, *names: str) -> None:
    """Make pickles name these objects by `package`, and complete their docstrings."""
    for name in names:
        thing, methods = getattr(sys.modules[package], name), []
        if isclass(thing):
            _inherit_docstring(thing)
            methods = [getattr(each, "__func__", each) for each in vars(thing).values()]
        # doctest skips a method whose module is not its class's.
        for each in (thing, *filter(isfunction, methods)):
            each.__module__ = package


def _inherit_docstring(cls: type) -> None:
    """Add the parameters and attributes that only the package's base classes list."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("skweak_pairs")]
    docs = [cleandoc(base.__doc__ or "") + "\n" for base in reversed(ours)]
    if not any(map(_ENTRY.search, docs[:-1])):
        return
    entries = {match[1]: match[0] for doc in docs for match in _ENTRY.finditer(doc)}
    parameters = "".join(entries.get(name, "") for name in signature(cls).parameters)
    attributes = "".join(entries[name] for name in entries if name.endswith("_"))
    summary, *sections = re.split(r"(?m)^(?=\w+\n-+$)", docs[-1])
    rest = "".join(s for s in sections if not s.startswith(("Param", "Attrib")))
    tables = (
        f"Parameters\n----------\n{parameters}\nAttributes\n----------\n{attributes}"
    )
    cls.__doc__ = f"{summary}{tables}\n{rest}"
