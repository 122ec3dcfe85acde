"""Following types through typedefs, arrays and members."""

from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from .nodes import (
    VOID,
    Alias,
    Array,
    Constant,
    Field,
    Function,
    Item,
    Named,
    Pointer,
    Record,
    Type,
    Typedef,
    Variable,
)


def resolve(type_: Type, items: Mapping[str, Item]) -> Type:
    """The type behind any typedefs. Only a name keeps their `const`: `is_const` knows it of any type."""
    const = False
    while type(type_) is Named:
        item = items.get(type_.name)
        if type(item) is not Typedef:
            if type_.name == "va_list":  # as a parameter, an address on every platform
                return Pointer(VOID)
            return Named(type_.name, True) if const else type_
        const = const or type_.const
        type_ = item.type
    return type_


def definition(type_: Type, items: Mapping[str, Item]) -> Item | None:
    """The record or enum that a type stands for, if any."""
    while type(type_) is Named:
        if type(item := items.get(type_.name)) is not Typedef:
            return item
        type_ = item.type
    return None


def innermost(type_: Type, items: Mapping[str, Item]) -> Type:
    """The type behind any typedefs and arrays."""
    while isinstance(type_ := resolve(type_, items), Array):
        type_ = type_.element
    return type_


def is_const(type_: Type, items: Mapping[str, Item]) -> bool:
    """`const` may stand before any typedef on the way, also one of a pointer or an array."""
    while not getattr(type_, "const", False):
        if isinstance(type_, Array):
            type_ = type_.element
        elif isinstance(type_, Named) and isinstance(item := items.get(type_.name), Typedef):
            type_ = item.type
        else:
            return False
    return True


def held_by_value(type_: Type, items: Mapping[str, Item]) -> Iterator[Type]:
    """Each type in a value of this one, itself included, through arrays and members but not pointers."""
    waiting, seen = [type_], set()
    while waiting:
        if (held := innermost(waiting.pop(), items)) not in seen:
            seen.add(held)
            yield held
            if isinstance(record := definition(held, items), Record):
                waiting += types_of(record)


def is_void(type_: Type, items: Mapping[str, Item]) -> bool:
    resolved = resolve(type_, items)
    return isinstance(resolved, Named) and resolved.name == "void"


def is_char_array(type_: Type, items: Mapping[str, Item]) -> bool:
    """Of plain `char`, in any number of dimensions."""
    element = innermost(type_, items)
    return isinstance(element, Named) and element.name == "char" and isinstance(resolve(type_, items), Array)


def names_in(type_: Type) -> Iterator[str]:
    while isinstance(type_, (Pointer, Array)):
        type_ = type_.target if isinstance(type_, Pointer) else type_.element
    if isinstance(type_, Named):
        yield type_.name
    else:
        yield from names_in(type_.result)
        for parameter in type_.parameters:
            yield from names_in(parameter.type)


def types_of(item: Item) -> tuple[Type, ...]:
    match item:
        case Record():
            return tuple(member.type for member in item.fields or ())
        case Function():
            return (item.signature,)
        case Typedef() | Variable() | Constant():
            return (item.type,)
    return ()


def references(item: Item) -> list[str]:
    """The names that an item mentions: items, enumerators and scalars."""
    if isinstance(item, Alias):
        return [item.target]
    return [name for type_ in types_of(item) for name in names_in(type_)]


class PlacedMember(NamedTuple):
    label: str
    field: Field
    owner: Record  # the record that declares it
    offset: int  # in the outer record
    holders: tuple[Field, ...]  # the anonymous members that it stands in, from the outermost


def _c_names(record: Record) -> list[str]:
    return [field.name for field in record.fields or ()]


def placed_members(
    record: Record,
    items: Mapping[str, Item],
    labels_of: Callable[[Record], list[str]] = _c_names,
    holders: tuple[Field, ...] = (),
) -> Iterator[PlacedMember]:
    """Each field that C reaches on the record, through anonymous members too."""
    base = sum(holder.offset for holder in holders)
    for label, field in zip(labels_of(record), record.fields or (), strict=True):
        yield PlacedMember(label, field, record, base + field.offset, holders)
        if field.anonymous and isinstance(inner := definition(field.type, items), Record):
            yield from placed_members(inner, items, labels_of, (*holders, field))


def members(record: Record, items: Mapping[str, Item]) -> Iterator[tuple[Field, int]]:
    """The same, as fields and offsets."""
    return ((placed.field, placed.offset) for placed in placed_members(record, items))
