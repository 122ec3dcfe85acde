"""C's tokens as plain strings."""

import re
from collections.abc import Sequence

split_tokens = re.compile(
    r"""(?=\S)(?:[A-Za-z_][\w$]*+(?!["'])|[][(){},;]"""  # the usual ones first, which halves the time
    r"""|(?:u8|[LuU])?"(?:[^"\\]|\\.)*+"|(?:u8|[LuU])?'(?:[^'\\]|\\.)*+'"""
    r"|\.?\d(?:[eEpP][+-]|[\w.])*+|[\w$]++"
    r"|\.\.\.|<<=|>>=|->|\+\+|--|<<|>>|&&|\|\||[-+*/%&|^=!<>]=|\S)"
).findall

OPENING = frozenset("([{")
CLOSING = frozenset(")]}")
DEPTH_CHANGE = dict.fromkeys(OPENING, 1) | dict.fromkeys(CLOSING, -1)


def partner(tokens: Sequence[str], index: int) -> int:
    """The index of the bracket that matches this one, or of the outermost token if none does."""
    step, depth = (1 if tokens[index] in OPENING else -1), 0
    while True:
        depth += DEPTH_CHANGE.get(tokens[index], 0)
        if not depth or not 0 <= index + step < len(tokens):
            return index
        index += step
