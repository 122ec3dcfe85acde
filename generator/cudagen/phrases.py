"""Counts and lists as a sentence holds them."""

from collections.abc import Sequence


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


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
