"""Where a C compiler puts the members of a record: by GCC's rules, or by Microsoft's."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .. import ir
from ..diagnostics import Unbindable
from .targets import POINTER, PRIMARY, Target

_EMPTY_MICROSOFT_RECORD = 4
_LARGEST_MICROSOFT_PACK = 8


class Shape(NamedTuple):
    size: int
    align: int
    # The part of the alignment that an attribute demands. Microsoft's packing does not lower it.
    demanded: int = 1


class Member(NamedTuple):
    shape: Shape
    width: int | None = None
    named: bool = True
    packed: bool = False
    aligned: int = 0


class Rules(NamedTuple):
    union: bool
    aligned: int = 0
    pragma_pack: int = 0


def round_up(value: int, step: int) -> int:
    return -(-value // step) * step


def shape_of(type_: ir.Type, items: Mapping[str, ir.Item], target: Target = PRIMARY) -> Shape:
    if isinstance(type_, ir.Pointer):
        return Shape(POINTER.size, POINTER.size)
    if isinstance(type_, ir.Array):
        element = shape_of(type_.element, items, target)
        return element._replace(size=element.size * (type_.length or 0))
    if isinstance(type_, ir.Signature):
        raise Unbindable("a function has no size")
    if scalar := target.scalars.get(type_.name):
        return Shape(scalar.size, scalar.size)
    match item := items.get(type_.name):
        case ir.Record() if item.fields is not None:
            return Shape(item.size, item.align, item.demanded)
        case ir.Enum():
            return shape_of(ir.Named(item.storage), items, target)
        case ir.Typedef():
            shape = shape_of(item.type, items, target)
            return Shape(shape.size, item.align, item.align) if item.align else shape
        case ir.Unavailable():
            raise Unbindable(f"it needs {item.name}", item.name)
    raise Unbindable(f"the size of {type_.name} is not known")


def member_shape(type_: ir.Type, items: Mapping[str, ir.Item], target: Target) -> Shape:
    shape = shape_of(type_, items, target)
    if target.microsoft_layout:  # there, a typedef cannot lower a member's alignment
        return shape._replace(align=max(shape.align, shape_of(ir.resolve(type_, items), items, target).align))
    return shape


def lay_out(members: Sequence[Member], rules: Rules, target: Target) -> tuple[Shape, list[int]]:
    """The record's shape, and each member's position in bits."""
    if target.microsoft_layout:
        return _microsoft(members, rules)
    positions, end, align = [], 0, max(rules.aligned, 1)
    for member in members:
        position, member_align = _place_gcc(member, 0 if rules.union else end, rules.pragma_pack)
        positions.append(position)
        end = max(end, position + (8 * member.shape.size if member.width is None else member.width))
        if member.named or target.unnamed_bit_fields_align:
            align = max(align, member_align)
    return Shape(round_up(end, 8 * align) // 8, align), positions


def _place_gcc(member: Member, position: int, pack: int) -> tuple[int, int]:
    size, natural, _ = member.shape
    if member.width == 0:
        align = max(natural, member.aligned)
        return round_up(position, 8 * align), align
    # Under #pragma pack, a packed bit-field still lends the record its type's alignment.
    unpacked = not member.packed or (pack and member.width is not None)
    align = max(natural if unpacked else 1, member.aligned)
    align = min(align, pack or align)
    if member.width is None:
        return round_up(position, 8 * align), align
    if member.aligned:
        position = round_up(position, 8 * min(member.aligned, pack or member.aligned))
    spanned = round_up(position % (8 * natural) + member.width, 8 * natural)
    if not member.packed and not pack and spanned > 8 * size:
        position = round_up(position, 8 * natural)
    return position, align


def _microsoft(members: Sequence[Member], rules: Rules) -> tuple[Shape, list[int]]:
    pack = rules.pragma_pack if rules.pragma_pack <= _LARGEST_MICROSOFT_PACK else 0
    positions, size, align, demanded = [], 0, 1, 1
    unit = free_bits = 0  # the storage unit that the last bit-field left open
    for member in members:
        shape, width = member.shape, member.width
        required = max(member.aligned, shape.demanded)
        member_align = max(1 if member.packed else min(shape.align, pack or shape.align), required)
        if width and unit == shape.size and width <= free_bits and not rules.union:
            positions.append(8 * size - free_bits)
            free_bits -= width
            continue
        if width == 0 and not unit:
            positions.append(0 if rules.union else 8 * size)
            continue
        offset = 0 if rules.union else round_up(size, member_align)
        positions.append(8 * offset)
        size = max(size, offset + (0 if width == 0 and not rules.union else shape.size))
        unit, free_bits = (shape.size, 8 * shape.size - width) if width else (0, 0)
        if width is None:
            demanded = max(demanded, required)
        if width is None or not rules.union:
            align = max(align, member_align)
    demanded = max(demanded, rules.aligned)
    align = max(align, demanded)
    size = round_up(size, align) or (align if demanded >= _EMPTY_MICROSOFT_RECORD else _EMPTY_MICROSOFT_RECORD)
    return Shape(size, align, align if rules.aligned else demanded), positions
