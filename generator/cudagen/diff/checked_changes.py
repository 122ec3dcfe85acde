"""Compares the checked form of two functions."""

import os
import re
from collections.abc import Iterator

from ..ir.stored import CheckedCall, CheckedInput
from .type_changes import Types

# The aliases of the package's stub that take all that others do.
_WIDER_THAN = (("Memory", "DevicePointer"), ("ForeignHandle", "int"), ("ForeignEvent", "int"))


def _canonical(annotation: str, types: Types) -> str:
    """With one name for each type, however the header spells it."""
    meanings = types.new.meanings
    return re.sub(r"\w+", lambda word: meanings[word[0]].name if word[0] in meanings else word[0], annotation)


def comparable(call: CheckedCall, types: Types) -> CheckedCall:
    inputs = (entry._replace(takes=tuple(_canonical(form, types) for form in entry.takes)) for entry in call.inputs)
    return CheckedCall(tuple(inputs), tuple(_canonical(result, types) for result in call.results))


def _takes_all_of(now: CheckedInput, was: CheckedInput) -> bool:
    taken = {*now.takes, *(form.replace(*pair) for form in now.takes for pair in _WIDER_THAN)}
    return now.name == was.name and set(was.takes) <= taken and (now.default or not was.default)


def takes_every_call(old: CheckedCall, new: CheckedCall) -> bool:
    """Parameters may gain alternatives and defaults, and optional ones may follow."""
    return (
        old.results == new.results
        and len(old.inputs) <= len(new.inputs)
        and all(map(_takes_all_of, new.inputs, old.inputs))
        and all(entry.default for entry in new.inputs[len(old.inputs) :])
    )


def _inputs(call: CheckedCall) -> list[str]:
    return [f"{entry.name}: {' | '.join(entry.takes)}{' = None' if entry.default else ''}" for entry in call.inputs]


def _result(call: CheckedCall) -> str:
    return f"tuple[{', '.join(call.results)}]" if len(call.results) > 1 else "".join(call.results) or "None"


def signature(call: CheckedCall | None) -> str | None:
    return None if call is None else f"({', '.join(_inputs(call))}) -> {_result(call)}"


def differences(old: CheckedCall, new: CheckedCall) -> Iterator[str]:
    """The parameters, less those at either end that stay, and the results."""
    before, after = _inputs(old), _inputs(new)
    for _ in range(2):
        alike = len(os.path.commonprefix([before, after]))
        before, after = before[alike:][::-1], after[alike:][::-1]
    if before != after:
        yield f"({', '.join(before)}) becomes ({', '.join(after)})"
    if old.results != new.results:
        yield f"returns {_result(new)}, not {_result(old)}"
