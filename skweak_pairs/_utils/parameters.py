"""Declaring each parameter of an estimator once, in the class that describes it."""

import re
from dataclasses import dataclass
from inspect import cleandoc, get_annotations, signature
from typing import TypeVar, dataclass_transform

Class = TypeVar("Class", bound=type)

_ENTRY = re.compile(r"^(\w+)[\w, ]* : .*\n(?: .*\n)*", re.MULTILINE)


@dataclass_transform(eq_default=False)
def with_parameters(cls: Class) -> Class:
    """Write `__init__` from the fields, and list inherited ones in the docstring."""
    dataclass(cls, repr=False, eq=False)
    ours = [base for base in cls.__mro__ if base.__module__.startswith("skweak_pairs")]
    # A class's own parameters matter most, so they come before those it inherits.
    init, names = signature(cls.__init__), ["self"]  # type: ignore[misc]
    names += [name for base in cls.__mro__ for name in get_annotations(base)]
    ordered = sorted(
        init.parameters.values(), key=lambda p: (p.kind, names.index(p.name))
    )
    cls.__init__.__signature__ = init.replace(parameters=ordered)  # type: ignore[misc]
    docs = [cleandoc(base.__doc__ or "") + "\n" for base in reversed(ours)]
    if ours[:1] != [cls] or not any(map(_ENTRY.search, docs[:-1])):
        return cls
    entries = {match[1]: match[0] for doc in docs for match in _ENTRY.finditer(doc)}
    parameters = "".join(entries.get(name, "") for name in signature(cls).parameters)
    attributes = "".join(entries[name] for name in entries if name.endswith("_"))
    summary, *sections = re.split(r"(?m)^(?=\w+\n-+$)", docs[-1])
    rest = "".join(s for s in sections if not s.startswith(("Param", "Attrib")))
    tables = (
        f"Parameters\n----------\n{parameters}\nAttributes\n----------\n{attributes}"
    )
    cls.__doc__ = f"{summary}{tables}\n{rest}"
    return cls
