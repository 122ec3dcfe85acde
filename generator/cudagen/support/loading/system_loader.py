"""What the operating system does with a shared library."""

from __future__ import annotations

import _ctypes
import ctypes
import os
import sys

_RTLD_DI_LINKMAP = 2
_SEARCH_DEFAULT_DIRS, _SEARCH_DLL_LOAD_DIR = 0x1000, 0x100


def open_library(location: str, use_errno: bool = False) -> ctypes.CDLL:
    """On Windows these are ctypes' own flags. Left to choose them, it imports a module, which fails at exit."""
    if sys.platform != "win32":
        return ctypes.CDLL(location, use_errno=use_errno)
    if not os.path.dirname(location):
        return ctypes.CDLL(location, use_errno=use_errno, winmode=_SEARCH_DEFAULT_DIRS)
    return ctypes.CDLL(
        os.path.abspath(location), use_errno=use_errno, winmode=_SEARCH_DEFAULT_DIRS | _SEARCH_DLL_LOAD_DIR
    )


def path_of(library: ctypes.CDLL) -> str:
    handle = ctypes.c_void_p(library._handle)
    if sys.platform == "win32":
        path = ctypes.create_unicode_buffer(32768)
        open_library("kernel32").GetModuleFileNameW(handle, path, len(path))
        return path.value
    link_map = ctypes.POINTER(ctypes.c_char_p)()  # its second word is the path
    dlinfo = getattr(ctypes.CDLL(None), "dlinfo", None)
    found = dlinfo is not None and not dlinfo(handle, _RTLD_DI_LINKMAP, ctypes.byref(link_map))
    return os.fsdecode(link_map[1]) if found else str(library._name)


def is_loaded(name: str) -> bool:
    if sys.platform == "win32":
        find = open_library("kernel32").GetModuleHandleW
        find.restype = ctypes.c_void_p
        return bool(find(name))
    try:
        ctypes.CDLL(name, os.RTLD_NOLOAD)
    except OSError:
        return False
    return True


def close_library(library: ctypes.CDLL) -> None:
    if sys.platform == "win32":
        _ctypes.FreeLibrary(library._handle)
    else:
        _ctypes.dlclose(library._handle)
