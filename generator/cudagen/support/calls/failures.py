"""Turns a failing status into an exception that says what is known."""

from __future__ import annotations

import ctypes
import os

from .. import FIRST_PROCESS
from ..errors import CudaError, UnavailableError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Collection
    from typing import Any

    from .linking import Linker

_STICKY = (
    "This error is sticky: CUDA stays unusable until the process restarts. "
    "An earlier asynchronous call, often a kernel, may be the cause."
)
_FORKED = "This process was forked. CUDA does not work in a child of a process that had used it: use 'spawn'."
_FORKED_WITHOUT_EXEC = 0x40  # among a Linux process's flags


def _is_fork() -> bool:
    """The kernel also knows of a fork that came before this package was imported."""
    if not hasattr(os, "fork"):
        return False
    try:
        with open("/proc/self/stat", "rb") as stat:
            flags = int(stat.read().rpartition(b")")[2].split()[6])
    except (OSError, ValueError, IndexError):
        flags = 0
    return os.getpid() != FIRST_PROCESS or bool(flags & _FORKED_WITHOUT_EXEC)


def _quietly(function: Any, *arguments: object) -> Any:
    try:
        return function(*arguments)
    except (CudaError, UnavailableError):
        return ""


class Failures:
    """The arguments are keys of the profile's [status] table."""

    def __init__(
        self,
        linker: Linker,
        type: str,
        describe: str = "",
        clear: str = "",
        last_error: str = "",
        sticky: Collection[str] = (),
        after_fork: Collection[str] = (),
        starts: Collection[str] = (),
    ) -> None:
        self._linker, self._type, self._describe, self._clear = linker, type, describe, clear
        self._sticky, self._after_fork, self._starts = sticky, after_fork, starts
        self._last_error = last_error

    def error(self, code: int, function: str, *outputs: object, log: Any = None, destroy: Any = None) -> CudaError:
        """`log` gives more to say, and `destroy` ends what the call left behind: each a function and a handle."""
        linker = self._linker
        kind, causes = linker.table.kinds[self._type], []
        if fields := getattr(kind, "fields", None):  # the status, and the one of another library that lies behind it
            kind, causes = fields[0].kind, [fields[1].kind.load(code >> 32)] if code >> 32 else []
            outputs = (*outputs, *causes)
        number = kind.ctype(code).value
        status = kind.load(number) if kind.load else number
        name = getattr(status, "name", None)
        lines = [f"{function} failed with {name or 'unknown status'} ({int(status)})"]
        if (description := self._description(code)) not in ("", name):
            lines[0] += f": {description}"
        lines += (f"The cause is {cause.name} ({int(cause)})" for cause in causes)
        if self._last_error:  # it is one for the whole process, whatever handle it is given
            lines.append((_quietly(linker.stand_in(self._last_error), None) or b"").decode(errors="replace"))
        if function in self._starts:
            lines.append(f"The library is {linker.table.library.path}")
        if name in self._sticky:
            lines.append(_STICKY)
        if name in self._after_fork and _is_fork():
            lines.append(_FORKED)
        if log and log[1]:
            lines.append(str(_quietly(*log)))
        if destroy and destroy[1]:
            _quietly(*destroy)
        if self._clear:
            _quietly(linker.stand_in(self._clear))
        error: CudaError = linker.namespace["Error"]("\n".join(filter(None, lines)), status, function, outputs)
        return error

    def _description(self, code: int) -> str:
        if not self._describe:
            return ""
        text = ctypes.c_char_p()
        # It returns the text, or stores it.
        returned = _quietly(self._linker.stand_in(self._describe), code, ctypes.byref(text))
        return (returned if isinstance(returned, bytes) else text.value or b"").decode(errors="replace")


def error_of_negative(error: Any, result: int, function: str) -> Any:
    """For a function that returns a count: -1 leaves the reason in errno, and any other is a status."""
    if result == -1:
        return OSError(number := ctypes.get_errno(), f"{function} failed: {os.strerror(number)}")
    return error(-result, function)
