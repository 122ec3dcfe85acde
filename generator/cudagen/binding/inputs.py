"""The code for each input role. support/arguments.py does the work."""

from collections.abc import Callable

from .. import ir
from ..ir.targets import SCALARS
from ..profiles.role_syntax import role_key
from ..support.types.ownership import NATURAL_ALIGNMENT
from ..support.types.specs import CTYPES_NAMES
from .wrappers import DoesNotApply, Slot, Wrapper, safe_bits


def plain(wrapper: Wrapper, slot: Slot) -> None:
    """A parameter without a role. The usual value passes one inline test; any other is converted."""
    spelling, name, type_ = wrapper.spelling, slot.name, slot.type
    slot.annotation, slot.passed = wrapper.hints.input(type_), name
    convert = f'{name} = _in.value({wrapper.kind(type_)}, {name}, "{name}")'
    scalar, behind = wrapper.scalar(type_), ir.definition(type_, spelling.items)
    if handle := spelling.handle(type_):
        test = f"_type({name}) is not {handle} and {name} is not None"
    elif behind:
        test = f"_type({name}) is not {spelling.name(behind.name)}"
        if scalar:
            slot.passed = wrapper.integer(type_, name)
        else:
            slot.passed = f"{spelling.name(behind.name)}.from_param({name})"
            slot.annotation += f" | {wrapper.hints.builtin('tuple')}[_typing.Any, ...]"
    elif not scalar:
        return raw(wrapper, slot)
    elif SCALARS[scalar].floating:
        test = f"_type({name}) is not float" + f" or not -1e38 < {name} < 1e38" * (scalar == "float")
        slot.passed = f"_ctypes.{CTYPES_NAMES[scalar]}({name})"
    else:
        bits = safe_bits(scalar)
        negative = f" and ~{name} >> {bits}" * (SCALARS[scalar].signed and scalar not in ("char", "wchar_t"))
        test = f"_type({name}) is not int or {name} >> {bits}{negative}"
        slot.passed = wrapper.integer(type_, name)
    wrapper.values += [f"if {test}:", f"    {convert}"]
    return None


def _convert(
    wrapper: Wrapper, slot: Slot, annotation: str, helper: str, *arguments: object, before: str = "", unless: str = ""
) -> None:
    """The common form: the parameter is replaced with what a helper makes of it, `unless` it has that class."""
    name = slot.passed = slot.name
    slot.annotation = annotation
    listed = ", ".join(map(str, (*filter(None, [before]), name, *arguments, f'"{name}"')))
    line = f"{name} = _in.{helper}({listed})"
    tests = [f"_type({name}) is not {unless}"] * bool(unless) + [f"{name} is not None"] * slot.optional
    wrapper.pointers += [f"if {' and '.join(tests)}:", f"    {line}"] if tests else [line]


def raw(wrapper: Wrapper, slot: Slot) -> None:
    target = ir.resolve(wrapper.target(slot), wrapper.spelling.items)
    is_function = isinstance(target, ir.Signature)
    annotation = wrapper.hints.raw_input(slot.type) if is_function else wrapper.hints.input(slot.type)
    if not getattr(target, "const", True) and "_typing.Sequence" in annotation:  # a list would not show what is written
        annotation = annotation.replace(f" | _typing.Sequence[{wrapper.hints.input(wrapper.target(slot))}]", "")
    _convert(
        wrapper, slot, annotation, "function_pointer" if is_function else "pointer", before=wrapper.kind(slot.type)
    )


def _holds_callback(type_: ir.Type, wrapper: Wrapper) -> bool:
    items = wrapper.spelling.items
    pointers = (held for held in ir.held_by_value(type_, items) if isinstance(held, ir.Pointer))
    return any(isinstance(ir.resolve(pointer.target, items), ir.Signature) for pointer in pointers)


def _by_address(wrapper: Wrapper, slot: Slot) -> None:
    target, name = wrapper.target(slot), slot.name
    record = ir.definition(target, wrapper.spelling.items)
    if not (isinstance(record, ir.Record) or wrapper.spelling.handle(target)):
        return _convert(wrapper, slot, wrapper.hints.input(target), "boxed", before=wrapper.kind(target))
    always_aligned = isinstance(record, ir.Record) and record.align <= NATURAL_ALIGNMENT
    usual = wrapper.spelling.name(record.name) if record and always_aligned else ""
    _convert(wrapper, slot, wrapper.hints.output(target), "in_place", before=wrapper.kind(target), unless=usual)
    slot.passed = f"None if {name} is None else _byref({name})" if slot.optional else f"_byref({name})"
    if _holds_callback(target, wrapper):
        wrapper.after.append(f"_keep.keep_callbacks({name})")
    return None


