"""Answers questions about a generated package by using it, through its public names alone.

It runs as a script, in any supported Python. Its argument is a file with the request, as JSON.
The package's library variables name the library of stand_in.py.
"""

import collections
import contextlib
import ctypes
import functools
import importlib
import inspect
import json
import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

_SIMPLE_SHAPES = {"P": "*void", "z": "*char", "Z": "*wchar_t", "c": "char", "u": "wchar_t"}
_FLOATS: dict[int, Any] = {ctypes.sizeof(cls): cls for cls in (ctypes.c_longdouble, ctypes.c_double, ctypes.c_float)}
_RECORDS = (ctypes.Structure, ctypes.Union)
_REFUSALS = (TypeError, ValueError, OverflowError)
_MOST_ATTEMPTS = 500
_MOST_ITEMS = 16
_MEMORY = ctypes.create_string_buffer(1 << 16)


@contextlib.contextmanager
def _posing_as(platform: str) -> Iterator[None]:
    """A package picks its layouts while it is imported."""
    real = sys.platform, os.uname
    if platform:
        system, _, machine = platform.partition("-")
        uname = os.uname_result((*os.uname()[:4], machine))
        vars(sys)["platform"], vars(os)["uname"] = "win32" if system == "windows" else system, lambda: uname
    yield
    vars(sys)["platform"], vars(os)["uname"] = real


def _candidates(cls: Any) -> Iterator[object]:
    """Arguments that a checked function may take where the raw one has this class. No address is a wild one."""
    if issubclass(cls, ctypes._CFuncPtr):  # type: ignore[attr-defined]
        yield lambda *arguments: 0
    elif issubclass(cls, _RECORDS):
        yield cls()
    elif isinstance(target := getattr(cls, "_type_", None), type):
        item = target() if issubclass(target, _RECORDS) else "a" if target is ctypes.c_char_p else 0
        yield item
        yield from ([item] * length for length in range(_MOST_ITEMS + 1))
    elif target not in _SIMPLE_SHAPES:
        yield from (1, 0)
    yield from (ctypes.addressof(_MEMORY), "a", 0, [], {}, _MEMORY, None)


def _call_somehow(function: Any, candidates: dict[str, list[object]]) -> Exception | None:
    """Tries arguments until none is refused, and else gives the last refusal. It first varies what that names."""
    waiting = collections.deque([(0,) * len(candidates)])
    tried: set[tuple[int, ...]] = set()
    refusal = None
    while waiting and len(tried) < _MOST_ATTEMPTS:
        if (choice := waiting.popleft()) in tried:
            continue
        tried.add(choice)
        try:
            function(**{name: values[at] for (name, values), at in zip(candidates.items(), choice, strict=True)})
            return None
        except _REFUSALS as error:
            refusal = error
        blamed = next((word for word in re.findall(r"\w+", str(refusal)) if word in candidates), None)
        for position, (name, values) in enumerate(candidates.items()):
            if choice[position] + 1 < len(values):
                varied = (*choice[:position], choice[position] + 1, *choice[position + 1 :])
                waiting.appendleft(varied) if name == blamed else waiting.append(varied)
    return refusal


