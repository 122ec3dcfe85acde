"""Python callables as C function pointers with their user data."""

from __future__ import annotations

import ctypes
import sys
from itertools import count

from ..errors import CudaError
from ..memory.buffers import FunctionPointer
from ..types.enums import EnumKind
from ..types.functions import CallbackKind
from ..types.ownership import CData, kept_by
from .driver_calls import captured_graph
from .memory_checks import used
from .pending import hold_in_graph

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

# Only where a profile does not say until when the library may call back.
_until_exit: dict[int, object] = {}
# A C function pointer may still be running when its Python callable has finished, so it is never freed.
# There is one for each callback type, and the user-data argument says whom it calls.
_trampolines: dict[tuple[CallbackKind, int], Any] = {}
_registered: dict[int, tuple[Callable[..., Any], object, bool]] = {}
_user_data = count(1)


def keep_those_in(*records: Any) -> None:
    """The callbacks inside records that are given to neither a stream nor a graph, and have no `until`."""
    for record in records:
        if isinstance(record, CData) and (record._objects or record._b_base_ is not None):
            targets = [target for _, target in kept_by(record)]
            if any(isinstance(target, (FunctionPointer, list)) for target in targets):
                _until_exit.update((id(target), target) for target in targets)


def may_capture(is_capturing: Callable[[Any], Any], stream: Any) -> bool:
    """A callback that is captured into a graph runs at every launch of the graph."""
    try:
        return bool(is_capturing(stream))
    except CudaError:
        return True


def _is_direct(function: Any, name: str, optional: bool) -> bool:
    """Whether C takes it as it is."""
    if not callable(function) and not (optional and function is None):
        raise TypeError(f"{name}: expected a callable, not {type(function).__name__}")
    return function is None or isinstance(function, FunctionPointer)


class Registration:
    """A callable and its user data, as the two C arguments. It ends with this object, unless `keep` is called.

    A C function pointer goes to C as it is. If the call is work `on_stream`, the caller holds its `uses`.
    """

    uses: tuple[Any, ...] = ()

    def __init__(
        self,
        kind: CallbackKind,
        function: Any,
        user: object,
        position: int,
        once: bool,
        name: str,
        optional: bool = False,
        on_stream: bool = False,
    ) -> None:
        self._token, self._once, self._on_stream = 0, once, on_stream
        if _is_direct(function, name, optional):
            self.function = kind.convert(function)
            self.user: Any = kind.signature.parameters[position].convert(user)
            self.uses = used(self.user) + ((function,) if function and function._objects else ())
            if on_stream or not (once and self.uses):
                return
            user = self.user  # only a call through Python tells when these can go
        self._token = next(_user_data)
        _registered[self._token] = function, user, once
        self.function = _trampolines.get((kind, position)) or _trampolines.setdefault(
            (kind, position), _trampoline(kind, position)
        )
        self.user = ctypes.c_void_p(self._token)

    def keep(self, stream: Any = None) -> None:
        """`stream` is the one that may have captured it."""
        if not self._token:
            _until_exit.update((id(use), use) for use in self.uses if not self._on_stream)
        elif not self._once and (graph := captured_graph(int(stream or 0))):
            hold_in_graph(graph, self)
        else:
            self._token = 0

    def __del__(self, registered: dict[int, Any] = _registered) -> None:
        registered.pop(self._token, None)


def _trampoline(kind: CallbackKind, position: int) -> Any:
    result = kind.signature.result

    def dispatch(*arguments: Any) -> Any:
        try:
            function, user, once = _registered[arguments[position]]
            if once:
                del _registered[arguments[position]]
            returned = function(*arguments[:position], user, *arguments[position + 1 :])
            return result.convert(returned or 0) if result.ctype else None
        except BaseException as error:  # it cannot travel through C
            sys.excepthook(type(error), error, error.__traceback__)
            return int(max(result.public)) if isinstance(result, EnumKind) else 0  # a status must not say success

    return kind.ctype(dispatch)


class DuringCall:
    """A callback that only this call uses. Its first exception is raised when the call returns."""

    def __init__(self, kind: CallbackKind, function: Any, name: str, optional: bool = False) -> None:
        self._errors = errors = list[BaseException]()

        def guarded(*arguments: Any) -> Any:
            try:
                returned = function(*arguments)
                return kind.signature.result.convert(returned) if kind.signature.result.ctype else None
            except BaseException as error:
                errors.append(error)
                return 0

        self.function = kind.convert(function if _is_direct(function, name, optional) else guarded)

    def check(self) -> None:
        if self._errors:
            raise self._errors[0]