def _in_out(wrapper: Wrapper, slot: Slot) -> None:
    target = wrapper.target(slot)
    _convert(wrapper, slot, wrapper.hints.input(target), "boxed", before=wrapper.kind(target))
    value, annotation = f"_out.items({wrapper.kind(target)}, {slot.name}, 1)[0]", wrapper.hints.result(target)
    slot.result = (
        (f"None if {slot.name} is None else {value}", f"{annotation} | None") if slot.optional else (value, annotation)
    )


def _size(wrapper: Wrapper, slot: Slot) -> str:
    return wrapper.number(slot.role.arguments[0]) if slot.role.arguments else "0"


def _memory(wrapper: Wrapper, slot: Slot, annotation: str = "_h.Memory", helper: str = "memory") -> None:
    name, writable = slot.name, slot.role.kind.endswith("write")
    slot.annotation, slot.passed = annotation, name
    wrapper.pointers += [
        f"if _type({name}) is int and not {name} >> 64:",
        f"    {name} = _word({name})",
        f"elif {name} is not None:" if slot.optional else "else:",
        f'    {name} = _in.{helper}({name}, {_size(wrapper, slot)}, {writable}, "{name}")',
    ]


def _device(wrapper: Wrapper, slot: Slot) -> None:
    name, needs = slot.name, f"{_size(wrapper, slot)}, {slot.role.kind == 'device_write'}"
    if not wrapper.scalar(slot.type):
        return _memory(wrapper, slot, "_h.DevicePointer", "device")
    slot.annotation, slot.passed = "_h.DevicePointer", wrapper.integer(slot.type, name)
    wrapper.pointers += [
        f"if _type({name}) is not int or {name} >> {safe_bits(wrapper.scalar(slot.type))}:",
        f'    {name} = _in.device_number({wrapper.kind(slot.type)}, {name}, {needs}, "{name}")',
    ]
    return None


def _array(wrapper: Wrapper, slot: Slot) -> None:
    element, name, items = wrapper.target(slot), slot.name, wrapper.spelling.items
    count, sizes, write = (*slot.role.arguments, "", "")[:3]
    counter = next((other for other in wrapper.slots if other.role.parameter == count), None)
    if counter and not counter.passed:  # the first array gives the count, and later ones are held to it
        supplied = f'_in.length({name}, "{name}")'
        wrapper.counts.append(f"{counter.name} = {f'0 if {name} is None else ' * slot.optional}{supplied}")
        wrapper.supply(counter, counter.name)
    slot.annotation, slot.passed = wrapper.hints.sequence(element), wrapper.local(slot, "array")
    written = isinstance(ir.definition(element, items), ir.Record) and not getattr(
        ir.resolve(element, items), "const", 1
    )
    more = ", written=True" * (written or bool(write)) + (f", sizes={wrapper.slot(sizes).name}" if sizes else "")
    line = f'{slot.passed} = _in.array({wrapper.kind(element)}, {name}, {_size(wrapper, slot)}, "{name}"{more})'
    if slot.optional:  # CUDA wants null rather than an empty array
        test = f'if {name} is not None and ({_size(wrapper, slot)} or _in.length({name}, "{name}")):'
        wrapper.pointers += [f"{slot.passed} = None", test, f"    {line}"]
    else:
        wrapper.pointers.append(line)
    if written:
        wrapper.always.append(f"_in.copy_back({wrapper.kind(element)}, {name}, {slot.passed})")
    if _holds_callback(element, wrapper):
        wrapper.after.append(f"_keep.keep_callbacks({slot.passed}, *{name} or ())")


def _kernel_arguments(wrapper: Wrapper, slot: Slot) -> None:
    """The addresses get a local of their own, because the parameter must go on holding the values."""
    name = slot.name
    slot.annotation, slot.passed = "_h.KernelArguments", wrapper.local(slot, "addresses")
    wrapper.pointers.append(
        f'{slot.passed} = {f"None if {name} is None else " * slot.optional}_in.kernel({name}, "{name}")'
    )


def _data(wrapper: Wrapper, slot: Slot) -> None:
    size = wrapper.slot(slot.role.arguments[0])
    slot.annotation, slot.passed = f"_h.Buffer | {wrapper.hints.builtin('str')}", slot.name
    wrapper.pointers.append(f'{slot.name}, {size.name} = _in.data({slot.name}, "{slot.name}")')
    wrapper.supply(size, size.name)


