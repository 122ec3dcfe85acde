"""Runs a function on a second core. Only its result crosses back, so that should be small or plain text."""

import contextlib
import os
import pickle
import signal
import sys
import threading
from collections.abc import Callable, Iterator
from typing import TypeVar

_Result = TypeVar("_Result")
_WORTH_A_FORK = 100  # declarations


@contextlib.contextmanager
def on_second_core(work: Callable[[], _Result], declarations: int) -> Iterator[Callable[[], _Result]]:
    """Yields a function that gives the result. Where no fork is made, or it fails, that does the work itself."""
    can_fork = sys.platform == "linux" and threading.active_count() == 1 and len(os.sched_getaffinity(0)) > 1
    if not can_fork or declarations < _WORTH_A_FORK:
        yield work
        return
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            os.close(reading)
            with open(writing, "wb") as pipe:
                pipe.write(pickle.dumps(work()))
            os._exit(0)
        finally:
            os._exit(1)  # the parent meets the same error, and reports it
    os.close(writing)
    with open(reading, "rb") as results:

        def result() -> _Result:
            try:
                return pickle.load(results)  # type: ignore[no-any-return]
            except (EOFError, pickle.UnpicklingError):
                return work()

        try:
            yield result
        finally:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)
