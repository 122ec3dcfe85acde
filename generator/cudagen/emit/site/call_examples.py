"""A call of a function that runs as it stands, with a stand-in for each argument."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from ... import ir
from ...binding.plan import Plan
from ...binding.roles import BaseRole
from ...binding.roles.references import In, InOut
from ...binding.spelling import literal, parameter_names
from ..lines import bracketed
from .catalog import Entry, Scope
from .package_names import WIDTH
from .type_examples import callback_definition, enumerator, local, qualified, zero_value

_NAME = re.compile(r"[A-Za-z_]\w*")
_BYTES = re.compile(r"(?<!shared)(?<!sharedMem)(?:size|bytes?|pitch)", re.IGNORECASE)
_COUNT = re.compile(r"count|dim|width|height|depth|rank|len|^num|^[mnk]$|^ld.$|^inc.$", re.IGNORECASE)
_MAKES = re.compile("Create|Alloc|Malloc|Load|Retain|Instantiate")


class Argument(NamedTuple):
    name: str
    value: str
    remark: str = ""


def makers(scope: Scope) -> dict[Entry, str]:
    """For each handle and each named number, the checked function that is most likely to give one."""
    found: dict[Entry, str] = {}
    for plan in sorted(scope.view.checked, key=lambda plan: not _MAKES.search(plan.name)):
        for role in plan.outputs:
            type_ = role.draft.pointee(role.type)
            entry = scope.entries.get(type_.name) if isinstance(type_, ir.Named) else None
            if entry and entry.kind in ("handle", "typedef") and role.word == "out" and not plan.function.deprecated:
                found.setdefault(entry.root, plan.name)
    return found


def _value(scope: Scope, name: str, type_: ir.Type) -> str:
    """Zero is the usual flag, index and ordinal, but no size."""
    value = zero_value(scope, type_)
    if value != "0" or scope.view.spelling.is_device_pointer(type_):
        return value
    if _BYTES.search(name) and scope.plans:
        return "4"
    return "1" if _COUNT.search(name) or _BYTES.search(name) else "0"


class _Call:
    def __init__(self, scope: Scope, made_by: Mapping[Entry, str]) -> None:
        self._scope, self._made_by = scope, made_by
        self.definitions: list[str] = []

    def _origin(self, type_: ir.Type) -> str:
        entry = self._scope.entries.get(type_.name) if isinstance(type_, ir.Named) else None
        maker = self._made_by.get(entry.root) if entry else None
        return f"from {maker}" if maker else ""

    def _pointer(self, name: str, type_: ir.Type) -> str:
        """As C takes it."""
        scope, pointer = self._scope, ir.resolve(type_, self._scope.items)
        assert isinstance(pointer, ir.Pointer)
        ctype = scope.view.hints.ctype(pointer)
        if ctype in ("_ctypes.c_char_p", "_ctypes.c_wchar_p"):
            return literal(name.encode() if ctype == "_ctypes.c_char_p" else name)
        if ctype == "_ctypes._Pointer[_ctypes.c_char]":
            return "ctypes.create_string_buffer(1024)"
        target, behind = pointer.target, ir.definition(pointer.target, scope.items)
        if scope.view.spelling.handle(target) or (isinstance(behind, ir.Record) and isinstance(target, ir.Named)):
            return f"ctypes.pointer({zero_value(scope, target)})"
        inner = scope.view.hints.ctype(ir.resolve(target, scope.items))
        return f"ctypes.pointer({inner[1:]}())" if re.fullmatch(r"_ctypes\.c_\w+", inner) else "None"

    def by_type(self, name: str, type_: ir.Type) -> Argument:
        scope = self._scope
        if isinstance(ir.resolve(type_, scope.items), ir.Pointer) and not scope.view.spelling.handle(type_):
            return Argument(name, self._pointer(name, type_), "a pointer, as in C")
        return Argument(name, _value(scope, name, type_), self._origin(type_))

    def _callback(self, role: BaseRole) -> str:
        signature, name = ir.resolve(role.pointee(), self._scope.items), local(self._scope, role.name)
        assert isinstance(signature, ir.Signature)
        self.definitions += [callback_definition(self._scope, signature, name), ""]
        return name

    def _element(self, role: BaseRole) -> str:
        element = role.pointee()
        if self._scope.view.hints.ctype(ir.resolve(element, self._scope.items)) == "_ctypes.c_char_p":
            return '""'
        value = _value(self._scope, role.name, element)
        return "0" if value == "None" else value

    def by_role(self, role: BaseRole) -> Argument:
        """Sizes are still in the parameters' names here."""
        assert role.input
        name, annotation = role.name, role.input.annotation
        if role.stand_in:
            return Argument(name, *role.stand_in)
        if role.input.name != name:  # a parameter that C does not have
            return Argument(role.input.name, "None" if role.optional else "1")
        if annotation.startswith("_h.KernelArguments"):
            return Argument(name, "[ctypes.c_void_p(0), ctypes.c_int(1)]", "the values, not pointers to them")
        if annotation.startswith("_h.DevicePointer"):
            return Argument(name, "0", self._origin(role.type) or "device memory")
        if annotation.startswith("_h.String"):
            return Argument(name, literal(name))
        if annotation.startswith("_typing.Mapping"):
            return Argument(name, "{}")
        if annotation.startswith("_typing.Callable"):
            return Argument(name, self._callback(role))
        if annotation.startswith("_typing.Sequence"):
            return Argument(name, f"[{self._element(role)}]", self._origin(role.pointee()))
        if isinstance(role, In | InOut):
            return Argument(name, _value(self._scope, name, role.pointee()), self._origin(role.pointee()))
        if role.word in ("image", "data"):
            return Argument(name, 'b"\\0"', "your code" if role.word == "image" else "your bytes")
        if annotation.startswith("_h.Memory") and role.word not in ("", "raw"):
            return Argument(name, "bytearray(1024)")
        return Argument(name, "None") if role.optional else self.by_type(name, role.type)


