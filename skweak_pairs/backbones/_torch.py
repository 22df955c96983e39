"""Stands in for the modules that networks saved in format 1 name."""

import sys

from ._networks import modules


class Preparation(dict):
    """Loads that record as the dictionary that it is now, and is saved as one."""

    def __setstate__(self, state: dict) -> None:
        self.update(state)

    def __reduce__(self) -> tuple:
        return dict, (dict(self),)


sys.modules[f"{__name__}.feed"] = sys.modules[__name__]
sys.modules[f"{__name__}.modules"] = modules
