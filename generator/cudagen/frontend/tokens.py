"""C's tokens as plain strings."""

import re
from collections.abc import Sequence

split_words = re.compile(
    r"""(?:u8|[LuU])?"(?:[^"\\]|\\.)*+"|(?:u8|[LuU])?'(?:[^'\\]|\\.)*+'"""
    r"|\.?\d(?:[eEpP][+-]|[\w.])*+|[\w$]++"
    r"|\.\.\.|<<=|>>=|->|\+\+|--|<<|>>|&&|\|\||[-+*/%&|^=!<>]=|\S"
).findall

OPENING = frozenset("([{")
CLOSING = frozenset(")]}")


def partner(words: Sequence[str], index: int) -> int:
    """The index of the bracket that matches this one, or of the outermost word if none does."""
    step, depth = (1 if words[index] in OPENING else -1), 0
    while True:
        depth += (words[index] in OPENING) - (words[index] in CLOSING)
        if not depth or not 0 <= index + step < len(words):
            return index
        index += step