def _with_numbers(expression: str, numbers: Mapping[str, str]) -> str:
    """A count that a list gives is 1, as each list has one item."""
    return _NAME.sub(lambda name: "max" if name[0] == "_max" else numbers.get(name[0], "1"), expression)


def _agreeing(scope: Scope, plan: Plan, arguments: dict[str, Argument]) -> Iterator[tuple[str, str]]:
    """The values that depend on others: an attribute must be in its table, and a size must be met."""
    numbers = {name: argument.value for name, argument in arguments.items() if argument.value.isdigit()}
    extents = " ".join(str(getattr(role, name, "")) for role in plan.roles for name in ("size", "count", "capacity"))
    for name in _NAME.findall(extents):
        if numbers.get(name) == "0":  # it may be a divisor
            numbers[name] = "1"
            yield name, "1"
    for role in plan.roles:
        table, size, count = (getattr(role, name, None) for name in ("table", "size", "count"))
        if table and table.rows and role.word != "options":
            row, enum = table.rows[0], scope.view.spelling.enumerators.get(table.rows[0].key)
            key = enumerator(scope, enum[0], row.key) if enum else str(row.number)
            yield (role.lists[0], f"[{key}]") if hasattr(role, "lists") else (getattr(role, "key", ""), key)
            if role.input:
                is_record = isinstance(ir.definition(ir.Named(row.declared), scope.items), ir.Record)
                yield role.name, f"{qualified(scope, row.declared)}()" if is_record else "0"
        elif role.input and arguments[role.name].value.startswith("bytearray") and size not in (None, "", "0"):
            yield role.name, f"bytearray({_with_numbers(str(size), numbers)})"
        elif role.input and count and isinstance(count, str) and (length := _with_numbers(count, numbers)) != "1":
            yield role.name, f"{arguments[role.name].value} * {length if length.isdigit() else f'({length})'}"


def _written(scope: Scope, package: str, start: str, call: _Call, arguments: Sequence[Argument]) -> str:
    listed = [f"{name}={value}" if name else value for name, value, _ in arguments]
    text = bracketed(start, listed, width=0 if any(remark for *_, remark in arguments) else WIDTH)
    first, *rest = text.split("\n")
    if rest:
        remarks = [f"  # {remark}" if remark else "" for *_, remark in arguments]
        rest = [line + remark for line, remark in zip(rest, [*remarks, ""], strict=True)]
    imports = ["import ctypes"] if any("ctypes." in line for line in listed) else []
    return "\n".join([*imports, scope.import_line(package), "", *call.definitions, first, *rest])


def checked_example(entry: Entry, plan: Plan, made_by: Mapping[Entry, str], package: str) -> str:
    scope, call = entry.scope, _Call(entry.scope, made_by)
    required = {given.name for given in plan.inputs if not given.default}
    needed = [role for role in plan.roles if role.input]
    arguments = {role.name: call.by_role(role) for role in needed}
    for name, value in _agreeing(scope, plan, arguments):
        if name in arguments:
            arguments[name] = arguments[name]._replace(value=value)
    shown = [found for found in arguments.values() if found.name in required or found.value != "None"]
    results = ", ".join(local(scope, result.name) for result in plan.results)
    function = f"{scope.alias}.{scope.view.planner.checked_name(entry.name)}"
    return _written(scope, package, f"{results} = {function}" if results else function, call, shown)


def raw_example(entry: Entry, function: ir.Function, package: str) -> str:
    scope, call, signature = entry.scope, _Call(entry.scope, {}), function.signature
    named = zip(parameter_names(signature), signature.parameters, strict=True)
    arguments = [call.by_type(name, parameter.type) for name, parameter in named]
    if signature.variadic:  # it takes no keywords
        arguments = [Argument("", value, name) for name, value, _ in arguments]
    result = "" if ir.is_void(signature.result, scope.items) else f"{local(scope, 'result')} = "
    return _written(scope, package, result + qualified(scope, entry.name), call, arguments)
