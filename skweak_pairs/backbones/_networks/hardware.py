"""Devices, precision, memory and random generators."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from numbers import Integral
from threading import RLock
from typing import Any

import torch
from torch import nn

from ..._utils import warn

# torch's generators are global, so fits in different threads take turns to seed them.
GENERATOR_LOCK = RLock()
_forks = ExitStack()
_n_seeded = 0


def training_device(requested: Any) -> torch.device:
    """Resolve the `device` parameter, refusing a device that is not there."""
    if not _is_present(device := _named(requested)):
        raise ValueError(
            f"device={requested!r}, but torch finds no such device. Use "
            "device='auto' or 'cpu'."
        )
    if device.type == "cuda" and device.index is None:
        return torch.device("cuda", torch.cuda.current_device())
    return device


def prediction_device(requested: Any) -> torch.device:
    """Resolve the `device` parameter of a model that may have changed machines."""
    return training_device(requested if _is_present(_named(requested)) else "auto")


def _named(requested: Any) -> torch.device:
    if requested == "auto":
        requested = "cuda" if torch.cuda.is_available() else "cpu"
    # torch reads a bare number only on a machine that has a GPU.
    name = f"cuda:{requested}" if isinstance(requested, Integral) else requested
    try:
        return torch.device(name)
    except (RuntimeError, TypeError) as error:
        raise ValueError(
            f"device must be 'auto', 'cpu', 'cuda' or 'cuda:N'; got {requested!r}."
        ) from error


def _is_present(device: torch.device) -> bool:
    # A GPU is counted even if its driver is too old to use.
    kind: Any = getattr(torch, device.type, None)
    is_usable = hasattr(kind, "is_available") and kind.is_available()
    return is_usable and (device.index or 0) < kind.device_count()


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


@contextmanager
def explaining_memory(batch_size: int) -> Iterator[None]:
    """Say what to do when the device runs out of memory."""
    try:
        yield
    except torch.cuda.OutOfMemoryError as error:
        raise torch.cuda.OutOfMemoryError(
            f"The device ran out of memory at batch_size={batch_size}. Lower the "
            "backbone's batch_size, or use a smaller network or smaller images."
        ) from error
