"""Declarations as the pages show them, in C. All is plain text here."""

import json
from collections.abc import Mapping

from ... import ir
from ...binding.spelling import literal
from ...ir.c_syntax import declaration
from ..lines import bracketed
from ..package import ModuleView
from ..raw_module import is_bytes
from .package_names import WIDTH

_MOST_LISTED = 16  # enumerators in a declaration; the page lists them all below


def signature_of(item: ir.Item, items: Mapping[str, ir.Item]) -> ir.Signature | None:
    """Of a function, or of a typedef for a function or a pointer to one."""
    if not isinstance(item, ir.Typedef):
        return item.signature if isinstance(item, ir.Function) else None
    resolved = ir.resolve(item.type, items)
    called = ir.resolve(resolved.target, items) if isinstance(resolved, ir.Pointer) else resolved
    return called if isinstance(called, ir.Signature) else None


def _abridged(lines: list[str]) -> list[str]:
    if len(lines) <= _MOST_LISTED:
        return lines
    return [*lines[: _MOST_LISTED // 2], f"    // … and {len(lines) - _MOST_LISTED // 2} more"]


def c_field(member: ir.Field, items: Mapping[str, ir.Item]) -> str:
    width = "" if member.width is None else f" : {member.width}"
    return declaration(member.type, "" if member.anonymous else member.name, items) + width


def _c_body(record: ir.Record, items: Mapping[str, ir.Item]) -> list[str]:
    """Untagged records are written out in place, as the header has them."""
    lines = []
    for member in record.fields or ():
        inner = items.get(member.type.name) if isinstance(member.type, ir.Named) else None
        if isinstance(inner, ir.Record) and inner.parent and not inner.spelling:
            lines += [f"{inner.keyword} {{", *_c_body(inner, items), "};" if member.anonymous else f"}} {member.name};"]
        else:
            lines.append(f"{c_field(member, items)};")
    return [f"    {line}" for line in lines]


def _c_definition(item: ir.Record | ir.Enum, keyword: str, body: list[str]) -> str:
    if item.spelling and " " not in item.spelling:
        return "\n".join([f"typedef {keyword} {{", *body, f"}} {item.spelling};"])
    return "\n".join([f"{item.spelling or keyword} {{", *body, "};"])


def _c_callable(type_: ir.Type, name: str, items: Mapping[str, ir.Item]) -> str:
    signature = type_.target if isinstance(type_, ir.Pointer) else type_
    whole = declaration(type_, name, items)
    if not isinstance(signature, ir.Signature) or not signature.parameters:
        return whole
    listed = [declaration(entry.type, entry.name, items) for entry in signature.parameters]
    if signature.variadic:
        listed.append("...")
    start, _, end = whole.partition(f"({', '.join(listed)})")
    return bracketed(start, listed, end, width=WIDTH).replace(",\n)", "\n)")  # C allows no comma there


def c_value(constant: ir.Constant, items: Mapping[str, ir.Item]) -> str:
    if isinstance(constant.value, bytes):
        return f"{{ /* the bytes {constant.value[:32].hex(' ')}{' ...' if constant.value[32:] else ''} */ }}"
    if isinstance(constant.value, str):
        return json.dumps(constant.value, ensure_ascii=False)
    if isinstance(ir.resolve(constant.type, items), ir.Pointer):
        return f"(({declaration(constant.type, '', items)}){int(constant.value):#x})"
    return repr(constant.value)


def in_c(item: ir.Item, items: Mapping[str, ir.Item]) -> str:
    match item:
        case ir.Record(fields=None):
            return f"{item.spelling};"
        case ir.Record():
            return _c_definition(item, item.keyword, _c_body(item, items))
        case ir.Enum():
            listed = [f"    {member.name} = {member.value}," for member in item.enumerators]
            return _c_definition(item, "enum", _abridged(listed))
        case ir.Function():
            return f"{_c_callable(item.signature, item.name, items)};"
        case ir.Typedef():
            return f"typedef {_c_callable(item.type, item.name, items)};"
        case ir.Variable():
            return f"extern {declaration(item.type, item.name, items)};"
        case ir.Constant(value=bytes()):
            return f"static {declaration(item.type, item.name, items)} = {c_value(item, items)};"
        case ir.Constant():
            return f"#define {item.name} {c_value(item, items)}"
        case ir.Alias():
            return f"#define {item.name} {item.target}"
    return f"// {item.name}: {item.reason}"


def python_value(constant: ir.Constant, view: ModuleView) -> str:
    if handle := view.spelling.handle(constant.type):
        return f"{handle}({constant.value!r})"
    return literal(str(constant.value).encode("latin-1") if is_bytes(constant) else constant.value)
