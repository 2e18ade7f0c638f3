"""NumPy's interface over a torch tensor, so that a task's NumPy code runs on the GPU as written.

Results have NumPy's types. What is not listed here raises a `TypeError`, and data goes to the host
only when code asks for a NumPy array, a Python number or a list of indices.
"""

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch
from numpy.lib.mixins import NDArrayOperatorsMixin

_NAMES = "bool uint8 int8 int16 int32 int64 float16 float32 float64 complex64 complex128"
_TORCH_TYPES = {np.dtype(name): getattr(torch, name) for name in _NAMES.split()}
_NUMPY_TYPES = {kind: dtype for dtype, kind in _TORCH_TYPES.items()}
_TORCH_TYPES[np.dtype(np.uint64)] = torch.int64  # for keys: torch cannot index its own uint64

_SAME_NAME = """absolute add arccos arcsin arctan arctan2 bitwise_and bitwise_or bitwise_xor ceil
    cos divide exp expm1 floor floor_divide greater greater_equal hypot isfinite isnan less
    less_equal log log10 log1p log2 logical_and logical_not logical_or maximum minimum multiply
    negative not_equal remainder sign sin sqrt square subtract tan tanh"""
_UFUNCS: dict[np.ufunc, Any] = {
    getattr(np, name): getattr(torch, name) for name in _SAME_NAME.split()
} | {
    np.equal: torch.eq,
    np.invert: torch.bitwise_not,
    np.power: torch.pow,
}


class DeviceArray(NDArrayOperatorsMixin):
    """`tensor` holds the values. For records it holds their bytes, along one more axis."""

    is_on_device = True

    def __init__(self, tensor: torch.Tensor, dtype: np.dtype[Any] | None = None) -> None:
        self.tensor = tensor
        self.dtype = _NUMPY_TYPES[tensor.dtype] if dtype is None else dtype
        self.shape = tuple(tensor.shape[:-1] if self.dtype.names else tensor.shape)
        self.ndim = len(self.shape)

    @classmethod
    def of(cls, values: Any, device: torch.device) -> "DeviceArray":
        """A copy of the host's values on the device. What is there already is shared."""
        if isinstance(values, DeviceArray):
            return values
        if isinstance(values, torch.Tensor):
            known = values if values.dtype in _NUMPY_TYPES else values.float()
            return cls(known.detach().to(device))
        array = np.require(values, requirements=["C", "W"])
        plain = array[..., None].view(np.uint8) if array.dtype.names else array
        host = torch.from_numpy(plain.view(np.int64) if plain.dtype == np.uint64 else plain)
        # CUDA has read pageable memory by the time it returns, so the host need not wait.
        return cls(host.to(device, non_blocking=True, copy=True), array.dtype)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        host = self.tensor.to("cpu", copy=True, memory_format=torch.contiguous_format).numpy()
        return np.asarray(host.view(self.dtype).reshape(self.shape), dtype)

    def __getitem__(self, index: Any) -> "DeviceArray":
        if not isinstance(index, str):
            return DeviceArray(self.tensor[self._index(index)], self.dtype)
        fields: Any = self.dtype.fields
        field, offset = fields[index]
        part = self.tensor[..., offset : offset + field.itemsize]
        return _from_bytes(part, field.base, (*self.shape, *field.shape))

    def __setitem__(self, index: Any, values: Any) -> None:
        if isinstance(index, str):
            self[index][...] = values
        else:
            self.tensor[self._index(index)] = self._operand(values, self.dtype)

    def __array_ufunc__(
        self, ufunc: np.ufunc, method: str, *inputs: Any, out: Any = None, order: str = "C"
    ) -> Any:
        if method != "__call__" or ufunc not in _UFUNCS:
            return NotImplemented
        *dtypes, _ = ufunc.resolve_dtypes((*map(_kind, inputs), None))
        if np.uint64 in dtypes:
            return NotImplemented
        result = DeviceArray(_UFUNCS[ufunc](*map(self._operand, inputs, dtypes)).contiguous())
        if out is None:
            return result
        out[0][...] = result
        return out[0]

    def __array_function__(self, function: Any, kinds: Any, given: Any, keywords: Any) -> Any:
        if function in (np.zeros, np.empty):
            return zeros(*given, **keywords, device=self.tensor.device)
        if function in (np.nonzero, np.flatnonzero, np.argwhere):  # they steer the host's code
            return function(np.asarray(self))
        if function in _METHODS:
            return getattr(self, function.__name__)(*given[1:], **keywords)
        if function in _FUNCTIONS:
            return _FUNCTIONS[function](self, *given, **keywords)
        return NotImplemented

    def __len__(self) -> int:
        return self.shape[0]

    def __iter__(self) -> Iterator["DeviceArray"]:
        return (self[row] for row in range(len(self)))

    def __bool__(self) -> bool:
        return bool(np.asarray(self))

    def __int__(self) -> int:
        return int(np.asarray(self))

    def __float__(self) -> float:
        return float(np.asarray(self))

    def __repr__(self) -> str:
        return str(np.asarray(self))

    def copy(self) -> "DeviceArray":
        return DeviceArray(self.tensor.clone(memory_format=torch.contiguous_format), self.dtype)

    def astype(self, dtype: Any) -> "DeviceArray":
        kind, layout = _TORCH_TYPES[np.dtype(dtype)], torch.contiguous_format
        return DeviceArray(self.tensor.to(kind, copy=True, memory_format=layout), np.dtype(dtype))

    def reshape(self, *shape: Any) -> "DeviceArray":
        sizes = np.hstack(shape).astype(int).tolist()
        return DeviceArray(self.tensor.reshape(*sizes, *self.tensor.shape[self.ndim :]), self.dtype)

    def view(self, dtype: Any) -> "DeviceArray":
        """The last axis's bytes, as plain numbers of another type."""
        plain = self.tensor.view(*self.shape[:-1], -1) if self.dtype.names else self.tensor
        return DeviceArray(plain.view(_TORCH_TYPES[np.dtype(dtype)]), np.dtype(dtype))

    @property
    def T(self) -> "DeviceArray":
        axes = [*reversed(range(self.ndim)), *range(self.ndim, self.tensor.ndim)]
        return DeviceArray(self.tensor.permute(axes), self.dtype)

    def sum(self, axis: Any = None, keepdims: bool = False) -> "DeviceArray":
        return DeviceArray(self.tensor.sum(axis, keepdims))

    def mean(self, axis: Any = None, keepdims: bool = False) -> "DeviceArray":
        values = self.tensor if self.dtype.kind in "fc" else self.tensor.double()
        return DeviceArray(values.mean(axis, keepdims))

    def max(self, axis: Any = None, keepdims: bool = False) -> "DeviceArray":
        return DeviceArray(self.tensor.amax(() if axis is None else axis, keepdims))

    def min(self, axis: Any = None, keepdims: bool = False) -> "DeviceArray":
        return DeviceArray(self.tensor.amin(() if axis is None else axis, keepdims))

    def any(self, axis: Any = None, keepdims: bool = False) -> "DeviceArray":
        return DeviceArray(self.tensor.bool().any(axis, keepdims))

    def all(self, axis: Any = None, keepdims: bool = False) -> "DeviceArray":
        return DeviceArray(self.tensor.bool().all(axis, keepdims))

    def _operand(self, values: Any, dtype: np.dtype[Any]) -> torch.Tensor:
        device = self.tensor.device
        if np.isscalar(values):
            one = np.zeros((), dtype)
            one[...] = values
            return _number(one.tobytes(), dtype, device)
        tensor = DeviceArray.of(values, device).tensor
        return tensor if dtype.names else tensor.to(_TORCH_TYPES[dtype])

    def _index(self, index: Any) -> tuple[Any, ...]:
        parts = [
            DeviceArray.of(part, self.tensor.device).tensor
            if isinstance(part, np.ndarray | DeviceArray)
            else part
            for part in (index if isinstance(index, tuple) else (index,))
        ]
        return (*parts, slice(None)) if self.dtype.names else tuple(parts)


