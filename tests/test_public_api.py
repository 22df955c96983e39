"""What has been public keeps working. Later releases may add to it.

``python tests/test_public_api.py`` records additions in ``public_api.json``.
"""

import inspect
import json
import pkgutil
from dataclasses import is_dataclass
from importlib import import_module
from pathlib import Path

import pytest

import skweak_pairs

RECORD = Path(__file__).with_name("public_api.json")
# Their own docstrings say that these are not to be imported from.
INTERNAL = {"classifiers", "objectives"}
PROTOCOLS = {"__len__", "__getitem__"}


def public_modules():
    names = [module.name for module in pkgutil.iter_modules(skweak_pairs.__path__)]
    public = [name for name in names if name[0] != "_" and name not in INTERNAL]
    return [skweak_pairs, *(import_module(f"skweak_pairs.{name}") for name in public)]


def parameters(thing):
    """Write a signature as "X, y=, *, prior=", where "=" marks a default."""
    if not callable(thing) or (inspect.isclass(thing) and issubclass(thing, Warning)):
        return ""
    signature = inspect.signature(thing)
    bare = [
        p.replace(annotation=p.empty, default=p.empty if p.default is p.empty else None)
        for p in signature.parameters.values()
    ]
    return str(inspect.Signature(bare))[1:-1].replace("=None", "=")


def members(cls):
    """Name the public methods and properties that this package defines."""
    ours = [base for base in cls.__mro__ if base.__module__.startswith("skweak_pairs")]
    names = {name for base in ours for name in vars(base)}
    names -= set(inspect.signature(cls).parameters if is_dataclass(cls) else ())
    return {
        name
        for name in names
        # scikit-learn generates the requests, differently in each release.
        if (name[0] != "_" or name in PROTOCOLS) and not name.endswith("_request")
    }


def current_api():
    api = {}
    for module in public_modules():
        for name in module.__all__:
            thing, path = getattr(module, name), f"{module.__name__}.{name}"
            api[path] = parameters(thing)
            for member in members(thing) if inspect.isclass(thing) else []:
                api[f"{path}.{member}"] = parameters(getattr(thing, member))
    return api


def still_accepts(old, new):
    """Whether every call that `old` allowed means the same under `new`."""

    def parse(text):
        words = [word for word in text.split(", ") if word]
        n_positional = next((i for i, w in enumerate(words) if w[0] == "*"), len(words))
        optional = {
            w.rstrip("="): w[0] == "*" or w[-1] == "=" for w in words if w != "*"
        }
        return list(optional)[:n_positional], optional

    (old_order, was_optional), (new_order, is_optional) = parse(old), parse(new)
    return (
        new_order[: len(old_order)] == old_order
        and was_optional.keys() <= is_optional.keys()
        and all(now or not was_optional.get(n, True) for n, now in is_optional.items())
    )


def broken(recorded, api):
    return {
        path: (old, api.get(path))
        for path, old in recorded.items()
        if path not in api or not still_accepts(old, api[path])
    }


def test_nothing_public_has_been_removed_or_changed():
    assert broken(json.loads(RECORD.read_text()), current_api()) == {}


def test_every_public_name_is_recorded():
    new = current_api().keys() - json.loads(RECORD.read_text()).keys()
    assert not new, "Make these private, or run: python tests/test_public_api.py"


@pytest.mark.parametrize(
    ("new", "compatible"),
    [
        ("X, y=, *, prior=", True),
        ("X=, y=, z=, *, alpha=, prior=", True),
        ("X, y=, prior=, **kwargs", True),
        ("X, y=", False),
        ("X, y, *, prior=", False),
        ("X, z=, y=, *, prior=", False),
        ("X, *, y=, prior=", False),
        ("items, y=, *, prior=", False),
        ("X, y=, *, alpha, prior=", False),
    ],
)
def test_additions_are_allowed_and_breaks_are_not(new, compatible):
    assert still_accepts("X, y=, *, prior=", new) == compatible


if __name__ == "__main__":
    api = current_api()
    if RECORD.exists() and (breaks := broken(json.loads(RECORD.read_text()), api)):
        raise SystemExit(f"Not recorded, as these would break users' code: {breaks}")
    RECORD.write_text(json.dumps(api, indent=1, sort_keys=True) + "\n")