class Measure:
    def __init__(self, request: dict[str, Any]) -> None:
        folder, module = Path(request["folder"]), request["module"]
        sys.path.insert(0, str(folder.parent))
        with _posing_as(request["platform"]):
            self._package = importlib.import_module(folder.name)
            self._module = importlib.import_module(f"{folder.name}.{module}")
            self._checked = request["checked"] and importlib.import_module(f"{folder.name}.checked.{module}")
            for lazy in filter(None, (self._module, self._checked)):
                hasattr(lazy, "any_name")  # in a package of several releases, this imports the code
        self._symbols: list[str] = request["symbols"]
        self._library = ctypes.CDLL(request["library"])
        self._calls = ctypes.c_int.in_dll(self._library, "cudagen_calls")
        self._called = (ctypes.c_int * 256).in_dll(self._library, "cudagen_called")
        self._named: dict[type, str] = {}
        for name, opaque in request["records"].items():
            with contextlib.suppress(Exception):  # the questions about it will say why
                self._named[cls := getattr(self._module, name)] = name
                if opaque:
                    self._named[ctypes.POINTER(cls)] = f"*{name}"

    @functools.cached_property
    def _blank_records(self) -> list[Any]:
        """Where C has `void *`, a checked function may want one of these."""
        return [cls() for cls in self._named if issubclass(cls, _RECORDS) and hasattr(cls, "_fields_")]

    def _type(self, name: str) -> Any:
        found = getattr(self._module, name)
        return found.ctype if hasattr(found, "__members__") else found

    def _shape(self, cls: Any) -> str:
        """See shapes.py."""
        if cls is None:
            return "void"
        if name := next(filter(None, map(self._named.get, cls.__mro__)), None):
            return name
        if issubclass(cls, _RECORDS):  # what libffi is given for a record that is passed by value
            same_size = ctypes.sizeof(cls) == self.size(cls.__name__)
            return str(cls.__name__) if same_size else f"a {cls.__name__} of {ctypes.sizeof(cls)} bytes"
        if issubclass(cls, ctypes.Array):
            return f"[{cls._length_}]{'uint8' if cls._type_ is ctypes.c_char else self._shape(cls._type_)}"
        if issubclass(cls, ctypes._Pointer):
            return f"*{self._shape(cls._type_)}"
        if hasattr(cls, "_argtypes_"):
            return f"*{self._signature(cls._argtypes_, cls._restype_)}"
        code = cls._type_
        sort = "bool" if code == "?" else "float" if code in "fdg" else "int" if code.islower() else "uint"
        return _SIMPLE_SHAPES.get(code) or f"{sort}{8 * ctypes.sizeof(cls)}"

    def _signature(self, argtypes: Any, restype: Any) -> str:
        return f"({', '.join(map(self._shape, argtypes))}) -> {self._shape(restype)}"

    def type_shape(self, name: str) -> str:
        return self._shape(self._type(name))

    def function_shape(self, name: str) -> str:
        function = getattr(self._module, name)
        return self._signature(function.argtypes, function.restype)

    def variable_shape(self, name: str) -> str:
        return self._shape(type(getattr(self._module, name)))

    def field_shape(self, name: str, field: str) -> str:
        """Where a field reads as a plain Python value, what it makes of known bytes shows its type."""
        record = self._type(name)()
        value, place = getattr(record, field), getattr(type(record), field)
        if hasattr(value, "_b_base_"):
            return self._shape(type(value))
        if isinstance(value, bytes):
            return f"[{place.size}]uint8"
        if hasattr(value, "ctype"):
            return self._shape(value.ctype)

        def read(data: bytes) -> Any:
            ctypes.memmove(ctypes.addressof(record) + place.offset, data, min(len(data), place.size))
            return getattr(record, field)

        if value is None:
            pointers = {int: "*void", bytes: "*char", str: "*wchar_t"}
            return pointers[type(read(bytes(ctypes.c_void_p(ctypes.addressof(_MEMORY)))))]
        if isinstance(value, float):
            sort = "float" if read(bytes(_FLOATS[place.size](1.5))) == 1.5 else "misread "
        elif isinstance(value, bool):
            sort = "bool" if read(b"\1") else "misread "
        else:
            data = bytes(range(0x81, 0x81 + place.size))
            sorts = {int.from_bytes(data, "little"): "uint", int.from_bytes(data, "little", signed=True): "int"}
            sort = sorts.get(read(data), "misread ")
        return f"{sort}{8 * place.size}"

    def size(self, name: str) -> int:
        return ctypes.sizeof(self._type(name))

    def alignment(self, name: str) -> int:
        cls = self._type(name)
        align: int = self._package.alignment(cls)
        instances = [make() for make in (cls, cls * 1) for _ in range(4)] if align > 8 else []
        return min([align, *(address & -address for address in map(ctypes.addressof, instances))])

    def signed(self, name: str) -> int:
        return int(self._type(name)(-1).value < 0)

    def offset(self, name: str, field: str) -> int:
        """Where the field's accessor really reads, which must be where it says."""
        cls = self._type(name)
        declared: int = getattr(cls, field).offset
        value = getattr(instance := cls(), field)
        is_view = getattr(value, "_b_base_", None) is instance
        return ctypes.addressof(value) - ctypes.addressof(instance) if is_view else declared

    def field_size(self, name: str, field: str) -> int:
        return int(getattr(self._type(name), field).size)

    def bits(self, name: str, field: str) -> str:
        """The record's bytes, with this bit-field full and all else zero."""
        record = self._type(name)()
        try:
            setattr(record, field, -1)
        except OverflowError:
            setattr(record, field, (1 << getattr(type(record), field).bit_size) - 1)
        return bytes(record).hex()

    def member(self, enum: str, name: str) -> int:
        return int(getattr(self._module, enum)[name])

    def value(self, name: str) -> Any:
        found = getattr(self._module, name)
        if isinstance(found, (bytes, str)):
            return [*(found if isinstance(found, bytes) else map(ord, found)), 0]
        if isinstance(found, (int, float)):
            return repr(found) if isinstance(found, float) else int(found)
        return ctypes.cast(found, ctypes.c_void_p).value or 0

    def object_bytes(self, name: str) -> list[int]:
        return list(bytes(getattr(self._module, name)))

    def _reached(self) -> list[str]:
        return [self._symbols[position] for position in self._called[: self._calls.value]]

    def variable_symbol(self, name: str) -> str:
        address = ctypes.addressof(getattr(self._module, name))
        places = (ctypes.addressof(ctypes.c_char.in_dll(self._library, symbol)) for symbol in self._symbols)
        return next(symbol for symbol, place in zip(self._symbols, places, strict=True) if place == address)

    def raw_call(self, name: str) -> str:
        function = getattr(self._module, name)
        self._calls.value = 0
        function(*(cls() for cls in function.argtypes))
        return " and ".join(self._reached())

    def checked_call(self, name: str, parameters: list[tuple[str, list[int]]]) -> list[str] | dict[str, str]:
        """The symbols that it reaches, or why it cannot be called. `parameters` has C's, with each enum's values."""
        function, argtypes = getattr(self._checked, name), getattr(self._module, name).argtypes
        if function is getattr(self._module, name):
            return [self.raw_call(name)]
        known = {label.rstrip("_"): (values, cls) for (label, values), cls in zip(parameters, argtypes, strict=True)}
        candidates = {}
        for label, parameter in inspect.signature(function).parameters.items():
            if parameter.default is parameter.empty and parameter.kind is not parameter.VAR_POSITIONAL:
                values, cls = known.get(label.rstrip("_"), ([], ctypes.c_void_p))
                candidates[label] = [
                    *values,
                    *_candidates(cls),
                    *(self._blank_records if cls is ctypes.c_void_p else ()),
                ]

        def attempt(**arguments: object) -> None:
            self._calls.value = 0
            with contextlib.suppress(self._package.CudaError):  # 0 need not mean success
                function(**arguments)

        refusal = _call_somehow(attempt, candidates)
        return {"refusal": f"{type(refusal).__name__}: {refusal}"} if refusal else self._reached()


def main() -> None:
    request = json.loads(Path(sys.argv[1]).read_bytes())
    measure = Measure(request)
    answers = []
    for question, *arguments in request["questions"]:
        try:
            answers.append(getattr(measure, question)(*arguments))
        except Exception as error:
            answers.append(f"an error ({type(error).__name__}: {error})")
    json.dump(answers, sys.stdout)


if __name__ == "__main__":
    main()
