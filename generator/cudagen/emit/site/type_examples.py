"""Python that uses a type, a constant or a variable, and runs as it stands."""

import re
from collections.abc import Iterator

from ... import ir
from ...binding.spelling import parameter_names, reachable_fields
from ...ir.targets import SCALARS
from ...support.types.enums import member_names
from ..lines import bracketed
from .catalog import Entry, Scope
from .package_names import WIDTH
from .snippets import python_value, signature_of

_MOST_KEYWORDS = 3
# Setting these to an arbitrary value would teach a mistake.
_NOT_TO_SET = re.compile(r"^_|reserved|pad|unused|version|magic|structSize", re.IGNORECASE)
_NO_CHOICE = re.compile(r"invalid|unknown|ignore|none", re.IGNORECASE)


def qualified(scope: Scope, name: str) -> str:
    return f"{scope.alias}.{scope.view.spelling.name(name)}"


def local(scope: Scope, name: str) -> str:
    """A variable that does not hide the imported module."""
    return f"{name}_" if name in (scope.alias, "ctypes") else name


def enumerator(scope: Scope, enum: ir.Enum, name: str = "") -> str:
    """The one of this name, or else the first that stands for a real choice."""
    spelling, names = scope.view.spelling, [member.name for member in enum.enumerators]
    name = name or next((found for found in names if not _NO_CHOICE.search(found)), names[0])
    if spelling.name(name) in spelling.exported and name not in scope.items:
        return qualified(scope, name)
    label = member_names([spelling.name(found) for found in names])[names.index(name)]
    return f"{qualified(scope, scope.entries[enum.name].public.name)}.{label}"


def plain_value(scope: Scope, type_: ir.Type) -> str:
    """Some number or enumerator of this type, or "" for any other type."""
    resolved = ir.resolve(type_, scope.items)
    if isinstance(enum := ir.definition(type_, scope.items), ir.Enum) and enum.enumerators:
        return enumerator(scope, enum)
    if not isinstance(resolved, ir.Named) or resolved.name not in SCALARS:
        return ""
    if scope.view.spelling.is_device_pointer(type_):
        return ""
    if SCALARS[resolved.name].floating:
        return "1.0"
    return "True" if resolved.name == "_Bool" else "1"


def _settable(scope: Scope, record: ir.Record) -> Iterator[tuple[str, str, bool]]:
    """The way to each plain member, a value for it, and whether it lies in an inner record."""
    for field in reachable_fields(record, scope.items):
        member = field.member
        if member.anonymous or _NOT_TO_SET.search(member.name):
            continue
        if isinstance(inner := ir.definition(member.type, scope.items), ir.Record):
            if first := next(_settable(scope, inner), None):
                yield f"{field.label}.{first[0]}", first[1], True
        elif value := plain_value(scope, member.type):
            yield field.label, value if member.width is None or member.width > 1 else "0", bool(field.through)


def _record(entry: Entry, record: ir.Record) -> Iterator[str]:
    scope, variable = entry.scope, local(entry.scope, "record")
    settable = list(_settable(scope, record))
    if entry.holder and not entry.principal:
        outer, steps = entry.holder
        yield f"{variable} = {qualified(scope, outer.name)}()"
        place = ".".join([variable, *steps])
        yield f"{place}.{settable[0][0]} = {settable[0][1]}" if settable else f"print({place})"
        return
    keywords = [f"{label}={value}" for label, value, is_inner in settable if not is_inner][:_MOST_KEYWORDS]
    inner = [f"{variable}.{label} = {value}" for label, value, is_inner in settable if is_inner][:1]
    if record.keyword == "union":
        keywords = [] if inner else keywords[:1]
    yield bracketed(f"{variable} = {qualified(scope, entry.name)}", keywords, width=WIDTH)
    yield from inner


def zero_value(scope: Scope, type_: ir.Type) -> str:
    """What stands for "nothing yet" of a type that is passed by value."""
    if handle := scope.view.spelling.handle(type_):
        return f"{qualified(scope, type_.name)}()" if isinstance(type_, ir.Named) else f"{scope.alias}.{handle}()"
    behind = ir.definition(type_, scope.items)
    if isinstance(behind, ir.Record) and isinstance(type_, ir.Named):
        return f"{qualified(scope, type_.name)}()"
    if isinstance(behind, ir.Enum) and behind.enumerators:
        return enumerator(scope, behind)
    if isinstance(ir.resolve(type_, scope.items), ir.Pointer):
        return "None"
    return {"1.0": "0.0", "True": "False"}.get(plain_value(scope, type_), "0")


def callback_definition(scope: Scope, signature: ir.Signature, name: str) -> str:
    parameters = [local(scope, label) for label in parameter_names(signature)]
    head = bracketed(f"def {name}", parameters, ":", width=WIDTH)
    body = "    " + bracketed("print", parameters, indent=4, width=WIDTH)
    if ir.is_void(signature.result, scope.items):
        return f"{head}\n{body}"
    return f"{head}\n{body}\n    return {zero_value(scope, signature.result)}"


def _typedef(entry: Entry, typedef: ir.Typedef) -> Iterator[str]:
    scope, name = entry.scope, qualified(entry.scope, entry.name)
    if (called := signature_of(typedef, scope.items)) and not called.variadic:
        function = local(scope, "function")
        yield callback_definition(scope, called, function) + "\n"
        yield f"{local(scope, 'callback')} = {name}({function})  # keep it for as long as C may call it"
    elif called or ir.is_void(typedef.type, scope.items):
        yield f"print({name})"
    else:
        yield f"{local(scope, 'value')} = {name}({plain_value(scope, ir.resolve(typedef.type, scope.items))})"


def _lines(entry: Entry) -> Iterator[str]:
    scope, item, name = entry.scope, entry.root.item, qualified(entry.scope, entry.name)
    if entry.kind == "handle":
        yield f"{local(scope, 'handle')} = {name}()  # null, unless it is given an address"
    elif isinstance(item, ir.Record) and item.fields is not None:
        yield from _record(entry, item)
    elif isinstance(item, ir.Record):
        handle = scope.view.spelling.handles[item.name]
        yield f"{local(scope, 'handle')} = {scope.alias}.{handle}()  # the struct is opaque: use its handle"
    elif isinstance(item, ir.Enum) and item.enumerators:
        yield f"{local(scope, 'value')} = {enumerator(scope, item)}"
        yield f"print(repr({name}({item.enumerators[0].value})))  # from a number"
    elif isinstance(item, ir.Typedef):
        yield from _typedef(entry, item)
    elif isinstance(item, ir.Constant) and not isinstance(item.value, bytes):
        yield f"print({name})  # {python_value(item, scope.view)}"
    else:
        yield f"print({name})"


def type_example(entry: Entry, package: str) -> str:
    return "\n".join([entry.scope.import_line(package), "", *_lines(entry)])
