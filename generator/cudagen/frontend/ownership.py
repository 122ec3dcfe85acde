"""Which included files belong to the library being bound, and what it needs from the others."""

import os
import re
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from pathlib import Path

from .parser import KEYWORDS
from .preprocess import IsOwn, Statement
from .types import BUILTIN_TYPES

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


def ownership(header: Path, foreign_patterns: Sequence[str]) -> IsOwn:
    """`foreign_patterns` match the file names of other libraries that cudagen knows."""
    folder = f"{header.parent}{os.sep}"

    def is_own(file: str, system: bool) -> bool:
        if file == str(header):
            return True
        if system and (not file.startswith(folder) or _STANDARD_HEADER.fullmatch(file.removeprefix(folder))):
            return False
        name = os.path.basename(file)
        return not any(fnmatchcase(name, pattern) for pattern in foreign_patterns)

    return is_own


def needed_statements(statements: Sequence[Statement], also_mentioned: Iterable[str]) -> list[Statement]:
    """Our own statements, and the foreign ones that may declare a name that those mention."""
    known = set(KEYWORDS).union(BUILTIN_TYPES)
    declaring: dict[str, list[int]] = {}
    for index, statement in enumerate(statements):
        words = statement.words
        if statement.own or not ("typedef" in words or "{" in words) or words[-2] in BUILTIN_TYPES:
            continue
        # A name is declared where it is first seen. But a tag may be defined later, and a typedef
        # may have the name of an earlier member.
        again = {words[at - 1] for at, word in enumerate(words) if word == "{"} | {words[-2]}
        for name in (set(words) - known) | (again - KEYWORDS):
            if name.isidentifier():
                declaring.setdefault(name, []).append(index)
        known.update(words)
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
    return statement.words + [word for attribute in attributes for word in attribute.arguments]
