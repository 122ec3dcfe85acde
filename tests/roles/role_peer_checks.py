"""Roles against NVIDIA's own Python bindings: the signatures of cuda.bindings, and the calls of nvidia-ml-py."""

import contextlib
import ctypes
import importlib
import inspect
import re
import warnings
from functools import cache
from unittest import mock

import pynvml
from role_uses import INPUTS, LISTS, OUTPUTS, TEXT

_MODULES = ("driver", "runtime", "nvrtc", "nvjitlink", "nvvm", "nvfatbin")
_MARK = 7  # what we give to nvidia-ml-py, to see where it ends up


def _plain(name):
    """The same for `nvJitLinkAddData` and `add_data`, and for `from` and `from_`."""
    return re.sub(r"^nv(jitlink|vm|fatbin)|_", "", name.lower())


@cache
def _functions(module):
    peer = importlib.import_module(f"cuda.bindings.{module.partition('_')[0]}")
    return {_plain(name): value for name, value in vars(peer).items() if inspect.isroutine(value)}


@cache
def _signature(module, name):
    """The parameters that cuda.bindings takes, and the names that its docstring gives a list's type."""
    if module.partition("_")[0] not in _MODULES or not (function := _functions(module).get(_plain(name))):
        return None
    typed = re.findall(r"^(\w+) : (.*)", function.__doc__, re.M)
    lists = {_plain(label): type_.startswith("list[") for label, type_ in typed}
    return {_plain(label) for label in inspect.signature(function).parameters}, lists


def _peer_of(use):
    # Where a header has two versions of a function, each has its own name there too.
    both = isinstance(getattr(use.module.items.get(use.name), "symbol", None), str)
    return _signature(use.module.name, use.function.name if both else use.name)


def bindings_direction(use):
    if not (peer := _peer_of(use)):
        return
    is_taken = _plain(use.parameter.name) in peer[0]
    # Where another function gives the size, its callers bring the buffer.
    if use.kind in OUTPUTS and is_taken and not use.kind.startswith("sized_"):
        yield "cuda.bindings takes it as an argument"
    if (use.kind in INPUTS | {"inout"} or use.writes_memory) and not is_taken:
        yield "cuda.bindings does not take it as an argument"


def bindings_list(use):
    is_list = (peer := _peer_of(use)) and peer[1].get(_plain(use.parameter.name))
    if is_list and use.kind in ("in", "out", "inout", "report"):
        yield "it is a list in cuda.bindings"
    if is_list is False and use.kind in LISTS | {"array"}:
        yield "it is no list in cuda.bindings"


@cache
def _nvml_calls(symbol):
    """The arguments of each call that nvidia-ml-py makes to this symbol, when no library is behind it."""
    calls = []

    def find(name):
        return lambda *arguments: calls.append(arguments) or 0 if name == symbol else 0

    function = getattr(pynvml, symbol, None) or getattr(pynvml, re.sub(r"_v\d+$", "", symbol), None)
    if function:
        wanted = [entry for entry in inspect.signature(function).parameters.values() if entry.default is entry.empty]
        # It fails where it wants a record in the place of a number, or after the call, on the empty results.
        with (
            mock.patch.object(pynvml, "_nvmlGetFunctionPointer", find),
            warnings.catch_warnings(action="ignore"),
            contextlib.suppress(TypeError, AttributeError, ValueError, IndexError, NameError, pynvml.NVMLError),
        ):
            function(*[_MARK] * len(wanted))
    return calls


def _nvml_argument(use):
    """What the first call has for this parameter, in a list if there is such a call."""
    calls = _nvml_calls(use.function.name) if use.module.name == "nvml" else []
    passed = [call[use.position] for call in calls[:1] if len(call) == len(use.parameters)]
    return [getattr(argument, "_obj", argument) for argument in passed]


def nvml_direction(use):
    for argument in _nvml_argument(use):
        if isinstance(argument, ctypes.Structure | ctypes.Array | ctypes._SimpleCData | ctypes._Pointer):
            content = bytes(argument)[4 if hasattr(argument, "version") else 0 :]
            if _MARK in content and use.kind in OUTPUTS:
                yield "nvidia-ml-py puts its caller's argument into it"
            if not any(content) and use.kind in INPUTS:
                yield "nvidia-ml-py passes it empty"


def nvml_shape(use):
    for argument in _nvml_argument(use):
        is_array = isinstance(argument, ctypes.Array)
        if is_array and argument._type_ is ctypes.c_char and use.kind in OUTPUTS - TEXT:
            yield "it is text in nvidia-ml-py"
        if (is_array or argument is None) and use.kind == "out":
            yield "it is an array in nvidia-ml-py"
        if hasattr(argument, "_b_base_") and not is_array and use.kind in LISTS:
            yield "it is one value in nvidia-ml-py"


def nvml_size(use):
    for argument in _nvml_argument(use):
        if isinstance(argument, ctypes.Array) and use.kind in ("text", "list"):
            length = use.role.arguments[-1 if use.kind == "text" else 0]
            if not use.named_in(length) and use.number(length) < len(argument):
                yield f"nvidia-ml-py makes room for {len(argument)}"
        version = getattr(argument, "version", 0) if use.kind == "out" else 0
        if version and use.defaults != {"version": version}:
            yield f"nvidia-ml-py sets the version to {version:#x}"


CHECKS = (bindings_direction, bindings_list, nvml_direction, nvml_shape, nvml_size)
