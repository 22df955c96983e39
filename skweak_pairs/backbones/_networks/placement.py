"""Copies of a module on another device, made no more often than needed."""

from copy import deepcopy
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import torch
from torch import Tensor, nn

# Both are kept out of the backbones, so as never to be saved with them.
_UPLOADED: WeakKeyDictionary[nn.Module, tuple[Any, ...]] = WeakKeyDictionary()
_BEING_SAVED: WeakValueDictionary[int, nn.Module] = WeakValueDictionary()


def on_device(module: nn.Module, device: torch.device) -> nn.Module:
    """Give a fitted module on `device`, uploading it again only if it has changed."""
    if device.type == "cpu":
        return module
    # Only the values show every edit: torch does not count those made through .data.
    tensors = _tensors(module)
    layout = device, [(t.device, t.dtype) for t in tensors]
    known, values, uploaded = _UPLOADED.get(module, (None, [], module))
    if known != layout or not all(map(torch.equal, tensors, values)):
        uploaded = deepcopy(module).to(device)
        _UPLOADED[module] = layout, [t.detach().clone() for t in tensors], uploaded
    return uploaded


def for_saving(value: Any) -> Any:
    """Give a user's module or tensor on the CPU, and leave the original in place."""
    if isinstance(value, Tensor):
        return value.cpu()
    if not isinstance(value, nn.Module) or all(t.is_cpu for t in _tensors(value)):
        return value
    # A classifier holds the module twice. The copy lives as long as the pickler does.
    if (saved := _BEING_SAVED.get(id(value))) is None:
        saved = _BEING_SAVED[id(value)] = deepcopy(value).cpu()
    return saved


def _tensors(module: nn.Module) -> list[Tensor]:
    return [*module.parameters(), *module.buffers()]
