"""Type annotations for C types, in each place where they appear. `_h` is `_Hints` of the package's stub."""

import re
from collections.abc import Collection
from functools import cache

from .. import ir
from ..ir.targets import SCALARS
from ..support.memory.foreign_handles import sort_of
from ..support.types.specs import CTYPES_NAMES
from .spelling import Spelling, parameter_names

_OTHER_CTYPES = {"char": "c_byte", "wchar_t": "c_int32"}
_STUB_PREFIX = re.compile(r"\b_(?:ctypes\._?|(?:h|typing|builtins|module)\.)")


def readable(annotation: str) -> str:
    """Without the prefixes that only a stub needs."""
    return _STUB_PREFIX.sub("", annotation)


class Annotations:
    """`hidden` holds the names that mean something else at this place, such as a record's fields."""

    def __init__(self, spelling: Spelling, hidden: Collection[str] = ()) -> None:
        self.spelling, self._items, self._hidden = spelling, spelling.items, hidden
        # The same few types recur in thousands of places.
        self.raw_input, self.input, self.output = (cache(self._raw_input), cache(self._input), cache(self._output))

    def builtin(self, name: str) -> str:
        return f"_builtins.{name}" if name in self._hidden or name in self.spelling.taken else name

    def _own(self, name: str) -> str:
        return f"_module.{name}" if name in self._hidden else name

    def _pointee(self, type_: ir.Type) -> str:
        """Which sort of pointer this is: void, char, function, or "" for any other."""
        resolved = ir.resolve(type_, self._items)
        if isinstance(resolved, ir.Signature):
            return "function"
        return resolved.name if isinstance(resolved, ir.Named) and resolved.name in ("void", "char", "wchar_t") else ""

    def ctype(self, type_: ir.Type) -> str:
        """The ctypes class."""
        if isinstance(enum := ir.definition(type_, self._items), ir.Enum):
            return self.ctype(ir.Named(enum.storage))
        if isinstance(type_, ir.Named) and type_.name in self._items and not ir.is_void(type_, self._items):
            return self._own(self.spelling.name(type_.name))
        if handle := self.spelling.handle(type_):
            return self._own(handle)
        match ir.resolve(type_, self._items):
            case ir.Named("void"):
                return "None"
            case ir.Named(name):
                return f"_ctypes.{_OTHER_CTYPES.get(name) or CTYPES_NAMES[name]}"
            case ir.Array(element):
                return (
                    f"_ctypes.Array[{'_ctypes.c_ubyte' if self._pointee(element) == 'char' else self.ctype(element)}]"
                )
            case ir.Pointer(target):
                return self._pointer_ctype(target)
        return "_h.Callback"

    def _pointer_ctype(self, target: ir.Type) -> str:
        resolved, sort = ir.resolve(target, self._items), self._pointee(target)
        if sort in ("void", "function"):
            return "_ctypes.c_void_p" if sort == "void" else "_h.Callback"
        if sort:
            name = "c_char" if sort == "char" else "c_wchar"
            return f"_ctypes.{name}_p" if getattr(resolved, "const", False) else f"_ctypes._Pointer[_ctypes.{name}]"
        if isinstance(resolved, ir.Pointer) and self._pointee(resolved.target) == "char":
            return "_ctypes._Pointer[_ctypes.c_char_p]"
        return f"_ctypes._Pointer[{self.ctype(target)}]"

    def _output(self, type_: ir.Type, string: str = "bytes") -> str:
        """What a raw function returns and a field reads as."""
        resolved = ir.resolve(type_, self._items)
        if isinstance(resolved, ir.Array):
            if self._pointee(resolved.element) == "char":
                return self.builtin("bytes")
            return f"_h.Items[{self.output(resolved.element)}, {self.input(resolved.element)}]"
        if isinstance(resolved, ir.Named) and resolved.name in SCALARS:
            return (
                "float"
                if SCALARS[resolved.name].floating
                else self.builtin("bool")
                if resolved.name == "_Bool"
                else "int"
            )
        if isinstance(resolved, ir.Named) and isinstance(type_, ir.Named) and resolved.name in self._items:
            return self._own(self.spelling.name(type_.name))
        ctype = self.ctype(resolved)
        simple = {"_ctypes.c_void_p": "int", "_ctypes.c_char_p": string, "_ctypes.c_wchar_p": "str"}.get(ctype)
        return f"{self.builtin(simple)} | None" if simple else ctype

    def result(self, type_: ir.Type) -> str:
        """What a checked function gives."""
        return self.output(type_, "str").replace("int | None", "int")

    def foreign_handle(self, type_: ir.Type) -> str:
        if self.spelling.is_stream(type_):
            return "_h.ForeignStream"
        return "_h.ForeignEvent" if sort_of(self.spelling.handle(type_)) == "event" else "_h.ForeignHandle"

    def _handle_input(self, type_: ir.Type) -> str:
        return f"{self.ctype(type_)} | {self.foreign_handle(type_)} | None"

    def _named_input(self, type_: ir.Type) -> str:
        behind = ir.definition(type_, self._items)
        is_flag_set = isinstance(behind, ir.Enum) and self.spelling.is_flag_set(behind)
        return f"{self.output(type_)} | int" if is_flag_set else self.output(type_)

    def _raw_input(self, type_: ir.Type) -> str:
        resolved = ir.resolve(type_, self._items)
        if self.spelling.handle(type_):
            return self._handle_input(type_)
        if not isinstance(resolved, ir.Pointer):
            is_scalar = isinstance(resolved, ir.Named) and resolved.name in SCALARS
            return f"{self._named_input(type_)} | {self.ctype(type_)}" if is_scalar else self._named_input(type_)
        sort = self._pointee(resolved.target)
        if sort:
            return {"void": "_h.AnyRef", "char": "_h.CharRef", "wchar_t": "_h.WideRef"}.get(sort, "_h.Callback | None")
        return f"_h.Ref{self._pointer_ctype(resolved.target).removeprefix('_ctypes._Pointer')}"

    def _input(self, type_: ir.Type) -> str:
        """What a field or a checked function takes."""
        resolved = ir.resolve(type_, self._items)
        if self.spelling.handle(type_):
            return self._handle_input(type_)
        if self.spelling.is_device_pointer(type_):
            return "_h.DevicePointer"
        if isinstance(resolved, ir.Array):
            if self._pointee(resolved.element) == "char":
                return "_h.Bytes"
            return f"{self.sequence(resolved.element)} | {self.output(type_)}"
        if not isinstance(resolved, ir.Pointer):
            return self._named_input(type_)
        sort = self._pointee(resolved.target)
        if sort == "function":
            return f"{self.callable(resolved.target)} | None"
        if sort:
            return "_h.Memory | None" if sort == "void" else f"_h.Memory | {self.builtin('str')} | None"
        numbers = " | _h.Memory" if self.output(resolved.target) in ("int", "float") else ""
        return f"{self.raw_input(type_)} | _typing.Sequence[{self.input(resolved.target)}] | int{numbers}"

    def sequence(self, element: ir.Type) -> str:
        return f"_typing.Sequence[{self.input(element)}] | _ctypes.Array[{self.ctype(element)}]"

    def raw_parameters(self, signature: ir.Signature) -> list[str]:
        named = zip(parameter_names(signature), signature.parameters, strict=True)
        return [f"{label}: {self.raw_input(entry.type)}" for label, entry in named]

    def callable(self, type_: ir.Type) -> str:
        signature = ir.resolve(type_, self._items)
        assert isinstance(signature, ir.Signature)
        taken = (self.output(entry.type).replace("int | None", "_typing.Any") for entry in signature.parameters)
        result = self.builtin("object") if ir.is_void(signature.result, self._items) else self.input(signature.result)
        return f"_typing.Callable[[{', '.join(taken)}], {result}] | _h.Callback"
