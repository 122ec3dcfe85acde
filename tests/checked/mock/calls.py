"""Both sides of a call, parameter by parameter: what Python gives and expects, and what C does.

This follows docs/roles.md, and shares no code with the renderer of the checked functions.
"""

import ctypes
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from types import ModuleType
from typing import Any

from cudagen import ir
from cudagen.profiles.role_syntax import Role, role_key, roles_of

from ..plain_roles import plainest
from .values import Types, Value, address, pattern

LENGTH = 5  # of what the library sizes
_MEMORY = ("read", "write", "host", "host_write", "device", "device_write")
_TYPED = ("attribute", "attributes", "setting")


@dataclass
class Call:
    arguments: dict[str, Any] = field(default_factory=dict)  # in order, by keyword
    results: list[Any] = field(default_factory=list)
    reported: list[Any] = field(default_factory=list)  # an error's outputs
    log: list[str] = field(default_factory=list)
    effects: list[tuple[Callable[[], Any], Any]] = field(default_factory=list)  # what to look at, and its value
    has_status: bool = True
    # The C function: what it logs, then what it writes.
    reads: list[str] = field(default_factory=list)
    writes: list[str] = field(default_factory=list)


@dataclass
class _Parameter:
    name: str  # in C, and in the roles
    keyword: str
    type: ir.Type
    role: Role
    seed: int


