"""The values that a profile names."""

from .. import ir
from .spelling import Spelling


class Absent(Exception):
    """The roles name something that this release lacks."""


def constant(name: str, spelling: Spelling) -> int:
    item = spelling.items.get(name)
    if isinstance(item, ir.Alias):
        return constant(item.target, spelling)
    if isinstance(item, ir.Constant) and isinstance(item.value, int):
        return item.value
    if name in spelling.enumerators:
        return spelling.enumerators[name][1].value
    raise Absent(name)
