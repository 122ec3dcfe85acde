"""Errors that the user can act on."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

Say = Callable[[str], None]  # prints a line of a run's summary
_LONGEST_EXCERPT = 160


class Location(NamedTuple):
    file: str
    line: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}"


NOWHERE = Location("", 0)


class InputError(Exception):
    """Bad input. The command line prints it without a traceback and exits with 1."""

    def __init__(self, message: str, location: Location = NOWHERE, remedy: str = "") -> None:
        super().__init__(describe(message, location) + (f"\n{remedy}" if remedy else ""))


class Unbindable(Exception):
    """One declaration has no exact binding. `needs` names the declaration that is to blame, if another."""

    def __init__(self, reason: str, needs: str = "") -> None:
        super().__init__(reason)
        self.needs = needs


def read_source(path: str | Path) -> str:
    """A header's text, with line ends as the C compiler counts them."""
    return Path(path).read_text(encoding="utf-8-sig", errors="replace")


def describe(message: str, location: Location) -> str:
    """The message behind its file and line, above the source line."""
    if not location.file:
        return message
    lines = read_source(location.file).split("\n") if os.path.isfile(location.file) else []
    source = "".join(lines[location.line - 1 : location.line]).strip()[:_LONGEST_EXCERPT]
    source = "".join(character if character.isprintable() else " " for character in source)
    return f"{location}: {message}" + (f"\n    {source}" if source else "")
