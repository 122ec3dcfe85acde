"""The types of attributes and options, as far as this release has them."""

import re
from typing import NamedTuple

from ..ir.targets import SCALARS
from .named_values import Absent, constant
from .spelling import Spelling

_ROW = re.compile(r"(?:(out|inout) )?(const )?([\w ]+?) ?(\**)(?:[\[(](\w*)[\])])?")
_OWN_TYPES = ("void", "bool", "bool32", "buffer")


class Row(NamedTuple):
    key: str
    number: int
    declared: str  # as the profile has it
    # For an attribute its type. For an option its direction, its type, and the option that counts it or -1.
    value: str | tuple[str, str, int]


class ValueTable(NamedTuple):
    variable: str
    rows: tuple[Row, ...]
    has_open_arrays: bool


def _row(sort: str, key: str, text: str, spelling: Spelling) -> Row:
    match = _ROW.fullmatch(text)
    if not match or not (match[3] in spelling.items or match[3] in SCALARS or match[3] in _OWN_TYPES):
        raise Absent(text)
    direction, const, base, stars, count = match.groups()
    spec, number = f"{stars}{const or ''}{spelling.name(base)}", constant(key, spelling)
    if sort == "attributes":
        return Row(key, number, text, spec if count is None else f"[{count}]{spec}")
    spec = f"[]{spec}" if count and base != "buffer" else spec
    return Row(key, number, text, (direction or "in", spec, constant(count, spelling) if count else -1))


def value_table(sort: str, name: str, spelling: Spelling) -> ValueTable:
    """`sort` is attributes or options."""
    profile, rows = spelling.profile, []
    declared = getattr(profile.calls, sort)[name]
    for key, text in declared.items():
        try:
            rows.append(_row(sort, key, text, spelling))
        except Absent as missing:
            if not profile.built_in and key in spelling.enumerators:
                raise profile.mistake(f"{sort}.{name}.{key}", f"there is no {missing}") from None
    variable = f"_{re.sub('[^A-Za-z0-9]', '_', name)}_{sort}".upper()
    return ValueTable(variable, tuple(rows), any(text.endswith("[]") for text in declared.values()))
