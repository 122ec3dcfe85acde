"""Keeps Python objects alive for as long as the library may use them."""

from __future__ import annotations

import ctypes
import sys
from _thread import RLock
from itertools import count

from ..errors import CudaError
from ..memory.buffers import POINTER_LIKE, ByRef, FunctionPointer, pointer_value
from ..types.enums import EnumKind
from ..types.functions import CallbackKind
from ..types.ownership import CData, kept_by

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

Key = tuple[str, int]
_held: dict[Key, dict[int, object]] = {}
_held_lock = RLock()
_for_good: dict[int, object] = {}
# A C function pointer may still be running when its Python callable has finished, so it is never freed.
# There is one for each callback type, and the user-data argument says whom it calls.
_trampolines: dict[CallbackKind, Any] = {}
_registered: dict[int, tuple[Callable[..., Any], object, bool]] = {}
_tokens = count(1)


def _number(value: Any) -> int:
    if isinstance(value, (*POINTER_LIKE, ByRef)):
        return pointer_value(value)
    if isinstance(value, bytes):
        return pointer_value(ctypes.c_char_p(value))
    return ctypes.addressof(value) if isinstance(value, CData) else int(value or 0)


def hold(sort: str, key: Any, target: object) -> None:
    """`sort` is the key's type: a freed handle's address may come back as one of another type."""
    with _held_lock:  # or a release in another thread could drop the key's dict between these two steps
        _held.setdefault((sort, _number(key)), {})[next(_tokens)] = target


def held_for(sort: str, key: Any) -> tuple[Key, list[int]]:
    """Taken before the call that frees the key: right after it, another thread may be given the same key."""
    return (sort, _number(key)), list(_held.get((sort, _number(key)), ()))


def release(holding: tuple[Key, list[int]]) -> None:
    key, tokens = holding
    with _held_lock:
        held = _held.get(key, {})
        dropped = [held.pop(token, None) for token in tokens]
        if not held:
            _held.pop(key, None)
    dropped.clear()  # their finalizers may block, so they run outside the lock


def keep_callbacks(*records: Any) -> None:
    """A graph node can be cloned and instantiated, so no call marks the end of a callback inside one."""
    for record in records:
        if isinstance(record, CData) and (record._objects or record._b_base_ is not None):
            targets = [target for _, target in kept_by(record)]
            if any(isinstance(target, (FunctionPointer, list)) for target in targets):
                _for_good.update((id(target), target) for target in targets)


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
    """A callable and its user data, as the two C arguments. It ends with this object, unless `keep` is called."""

    def __init__(
        self, kind: CallbackKind, function: Any, user: object, once: bool, name: str, optional: bool = False
    ) -> None:
        self._token = 0
        if _is_direct(function, name, optional):
            self.function = kind.convert(function)
            self.user: Any = kind.signature.parameters[_user_position(kind)].convert(user)
            return
        self._token = next(_tokens)
        _registered[self._token] = function, user, once
        self.function = _trampolines.get(kind) or _trampolines.setdefault(kind, _trampoline(kind))
        self.user = ctypes.c_void_p(self._token)

    def keep(self) -> None:
        if not self._token:
            _for_good.update({id(self.function): self.function, id(self.user.owner): self.user.owner})
        self._token = 0

    def __del__(self, registered: dict[int, Any] = _registered) -> None:
        registered.pop(self._token, None)


def _user_position(kind: CallbackKind) -> int:
    pointers = [at for at, parameter in enumerate(kind.signature.parameters) if parameter.ctype is ctypes.c_void_p]
    return next((at for at in pointers if "user" in kind.signature.names[at].lower()), pointers[0])


def _trampoline(kind: CallbackKind) -> Any:
    position, result = _user_position(kind), kind.signature.result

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
