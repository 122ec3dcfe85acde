"""A counter for long builds, on a terminal only."""

import sys
from collections.abc import Iterable, Iterator
from typing import TypeVar

_T = TypeVar("_T")
_STEP = 100


def with_progress(pages: Iterable[_T], total: int) -> Iterator[_T]:
    if total < 2 * _STEP or not sys.stderr.isatty():
        yield from pages
        return
    line = ""
    try:
        for done, page in enumerate(pages):
            if done % _STEP == 0:
                line = f"Pages: {min(100 * done // total, 99)}%"
                print(f"\r{line}", end="", file=sys.stderr, flush=True)
            yield page
    finally:
        print(f"\r{' ' * len(line)}\r", end="", file=sys.stderr, flush=True)
