"""Networks. Only `settings` and `backbones` can be imported without torch."""

from .backbones import MLP, ResNet, TorchModule
