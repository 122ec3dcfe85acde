"""The list of a kernel's arguments, held against what the driver says that the kernel takes."""

from __future__ import annotations

import ctypes
import struct
from ctypes import addressof, c_void_p, sizeof

from ..memory.frameworks import FRAMEWORKS
from ..types.handles import Handle
from ..types.kinds import renamed
from ..types.pointers import kernel_value
from .arguments import length
from .driver_calls import parameter_sizes
from .memory_checks import given_to, used_by

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .linking import LazyClass

# Values of these classes are just numbers.
_NUMBERS = frozenset(
    getattr(ctypes, f"c_{name}")
    for name in "bool byte ubyte short ushort int uint long ulong longlong ulonglong float double".split()  # noqa: SIM905
)


def launchable(function_class: LazyClass, given: Any, name: str) -> Any:
    """A launch takes a CUkernel as well as a CUfunction."""
    if getattr(given, "_sort_", "") == "kernel":
        return given
    is_kernel = type(given).__name__ in ("CUkernel", "cudaKernel_t")  # cuda.bindings'
    return function_class.convert(int(given) if is_kernel else given, name)


def require_sizes(function: Any, sizes: list[int], noun: str = "item") -> None:
    """Nothing is known of a function that is only a host address."""
    if not isinstance(function, Handle) or getattr(function, "_parameters", None) == (function.value, sizes):
        return
    # The answer stays with this object: the same address may later be another kernel's.
    taken = parameter_sizes(function, len(sizes) + 1)
    if taken is None:
        return
    if len(taken) != len(sizes):
        has = "more" if len(taken) > len(sizes) else len(taken)
        raise TypeError(f"there are {len(sizes)} arguments, but the kernel has {has} parameters")
    for position, (size, wanted) in enumerate(zip(sizes, taken, strict=True)):
        if size != wanted:
            raise TypeError(f"{noun} {position} has {size} bytes, but the kernel takes {wanted}")
    function._parameters = function.value, sizes


def _require_enough(function: Any, addresses: Any, name: str) -> None:
    """An array of addresses may be longer than it needs to be."""
    if isinstance(function, Handle) and isinstance(addresses, ctypes.Array):
        count = len(addresses)
        if len(parameter_sizes(function, count + 1) or ()) > count:
            raise TypeError(f"{name}: there are {count} arguments, but the kernel has more parameters")


def pack_arguments(given: Any, function: Any, name: str, uses: tuple[Any, ...]) -> tuple[Any, Any, tuple[Any, ...]]:
    """The array of addresses, the values there, which the caller keeps alive, and `uses` with what those lead to."""
    if type(given) is not list and type(given) is not tuple:
        if isinstance(given, (ctypes.Array, ctypes._Pointer)) and given._type_ is c_void_p:
            _require_enough(function, given, name)
            return given, given, uses
        length(given, name)
    values = []
    try:
        for item in given:
            sort = type(item)
            if sort in _NUMBERS or sort is c_void_p and item._objects is None:
                values.append(item)
            elif (framework := FRAMEWORKS.get(sort)) and (address := framework.address(item)) is not None:
                values.append(c_void_p(address))
                uses += (item,)
            else:
                values.append(kernel_value(item, len(values)))
                uses += used_by(values[-1])
        require_sizes(function, list(map(sizeof, values)))
    except Exception as error:
        raise renamed(error, name) from None
    return struct.pack(f"{len(values)}P", *map(addressof, values)), values, uses


def check_kernel_field(record: Any, field: str, name: str, *function_fields: str) -> None:
    """The kernel is in the first of these fields that is set."""
    if (found := given_to(record, field)) is None or found.leads_to is None:
        return
    holder = next((other for other in function_fields if getattr(record, other)), function_fields[0])
    given = getattr(given_to(record, holder), "owner", None)  # a `void *` reads as an int
    function = given if isinstance(given, Handle) else getattr(record, holder)
    try:
        require_sizes(function, list(map(sizeof, found.leads_to)))
    except Exception as error:
        raise renamed(error, name) from None