def table(wrapper: Wrapper, sort: str, name: str) -> str:
    wrapper.tables.add((sort, name))
    return table_name(sort, name)


def table_name(sort: str, name: str) -> str:
    return f"_{''.join(letter if letter.isalnum() else '_' for letter in name)}_{sort}".upper()


def attribute_value(wrapper: Wrapper, slot: Slot) -> str:
    """Makes room for a value that an attribute types, and returns the local that holds it."""
    attribute, name, *sized = slot.role.arguments
    size = wrapper.slot(sized[0]) if sized else None
    is_open = any(spec.endswith("[]") for spec in wrapper.spelling.profile.calls.attributes[name].values())
    local, given = wrapper.local(slot, "room"), f", {size.name}" if size and is_open else ""
    line = (
        f"{local} = _typed.Value(_kinds, {table(wrapper, 'attributes', name)}, {wrapper.slot(attribute).name}{given})"
    )
    wrapper.pointers.append(line + f'.set({slot.name}, "{slot.name}")' * (slot.role.kind == "setting"))
    if size and not is_open:
        wrapper.supply(size, f"{local}.size")
    slot.passed = f"{local}.pointer"
    return local


def _setting(wrapper: Wrapper, slot: Slot) -> None:
    attribute_value(wrapper, slot)
    slot.annotation = "_typing.Any"


def _options(wrapper: Wrapper, slot: Slot) -> None:
    values, count, name = slot.role.arguments
    key, options = wrapper.target(slot), table(wrapper, "options", name)
    slot.annotation, slot.passed = (f"_typing.Mapping[{wrapper.hints.output(key)}, _typing.Any]", f"{slot.name}.keys")
    wrapper.pointers.append(
        f'{slot.name} = _typed.Options(_kinds, {wrapper.kind(key)}, {options}, {slot.name}, "{slot.name}")'
    )
    wrapper.slot(values).passed = f"{slot.name}.values"
    wrapper.supply(wrapper.slot(count), f"{slot.name}.count")
    wrapper.always.append(f"{slot.name}.write_back()")


def _callback(wrapper: Wrapper, slot: Slot) -> None:
    name, kind = slot.name, wrapper.kind(slot.type)
    if not isinstance(ir.resolve(wrapper.target(slot), wrapper.spelling.items), ir.Signature):
        raise wrapper.mistake(f"{slot.role.parameter} is not a function pointer")
    slot.annotation, slot.passed = wrapper.hints.callable(wrapper.target(slot)), f"{name}.function"
    named = f'"{name}"' + ", optional=True" * slot.optional
    if not slot.role.arguments:
        wrapper.pointers.append(f"{name} = _keep.DuringCall({kind}, {name}, {named})")
        wrapper.always.append(f"{name}.check()")
        return
    user, *stream = map(wrapper.slot, slot.role.arguments)
    user.annotation, user.passed, user.optional = wrapper.hints.builtin("object"), f"{name}.user", True
    once = str(slot.role.kind == "callback_once")
    if stream:
        if not wrapper.spelling.profile.status.capturing:
            raise DoesNotApply(role_key(wrapper.function.name))
        once = f"not _keep.may_capture({wrapper.called(wrapper.spelling.profile.status.capturing)}, {stream[0].name})"
    wrapper.pointers.append(f"{name} = _keep.Registration({kind}, {name}, {user.name}, {once}, {named})")
    if not slot.role.until:
        wrapper.after.append(f"{name}.keep()")


def _fixed(wrapper: Wrapper, slot: Slot) -> None:
    slot.passed = wrapper.integer(slot.type, _size(wrapper, slot))


INPUTS: dict[str, Callable[[Wrapper, Slot], None]] = {
    "raw": raw,
    "in": _by_address,
    "inout": _in_out,
    "string": lambda wrapper, slot: _convert(wrapper, slot, "_h.String", "string"),
    "image": lambda wrapper, slot: _convert(wrapper, slot, f"_h.Memory | {wrapper.hints.builtin('str')}", "image"),
    "read": _memory,
    "write": _memory,
    "device": _device,
    "device_write": _device,
    "arguments": _kernel_arguments,
    "array": _array,
    "data": _data,
    "setting": _setting,
    "options": _options,
    "callback": _callback,
    "callback_once": _callback,
    "fixed": _fixed,
}
