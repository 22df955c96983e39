"""The models that give the scores, and how each is trained.

Any backbone runs under any classifier. Each is a plain description, which imports
neither torch nor LightGBM until it is fitted, so ``backbone__...`` can be searched.
"""

from .. import _saved
from ._kernel import Kernel
from ._linear import Linear
from ._networks import MLP, ResNet, TorchModule
from ._trees import BoostedTrees

__all__ = ["MLP", "BoostedTrees", "Kernel", "Linear", "ResNet", "TorchModule"]

__getattr__ = _saved.moved_from(__name__)
