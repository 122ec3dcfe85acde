"""What a field holds, where its C type does not say."""

import re
from collections.abc import Sequence

from .. import ir
from .spelling import Spelling

# A char array counts as text only if its name says so. Read as binary, text merely keeps its padding;
# read as text, binary data would be cut short.
_TEXT_WORDS = frozenset(
    """name names title label text string str path description desc message msg version serial vendor model
    branch comment filename hostname url""".split()  # noqa: SIM905
)
_LAST_WORD = re.compile(r"[A-Z]?[a-z]+(?=[\d_]*$)|[A-Z]+(?=[\d_]*$)")


def use_of(record: ir.Record, member: ir.Field, spelling: Spelling) -> str:
    """ "anonymous", "text", "arguments", "pitched" or ""."""
    if member.anonymous:
        return "anonymous"
    types = spelling.profile.types

    def listed(names: Sequence[str]) -> bool:
        return member.name in names or f"{record.name}.{member.name}" in names

    resolved = ir.resolve(member.type, spelling.items)
    if listed(types.pitched_fields):
        is_data = isinstance(resolved, ir.Pointer) and ir.is_void(resolved.target, spelling.items)
        if is_data or spelling.is_device_pointer(member.type):
            return "pitched"
    if resolved == ir.Pointer(ir.Pointer(ir.VOID)):
        return "arguments" if listed(types.argument_fields) else ""
    if not ir.is_char_array(member.type, spelling.items) or listed(types.binary_fields):
        return ""
    word = _LAST_WORD.search(member.name)
    return "text" if listed(types.text_fields) or (word and word[0].lower() in _TEXT_WORDS) else ""
