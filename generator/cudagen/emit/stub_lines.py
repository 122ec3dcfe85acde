"""Breaks the lines of a stub whose annotations or values are too long."""

import re
from collections.abc import Iterator

from .lines import WIDTH

_INDENT = "    "
_TOKEN = re.compile(r"[\[\]]|, | \| ")


def _outermost(text: str) -> Iterator[re.Match[str]]:
    """The outermost brackets, and the separators outside of them."""
    depth = 0
    for token in _TOKEN.finditer(text):
        if token[0] == "]":
            depth -= 1
        if not depth:
            yield token
        if token[0] == "[":
            depth += 1


def _broken(text: str, margin: str, in_brackets: bool) -> list[str]:
    if len(margin + text) <= WIDTH:
        return [margin + text]
    tokens = list(_outermost(text))
    for separator in (", ", " | ") if in_brackets else ():
        if cuts := [token.start() + 1 for token in tokens if token[0] == separator]:  # after a comma, before a bar
            parts = (text[start:end].strip() for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True))
            return [line for part in parts for line in _broken(part, margin, True)]
    target, equals, value = text.partition(" = ")
    if equals and not in_brackets and not text.startswith(("def ", ")")):
        return [f"{margin}{target} = (", *_broken(value, margin + _INDENT, True), f"{margin})"]
    if brackets := [token for token in tokens if token[0] in "[]"]:
        start, end = brackets[0].end(), brackets[1].start()
        return [margin + text[:start], *_broken(text[start:end], margin + _INDENT, True), margin + text[end:]]
    if in_brackets and (dot := text.find(".")) > 0:  # an enum and its member
        return [margin + text[:dot], margin + text[dot:]]
    return [margin + text]


def fitted(statement: str, indent: int = 0) -> str:
    """For a statement that begins after `indent` spaces. Its parameters may already have a line each."""
    if indent + len(statement) <= WIDTH:
        return statement
    lines = []
    for line in (" " * indent + statement).split("\n"):
        text = line.lstrip()
        lines += _broken(text, line.removesuffix(text), in_brackets=text.endswith(","))
    return "\n".join(lines)[indent:]
