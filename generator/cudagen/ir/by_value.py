"""How records travel by value, and which calls libffi cannot make exactly."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

from .. import ir
from ..diagnostics import Unbindable
from .layout import round_up, shape_of
from .targets import LINUX_AARCH64, LINUX_X86_64, OTHERS, POINTER, PRIMARY, WINDOWS_X64, Scalar, Target

_INTEGER_CODES = {1: "B", 2: "H", 4: "I", 8: "Q"}
_FLOAT_CODES = {4: "f", 8: "d"}
_X86_INTEGER_REGISTERS, _ARM_INTEGER_REGISTERS, _VECTOR_REGISTERS = 6, 8, 8
_MOST_LIKE_FLOATS = 4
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


def _float_sizes(type_: ir.Type, items: Items) -> list[int] | None:
    """aarch64: the size of each float, if the type holds only floats of one size and has no padding at any depth."""
    resolved = ir.resolve(type_, items)
    if isinstance(resolved, ir.Array):
        element = _float_sizes(resolved.element, items) if resolved.length else None
        return element and element * (resolved.length or 0)
    if not isinstance(record := ir.definition(resolved, items), ir.Record):
        scalar = next(_leaves(resolved, items, LINUX_AARCH64)).scalar
        return [scalar.size] if scalar.floating else None
    sizes: list[int] = []
    for member in record.fields or ():
        inner = _float_sizes(member.type, items)
        if inner is None or len({*sizes, *inner}) > 1:
            return None
        sizes = max(sizes, inner, key=len) if record.keyword == "union" else sizes + inner
    return sizes if sum(sizes) == record.size else None


def _arm_vector_registers(record: ir.Record, items: Items) -> list[int]:
    """aarch64: up to four like floats each take a vector register. Their sizes, or [] for any other record."""
    if record.size > _MOST_LIKE_FLOATS * LINUX_AARCH64.scalars["long double"].size:
        return []
    sizes = _float_sizes(ir.Named(record.name), items) or []
    return sizes if len(sizes) <= _MOST_LIKE_FLOATS else []


def passed_as(record: ir.Record, items: Items, target: Target) -> str:
    """Type codes that, repeated, make a struct which libffi passes as C passes this. "" if it can go itself."""
    unit = min(8, record.size & -record.size)
    # Windows passes these by address, and ctypes copies only larger ones: C could change the caller's record.
    needs_copy = target is WINDOWS_X64 and unit < record.size < 8
    if _is_plain(record, items, target) and not needs_copy:
        return ""
    # What aarch64 needs for these suits the other two as well.
    if (floats := _arm_vector_registers(record, items)) and floats[0] in _FLOAT_CODES:
        return _FLOAT_CODES[floats[0]]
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


def _check(signature: ir.Signature, items: Items, target: Target) -> None:
    records = records_in(signature, items)
    for record in records:
        if record.fields is None or not record.size:
            raise Unbindable(f"it takes {record.name} by value, whose size is unknown or 0")
        if record.align > _STACK_ALIGNMENT:
            raise Unbindable(f"libffi misplaces {record.name} by value: it needs {record.align}-byte alignment")
    # On Windows, a record goes as an integer of its size or else by address, wherever it stands.
    if records and target is LINUX_X86_64:
        _check_x86(signature, items)
    elif records and target is LINUX_AARCH64:
        _check_arm(signature, items)


def _check_x86(signature: ir.Signature, items: Items) -> None:
    for passed in records_in(signature, items):
        passed_as(passed, items, LINUX_X86_64)
        _eightbytes(passed, items)
    result = ir.definition(signature.result, items)
    integers = vectors = stack = 0
    if isinstance(result, ir.Record) and result.size > _IN_REGISTERS:
        integers = 1  # the result's address
    for parameter in signature.parameters:
        record, shape = (ir.definition(parameter.type, items), shape_of(ir.resolve(parameter.type, items), items))
        if isinstance(record, ir.Record):
            words = _eightbytes(record, items)
        else:
            scalar = next(_leaves(parameter.type, items, LINUX_X86_64)).scalar
            words = [scalar.floating] if scalar.size <= 8 else None
        needed = (integers + words.count(False), vectors + words.count(True)) if words else None
        if needed and needed[0] <= _X86_INTEGER_REGISTERS and needed[1] <= _VECTOR_REGISTERS:
            if words == [False, True] and integers == _X86_INTEGER_REGISTERS - 1 and vectors:
                raise Unbindable(f"libffi 3.4 overwrites an earlier float argument when it passes {parameter.name}")
            integers, vectors = needed
            continue
        if isinstance(record, ir.Record) and stack % record.align:
            raise Unbindable(f"libffi misplaces {parameter.name} on the stack: it needs {record.align}-byte alignment")
        stack = round_up(stack, shape.align) + round_up(shape.size, 8)


def _check_arm(signature: ir.Signature, items: Items) -> None:
    for record in records_in(signature, items):
        floats = _arm_vector_registers(record, items)
        if floats and record.unnamed_bits:
            raise Unbindable(f"compilers pass {record.name} differently: it has floats and unnamed bit-fields")
        if floats and floats[0] not in _FLOAT_CODES and not _is_plain(record, items, LINUX_AARCH64):
            raise Unbindable(f"libffi cannot pass {record.name} by value: it holds only long doubles")
    integers = vectors = stack = 0
    # libffi reserves each argument's size. The copy of a large record uses that up, and leaves none for its address.
    reserved = 0
    for parameter in signature.parameters:
        size, align, _ = shape_of(ir.resolve(parameter.type, items), items, LINUX_AARCH64)
        # A stand-in has at most 8. C heeds the members' alignment, not the record's own, but the IR has only both.
        loses_alignment = False
        if isinstance(found := ir.definition(parameter.type, items), ir.Record):
            floats = _arm_vector_registers(found, items)
            if size > _IN_REGISTERS and not floats:
                size = align = POINTER.size
                reserved -= POINTER.size
            loses_alignment = align > 8 and not _is_plain(found, items, LINUX_AARCH64)
        else:
            floats = _float_sizes(parameter.type, items) or []
        reserved += round_up(size, 8)
        if floats:
            vectors += len(floats)
            on_stack = vectors > _VECTOR_REGISTERS
        else:
            starts_odd = integers % 2 == 1
            integers += round_up(size, 8) // 8
            on_stack = integers > _ARM_INTEGER_REGISTERS
            if loses_alignment and starts_odd and not on_stack:
                raise Unbindable(
                    f"libffi misplaces {parameter.name}: its {align}-byte alignment needs an even register"
                )
        if on_stack:
            if loses_alignment and stack % align:
                raise Unbindable(f"libffi misplaces {parameter.name} on the stack: it needs {align}-byte alignment")
            stack = round_up(stack, align) + round_up(size, 8)
    if stack > reserved:
        raise Unbindable("libffi reserves too little stack for so many large records")


def signatures_in(type_: ir.Type) -> Iterator[ir.Signature]:
    while isinstance(type_, (ir.Pointer, ir.Array)):
        type_ = type_.target if isinstance(type_, ir.Pointer) else type_.element
    if isinstance(type_, ir.Signature):
        yield type_
        for part in (type_.result, *(entry.type for entry in type_.parameters)):
            if not isinstance(part, ir.Named):
                yield from signatures_in(part)


def _refused(calls: Mapping[str, list[ir.Signature]], items: Items, target: Target) -> dict[str, ir.Item]:
    refused: dict[str, ir.Item] = {}
    for name, signatures in calls.items():
        try:
            for signature in () if isinstance(items[name], ir.Unavailable) else signatures:
                _check(signature, items, target)
        except Unbindable as error:
            refused[name] = ir.Unavailable(name, str(error), error.needs, location=items[name].location)
    return refused


def _with_users(refused: dict[str, ir.Item], items: Items) -> dict[str, ir.Item]:
    """A callback's type takes along the records and functions that mention it."""
    users = defaultdict(list)
    for item in items.values() if refused else ():
        for needed in () if isinstance(item, ir.Alias) else ir.references(item):
            users[needed].append(item)
    waiting = list(refused)
    for needed in waiting:
        for item in users[needed]:
            if item.name not in refused:
                refused[item.name] = ir.Unavailable(item.name, f"it needs {needed}", needed, location=item.location)
                waiting.append(item.name)
    return refused


def refuse_inexact_calls(module: ir.Module) -> ir.Module:
    """What only another platform cannot call is unavailable only there."""
    calls: dict[str, list[ir.Signature]] = defaultdict(list)
    for name, item in module.items.items():
        for type_ in ir.types_of(item):
            for signature in signatures_in(type_):
                if records_in(signature, module.items):
                    calls[name].append(signature)
    everywhere = _refused(calls, module.items, PRIMARY)
    module, variants = replace(module, items={**module.items, **everywhere}), dict(module.variants)
    for target in OTHERS:
        items = module.items_on(target.name)
        if refused := _with_users(_refused(calls, items, target), items):
            variants[target.name] = {**variants.get(target.name, {}), **refused}
    return replace(module, variants=variants)
