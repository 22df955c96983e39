"""Public docstrings are complete, and their examples are among those that run."""

import doctest
import inspect
import re
import sys

import pytest
from stored_models.stored_objects import public_objects

PUBLIC = {name: thing for (_, name), thing in public_objects().items()}


@pytest.mark.parametrize("name", PUBLIC)
def test_doctest_finds_every_example(name):
    thing = PUBLIC[name]
    found = doctest.DocTestFinder().find(sys.modules[thing.__module__])
    found = {test.name for test in found if test.examples}
    assert f"{thing.__module__}.{name}" in found
    for member in vars(thing) if inspect.isclass(thing) else []:
        method = getattr(thing, member, None)
        if inspect.isroutine(method) and ">>>" in (method.__doc__ or ""):
            assert f"{thing.__module__}.{name}.{member}" in found


@pytest.mark.parametrize("name", [name for name in PUBLIC if "Warning" not in name])
def test_every_parameter_is_described(name):
    entries = re.findall(
        r"^\**([\w, ]+) : ", inspect.getdoc(PUBLIC[name]), re.MULTILINE
    )
    described = {word for entry in entries for word in entry.split(", ")}
    assert set(inspect.signature(PUBLIC[name]).parameters) <= described


@pytest.mark.parametrize("name", PUBLIC)
def test_the_source_can_be_shown(name):
    assert re.search(rf"^(class|def) {name}\b", inspect.getsource(PUBLIC[name]), re.M)
