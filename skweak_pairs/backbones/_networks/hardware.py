"""Running a module on a device: placement, precision, compiling, random generators."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from copy import deepcopy
from functools import cache
from numbers import Integral
from threading import RLock
from typing import Any
from weakref import WeakKeyDictionary, WeakValueDictionary

import torch
from torch import Tensor, nn

from ..._utils import warn

# torch's generators are global, so fits in different threads take turns to seed them.
GENERATOR_LOCK = RLock()
_forks = ExitStack()
_n_seeded = 0
# Both are kept out of the backbones, so as never to be saved with them.
_UPLOADED: WeakKeyDictionary[nn.Module, tuple[Any, ...]] = WeakKeyDictionary()
_BEING_SAVED: WeakValueDictionary[int, nn.Module] = WeakValueDictionary()


def find_device(requested: Any, *, or_any: bool = False) -> torch.device:
    """Resolve the `device` parameter. `or_any` is for a model on another machine."""
    if requested == "auto":
        requested = "cuda" if torch.cuda.is_available() else "cpu"
    # torch reads a bare number only on a machine that has a GPU.
    name = f"cuda:{requested}" if isinstance(requested, Integral) else requested
    try:
        device = torch.device(name)
    except (RuntimeError, TypeError) as error:
        raise ValueError(
            f"device must be 'auto', 'cpu', 'cuda' or 'cuda:N'; got {requested!r}."
        ) from error
    if not _is_present(device):
        if or_any:
            return find_device("auto")
        raise ValueError(
            f"device={requested!r}, but torch finds no such device. Use "
            "device='auto' or 'cpu'."
        )
    if device.type == "cuda" and device.index is None:
        return torch.device("cuda", torch.cuda.current_device())
    return device


def _is_present(device: torch.device) -> bool:
    # A GPU is counted even if its driver is too old to use.
    kind: Any = getattr(torch, device.type, None)
    is_usable = hasattr(kind, "is_available") and kind.is_available()
    return is_usable and (device.index or 0) < kind.device_count()


def on_device(module: nn.Module, device: torch.device) -> nn.Module:
    """Give a fitted module on `device`, uploading it again only if it has changed."""
    if device.type == "cpu":
        return module
    # Only the values show every edit: torch does not count those made through .data.
    tensors = weights_of(module)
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
    if not isinstance(value, nn.Module) or all(t.is_cpu for t in weights_of(value)):
        return value
    # A classifier holds the module twice. The copy lives as long as the pickler does.
    if (saved := _BEING_SAVED.get(id(value))) is None:
        saved = _BEING_SAVED[id(value)] = deepcopy(value).cpu()
    return saved


def weights_of(module: nn.Module) -> list[Tensor]:
    """List a module's parameters and buffers."""
    return [*module.parameters(), *module.buffers()]


def uses_bfloat16(precision: str, device: torch.device, module: nn.Module) -> bool:
    """Resolve the `precision` parameter. Emulated bfloat16 is slower than float32."""
    # Under any autocast cuDNN runs these in float16, where small gradients vanish.
    if any(isinstance(layer, nn.RNNBase) for layer in module.modules()):
        if precision == "bfloat16":
            warn(
                "The module has recurrent layers, which a GPU would run in float16, "
                "so it trains in float32. Leave precision at 'auto'."
            )
        return False
    if precision != "auto":
        return precision == "bfloat16"
    if device.type == "cuda":
        return torch.cuda.get_device_capability(device)[0] >= 8
    # Older torch has no public way to ask, and trains in float32.
    features: dict[str, Any] = getattr(torch.cpu, "get_capabilities", dict)()
    native = features.get("avx512_bf16") or features.get("amx_bf16")
    return device.type == "cpu" and bool(native)


def autocast(device: torch.device, *, bfloat16: bool) -> torch.autocast:
    """Compute in bfloat16 or in float32, whatever region the caller is in."""
    # Inside another region, cached casts of the weights would outlive a step.
    dtype = torch.bfloat16 if bfloat16 else None
    return torch.autocast(device.type, dtype, enabled=bfloat16, cache_enabled=False)


def compiled(module: nn.Module, device: torch.device) -> Callable[[Tensor], Tensor]:
    """Give a module's training pass, compiled for the shape of the first batch."""
    layers, parameters, shape = repr(module), list(module.parameters()), None

    def forward(items: Tensor) -> Tensor:
        nonlocal shape
        shape = shape or items.shape
        if items.shape != shape:
            return module(items)  # an epoch's last batch is not worth a graph
        weights = tuple((each.shape, each.requires_grad) for each in parameters)
        return _compiled(device, layers, weights, shape)(module, items)

    return forward


@cache
def _compiled(device: torch.device, *design: object) -> Callable:
    """Give each design its own code, as torch compiles one piece only eight times."""

    def forward(module: nn.Module, items: Tensor) -> Tensor:
        return module(items)

    forward.__code__ = forward.__code__.replace()
    mode = "reduce-overhead" if device.type == "cuda" else "default"
    return torch.compile(forward, mode=mode, dynamic=False)


def free_memory(device: torch.device) -> int:
    """Give the bytes that are free on a device with memory of its own, or else 0."""
    return torch.cuda.mem_get_info(device)[0] if device.type == "cuda" else 0


@contextmanager
def seeded(seed: int, device: torch.device) -> Iterator[None]:
    """Seed the generators that `device` draws on, and put them back afterwards."""
    global _n_seeded
    gpus = [device.index] if device.type == "cuda" else []
    with GENERATOR_LOCK:
        _forks.enter_context(torch.random.fork_rng(gpus, device_type="cuda"))
        torch.default_generator.manual_seed(seed)
        for gpu in gpus:
            torch.cuda.default_generators[gpu].manual_seed(seed)
        _n_seeded += 1
    try:
        yield
    finally:
        with GENERATOR_LOCK:
            _n_seeded -= 1
            # Forks must end in reverse, and fits in threads do not: the last ends all.
            if not _n_seeded:
                _forks.close()
