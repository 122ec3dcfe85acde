"""Counts and lists as a sentence holds them."""

import re
from collections.abc import Sequence

_BEFORE_A_VOWEL = re.compile(r"a (?=[aeio]|un)")


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def with_right_article(phrase: str) -> str:
    """For one that was put together as `a NAME ...`."""
    return f"an {phrase[2:]}" if _BEFORE_A_VOWEL.match(phrase) else phrase


def some(names: Sequence[str], most: int | None) -> str:
    shown = names[:most]
    return ", ".join(shown) + (f" and {len(names) - len(shown)} more" if len(shown) < len(names) else "")


def outside_brackets(text: str, separator: str) -> list[str]:
    """The parts of a list whose items may hold lists in brackets."""
    parts: list[str] = []
    for piece in text.split(separator) if text else ():
        if parts and parts[-1].count("(") + parts[-1].count("[") > parts[-1].count(")") + parts[-1].count("]"):
            parts[-1] += separator + piece
        else:
            parts.append(piece)
    return parts