class _Script:
    """Odd variants give ints for handles, enums and memory, and sizes above 2**32. Each takes another attribute."""

    def __init__(self, types: Types, function: ir.Function, variant: int) -> None:
        self.types, self.function, self.variant, self.plain = types, function, variant, bool(variant % 2)
        declared = function.signature.parameters
        roles = map(plainest, roles_of(function, types.profile) or [Role(entry.name) for entry in declared])
        self.parameters = {
            role.parameter: _Parameter(role.parameter, _keyword(entry.name, at), entry.type, role, 8 * at + 1)
            for at, (entry, role) in enumerate(zip(declared, roles, strict=True))
        }
        self.call, self.variants = Call(), 2
        self.numbers: dict[str, int] = {}  # of the parameters that roles refer to
        self.supplied: set[str] = set()  # those that the caller does not give
        self.items: dict[str, list[int]] = {}  # of the arrays that roles refer to
        self.users: dict[str, object] = {}
        for parameter in self.parameters.values():
            if parameter.role.kind in _MEMORY and len(parameter.role.arguments) == 3:
                size = "({2}) * ({1} - 1) + {0}".format(*parameter.role.arguments)
                parameter.role = parameter.role._replace(arguments=(size,))
            if (
                types.enumerators.get("cudaMemcpyDefault", [None])[0]
                is ir.definition(parameter.type, types.items)
                is not None
            ):
                self.numbers[parameter.name] = types.enumerators["cudaMemcpyDefault"][1].value
            self._choose(parameter)
        for parameter in self.parameters.values():
            getattr(self, f"_{parameter.role.kind or 'plain'}")(parameter, *parameter.role.arguments)
        self._finish()

    def _choose(self, parameter: _Parameter) -> None:
        kind, given = parameter.role.kind, parameter.role.arguments
        if kind in (*_MEMORY, "array", "list", "bytes"):
            for name in re.findall(r"\w+", "".join(given[:1])):
                if name in self.parameters:
                    self.numbers[name] = 3 + list(self.parameters).index(name)
                    huge = self.plain and all(
                        other.role.kind in _MEMORY
                        for other in self.parameters.values()
                        if name in re.findall(r"\w+", " ".join(other.role.arguments))
                    )
                    self.numbers[name] += 2**32 * (huge and given[0] == name)
        if kind in ("array", "data", "text", "query", "borrowed", "borrowed_bytes"):
            self.supplied.add(given[0])
        if kind in ("list", "options"):
            self.supplied.update(given[1:2] if kind == "list" else given[:2])
        if kind.startswith("callback") and given:
            self.users[given[0]] = ("user", parameter.seed)
        if kind in _TYPED:
            self._choose_attribute(kind, *given)

    def _choose_attribute(self, kind: str, key: str, table: str, size: str = "") -> None:
        rows = self._rows("attributes", table)
        self.variants = max(2, len(rows))
        if kind == "attributes":
            self.items |= {key: list(rows), size: [8] * len(rows)}
            return
        self.numbers[key] = list(rows)[self.variant % len(rows)]
        if any(text.endswith("[]") for text in rows.values()):
            self.numbers[size] = 8
        else:
            self.supplied.add(size)

    def _rows(self, sort: str, table: str) -> dict[int, str]:
        rows, known = getattr(self.types.profile.calls, sort)[table], self.types.enumerators
        return {known[key][1].value: text for key, text in rows.items() if key in known}

    def _size(self, expression: str) -> int:
        return int(eval(expression, {"max": max}, self.numbers))

    def _give(self, parameter: _Parameter, python: Any, read: str = "", *logged: str) -> None:
        self.call.arguments[parameter.keyword] = python
        self._expect(read, *logged)

    def _expect(self, read: str, *logged: str) -> None:
        self.call.reads.append(read)
        self.call.log += logged

    def _return(self, python: Any, write: str) -> None:
        self.call.results.append(python)
        self.call.writes.append(write)

    def _finish(self) -> None:
        result, status = self.function.signature.result, self.types.profile.status
        key, items = role_key(self.function.name), self.types.items
        is_status = ir.resolve(result, items) == ir.resolve(ir.Named(status.type), items)
        self.call.has_status = is_status and key not in status.as_data
        if key in status.queries:
            self.call.results.append(True)
        if self.call.has_status:
            self.call.writes.append("return mock_status;")
        else:
            declared, stored = self.types.spelled(result, "mock_result"), self.types.store(result, "mock_result", 1)
            self._return(self.types.value(result, 1).python, f"{declared}; {stored} return mock_result;")

    # Inputs

    def _plain(self, parameter: _Parameter) -> None:
        name, type_ = parameter.name, parameter.type
        if name in self.users:
            self._give(parameter, self.users[name])
        elif name not in self.supplied:
            value = self.types.value(type_, parameter.seed, self.plain)
            if name in self.numbers:
                value = self.types.number(type_, self.numbers[name], self.plain)
            self._give(parameter, value.python, self.types.log(type_, name), value.logged)

    def _in(self, parameter: _Parameter) -> None:
        target, place = self.types.target(parameter.type), f"*{parameter.name}"
        value = self.types.value(target, parameter.seed)
        self._give(parameter, value.python, f"ALIGNED({parameter.name}); {self.types.log(target, place)}", value.logged)
        if self.types.sort(target) in ("record", "handle") and not self.types.is_const(target):
            self.call.writes.append(self.types.store(target, place, parameter.seed + 1))
            self.call.effects.append((lambda: value.python, self.types.value(target, parameter.seed + 1).python))

    def _inout(self, parameter: _Parameter) -> None:
        self._in(parameter)
        parameter.seed += 1
        self._out(parameter)

    def _string(self, parameter: _Parameter) -> None:
        text = f"náme {parameter.seed}"
        self._give(parameter, text.encode() if self.plain else text, f"STRING({parameter.name});", text.encode().hex())

    _image = _string

    def _data(self, parameter: _Parameter, size: str) -> None:
        data = pattern(parameter.seed, LENGTH)
        self._give(parameter, bytearray(data), f"BYTES({parameter.name}, {size});", data.hex())

    def _device(self, parameter: _Parameter, size: str = "") -> None:
        self._give(parameter, address(parameter.seed), f"ADDRESS({parameter.name});", str(address(parameter.seed)))

    _device_write = _raw = _device

    def _read(self, parameter: _Parameter, size: str = "") -> None:
        if not size:
            return self._device(parameter)
        read = f"MEMORY({parameter.name}, {size});"
        if self.plain:
            return self._give(parameter, address(parameter.seed), read, str(address(parameter.seed)))
        data = pattern(parameter.seed, self._size(size))
        return self._give(parameter, bytearray(data) if "write" in parameter.role.kind else data, read, data.hex())

    def _write(self, parameter: _Parameter, size: str = "") -> None:
        self._read(parameter, size)
        given, name, seed = self.call.arguments[parameter.keyword], parameter.name, parameter.seed + 1
        if size:
            self.call.reads.append(
                f"if (!MADE_UP({name})) fill({name}, {size}, {seed});"
            )  # a quiet mock copies nothing
        if isinstance(given, bytearray):
            self.call.effects.append((lambda: bytes(given), pattern(seed, len(given))))

    _host, _host_write = _read, _write

    def _array(self, parameter: _Parameter, count: str, sizes: str = "", write: str = "") -> None:
        name, element = parameter.name, self.types.target(parameter.type)
        if name in self.items:
            values = [self.types.number(element, number) for number in self.items[name]]
        else:
            values = [self.types.value(element, parameter.seed + at, self.plain) for at in range(self._size(count))]
        given = [value.python for value in values]
        read = f"ALIGNED({name}); EACH({count}) {self.types.log(element, f'{name}[at]')}"
        self._give(parameter, given, read, *(value.logged for value in values))
        if self.types.sort(element) == "record" and not self.types.is_const(element):
            self.call.writes.append(f"EACH({count}) fill({name} + at, sizeof *{name}, 100 + at);")
            expected = [self.types.value(element, 100 + at).python for at in range(len(given))]
            self.call.effects.append((lambda: given, expected))

    def _arguments(self, parameter: _Parameter, *named: str) -> None:
        read = f"NUMBER(*(uint64_t *){parameter.name}[0]); NUMBER(*(int *){parameter.name}[1]);"
        self._give(parameter, [ctypes.c_uint64(2**40), ctypes.c_int(-7)], read, str(2**40), "-7")

    def _options(self, parameter: _Parameter, values: str, count: str, table: str) -> None:
        rows = self._rows("options", table)
        chosen = {key: parameter.seed + key for key, text in rows.items() if text in ("int", "unsigned int")}
        read = f"EACH({count}) {{ NUMBER({parameter.name}[at]); ADDRESS({values}[at]); }}"
        self._give(parameter, chosen, read, *(str(number) for pair in chosen.items() for number in pair))

    def _callback(self, parameter: _Parameter, user: str = "", stream: str = "") -> None:
        signature = ir.resolve(self.types.target(parameter.type), self.types.items)
        assert isinstance(signature, ir.Signature)
        taken = [entry.type for entry in signature.parameters]
        position = taken.index(ir.Pointer(ir.VOID)) if user else 0
        passed = [f"({self.types.spelled(type_)}){{0}}" for type_ in taken]
        passed[position] = user or "-9"
        seen: list[object] = []

        def callback(*arguments: object) -> int:
            seen[:] = [arguments[position]]
            return 0

        self._give(parameter, callback)
        self.call.writes.append(f"if (!mock_status) {parameter.name}({', '.join(passed)});")
        self.call.effects.append((lambda: seen, [self.users.get(user, -9)]))

    _callback_once = _callback

    # Outputs

    def _out(self, parameter: _Parameter) -> None:
        target, place = self.types.target(parameter.type), f"*{parameter.name}"
        self.call.reads.append(f"ALIGNED({parameter.name});")
        if (number := self._meaningful_output()) is not None:
            value = self.types.number(target, number)
            return self._return(value.python, f"{place} = {value.c};")
        return self._return(
            self.types.value(target, parameter.seed).python, self.types.store(target, place, parameter.seed)
        )

    def _meaningful_output(self) -> int | None:
        """For the functions that the package itself asks."""
        name, profile = role_key(self.function.name), self.types.profile
        if name == profile.library.version_function and profile.library.version_divisor > 1:
            major, minor = map(int, self.types.module.version.split("."))
            return 1000 * major + 10 * minor
        if name == profile.status.capturing:
            return 0
        return LENGTH if name in self.types.sizing else None

    def _report(self, parameter: _Parameter) -> None:
        self._out(parameter)
        self.call.reported.append(self.call.results[-1])

    def _address(self, parameter: _Parameter) -> None:
        self._return(address(parameter.seed), f"*(uintptr_t *){parameter.name} = {address(parameter.seed)};")

    def _text(self, parameter: _Parameter, size: str, capacity: str) -> None:
        """It takes all the room that it is told of."""
        room = size if self.types.sort(self.parameters[size].type) == "integer" else f"*{size}"
        self._return("x" * (int(capacity) - 1), f"text({parameter.name}, {room});")

    def _bytes(self, parameter: _Parameter, size: str) -> None:
        self._return(pattern(0, self._size(size)), f"fill({parameter.name}, {size}, 0);")

    def _filled(self, element: ir.Type, array: str, count: int, seed: int) -> tuple[list[Any], str]:
        values = [self.types.value(element, seed + at).python for at in range(count)]
        return values, " ".join(self.types.store(element, f"{array}[{at}]", seed + at) for at in range(count))

    def _list(self, parameter: _Parameter, capacity: str, count: str = "") -> None:
        length = LENGTH if count else self._size(capacity)
        values, write = self._filled(self.types.target(parameter.type), parameter.name, length, parameter.seed)
        if count:
            self._expect(f"NUMBER(*{count});", capacity)
        self._return(values, write + f" *{count} = {length};" * bool(count))

    def _query(self, parameter: _Parameter, count: str) -> None:
        values, write = self._filled(self.types.target(parameter.type), parameter.name, LENGTH, parameter.seed)
        self._expect(f"if ({parameter.name}) NUMBER(*{count});", str(LENGTH))
        self._return(values, f"if ({parameter.name} && *{count} >= {LENGTH}) {{ {write} }} *{count} = {LENGTH};")

    def _sized_list(self, parameter: _Parameter, function: str) -> None:
        self._list(parameter, str(LENGTH))

    def _sized_bytes(self, parameter: _Parameter, function: str) -> None:
        self._bytes(parameter, str(LENGTH))

    def _sized_text(self, parameter: _Parameter, function: str) -> None:
        self._return("x" * (LENGTH - 1), f"text({parameter.name}, {LENGTH});")

    def _borrowed(self, parameter: _Parameter, count: str) -> None:
        element, own = self.types.target(self.types.target(parameter.type)), f"own_{parameter.name}"
        values, write = self._filled(element, own, LENGTH, parameter.seed)
        declared = self.types.spelled(element).removeprefix("const ")
        self._return(
            values, f"static {declared} {own}[{LENGTH}]; {write} *{parameter.name} = {own}; *{count} = {LENGTH};"
        )

    def _borrowed_bytes(self, parameter: _Parameter, count: str) -> None:
        self._return(b"a\0b", f'*{parameter.name} = "a\\0bc"; *{count} = 3;')

    # Values that an attribute types

    def _typed(self, text: str, pointer: str, seed: int) -> tuple[Value, str]:
        """The value with the C that writes it, and the C that logs it."""
        if text.startswith("char["):
            return Value("core", f'strcpy({pointer}, "core");', b"core".hex()), f"STRING({pointer});"
        if text == "int[]":
            return Value([-1, 2], f"memcpy({pointer}, (int[]){{-1, 2}}, 8);", ""), ""
        if text in ("bool", "bool32"):
            place = f"*({'_Bool' if text == 'bool' else 'int'} *){pointer}"
            return Value(True, f"{place} = 1;", "1"), f"NUMBER({place});"
        type_: ir.Type = ir.Pointer(ir.VOID) if text == "void*" else ir.Named(text)
        place = f"*({self.types.spelled(type_)} *){pointer}"
        value = self.types.value(type_, seed)._replace(c=self.types.store(type_, place, seed))
        return value, self.types.log(type_, place)

    def _cases(self, table: str, pointer: str, seed: int) -> dict[int, tuple[Value, str]]:
        return {key: self._typed(text, pointer, seed) for key, text in self._rows("attributes", table).items()}

    def _attribute(self, parameter: _Parameter, key: str, table: str, size: str = "") -> None:
        cases = self._cases(table, parameter.name, parameter.seed)
        write = _switch(key, {number: value.c for number, (value, _) in cases.items()})
        self._return(cases[self.numbers[key]][0].python, write)

    def _attributes(self, parameter: _Parameter, keys: str, table: str, sizes: str = "") -> None:
        cases = self._cases(table, f"{parameter.name}[at]", parameter.seed)
        write = _switch(f"{keys}[at]", {number: value.c for number, (value, _) in cases.items()})
        self._return([value.python for value, _ in cases.values()], f"EACH({len(cases)}) {write}")

    def _setting(self, parameter: _Parameter, key: str, table: str, size: str = "") -> None:
        cases = self._cases(table, parameter.name, parameter.seed)
        value = cases[self.numbers[key]][0]
        read = _switch(key, {number: read for number, (_, read) in cases.items()})
        self._give(parameter, value.python, read, value.logged)


def _keyword(name: str, position: int) -> str:
    return f"{name}_" if name == "from" else name.lstrip("_") or f"arg{position}"


def _switch(key: str, cases: dict[int, str]) -> str:
    return f"switch ((int){key}) {{ {' '.join(f'case {number}: {code} break;' for number, code in cases.items())} }}"


def definition(types: Types, function: ir.Function) -> tuple[list[str], Call]:
    """The parameters' names in C, and a call. The C of every variant is the same."""
    script = _Script(types, function, 0)
    return list(script.parameters), script.call


def calls(package: ModuleType, module: str) -> dict[str, list[Call]]:
    """For each checked function, by its declared name, calls that succeed. Each is good for one check."""
    types, found = Types(package, module), {}
    for function in types.functions:
        first = _Script(types, function, 0)
        found[function.name] = [first.call, *(_Script(types, function, at).call for at in range(1, first.variants))]
    return found


def arguments(package: ModuleType, module: str) -> dict[str, tuple[Any, ...]]:
    """For each checked function, positional arguments that succeed any number of times."""
    return {name: tuple(variants[0].arguments.values()) for name, variants in calls(package, module).items()}
