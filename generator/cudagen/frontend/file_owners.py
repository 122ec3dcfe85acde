"""Which included files belong to the library being bound, and what it needs from the others."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from .parser import KEYWORDS
from .preprocess import IsOwn, Statement
from .type_reader import BUILTIN_TYPES

_STANDARD_HEADER = re.compile(
    r"""(.*/)?(
        (sys|bits|asm|asm-generic|linux|gnu|net|netinet|arpa)/.* | (
        aio|alloca|assert|byteswap|complex|cpio|ctype|dirent|dlfcn|endian|err|errno|fcntl|features|fenv|float
        |fmtmsg|fnmatch|ftw|getopt|glob|grp|iconv|inttypes|iso646|langinfo|libgen|libintl|limits|locale|malloc
        |math|memory|monetary|mqueue|netdb|nl_types|poll|pthread|pwd|regex|sched|search|semaphore|setjmp|signal
        |spawn|stdalign|stdarg|stdatomic|stdbool|stdc-predef|stddef|stdint|stdio|stdlib|stdnoreturn|string
        |strings|syslog|tar|termios|tgmath|threads|time|uchar|ucontext|unistd|utime|utmpx|wchar|wctype|wordexp
        )\.h )""",
    re.VERBOSE,
)


def ownership(header: Path, foreign_files: Mapping[str, str]) -> IsOwn:
    """`foreign_files` maps patterns for the files of other known libraries to those libraries' headers."""
    folder = f"{header.parent}{os.sep}"
    is_standard = _STANDARD_HEADER.fullmatch(str(header))

    def is_claimed(path: Path) -> bool:
        """A file of the user's that merely has such a name does not lie with that library's header."""
        mains = (main for pattern, main in foreign_files.items() if fnmatchcase(path.name, pattern))
        return any((place / main).exists() for main in mains for place in path.parents[:2])

    def is_part(path: Path) -> bool:
        """Among the system's headers. Debian keeps some of a library's files in a twin folder for the machine."""
        if is_standard and ("bits" in path.parts or path.name == header.name):
            return True
        if str(path).startswith(folder):
            return not _STANDARD_HEADER.fullmatch(str(path).removeprefix(folder))
        return path.parent.name == header.parent.name not in ("include", "sys", "linux")

    def is_own(file: str, system: bool) -> bool:
        if file == str(header):
            return True
        path = Path(file)
        return (not system or is_part(path)) and not is_claimed(path)

    return is_own


def needed_statements(statements: Sequence[Statement], also_mentioned: Iterable[str]) -> list[Statement]:
    """Our own statements, and the foreign ones that may declare a name that those mention."""
    known = set(KEYWORDS).union(BUILTIN_TYPES)
    declaring: dict[str, list[int]] = {}
    for index, statement in enumerate(statements):
        tokens = statement.tokens
        if statement.own or not ("typedef" in tokens or "{" in tokens) or tokens[-2] in BUILTIN_TYPES:
            continue
        # A name is declared where it is first seen. But a tag may be defined later, and a typedef
        # may have the name of an earlier member.
        again = {tokens[at - 1] for at, token in enumerate(tokens) if token == "{"} | {tokens[-2]}
        for name in (set(tokens) - known) | (again - KEYWORDS):
            if name.isidentifier():
                declaring.setdefault(name, []).append(index)
        known.update(tokens)
    kept = {index for index, statement in enumerate(statements) if statement.own}
    wanted = set(also_mentioned).union(*(_mentions(statements[index]) for index in kept))
    while wanted:
        for index in declaring.pop(wanted.pop(), ()):
            if index not in kept:
                kept.add(index)
                wanted.update(_mentions(statements[index]))
    return [statements[index] for index in sorted(kept)]


def _mentions(statement: Statement) -> list[str]:
    attributes = (attribute for found in statement.attributes.values() for attribute in found)
    return statement.tokens + [token for attribute in attributes for token in attribute.arguments]
