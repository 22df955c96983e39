"""The models that give the scores, and how each is trained.

Any backbone runs under any classifier. Each is a plain description, which imports
neither torch nor LightGBM until it is fitted, so ``backbone__...`` can be searched.
"""

from .. import _utils
from ._linear import Linear
from ._networks import MLP, ResNet, TorchModule
from ._trees import BoostedTrees

__all__ = ["MLP", "BoostedTrees", "Linear", "ResNet", "TorchModule"]

_utils.publish(__name__, *__all__)


def __getattr__(name: str) -> type:
    """Give the layers that saved networks name, which need torch."""
    if name not in ("Dense", "ResidualBlock", "ScoreHead"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from ._networks import modules

    return getattr(modules, name)
