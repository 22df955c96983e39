"""The paths by which networks saved in format 1 name their parts."""

import sys

from ._networks import loader, modules

sys.modules[f"{__name__}.feed"] = loader
sys.modules[f"{__name__}.modules"] = modules
