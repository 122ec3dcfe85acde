"""The code for each output role. support/results.py does the work."""

from collections.abc import Callable

from .. import ir
from ..support.types.specs import CTYPES_NAMES
from .inputs import attribute_value, table
from .spelling import python_name
from .wrappers import Slot, Wrapper


def _single(wrapper: Wrapper, slot: Slot) -> None:
    spelling, name, target = wrapper.spelling, slot.name, wrapper.target(slot)
    behind, ctype = ir.definition(target, spelling.items), CTYPES_NAMES.get(wrapper.scalar(target))
    if ir.resolve(target, spelling.items) == ir.VOID:
        raise wrapper.mistake(f"the size of what {slot.role.parameter} points to is not known")
    slot.passed, value = name, name
    if handle := spelling.handle(target):
        made, slot.passed = f"_new({handle})", f"_byref({name})"
    elif isinstance(behind, ir.Record):
        presets = (preset.split("=") for preset in slot.role.arguments)
        listed = ", ".join(f"{python_name(member)}={wrapper.number(number)}" for member, number in presets)
        made, slot.passed = f"{spelling.name(behind.name)}({listed})", f"_byref({name})"
    elif ctype:
        made, value = (f"_one_{ctype}()", f"{wrapper.kind(target)}.members[{name}[0]]" if behind else f"{name}[0]")
    elif (pointer := wrapper.hints.ctype(ir.resolve(target, spelling.items))) == "_ctypes.c_void_p":
        made, value = "_one_c_uint64()", f"{name}[0]"
    elif pointer == "_ctypes.c_char_p":
        made, value = "_one_c_char_p()", f"_out.returned({name}[0])"
    else:
        made, value = (f"_out.room({wrapper.kind(target)}, 1)", f"_out.items({wrapper.kind(target)}, {name}, 1)[0]")
    wrapper.pointers.append(f"{name} = {made}")
    slot.result = value, wrapper.hints.result(target)


def _address(wrapper: Wrapper, slot: Slot) -> None:
    wrapper.pointers.append(f"{slot.name} = _one_c_uint64()")
    slot.passed, slot.result = slot.name, (f"{slot.name}[0]", wrapper.hints.builtin("int"))


def _room(wrapper: Wrapper, slot: Slot, sort: str, capacity: str, lines: list[str], filled: str = "") -> None:
    """Room for a list, text or bytes. `filled` is how much the call has written, if it says so."""
    name, hints = slot.name, wrapper.hints
    if sort == "list":
        element = wrapper.target(slot)
        lines.append(f"{name} = _out.room({wrapper.kind(element)}, {capacity})")
        slot.passed = name
        slot.result = (
            f"_out.items({wrapper.kind(element)}, {name}, {filled or capacity})",
            f"{hints.builtin('list')}[{hints.result(element)}]",
        )
        return
    slot.passed = wrapper.local(slot, "pointer")
    lines.append(f"{name}, {slot.passed} = _out.space({capacity})")
    if sort == "text":
        slot.result = f"_out.text({name})", hints.builtin("str")
    else:
        slot.result = f"_out.data({name}, {filled or capacity})", hints.builtin("bytes")


def _text(wrapper: Wrapper, slot: Slot) -> None:
    *size, capacity = slot.role.arguments
    if size and not any(other.role.parameter == size[0] for other in wrapper.slots):
        raise wrapper.mistake(f"there is no parameter {size[0]}")
    for parameter in size:
        wrapper.supply(wrapper.slot(parameter), wrapper.number(capacity))
    _room(wrapper, slot, "text", wrapper.number(capacity), wrapper.pointers)


def _listed(wrapper: Wrapper, slot: Slot) -> None:
    capacity, *counted = slot.role.arguments
    filled = _counter(wrapper, counted[0], wrapper.number(capacity)) if counted else ""
    _room(wrapper, slot, slot.role.kind, wrapper.number(capacity), wrapper.pointers, filled)


def _counter(wrapper: Wrapper, parameter: str, start: str = "0") -> str:
    counter = wrapper.slot(parameter)
    wrapper.target(counter)
    if not counter.passed:
        wrapper.supply(counter, start)
    return f"{counter.name}[0]"


def _query(wrapper: Wrapper, slot: Slot) -> None:
    wrapper.queried = _counter(wrapper, slot.role.arguments[0])
    slot.counting = "None"
    _room(wrapper, slot, slot.role.kind.partition("_")[2] or "list", wrapper.queried, wrapper.sized)


def _sized(wrapper: Wrapper, slot: Slot) -> None:
    size = wrapper.local(slot, "size")
    inputs = ", ".join(other.name for other in wrapper.slots if not other.role.kind)
    wrapper.pointers.append(f"{size} = {wrapper.called(slot.role.arguments[0])}({inputs})")
    _room(wrapper, slot, slot.role.kind.partition("_")[2], size, wrapper.pointers)


def _borrowed(wrapper: Wrapper, slot: Slot) -> None:
    name, count, hints = slot.name, _counter(wrapper, slot.role.arguments[0]), wrapper.hints
    element = wrapper.target(slot, depth=2)
    wrapper.pointers.append(f"{name} = _one_c_uint64()")
    slot.passed = name
    if slot.role.kind == "borrowed_bytes":
        slot.result = f"_out.borrowed_bytes({name}[0], {count})", hints.builtin("bytes")
    else:
        slot.result = (
            f"_out.borrowed({wrapper.kind(element)}, {name}[0], {count})",
            f"{hints.builtin('list')}[{hints.result(element)}]",
        )


def _attribute(wrapper: Wrapper, slot: Slot) -> None:
    slot.result = f"{attribute_value(wrapper, slot)}.get()", "_typing.Any"


def _attributes(wrapper: Wrapper, slot: Slot) -> None:
    keys, name, *sizes = slot.role.arguments
    listed = ", ".join(wrapper.slot(parameter).name for parameter in (keys, *sizes))
    wrapper.pointers.append(f"{slot.name} = _typed.Values(_kinds, {table(wrapper, 'attributes', name)}, {listed})")
    slot.passed, slot.result = (
        f"{slot.name}.pointer",
        (f"{slot.name}.get()", f"{wrapper.hints.builtin('list')}[_typing.Any]"),
    )


OUTPUTS: dict[str, Callable[[Wrapper, Slot], None]] = {
    "out": _single,
    "report": _single,
    "address": _address,
    "text": _text,
    "bytes": _listed,
    "list": _listed,
    **dict.fromkeys(("query", "query_text", "query_bytes"), _query),
    **dict.fromkeys(("sized_list", "sized_text", "sized_bytes"), _sized),
    **dict.fromkeys(("borrowed", "borrowed_bytes"), _borrowed),
    "attribute": _attribute,
    "attributes": _attributes,
}
