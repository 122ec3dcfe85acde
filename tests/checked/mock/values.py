"""A distinct value of any C type, as Python gives it, as C writes it and as the mock logs it."""

import ctypes
import re
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from cudagen import ir
from cudagen.ir import api_json, c_syntax
from cudagen.ir.targets import SCALARS
from cudagen.profiles import load_profiles


class Value(NamedTuple):
    python: Any
    c: str
    logged: str


def pattern(seed: int, size: int) -> bytes:
    """What the mock's `fill` writes."""
    return bytes((seed + 7 * at) % 256 for at in range(size))


def address(seed: int) -> int:
    """No real memory lies there, which the mock can tell."""
    return 0xF000_0000_0000_0000 + 0x1_0000_0100 * seed


class Types:
    """The types of one module of a generated package."""

    def __init__(self, package: ModuleType, name: str) -> None:
        self.module = next(found for found in api_json.load(Path(package.__path__[0])).modules if found.name == name)
        self.profile = next(profile for profile in load_profiles() if profile.module == name)
        self.items, self.enumerators = self.module.items, self.module.enumerators()
        self.raw = import_module(f"{package.__name__}.{name}")
        self.functions = [item for item in self.items.values() if isinstance(item, ir.Function)]
        self.sizing = set(re.findall(r"sized_\w+\((\w+)\)", str(self.profile.calls.roles)))

    def spelled(self, type_: ir.Type, name: str = "") -> str:
        return c_syntax.declaration(type_, name, self.items)

    def target(self, type_: ir.Type) -> ir.Type:
        pointer = ir.resolve(type_, self.items)
        assert isinstance(pointer, ir.Pointer)
        return pointer.target

    def is_const(self, type_: ir.Type) -> bool:
        return getattr(ir.resolve(type_, self.items), "const", False)

    def sort(self, type_: ir.Type) -> str:
        resolved = ir.resolve(type_, self.items)
        if isinstance(resolved, ir.Pointer):
            behind = ir.definition(resolved.target, self.items)
            if isinstance(behind, ir.Record):
                return "handle" if behind.fields is None else "record pointer"
            return "string" if getattr(resolved.target, "name", "") == "char" else "address"
        assert isinstance(resolved, ir.Named)
        if resolved.name in SCALARS:
            return "float" if SCALARS[resolved.name].floating else "integer"
        return "enum" if isinstance(self.items[resolved.name], ir.Enum) else "record"

    def python_class(self, type_: ir.Type) -> Any:
        if isinstance(type_, ir.Pointer):  # a handle without a typedef
            return ctypes.POINTER(self.python_class(type_.target))
        assert isinstance(type_, ir.Named)
        return getattr(self.raw, type_.name)

    def value(self, type_: ir.Type, seed: int, plain: bool = False) -> Value:
        """With `plain`, a handle or an enum is given as an int."""
        sort, resolved = self.sort(type_), ir.resolve(type_, self.items)
        if sort == "string":
            return Value(f"téxt {seed}", f'"téxt {seed}"', f"téxt {seed}".encode().hex())
        if sort == "record":
            cls = self.python_class(type_)
            data = pattern(seed, ctypes.sizeof(cls))
            return Value(cls.from_buffer_copy(data), "", data.hex())
        if sort == "float":
            return Value(-seed - 0.25, f"{-seed - 0.25}", f"{-seed - 0.25}")
        if sort == "integer":
            size, signed, _ = SCALARS[getattr(resolved, "name", "")]
            number = -(1 << 8 * size - 1) + seed + 1 if signed else (1 << 8 * size) - seed - 1
        elif sort == "enum":
            enum = ir.definition(type_, self.items)
            assert isinstance(enum, ir.Enum)
            number = enum.enumerators[-1 - seed % len(enum.enumerators)].value
        else:
            number = address(seed)
        return self.number(type_, number, plain)

    def number(self, type_: ir.Type, number: int, plain: bool = False) -> Value:
        typed = not plain and self.sort(type_) in ("enum", "handle")
        python = self.python_class(type_)(number) if typed else number
        return Value(python, f"({self.spelled(type_)}){number}{'ULL' if number >= 0 else 'LL'}", str(number))

    def log(self, type_: ir.Type, expression: str) -> str:
        """The C that logs a value."""
        sort = self.sort(type_)
        macro = {"string": "STRING", "record": "RECORD", "float": "FLOAT", "integer": "NUMBER", "enum": "NUMBER"}
        return f"{macro.get(sort, 'ADDRESS')}({expression});"

    def store(self, type_: ir.Type, place: str, seed: int) -> str:
        """The C that writes `value(type_, seed)`."""
        if self.sort(type_) == "record":
            return f"fill(&{place}, sizeof {place}, {seed});"
        return f"{place} = {self.value(type_, seed).c};"
