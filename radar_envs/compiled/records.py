"""Records: named fields that kernels pass by pointer, Python reads as columns, and mypy checks.

    class Target(Record):
        position_m: Annotated[Array, "f8", 3]
        age_s: f8

The class is only a description. `np.zeros(n, Target)` makes the records, whose fields are
attributes both in compiled code and in Python.
"""

from collections.abc import Iterator
from typing import Annotated, Any, ClassVar, Protocol, TypeVar, get_type_hints, overload

import numpy as np

f4 = Annotated[float, "f4"]
f8 = Annotated[float, "f8"]
i4 = Annotated[int, "i4"]
i8 = Annotated[int, "i8"]
u4 = Annotated[int, "u4"]  # as an index, it skips the test for wraparound
u8 = Annotated[np.uint64, "u8"]
flag = Annotated[bool, "?"]
Array = np.ndarray[Any, Any]  # as a field: Annotated[Array, dtype, *shape]
Float3 = Annotated[Array, "f4", 3]
Double3 = Annotated[Array, "f8", 3]


class RecordClass(type):
    """Gives each class a `dtype`, with its fields aligned as in C."""

    def __init__(cls, *arguments: Any) -> None:
        super().__init__(*arguments)
        fields = []
        for name, hint in get_type_hints(cls, include_extras=True).items():
            if name != "dtype":
                if hasattr(np.recarray, name):
                    raise TypeError(
                        f"Python would read the field '{name}' as NumPy's own attribute"
                    )
                kind, *shape = [hint] if isinstance(hint, RecordClass) else hint.__metadata__
                fields.append((name, getattr(kind, "_fields", kind), tuple(shape)))
        cls._fields = np.dtype(fields, align=True)  # for nesting: np.record loses its alignment
        cls.dtype = np.dtype((np.record, cls._fields))


class Record(metaclass=RecordClass):
    dtype: ClassVar[np.dtype[Any]]


Kind = TypeVar("Kind", bound=Record)


class Records(Protocol[Kind]):
    """An array of one kind of record. Where it has several axes, it is indexed with a tuple."""

    shape: tuple[int, ...]

    @overload
    def __getitem__(self, index: int) -> Kind: ...
    @overload
    def __getitem__(self, index: slice) -> "Records[Kind]": ...
    @overload
    def __getitem__(self, index: str | tuple[Any, ...] | Array) -> Any: ...
    def __setitem__(self, index: Any, value: Any) -> None: ...
    def __iter__(self) -> Iterator[Kind]: ...
    def __len__(self) -> int: ...


def zeros(shape: int | tuple[int, ...], kind: type[Kind]) -> Records[Kind]:
    records: Any = np.zeros(shape, kind.dtype)
    return records


def local(kind: type[Kind]) -> Kind:
    """An uninitialised record on the calling function's stack."""
    return zeros(1, kind)[0]


def assign(into: Kind, source: Kind) -> None:
    """Copy a record. Numba's own `=` moves one byte by byte, and is slow to compile."""
    fields: Any = into
    for name in into.dtype.names or ():
        fields[name] = getattr(source, name)


def clear(item: Record) -> None:
    """Set every field to zero."""
    fields: Any = item
    for name in item.dtype.names or ():
        fields[name] = 0


def prefetch(item: Record) -> None:
    """Start loading a record into the cache. A large batch of worlds does not stay there."""
