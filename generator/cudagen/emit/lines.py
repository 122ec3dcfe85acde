"""Breaks a bracketed list that is too long for its line, as a formatter would."""

from collections.abc import Sequence

WIDTH = 120
_INDENT = "    "


def bracketed(start: str, items: Sequence[str], end: str = "", indent: int = 0, width: int = WIDTH) -> str:
    """`start(items)end`, for a line that begins with `indent` spaces. Only the later lines get them."""
    line = f"{start}({', '.join(items)}){end}"
    if indent + len(line) <= width or not items:
        return line
    margin = " " * indent
    return f"{start}(\n" + "".join(f"{margin}{_INDENT}{item},\n" for item in items) + f"{margin}){end}"
