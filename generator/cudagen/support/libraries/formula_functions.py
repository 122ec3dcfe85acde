"""The functions that a role's formula may call. docs/families.md lists them."""

from __future__ import annotations

from math import prod

from ..calls.driver_calls import Word
from ..memory.buffers import as_word

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .operands import Axes

_REAL_TO_COMPLEX, _COMPLEX_TO_REAL = (0x2A, 0x6A), (0x2C, 0x6C)  # cufftType
# cublasLtMatrixLayoutAttribute_t
_TYPE, _ORDER, _ROWS, _COLUMNS, _LEADING, _BATCH, _BATCH_STRIDE, _PLANE_OFFSET, _BATCH_MODE = range(9)
_LT_POINTER_MODE, _LT_ROW_MAJOR, _SPARSE_ROW_MAJOR = 2, 1, 2


def ask_all(getter: Any, outputs: int, *inputs: Any) -> list[int]:
    answers = [Word() for _ in range(outputs)]
    getter(*inputs, *answers)
    return [answer[0] for answer in answers]


def address(handle: Any) -> int:
    return int(handle or 0)


def nonzero(coefficient: Any) -> bool:
    """Only if that is certain: it was given as a number, and has more bits than signs."""
    return type(coefficient) is bytes and bool(coefficient.strip(b"\0\x80"))


def as_bytes(element: str | None) -> str | None:
    """Any array may go as 8-bit integers."""
    return "" if element and element.startswith(("int8", "uint8")) else element


def as_complex(element: str | None, model: str | None) -> str | None:
    """The complex form of `element`, if `model` is complex."""
    if element and model and model.startswith("complex") and element.startswith("float"):
        return f"complex{2 * int(element.removeprefix('float'))} {element}"
    return element


def dense_axes(described: list[int]) -> Axes:
    """From the outputs of cusparseDnMatGet."""
    rows, columns, leading, _, _, order = described
    return axes_in_order(rows, columns, leading, order)


def axes_in_order(rows: int, columns: int, leading: int, order: int) -> Axes:
    """`order` is a cusparseOrder_t."""
    return ((columns, 1), (rows, leading)) if order == _SPARSE_ROW_MAJOR else ((rows, 1), (columns, leading))


def fft_layout(transform: int, sizes: Any, batch: int, *sides: Any) -> tuple[Axes, Axes] | None:
    """The axes of a plan's input and output. Each of `sides` is an embedding, a stride and a distance."""
    if not (whole := [int(size) for size in sizes]):
        return None
    half = [*whole[:-1], whole[-1] // 2 + 1]
    shapes = half if transform in _COMPLEX_TO_REAL else whole, half if transform in _REAL_TO_COMPLEX else whole
    embedded = [side for side in sides if side[0] is not None]
    if not embedded:
        return [(batch * prod(shapes[0]), 1)], [(batch * prod(shapes[1]), 1)]
    if len(embedded) == 1:
        return None
    return _fft_axes(shapes[0], batch, *sides[0]), _fft_axes(shapes[1], batch, *sides[1])


def _fft_axes(shape: list[int], batch: int, embedding: Any, stride: int, distance: int) -> Axes:
    around = [int(size) for size in embedding]
    return [(batch, distance), *((size, stride * prod(around[at + 1 :])) for at, size in enumerate(shape))]


def lt_number(getter: Any, descriptor: Any, attribute: int, size: int = 4) -> int:
    answer = Word()
    if descriptor:
        getter(descriptor, attribute, answer, as_word(size), Word())
    return answer[0]


def lt_beta_side(getter: Any, descriptor: Any) -> bool | None:
    """In pointer modes 1 and 2 it lies on the device, and in 3 there is none."""
    mode = lt_number(getter, descriptor, _LT_POINTER_MODE)
    return None if mode == 3 else mode in (1, 2)


def _is_table(getter: Any, layout: Any) -> bool:
    """Whether the call is given addresses of matrices."""
    return bool(lt_number(getter, layout, _BATCH_MODE))


def lt_type(getter: Any, layout: Any) -> int | None:
    return None if not layout or _is_table(getter, layout) else lt_number(getter, layout, _TYPE)


def lt_axes(getter: Any, layout: Any) -> Axes | None:
    """None for the layouts in tiles, in planes or behind a table, and for those that run backwards."""
    order = lt_number(getter, layout, _ORDER)
    rows, columns, leading, stride, planes = (
        lt_number(getter, layout, attribute, 8)
        for attribute in (_ROWS, _COLUMNS, _LEADING, _BATCH_STRIDE, _PLANE_OFFSET)
    )
    if not layout or order > _LT_ROW_MAJOR or planes or (leading | stride) >> 63 or _is_table(getter, layout):
        return None
    if order == _LT_ROW_MAJOR:
        rows, columns = columns, rows
    return (rows, 1), (columns, leading), (lt_number(getter, layout, _BATCH), stride)
