"""Finds and opens one shared library, once."""

from __future__ import annotations

import ctypes
import os
import sys
from _thread import RLock

from ..errors import UnavailableError
from . import LIBRARIES, search

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

_RTLD_DI_LINKMAP = 2


def _path_of(library: ctypes.CDLL) -> str:
    handle = ctypes.c_void_p(library._handle)
    if sys.platform == "win32":
        path = ctypes.create_unicode_buffer(32768)
        ctypes.WinDLL("kernel32").GetModuleFileNameW(handle, path, len(path))
        return path.value
    link_map = ctypes.POINTER(ctypes.c_char_p)()  # its second word is the path
    dlinfo = getattr(ctypes.CDLL(None), "dlinfo", None)
    found = dlinfo is not None and not dlinfo(handle, _RTLD_DI_LINKMAP, ctypes.byref(link_map))
    return os.fsdecode(link_map[1]) if found else str(library._name)


def _already_loaded(name: str) -> bool:
    if sys.platform == "win32":
        find = ctypes.WinDLL("kernel32").GetModuleHandleW
        find.restype = ctypes.c_void_p
        return bool(find(name))
    try:
        ctypes.CDLL(name, os.RTLD_NOLOAD)
    except OSError:
        return False
    return True


def _open(location: str) -> ctypes.CDLL:
    """CDLL releases the GIL around every call."""
    if sys.platform == "win32" and not os.path.dirname(location):
        return ctypes.CDLL(location, winmode=0)  # searches PATH, which Python's default does not
    return ctypes.CDLL(location)


class Library:
    """`version` is (function, divisor): its answer, so divided, is the major version of CUDA."""

    def __init__(
        self,
        variable: str,
        linux: tuple[str, ...] = (),
        windows: tuple[str, ...] = (),
        cuda: str = "",
        system: bool = False,
        companions: tuple[str, ...] = (),
        version: tuple[str, int] = ("", 1),
        same_major: bool = False,
        version_starts_cuda: bool = False,
    ) -> None:
        self.variable, self.names, self.cuda = variable, windows if search.WINDOWS else linux, cuda
        self._major = int(cuda.partition(".")[0] or 0)
        self._system, self._companions = system, companions
        self._version, self._same_major, self._version_starts_cuda = version, same_major, version_starts_cuda
        self._lock = RLock()
        self._loaded: ctypes.CDLL | None = None
        self.path = ""

    def load(self) -> ctypes.CDLL:
        with self._lock:
            if self._loaded is None:
                library = self._find()
                self.path = _path_of(library)
                self._load_companions()
                self._loaded = library
            return self._loaded

    def with_symbol(self, symbol: str, since: str) -> ctypes.CDLL:
        library = self.load()
        try:
            library[symbol]
        except AttributeError:
            found = f" (version {version})" if (version := self.version()) else ""
            if since:
                needs = f" It needs CUDA {since} or later."
            else:
                needs = f" It is declared in the headers of CUDA {self.cuda}." if self.cuda else ""
            raise UnavailableError(f"{symbol} is not in {self.path}{found}.{needs}") from None
        return library

    def version(self, library: ctypes.CDLL | None = None) -> str:
        """What the library says of itself, such as "13.0", or "" if it does not."""
        function, divisor = self._version
        ask = getattr(library or self.load(), function, None) if function else None
        first, second = ctypes.c_int(), ctypes.c_int()
        if ask is None or ask(ctypes.byref(first), ctypes.byref(second)) or not first.value:
            return ""
        major, rest = divmod(first.value, divisor)
        return f"{major}.{second.value if divisor == 1 else rest * 100 // divisor}"

    def _find(self) -> ctypes.CDLL:
        if override := os.environ.get(self.variable):
            try:
                return self._accepted(_open(override))
            except OSError as error:
                raise UnavailableError(f"{self.variable} names a library that does not load: {error}") from None
        if not self.names:
            raise UnavailableError(f"no library is named: set {self.variable}, or run cudagen with --library")
        sought: list[str] = []
        for location in self._candidates(sought):
            try:
                library = _open(location)
                if not search.is_stub(_path_of(library)):
                    return self._accepted(library)
                sought.append(f"{_path_of(library)}: a stub for linking")
            except (OSError, UnavailableError) as error:
                sought.append(f"  {error}")
        places = "".join(f"\n  {place}" for place in sought)
        raise UnavailableError(
            f"{' or '.join(self.names)} was not found. Set {self.variable} to it. Sought in:{places}"
        )

    def _candidates(self, sought: list[str]) -> Iterator[str]:
        if os.path.dirname(self.names[0]):
            sought.append(self.names[0])
            yield self.names[0]
            return
        sought.append("this process")
        yield from filter(_already_loaded, self.names)
        if not self._system:
            for name in self.names:
                yield from search.renamed_copies(name)
            yield from search.files_in(search.environment_folders(), self.names, sought)
        sought.append("the system's library path")
        yield from self.names
        folders = iter([search.WSL_DRIVER_FOLDER]) if self._system else search.toolkit_folders(self._major)
        yield from search.files_in(folders, self.names, sought)

    def _accepted(self, library: ctypes.CDLL) -> ctypes.CDLL:
        if not self._same_major:
            return library
        path = _path_of(library)
        name = os.path.basename(os.path.realpath(path))
        named = name.partition("64_")[2][:2] if search.WINDOWS else name.partition(".so.")[2].partition(".")[0]
        # Asking would start CUDA before release 12, and on Windows the display driver would answer.
        trust_name = named.isdigit() and (int(named) != self._major or search.WINDOWS or self._version_starts_cuda)
        found = named if trust_name else self.version(library) or named
        if found.partition(".")[0] != str(self._major):
            raise UnavailableError(
                f"{path} is from {f'CUDA {found}' if found else 'an unknown CUDA release'}, but these bindings are "
                f"for CUDA {self.cuda}. Records differ in size between major versions: use a CUDA {self._major} "
                "library, or generate the bindings again."
            )
        return library

    def _load_companions(self) -> None:
        """Libraries that this one opens by bare name, and would not find beside itself."""
        for path in search.files_in(search.folders_of(self.path), self._companions, []):
            try:
                ctypes.CDLL(path)
            except OSError:  # it may be another release's; the library reports the one that it misses
                continue


_libraries: dict[str, Library] = {}


def library_of(module: str) -> Library:
    """The package's one object for this module's library. Nothing is loaded yet."""
    return _libraries.get(module) or _libraries.setdefault(module, Library(**LIBRARIES[module]))


def driver_library() -> Library:
    """The CUDA driver, also in a package that has no module for it."""
    return library_of("driver")