def zeros(shape: Any, dtype: Any = float, *, device: torch.device) -> DeviceArray:
    dtype, sizes = np.dtype(dtype), np.atleast_1d(shape).astype(int).tolist()
    if dtype.names:
        return DeviceArray(
            torch.zeros(*sizes, dtype.itemsize, dtype=torch.uint8, device=device), dtype
        )
    return DeviceArray(torch.zeros(sizes, dtype=_TORCH_TYPES[dtype], device=device), dtype)


def _from_bytes(part: torch.Tensor, dtype: np.dtype[Any], shape: tuple[int, ...]) -> DeviceArray:
    if dtype.names:
        return DeviceArray(part.view(*shape, dtype.itemsize), dtype)
    return DeviceArray(part.view(_TORCH_TYPES[dtype]).view(shape), dtype)


@functools.lru_cache(maxsize=1024)
def _number(bits: bytes, dtype: np.dtype[Any], device: torch.device) -> torch.Tensor:
    return DeviceArray.of(np.frombuffer(bits, dtype).reshape(()), device).tensor


def _kind(value: Any) -> Any:
    """Python's numbers take the type of the array that they meet."""
    if hasattr(value, "dtype"):
        return value.dtype
    return type(value) if type(value) in (int, float, complex) else np.asarray(value).dtype


def _common(near: DeviceArray, values: Any) -> list[torch.Tensor]:
    dtype = np.result_type(*(each if np.isscalar(each) else _kind(each) for each in values))
    return [near._operand(each, dtype) for each in values]


def _where(near: DeviceArray, condition: Any, *choices: Any) -> DeviceArray:
    first, second = _common(near, choices)
    chosen = torch.where(near._operand(condition, np.dtype(bool)), first, second)
    return DeviceArray(chosen.contiguous())


def _joined(join: Callable[..., torch.Tensor]) -> Callable[..., DeviceArray]:
    return lambda near, arrays, axis=0: DeviceArray(join(_common(near, arrays), axis))


_METHODS = {np.all, np.any, np.copy, np.max, np.mean, np.min, np.reshape, np.sum}
_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.clip: lambda near, values, low, high: np.minimum(np.maximum(values, low), high),
    np.concatenate: _joined(torch.cat),
    np.copyto: lambda near, into, values: into.__setitem__(..., values),
    np.count_nonzero: lambda near, values, axis=None: (values != 0).sum(axis),
    np.hstack: lambda near, arrays: DeviceArray(torch.hstack(_common(near, arrays))),
    np.stack: _joined(torch.stack),
    np.where: _where,
}
