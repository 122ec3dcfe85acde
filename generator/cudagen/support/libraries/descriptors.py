"""What cuDNN's and cuSPARSELt's descriptors say of an array, for the formulas in their roles."""

from __future__ import annotations

import ctypes
from math import prod

from ..calls.driver_calls import Word
from ..types.ownership import keep, targets_of
from .formula_functions import axes_in_order

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .operands import Axes

_MOST_AXES = 8  # CUDNN_DIM_MAX
_Numbers = ctypes.c_int * _MOST_AXES


def _described(getter: Any, descriptor: Any) -> list[Any]:
    """The four outputs of cuDNN's getter for a tensor or a filter. They are all 0 if it fails."""
    answers = [_Numbers() for _ in range(4)]
    if descriptor:
        getter(descriptor, _MOST_AXES, *answers)
    return answers


def tensor_type(getter: Any, descriptor: Any) -> int | None:
    """Of a filter too."""
    element, *rest = _described(getter, descriptor)
    return element[0] if any(map(any, rest)) else None


def tensor_axes(getter: Any, descriptor: Any) -> Axes | None:
    _, count, lengths, strides = _described(getter, descriptor)
    axes = list(zip(lengths[: count[0]], strides, strict=False))
    return axes if axes and all(stride >= 0 for _, stride in axes) else None


def filter_axes(getter: Any, descriptor: Any) -> Axes | None:
    _, _, count, lengths = _described(getter, descriptor)
    return [(prod(lengths[: count[0]]), 1)] if count[0] else None


def _parts(record: Any) -> Any:
    return {} if record is None else targets_of(record).get(ctypes.addressof(record), {})


def assemble(record: Any, /, **parts: object) -> None:
    """A copy of the record keeps them too."""
    keep(record, ctypes.addressof(record), _parts(record) | parts)


def part(record: Any, *names: str) -> Any:
    """An input of the call that made the record, then one of that one's, and so on. None if a raw call made it."""
    for name in names:
        record = _parts(record).get(name)
    return record


def dense(matrix: Any) -> Any:
    return matrix if part(matrix, "sparsity") is None else None


def structured(product: Any) -> Any:
    return next((matrix for name in ("matA", "matB") if dense(matrix := part(product, name)) is None), None)


def matrix_axes(matrix: Any) -> Axes | None:
    """Of its first batch."""
    rows, columns, leading, order = (part(matrix, name) for name in ("rows", "cols", "ld", "order"))
    return None if rows is None else axes_in_order(rows, columns, leading, order)


def compressed_sizes(getter: Any, handle: Any, described: Any) -> tuple[int, int]:
    sizes = Word(), Word()
    getter(ctypes.byref(handle), ctypes.byref(described), *sizes)
    return sizes[0][0], sizes[1][0]


def first_stream(kind: Any, streams: Any) -> int:
    return int(kind.convert(streams[0]) or 0) if streams is not None and len(streams) else 0
