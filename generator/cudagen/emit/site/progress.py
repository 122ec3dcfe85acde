"""A counter for long builds, on a terminal only."""

import contextlib
import sys
from collections.abc import Callable, Iterator
from itertools import count

_STEP = 50
_LINE = "Pages: {}%"


@contextlib.contextmanager
def progress(total: int) -> Iterator[Callable[[], None]]:
    """Yields a function to call for each page."""
    if total < 2 * _STEP or not sys.stderr.isatty():
        yield lambda: None
        return
    counter = count()

    def step() -> None:
        if (done := next(counter)) % _STEP == 0:
            print("\r" + _LINE.format(min(100 * done // total, 99)), end="", file=sys.stderr, flush=True)

    try:
        yield step
    finally:
        print(f"\r{' ' * len(_LINE.format(99))}\r", end="", file=sys.stderr, flush=True)
