"""All that objects saved by earlier releases need in order to load."""

import sys
from collections.abc import Callable
from pkgutil import resolve_name
from types import ModuleType
from typing import Any

# Raise this when what a fitted model stores changes, and extend `upgrade`.
FORMAT_VERSION = 8

# What a classifier that lacks an attribute implies, and the format that added it.
_IMPLIED = {
    "_reference_prior": None,  # 3
    "_rater_correction": None,  # 4
    "_label_stretch": 1.0,  # 5
    "_order": slice(None),  # 6
    "_why_no_classes": None,  # 8
    "_gap_codes": (),  # 8
    "_is_named": True,  # 8
    "_residual_excess": 0.0,  # 8
    "_lean": 0.0,  # 8
    "_win_gain": 1.0,  # 8
    "_seen": None,  # 8
    "_prior_std": 0.0,  # 8
}
# A pickle names the file that defines a class or a function. These have since moved.
_LAYERS = "backbones._networks.modules"
_MOVED = {
    "backbones": _LAYERS,
    "datasets": "datasets._gaussians",
    "signals": "signals._default_teacher",
}
_GONE = {
    "backbones._torch": _LAYERS,
    "backbones._torch.feed": "_saved",
    "backbones._torch.modules": _LAYERS,
    "classifiers._orient": "_orient",
    "datasets._gaussian": "datasets._gaussians",
    "signals._teacher": "signals._default_teacher",
}
_RENAMED = {"_flatten": "flatten_images", "_posterior": "gaussian_posterior"}
_PRIVATE = {"Dense", "ResidualBlock", "ScoreHead", "Preparation", *_RENAMED.values()}


class Preparation(dict):
    """Loads that record of format 1 as the dictionary that it is now."""

    def __setstate__(self, state: dict) -> None:
        self.update(state)

    def __reduce__(self) -> tuple:
        return dict, (dict(self),)


def upgrade(state: dict[str, Any]) -> dict[str, Any]:
    """Give a saved classifier's attributes in the current format."""
    if (version := state.pop("_format_version")) > FORMAT_VERSION:
        raise ValueError(
            f"This model was saved in format {version}, and this release of "
            f"skweak_pairs reads up to {FORMAT_VERSION}. Upgrade skweak_pairs."
        )
    if version < 6 and "backbone_" in state:
        state["backbone_"]._outputs = ()
    return _IMPLIED | state if "backbone_" in state else state


def moved_from(module: str) -> Callable[[str], Any]:
    """Give a module's `__getattr__`, which imports a name only once it is asked for."""

    def find(name: str) -> Any:
        name, old = _RENAMED.get(name, name), module.removeprefix("skweak_pairs.")
        if name not in _PRIVATE and (old in _MOVED or name.startswith("_")):
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return resolve_name(f"skweak_pairs.{(_MOVED | _GONE)[old]}:{name}")

    return find


for _name in (f"skweak_pairs.{name}" for name in _GONE):
    sys.modules[_name] = ModuleType(_name)
    vars(sys.modules[_name])["__getattr__"] = moved_from(_name)
