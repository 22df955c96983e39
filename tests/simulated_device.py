"""A stand-in for a GPU: tensors that say they are on ``meta``, but hold real values.

So a whole fit runs on it. Like a GPU, it refuses to mix its tensors with the CPU's, and
like Apple's it has no float64. It also counts what crosses to and from the CPU.
"""

from collections import Counter
from contextlib import contextmanager
from unittest.mock import patch

import torch
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

from skweak_pairs.backbones._networks import hardware, loader

DEVICE = torch.device("meta")
aten = torch.ops.aten
# These give a number, or a shape that depends on values, so the CPU must wait for them.
_WAITING = {torch.Tag.data_dependent_output, torch.Tag.dynamic_output_shape}


class Remote(torch.Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, held):
        assert held.dtype != torch.float64, "float64 reached the device"
        tensor = torch.Tensor._make_wrapper_subclass(
            cls,
            held.shape,
            strides=held.stride(),
            storage_offset=held.storage_offset(),
            dtype=held.dtype,
            device=DEVICE,
        )
        tensor.held = held
        return tensor

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        raise AssertionError(f"{func} met a tensor that was left on the device")

    def __reduce_ex__(self, protocol):
        raise AssertionError("a tensor was pickled on the device")

    def tolist(self):
        return self.cpu().tolist()


class _Operations(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.crossings = Counter()

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        kwargs = dict(kwargs or {})
        tensors = [t for t in tree_leaves((args, kwargs)) if torch.is_tensor(t)]
        reads = any(isinstance(t, Remote) for t in tensors)
        writes = kwargs["device"] == DEVICE if kwargs.get("device") else reads
        if not (reads or writes):
            return func(*args, **kwargs)
        local = [t for t in tensors if not isinstance(t, Remote)]
        if func is aten.copy_.default:
            writes = isinstance(args[0], Remote)
        if func in (aten.copy_.default, aten._to_copy.default):
            self.crossings["up"] += bool(local) and writes
        elif reads:  # a GPU takes a CPU tensor of no dimensions as a plain number
            assert not any(t.ndim for t in local), f"{func} mixes in a CPU tensor"
        self.crossings["down"] += not writes or _waits(func, args)
        if kwargs.get("device"):
            kwargs["device"] = torch.device("cpu")
        given = {id(t.held): t for t in tensors if isinstance(t, Remote)}
        args, kwargs = tree_map_only(Remote, lambda t: t.held, (args, kwargs))
        result = func(*args, **kwargs)
        if not writes:
            return result
        return tree_map_only(
            torch.Tensor,
            lambda t: given[id(t)] if id(t) in given else Remote(t),
            result,
        )


def _waits(func, args):
    if func.overloadpacket in (aten.index, aten.index_put_, aten.index_put):
        if len(args) > 2 and not args[2].ndim:
            return False  # torch writes one number under a mask without counting it
        return any(t is not None and t.dtype == torch.bool for t in args[1])
    return bool(_WAITING & set(func.tags))


class _Constructors(TorchFunctionMode):
    def __torch_function__(self, func, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        # On ``meta`` these would throw the values away before they are dispatched.
        is_from_values = func in (torch.tensor, torch.as_tensor, torch.asarray)
        if is_from_values and str(kwargs.get("device")) == DEVICE.type:
            return func(*args, **kwargs | {"device": "cpu"}).to(DEVICE)
        return func(*args, **kwargs)


@contextmanager
def simulated_device(free_bytes=2**30):
    """Make ``device="meta"`` work, and give a count of the crossings, up and down."""
    autocast = torch.autocast
    with (
        patch.object(hardware, "_is_present", lambda device: True),
        patch.object(loader, "free_memory", lambda d: free_bytes * (d == DEVICE)),
        patch("torch.autocast", lambda _, *args, **kw: autocast("cpu", *args, **kw)),
        patch("torch.optim.adam._device_dtype_check_for_fused"),
        _Constructors(),
        _Operations() as operations,
    ):
        yield operations.crossings
