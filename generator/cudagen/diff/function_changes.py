"""Compares functions: their symbols, and their raw and checked signatures."""

import re

from .. import ir
from ..ir import c_syntax
from . import checked_changes as checked
from .changes import Change, Kind
from .type_changes import Types


def function_change(old: ir.Function, new: ir.Function, types: Types) -> Change | None:
    """Raw calls pass by position, and checked ones by keyword too. So only there does a new name break code."""
    was, now = types.old.module.checked.get(old.name), types.new.module.checked.get(new.name)
    same = types.same(old.signature, new.signature)
    before, after = (call and checked.comparable(call, types) if was != now else None for call in (was, now))
    checked_differs = before is not None and before != after
    if same and old == new and not checked_differs:
        return None
    details = list(types.signature_changes(old.signature, new.signature))
    if same and was and checked_differs:
        details = [f"checked {' and '.join(checked.differences(was, now))}" if now else "has no checked form"]
    if old.symbol != new.symbol:
        kind = Kind.MOVED
        details.insert(0, _move(old.symbol, new.symbol) + (f" (needs {new.since})" if new.since else ""))
    elif not same:
        kind = Kind.PARAMETERS
    elif details:
        kind = Kind.COMPATIBLE
        if before and not (after and checked.takes_every_call(before, after)):
            kind = Kind.CHECKED
    else:
        return None
    raw = [c_syntax.declaration(entry.signature, entry.name) for entry in (old, new)]
    return Change(
        kind,
        "",
        (),
        tuple(details),
        {"symbol": [old.symbol, new.symbol], "raw": raw, "checked": [checked.signature(was), checked.signature(now)]},
    )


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
