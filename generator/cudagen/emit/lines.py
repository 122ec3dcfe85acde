"""Breaks a bracketed list that is too long for its line, as a formatter would."""

import re
import textwrap
from collections.abc import Sequence
from itertools import pairwise

WIDTH = 120
_INDENT = "    "
_PUNCTUATION = re.compile(r""" "(?:[^"\\]|\\.)*" | '(?:[^'\\]|\\.)*' | [][(){},] """, re.VERBOSE)


def bracketed(start: str, items: Sequence[str], end: str = "", indent: int = 0, width: int = WIDTH) -> str:
    """`start(items)end`, for a line that begins with `indent` spaces. Only the later lines get them."""
    line = f"{start}({', '.join(items)}){end}"
    if indent + len(line) <= width or not items:
        return line
    margin = " " * indent
    return f"{start}(\n" + "".join(f"{margin}{_INDENT}{item},\n" for item in items) + f"{margin}){end}"


def folded(code: str) -> str:
    """Breaks each long line of Python at its widest bracket, so that templates need not count characters."""
    lines, in_docstring = code.split("\n"), False
    if max(map(len, lines)) <= WIDTH:
        return code
    for at, line in enumerate(lines):
        if len(line) > WIDTH and not in_docstring and '"""' not in line:
            lines[at] = _folded_line(line)
        if line.count('"""') == 1:
            in_docstring = not in_docstring
    return "\n".join(lines)


def _folded_line(line: str, is_item: bool = False) -> str:
    depth, groups = 0, []  # for each outermost bracket, where it opens, its commas, and where it closes
    for token in _PUNCTUATION.finditer(line):
        if token[0] in "([{":
            depth += 1
            if depth == 1:
                groups.append([token.start()])
        elif token[0] in ")]}," and depth == 1:
            groups[-1].append(token.start())
        if token[0] in ")]}":
            depth -= 1
    marks = max(groups, key=lambda group: group[-1] - group[0], default=[])
    if len(line) > WIDTH and not marks and is_item and '"' not in line:
        return textwrap.fill(line, WIDTH, subsequent_indent=line[: len(line) - len(line.lstrip())])
    if len(line) <= WIDTH or not marks or marks[-1] == marks[0] + 1:
        return line
    margin = line[: len(line) - len(line.lstrip())]
    items = [item for start, end in pairwise(marks) if (item := line[start + 1 : end].strip())]
    # A comma would turn a lone expression in brackets into a tuple.
    comma = "," if len(marks) > 2 or (line[marks[0]] == "(" and line[marks[0] - 1] != " ") else ""
    if len(together := f"{margin}{_INDENT}{', '.join(items)}") <= WIDTH and len(items) > 1:
        return "\n".join([line[: marks[0] + 1], together, margin + line[marks[-1] :]])
    inside = [_folded_line(f"{margin}{_INDENT}{item}{comma}", is_item=True) for item in items]
    return "\n".join([line[: marks[0] + 1], *inside, margin + line[marks[-1] :]])
