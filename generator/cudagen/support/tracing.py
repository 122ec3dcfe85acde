"""CUDAGEN_TRACE=1: a line on standard error for each call. Without it, this module is never imported."""

from __future__ import annotations

import ctypes
import sys
from contextlib import suppress
from enum import Enum
from functools import cache, wraps
from time import perf_counter
from types import FunctionType, MethodType

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

_LONGEST = 200  # characters for one value
_MOST_ITEMS = 8
_BRACKETS: dict[type, str] = {list: "[%s]", tuple: "(%s)", dict: "{%s}"}
_ByRef = type(ctypes.byref(ctypes.c_int()))


def _shown(value: Any, depth: int = 0) -> str:
    """Another library's `repr` is never called: a tensor's would wait for the GPU, and end a capture."""
    sort = type(value)
    if isinstance(value, Enum):
        return value.name or repr(value)
    if sort is int:
        return hex(value) if value >= 1 << 32 else str(value)
    if sort in (str, bytes):
        return repr(value[:60]) + (f"...({len(value)})" if len(value) > 60 else "")
    if sort in _BRACKETS:
        return _shown_items(value, depth) if depth < 3 else "..."
    if sort is _ByRef:
        return f"byref({_shown(value._obj)})"
    if isinstance(value, ctypes.Array):
        return f"<{sort.__name__}>"
    if value is None or sort in (bool, float, complex) or hasattr(sort, "_b_base_"):
        text = repr(value)
        return text if len(text) <= _LONGEST else text[:_LONGEST] + "..."
    if isinstance(value, type) or sort is FunctionType:
        return str(value.__name__)
    if hasattr(sort, "shape") and hasattr(sort, "dtype"):
        return f"<{sort.__name__} {value.dtype} {tuple(value.shape)}>"
    return f"<{sort.__name__}>"


def _shown_items(items: Any, depth: int) -> str:
    shown = [
        _shown(item, depth + 1) + (f": {_shown(items[item], depth + 1)}" if type(items) is dict else "")
        for item, _ in zip(items, range(_MOST_ITEMS), strict=False)
    ]
    if len(items) > _MOST_ITEMS:
        shown.append(f"...({len(items)})")
    return _BRACKETS[type(items)] % ", ".join(shown)


def _safely_shown(value: Any) -> str:
    try:
        return _shown(value)
    except Exception:
        return f"<{type(value).__name__}>"


def _logged(name: str, function: Callable[..., Any], arguments: Any, keywords: dict[str, Any]) -> Any:
    """The arguments are shown after the call, with what it wrote into them."""
    start, elapsed, outcome = perf_counter(), 0.0, ""
    try:
        result = function(*arguments, **keywords)
        elapsed = perf_counter() - start
        outcome = f"-> {_safely_shown(result)}"
        return result
    except BaseException as error:
        elapsed = perf_counter() - start
        outcome = f"raised {type(error).__name__}: " + str(error).partition("\n")[0]
        raise
    finally:
        if outcome:
            listed = [*map(_safely_shown, arguments), *(f"{k}={_safely_shown(v)}" for k, v in keywords.items())]
            with suppress(AttributeError, OSError, ValueError):  # standard error may be None or closed
                sys.stderr.write(f"cudagen: {name}({', '.join(listed)}) {outcome} [{elapsed * 1e6:.1f} us]\n")


def traced(function: Any) -> Any:
    """A function that it returns, such as a prepared kernel, is traced in turn, and so are that one's methods."""

    @wraps(function)
    def tracing(*arguments: Any, **keywords: Any) -> Any:
        result = _logged(function.__name__, function, arguments, keywords)
        return traced(result) if type(result) is FunctionType else result

    vars(tracing).update({name: traced(each) for name, each in vars(function).items() if type(each) is MethodType})
    return tracing


def trace_module(namespace: dict[str, Any]) -> None:
    """Two names of one function stay one function."""
    traced_once = cache(traced)
    public = {name: value for name, value in namespace.items() if not name.startswith("_")}
    namespace.update({name: traced_once(value) for name, value in public.items() if type(value) is FunctionType})


def traced_class(base: Any) -> Any:
    """For raw functions, which must stay ctypes function pointers."""

    def call(self: Any, /, *arguments: Any, **keywords: Any) -> Any:
        return _logged(f"raw {self.__name__}", base.__call__.__get__(self), arguments, keywords)

    return type(base)(base.__name__, (base,), {"_flags_": base._flags_, "__call__": call})
