"""Compares functions: their symbols, and their raw and checked signatures."""

import os
import re

from .. import ir
from ..ir import c_syntax
from .changes import Change, Kind
from .type_changes import Types


def function_change(old: ir.Function, new: ir.Function, types: Types) -> Change | None:
    """Raw calls pass by position, and checked ones by keyword too. So only there does a new name break code."""
    was, now = types.old.module.checked.get(old.name), types.new.module.checked.get(new.name)
    same = types.same(old.signature, new.signature)
    checked_differs = was not in (None, now) and _canonical(was, types) != _canonical(now, types)
    if same and old == new and not checked_differs:
        return None
    details = list(types.signature_changes(old.signature, new.signature))
    if same and was and checked_differs:
        details = [_checked_change(was, now) if now else "has no checked form"]
    if old.symbol != new.symbol:
        kind = Kind.MOVED
        details.insert(0, _move(old.symbol, new.symbol) + (f" (needs {new.since})" if new.since else ""))
    elif not same:
        kind = Kind.PARAMETERS
    elif details:
        kind = Kind.COMPATIBLE
        if was and not (now and _takes_every_call(_canonical(was, types), _canonical(now, types))):
            kind = Kind.CHECKED
    else:
        return None
    raw = [c_syntax.declaration(entry.signature, entry.name) for entry in (old, new)]
    return Change(kind, "", (), tuple(details), {"symbol": [old.symbol, new.symbol], "raw": raw, "checked": [was, now]})


def successor(name: str, old: ir.Function, types: Types) -> str:
    """The plain name, where it has taken over the signature of a versioned name that is gone."""
    plain = re.sub(r"_v\d+$", "", name)
    new = types.new.meanings.get(plain)
    return plain if isinstance(new, ir.Function) and types.same(old.signature, new.signature) else ""


def _move(old: str, new: str) -> str:
    stem = max(old, new, key=len).rpartition("_")[0]
    if not (stem and all(f"{symbol}_".startswith(f"{stem}_") for symbol in (old, new))):
        return f"{old} -> {new}"
    return " -> ".join(symbol.removeprefix(stem) or "plain" for symbol in (old, new))


def _canonical(checked: str | None, types: Types) -> str:
    """With one name for each type, however the header spells it."""
    meanings = types.new.meanings
    return re.sub(r"\w++(?!:)", lambda word: meanings[word[0]].name if word[0] in meanings else word[0], checked or "")


def _split(checked: str) -> tuple[list[str], str]:
    inputs, _, result = checked.rpartition(" -> ")
    return re.split(r", (?=\w+: )", inputs[1:-1]) if inputs != "()" else [], result


def _takes_every_call(old: str, new: str) -> bool:
    """Parameters may gain alternatives and defaults, and optional ones may follow."""
    (before, old_result), (after, new_result) = _split(old), _split(new)

    def takes(was: str, now: str) -> bool:
        (old_name, *old_forms), (new_name, *new_forms) = (re.split(r": | \| | (?== )", text) for text in (was, now))
        return old_name == new_name and set(old_forms) <= set(new_forms)

    optional = all(" = " in entry for entry in after[len(before) :])
    return old_result == new_result and len(before) <= len(after) and optional and all(map(takes, before, after))


def _checked_change(old: str, new: str) -> str:
    """The results or the parameters, less those parameters at either end that stay."""
    (before, old_result), (after, new_result) = _split(old), _split(new)
    for _ in range(2):
        alike = len(os.path.commonprefix([before, after]))
        before, after = before[alike:][::-1], after[alike:][::-1]
    parts = [f"({', '.join(before)}) becomes ({', '.join(after)})"] * (before != after)
    parts += [f"returns {new_result}, not {old_result}"] * (old_result != new_result)
    return f"checked {' and '.join(parts)}"
