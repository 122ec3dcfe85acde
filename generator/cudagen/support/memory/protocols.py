"""Arrays of any library, through the array interfaces and DLPack."""

from __future__ import annotations

import ctypes
import struct

from .buffers import FOREIGN_ORDER, HOLDS_OBJECTS
from .regions import DEVICE, HOST, Region

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping
    from typing import Any

_LEGACY_STREAM, _NO_ORDER = 1, -1  # in both protocols; in DLPack
_INTERFACE_FAMILIES = {"i": "int", "u": "uint", "f": "float", "c": "complex"}
_DLPACK_FAMILIES = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_DLPACK_BOOL, _DLPACK_READ_ONLY = 6, 1
_DLPACK_PLACES = {1: HOST, 2: DEVICE, 3: HOST, 13: DEVICE}  # CPU, CUDA, pinned, managed
_DLTENSOR, _VERSIONED_HEAD = "QiiiBBHQQQ", "IIQQQ"
_capsule_name, _capsule_pointer = ctypes.pythonapi["PyCapsule_GetName"], ctypes.pythonapi["PyCapsule_GetPointer"]
_capsule_name.restype, _capsule_pointer.restype = ctypes.c_char_p, ctypes.c_void_p
# Classes whose `__dlpack__` takes no max_version, or no request to leave the order to us.
_export_options: dict[type, int] = {}


class _Exported(Region):
    """Its library is asked again for each call, since a record may keep it for long."""

    source: Any

    def make_ready(self, stream: int) -> None:
        if self.place == DEVICE and hasattr(self.source, "__dlpack__"):
            self.source.__dlpack__(stream=stream or _LEGACY_STREAM)


class _WithStream(Region):
    def stream(self) -> int | None:
        named: int | None = self.owner.__cuda_array_interface__.get("stream")
        return 0 if named == _LEGACY_STREAM else named


def _has_objects(description: Any) -> bool:
    if isinstance(description, str):
        return description[1:2] == "O"
    return isinstance(description, list) and any(_has_objects(field[1]) for field in description)


def interface_region(value: Any, interface: Mapping[str, Any], place: str) -> Region:
    """From `__cuda_array_interface__` or `__array_interface__`."""
    typestr, dtype = interface["typestr"], getattr(value, "dtype", None)
    if getattr(dtype, "hasobject", False) or _has_objects(typestr) or _has_objects(interface.get("descr")):
        raise TypeError(HOLDS_OBJECTS)
    if interface.get("mask") is not None:
        raise TypeError("it has a mask, which C would not see")
    if not isinstance(interface.get("data"), tuple):
        raise TypeError(f"this {type(value).__name__} does not give its address")
    start, read_only = interface["data"]
    # Before version 3 the interface says nothing of streams, but DLPack may.
    region: Any = (_WithStream if "stream" in interface else _Exported)(start)
    region.owner = region.source = value
    region.place, region.read_only = place, read_only
    size = int(typestr[2:].partition("[")[0]) * (4 if typestr[1] == "U" else 1)
    if typestr[1] == "b":
        region.element = "bool"
    elif typestr[1] == "V" and "float" in str(getattr(dtype, "name", "")):  # such as bfloat16
        region.element = getattr(dtype, "name", "")
    else:
        order = "byte-swapped " if size > 1 and typestr[0] in FOREIGN_ORDER else ""
        region.element = f"{order}{_INTERFACE_FAMILIES.get(typestr[1], 'void')}{8 * size}"
    region.lay_out(size, interface["shape"], interface.get("strides"))
    return region  # type: ignore[no-any-return]


def _capsule(value: Any, place: str) -> Any:
    """With the newest options that its class takes. The order is seen to later, when the call's stream is known."""
    unordered = {"stream": _NO_ORDER} if place == DEVICE else {}
    choices: list[dict[str, Any]] = [{**unordered, "max_version": (1, 0)}, unordered, {"max_version": (1, 0)}]
    for position in range(_export_options.get(type(value), 0), len(choices)):
        try:
            capsule = value.__dlpack__(**choices[position])
        except BufferError:  # DLPack's word for an array that cannot be exported at all
            raise
        except Exception:
            continue
        if position:
            _export_options[type(value)] = position
        return capsule
    return value.__dlpack__()


def _read(layout: str, address: int) -> tuple[Any, ...]:
    return struct.unpack(layout, ctypes.string_at(address, struct.calcsize(layout)))


def dlpack_region(value: Any) -> Region:
    if not (place := _DLPACK_PLACES.get(value.__dlpack_device__()[0])):
        raise TypeError(f"this {type(value).__name__} lies neither on the host nor on a CUDA device")
    capsule, flags = _capsule(value, place), 0
    name = _capsule_name(ctypes.py_object(capsule))
    tensor = _capsule_pointer(ctypes.py_object(capsule), name)
    if name == b"dltensor_versioned":
        major, _, _, _, flags = _read(_VERSIONED_HEAD, tensor)
        if major != 1:
            raise TypeError(f"DLPack {major} is not known")
        tensor += struct.calcsize(_VERSIONED_HEAD)
    elif name != b"dltensor":
        raise TypeError(f"this {type(value).__name__} gave no DLPack capsule")
    data, _, _, rank, code, bits, lanes, shape, strides, offset = _read(_DLTENSOR, tensor)
    if bits * lanes % 8:
        raise TypeError(f"its items have {bits} bits, so their addresses are not known")
    region, size = _Exported(data + offset), bits * lanes // 8
    # The capsule stays unconsumed, so that its own destructor gives the memory back.
    region.owner, region.source = (capsule, value), value
    region.place, region.read_only = place, bool(flags & _DLPACK_READ_ONLY)
    if code == _DLPACK_BOOL:
        region.element = "bool"
    elif size > 1 or code > _DLPACK_BOOL or hasattr(value, "dtype"):
        region.element = f"{_DLPACK_FAMILIES.get(code, 'float' if code > _DLPACK_BOOL else 'void')}{bits}"
    steps = [size * stride for stride in _read(f"{rank}q", strides)] if strides else None
    region.lay_out(size, _read(f"{rank}q", shape) if rank else (), steps)
    return region
