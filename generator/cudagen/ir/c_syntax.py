"""Types and declarations as C writes them."""

from collections.abc import Mapping

from .. import ir

_NO_ITEMS: Mapping[str, ir.Item] = {}


def declaration(
    type_: ir.Type, name: str = "", items: Mapping[str, ir.Item] = _NO_ITEMS, parameter_names: bool = True
) -> str:
    """`const char *name`. With `items`, tags get their keyword: `struct dim3`."""
    while not isinstance(type_, ir.Named):
        if isinstance(type_, ir.Pointer):
            name, type_ = f"*const {name}".rstrip() if type_.const else f"*{name}", type_.target
            name = f"({name})" if isinstance(type_, ir.Array | ir.Signature) else name
        elif isinstance(type_, ir.Array):
            name, type_ = f"{name}[{'' if type_.length is None else type_.length}]", type_.element
        else:
            listed = [
                declaration(entry.type, entry.name if parameter_names else "", items, parameter_names)
                for entry in type_.parameters
            ]
            if listed and type_.variadic:
                listed.append("...")
            elif not listed and not type_.variadic:
                listed.append("void")
            type_, name = type_.result, f"{name}({', '.join(listed)})"
    item = items.get(type_.name)
    spelled = item.spelling if isinstance(item, ir.Record | ir.Enum) and item.spelling else type_.name
    return f"{'const ' if type_.const else ''}{spelled} {name}".rstrip()
