"""How records travel by value, and which calls libffi cannot make exactly."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from .. import ir
from ..diagnostics import Unbindable
from .layout import round_up, shape_of
from .targets import LINUX_X86_64, POINTER, Scalar, Target

_INTEGER_CODES = {1: "B", 2: "H", 4: "I", 8: "Q"}
_INTEGER_REGISTERS, _VECTOR_REGISTERS = 6, 8
_IN_REGISTERS = 16  # bytes
_STACK_ALIGNMENT = 16
Items = Mapping[str, ir.Item]


class _Leaf(NamedTuple):
    offset: int
    scalar: Scalar


def _leaves(type_: ir.Type, items: Items, target: Target, offset: int = 0) -> Iterator[_Leaf]:
    resolved = ir.resolve(type_, items)
    if isinstance(resolved, ir.Array):
        size = shape_of(resolved.element, items, target).size
        for index in range(resolved.length or 0 if size else 0):
            yield from _leaves(resolved.element, items, target, offset + index * size)
    elif not isinstance(resolved, ir.Named):
        yield _Leaf(offset, POINTER)
    elif isinstance(item := items.get(resolved.name), ir.Record):
        for member in item.fields or ():
            if member.width is None:
                yield from _leaves(member.type, items, target, offset + member.offset)
            else:
                for byte in range(round_up(member.bit + member.width, 8) // 8):
                    yield _Leaf(offset + member.offset + byte, target.scalars["unsigned char"])
    else:
        yield _Leaf(offset, target.scalars[item.storage if isinstance(item, ir.Enum) else resolved.name])


def _is_plain(record: ir.Record, items: Items, target: Target) -> bool:
    """Whether ctypes describes it truly to libffi: a struct of scalars, each in its natural place."""
    end, align = 0, 1
    for member in record.fields or ():
        resolved = ir.resolve(member.type, items)
        if (
            member.width is not None
            or isinstance(resolved, ir.Array)
            or isinstance(ir.definition(resolved, items), ir.Record)
        ):
            return False
        size = shape_of(resolved, items, target).size
        if member.offset != round_up(end, size):
            return False
        end, align = member.offset + size, max(align, size)
    return record.keyword == "struct" and (record.size, record.align) == (round_up(end, align), align)


def _eightbytes(record: ir.Record, items: Items) -> list[bool] | None:
    """x86-64: for each register that the record takes, whether it is a vector one. None if on the stack."""
    if record.size > _IN_REGISTERS:
        return None
    leaves = list(_leaves(ir.Named(record.name), items, LINUX_X86_64))
    words = [[leaf for leaf in leaves if leaf.offset // 8 == word] for word in range(round_up(record.size, 8) // 8)]
    if any(leaf.offset % leaf.scalar.size or leaf.scalar.size > 8 for leaf in leaves) or not (words and all(words)):
        raise Unbindable(f"libffi cannot pass {record.name} by value: it is small, and packed, padded or long double")
    if record.unnamed_bits and any(leaf.scalar.floating for leaf in leaves):
        raise Unbindable(f"gcc and clang pass {record.name} differently: it has floats and unnamed bit-fields")
    return [all(leaf.scalar.floating for leaf in word) for word in words]


def passed_as(record: ir.Record, items: Items, target: Target) -> str:
    """Type codes that, repeated, make a struct which libffi passes as C passes this. "" if it can go itself."""
    if _is_plain(record, items, target):
        return ""
    unit = min(8, record.size & -record.size)
    if record.size <= 4 * 8:
        leaves = set(_leaves(ir.Named(record.name), items, target))
        for code, size in (("f", 4), ("d", 8)):  # Arm passes up to four like floats in vector registers
            if leaves == {_Leaf(at, Scalar(size, True, True)) for at in range(0, record.size, size)}:
                return code
    if target is LINUX_X86_64 and any(vector := _eightbytes(record, items) or ()):
        if unit >= 4:
            return "".join("ff" if word else "II" for word in vector)[: record.size // 4]
        raise Unbindable(f"libffi cannot pass {record.name} by value: it is packed and holds floats")
    return _INTEGER_CODES[unit]


def records_in(signature: ir.Signature, items: Items) -> list[ir.Record]:
    found = (
        ir.definition(type_, items) for type_ in (signature.result, *(entry.type for entry in signature.parameters))
    )
    return [item for item in found if isinstance(item, ir.Record)]


def _check(signature: ir.Signature, items: Items) -> None:
    records = records_in(signature, items)
    for record in records:
        if record.fields is None or not record.size:
            raise Unbindable(f"it takes {record.name} by value, whose size is unknown or 0")
        if record.align > _STACK_ALIGNMENT:
            raise Unbindable(f"libffi misplaces {record.name} by value: it needs {record.align}-byte alignment")
        passed_as(record, items, LINUX_X86_64)
        _eightbytes(record, items)
    if records:
        _check_registers(signature, items)


def _check_registers(signature: ir.Signature, items: Items) -> None:
    result = ir.definition(signature.result, items)
    integers, vectors, stack = int(isinstance(result, ir.Record) and result.size > _IN_REGISTERS), 0, 0
    for parameter in signature.parameters:
        record, shape = (ir.definition(parameter.type, items), shape_of(ir.resolve(parameter.type, items), items))
        if isinstance(record, ir.Record):
            words = _eightbytes(record, items)
        else:
            scalar = next(_leaves(parameter.type, items, LINUX_X86_64)).scalar
            words = [scalar.floating] if scalar.size <= 8 else None
        if words and integers + words.count(False) <= _INTEGER_REGISTERS and vectors + sum(words) <= _VECTOR_REGISTERS:
            if words == [False, True] and integers == _INTEGER_REGISTERS - 1 and vectors:
                raise Unbindable(f"libffi 3.4 overwrites an earlier float argument when it passes {parameter.name}")
            integers, vectors = integers + words.count(False), vectors + sum(words)
            continue
        if isinstance(record, ir.Record) and stack % record.align:
            raise Unbindable(f"libffi misplaces {parameter.name} on the stack: it needs {record.align}-byte alignment")
        stack = round_up(stack, shape.align) + round_up(shape.size, 8)


def signatures_in(type_: ir.Type) -> Iterator[ir.Signature]:
    while isinstance(type_, ir.Pointer | ir.Array):
        type_ = type_.target if isinstance(type_, ir.Pointer) else type_.element
    if isinstance(type_, ir.Signature):
        yield type_
        for part in (type_.result, *(entry.type for entry in type_.parameters)):
            if not isinstance(part, ir.Named):
                yield from signatures_in(part)


def refuse_inexact_calls(module: ir.Module) -> ir.Module:
    items = dict(module.items)
    for name, item in module.items.items():
        try:
            for type_ in ir.types_of(item):
                for signature in signatures_in(type_):
                    _check(signature, module.items)
        except Unbindable as error:
            items[name] = ir.Unavailable(name, str(error), error.needs, location=item.location)
    return replace(module, items=items)
