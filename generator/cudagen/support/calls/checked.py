"""A checked module. Its functions are written out in a private module, and linked on first use."""

from __future__ import annotations

import ctypes
import os

from .. import FIRST_PROCESS
from ..errors import CudaError, UnavailableError
from ..types.functions import or_unavailable
from ..types.specs import split_signature
from ..types.table import LOCK, Table

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_STICKY = (
    "This error is sticky: CUDA stays unusable until the process restarts. "
    "An earlier asynchronous call, often a kernel, may be the cause."
)
_FORKED = "This process was forked. CUDA does not work in a child of a process that had used it: use 'spawn'."
_FORKED_WITHOUT_EXEC = 0x40  # among a Linux process's flags


def _is_fork() -> bool:
    """The kernel also knows of a fork that came before this package was imported."""
    try:
        with open("/proc/self/stat", "rb") as stat:
            flags = int(stat.read().rpartition(b")")[2].split()[6])
    except (OSError, ValueError, IndexError):
        flags = 0
    return os.getpid() != FIRST_PROCESS or bool(flags & _FORKED_WITHOUT_EXEC)


class Checked:
    """`status` describes the library's errors. `functions` is the namespace of the written-out functions.

    Linking defines the globals that one of them names: `_c_NAME` is the bare C function, `_r_NAME` the
    same with its result type, `_one_NAME` an array of one ctypes value, and any other is the raw
    module's. A bare function has no `argtypes`: ctypes converts more slowly than the checks do.
    """

    def __init__(self, functions: dict[str, Any], table: Table, status: dict[str, Any], extras: dict[str, str]) -> None:
        package, _, private = functions["__name__"].rpartition(".")
        self._module = f"{package}.{private[1:]}"
        self._namespace = namespace = vars(__import__(self._module, fromlist=["__name__"]))
        self._functions, self._table, self._status, self._extras = functions, table, status, extras
        self.error_class = type("Error", (CudaError,), {"__module__": self._module, "__doc__": CudaError.__doc__})
        namespace.update(Error=self.error_class, CudaError=CudaError)
        self.kinds = table.kinds
        functions.update(_kinds=table.kinds, _error=self.error)

    def names(self) -> list[str]:
        return sorted([*self._table.names(), *self._extras, "CudaError", "Error"])

    def attribute(self, name: str) -> Any:
        if name == "__all__":
            return self.names()
        with LOCK:
            if name not in self._namespace:
                self._namespace[name] = self._build(name)
            return self._namespace[name]

    def _build(self, name: str) -> Any:
        if name in self._extras:
            support = __import__(f"{__package__}.{self._extras[name]}", fromlist=[name])
            return getattr(support, name).__get__(self)
        sort, target, *_ = self._table.entries.get(name, ("", ""))
        if sort == "alias":
            return self.attribute(target)
        if sort == "function":
            return self._link(name)
        try:
            return self._table.attribute(name)
        except AttributeError:
            raise self._table.missing(self._module, name) from None

    def _link(self, name: str) -> Any:
        function, known = self._functions[name], self._functions
        for used in function.__code__.co_names:
            sort = self._table.entries.get(used, ("",))[0]
            if sort == "function" and used != name:
                self.attribute(used)
            elif used in known:
                continue
            elif used.startswith(("_c_", "_r_")):
                known[used] = self.bare(used[3:], typed=used[1] == "r")
            elif used.startswith("_one_"):
                known[used] = getattr(ctypes, used[5:]) * 1
            elif sort:
                known[used] = self._table.attribute(used)
        function.__module__, function.__doc__ = self._module, self._table.docs.get(name)
        return function

    def bare(self, name: str, typed: bool = False) -> Any:
        while (entry := self._table.entries[name])[0] == "alias":  # such as a per-thread form
            name = entry[1]

        def find() -> Any:
            symbol, library = self._table.locate(name)
            function = library[symbol]
            if typed:
                function.restype = self.kinds[split_signature(entry[1])[2]].restype
            return function

        return or_unavailable(name, find)

    def error(self, code: int, function: str, *outputs: object, log: Any = None) -> CudaError:
        """`log` is a function and its argument, which give more to say."""
        kind = self._table.kinds[self._status["type"]]
        status = kind.public(kind.ctype(code).value) if kind.load else code
        name = getattr(status, "name", None)
        description = self._describe(code)
        description = "" if description == name else description
        lines = [
            f"{function} failed with {name or 'unknown status'} ({int(status)}){description and ': '}{description}"
        ]
        if name in self._status.get("sticky", ()):
            lines.append(_STICKY)
        if name in self._status.get("after_fork", ()) and _is_fork():
            lines.append(_FORKED)
        if log:
            lines.append(self._quietly(*log))
        if "clear" in self._status:
            self._quietly(self.bare(self._status["clear"]))
        error: CudaError = self.error_class("\n".join(filter(None, lines)), status, function, outputs)
        return error

    def _describe(self, code: int) -> str:
        name = self._status.get("describe")
        if not name:
            return ""
        text = ctypes.c_char_p()
        # It returns the text, or stores it.
        returned = self._quietly(self.bare(name, typed=True), code, ctypes.byref(text))
        return (returned if isinstance(returned, bytes) else text.value or b"").decode(errors="replace")

    @staticmethod
    def _quietly(function: Any, *arguments: object) -> Any:
        try:
            return function(*arguments)
        except (CudaError, UnavailableError):
            return ""
