"""Finds and opens each of the package's shared libraries, once."""

from __future__ import annotations

import ctypes
import os
import sys
from _thread import RLock

from ..errors import UnavailableError
from ..known_libraries import LIBRARIES
from .choice import choose, release_named
from .search import (
    WINDOWS,
    WSL_DRIVER_FOLDER,
    cached_copies,
    environment_roots,
    files_in,
    folders_of,
    is_of_another_major,
    is_stub,
    library_folders,
    major_in_name,
    path_folders,
    renamed_copies,
    root_of,
    roots_around,
    toolkit_roots,
)
from .system_loader import close_library, is_loaded, open_library, path_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator, Mapping


def _on_system_path(names: tuple[str, ...]) -> Iterator[str]:
    """In the system's own order. The paths are spelled out so that the search can go on behind a rejected file."""
    on_path = files_in(path_folders(), names, [])
    bare = [name for name in names if "*" not in name]
    if sys.platform == "win32":
        # For a bare name, Python searches System32 and what os.add_dll_directory added, but not the working folder.
        yield from bare
        yield from on_path
    else:
        yield from on_path
        yield from bare
        for name in bare:
            yield from cached_copies(name)


class Library:
    """The arguments follow a profile's [library] table. `version` is its version_function and version_divisor."""

    def __init__(
        self,
        variable: str = "",
        linux: tuple[str, ...] = (),
        windows: tuple[str, ...] = (),
        cuda: str = "",
        system: bool = False,
        homes: tuple[str, ...] = (),
        dependencies: tuple[str, ...] = (),
        companions: tuple[str, ...] = (),
        parts: tuple[str, ...] = (),
        errno: bool = False,
        needs_driver: bool = False,
        needs_folder_on_path: bool = False,
        version: tuple[str, int] = ("", 1),
        stub_status: int = 0,
        ambiguous_name: bool = False,
        same_major: bool = False,
        version_starts_cuda: bool = False,
    ) -> None:
        self.variable, self.names, self.cuda = variable, windows if WINDOWS else linux, cuda
        self.dependencies = [name for name in dependencies if name.endswith(".dll") == WINDOWS]
        self._parts: dict[str, ctypes.CDLL | None] = dict.fromkeys(
            name for name in parts if name.endswith(".dll") == WINDOWS
        )
        self._major = int(cuda.partition(".")[0] or 0)
        self.system, self._homes, self._companions = system, homes, companions
        self._needs_driver, self._needs_folder_on_path = needs_driver, needs_folder_on_path
        self._version, self._stub_status, self._version_starts_cuda = version, stub_status, version_starts_cuda
        self._ambiguous_name, self._same_major = ambiguous_name, same_major
        self._errno, self._lock = errno, RLock()
        self._loaded: ctypes.CDLL | None = None
        self.path = self.configured = ""

    @property
    def override(self) -> str:
        """The file that the user has named."""
        return self.configured or os.environ.get(self.variable, "")

    def is_own_file(self, path: str) -> bool:
        return any(os.path.basename(name).startswith(tuple(self.names)) for name in (path, os.path.realpath(path)))

    def is_in_process(self) -> bool:
        return any(is_loaded(name) or any(renamed_copies(name)) for name in self.names)

    def is_installed(self) -> bool:
        """Judged by the files where there are any, so that a large library is not loaded in vain."""
        if self.override:
            return True
        by_name_only = []
        for location in self._candidates([]):
            if not os.path.dirname(location):
                by_name_only.append(location)
            elif not self._fault_of_place(location):
                return True
        if found := self._first_of(by_name_only, []):
            close_library(found[0])
        return bool(found)

    def load(self) -> ctypes.CDLL:
        """A CDLL, which releases the GIL around every call."""
        with self._lock:
            if self._loaded is None:
                library, self.path = self._find()
                self._load_what_it_opens_later()
                self._loaded = library
            return self._loaded

    def with_symbol(self, symbol: str, since: str) -> ctypes.CDLL:
        for library in self._with_its_parts():
            try:
                library[symbol]
            except AttributeError:
                continue
            return library
        found = f" (version {version})" if (version := self.version()) else ""
        if self._parts:
            listed = (name if part else f"{name} (not found beside it)" for name, part in self._parts.items())
            found += f", nor in {', '.join(listed)}"
        if since:
            needs = f" It needs CUDA {since} or later."
        else:
            needs = f" It is declared in the headers of CUDA {self.cuda}." if self.cuda else ""
        raise UnavailableError(f"{symbol} is not in {self.path}{found}.{needs}")

    def _with_its_parts(self) -> Iterator[ctypes.CDLL]:
        """A part is opened only once those before it lack a symbol, and only from beside the library itself."""
        yield self.load()
        for name in self._parts:
            if not self._parts[name]:
                found = self._first_of(files_in(folders_of(self.path), (name,), []), [])
                self._parts[name] = found[0] if found else None
            if part := self._parts[name]:
                yield part

    def version(self) -> str:
        """What the library says of itself, such as "13.0", or "" if it does not."""
        return self._ask_version(self.load())[1]

    def _ask_version(self, library: ctypes.CDLL) -> tuple[int, str]:
        """The call's status, and the version."""
        function, divisor = self._version
        ask = getattr(library, function, None) if function else None
        first, second = ctypes.c_int(), ctypes.c_int()
        status = ask(ctypes.byref(first), ctypes.byref(second)) if ask else 0
        if status or not first.value:
            return status, ""
        major, rest = divmod(first.value, divisor)
        return 0, f"{major}.{second.value if divisor == 1 else rest * 100 // divisor}"

    def _find(self) -> tuple[ctypes.CDLL, str]:
        if self.override:
            return self._open_override(self.override)
        if not self.names:
            raise UnavailableError(f"no library is named: set {self.variable}, or run cudagen with --library")
        sought: list[str] = []
        if found := self._first_of(self._candidates(sought), sought):
            return found
        places = "".join(f"\n  {place}" for place in dict.fromkeys(sought))
        raise UnavailableError(
            f"{' or '.join(self.names)} was not found. Set {self.variable} to it. Sought in:{places}"
            + (f"\n{why}" if not self.system and (why := why_chosen()) else "")
        )

    def _open_override(self, override: str) -> tuple[ctypes.CDLL, str]:
        problem = f"no file matches {override}"
        for location in [override] if os.path.dirname(override) else _on_system_path((override,)):
            try:
                return self._open(location, chosen_by_user=True)
            except OSError as error:
                problem = str(error)
        asker = "configure()" if self.configured else self.variable
        raise UnavailableError(f"{asker} names a library that does not load: {problem}")

    def _candidates(self, sought: list[str], beside: Iterable[str] = ()) -> Iterator[str]:
        if os.path.dirname(self.names[0]):
            sought.append(self.names[0])
            yield self.names[0]
            return
        sought.append("this process")
        yield from filter(is_loaded, self.names)
        yield from files_in(beside, self.names, sought)
        if not self.system:
            for name in self.names:
                yield from renamed_copies(name)
            yield from files_in(library_folders(environment_roots()), self.names, sought)
        elif not WINDOWS:  # a driver for Linux that is installed inside WSL finds no device
            yield from files_in([WSL_DRIVER_FOLDER], self.names, sought)
        sought.append("the system's library path")
        yield from _on_system_path(self.names)
        if not self.system:
            toolkits = toolkit_roots(self._major, self._homes)
            yield from files_in(library_folders(toolkits), self.names, sought)

    def _first_of(self, locations: Iterable[str], sought: list[str]) -> tuple[ctypes.CDLL, str] | None:
        for location in locations:
            try:
                return self._open(location)
            except (OSError, UnavailableError) as error:
                sought.append(f"  {error}")
        return None

    def _open(self, location: str, chosen_by_user: bool = False) -> tuple[ctypes.CDLL, str]:
        """The library and its path."""
        has_folder = bool(os.path.dirname(location))
        if has_folder and not chosen_by_user:
            self._check_place(location)
        opened = self._open_dependencies(location) if has_folder else []
        try:
            opened.append(library := open_library(location, self._errno))
            path = path_of(library)
            if not has_folder and not chosen_by_user:
                self._check_place(path)
            if self._stub_status and not chosen_by_user and self._ask_version(library)[0] == self._stub_status:
                raise UnavailableError(f"{path}: a stub for linking")
            if self._same_major:
                self._check_major(library, path)
        except (OSError, UnavailableError):
            for rejected in reversed(opened):  # or else they would answer to their names from now on
                close_library(rejected)
            raise
        return library, path

    def _check_place(self, path: str) -> None:
        if fault := self._fault_of_place(path):
            raise UnavailableError(f"{path}: {fault}")

    def _fault_of_place(self, path: str) -> str:
        if is_stub(path):
            return "a stub for linking"
        if self._ambiguous_name and is_of_another_major(root_of(folders_of(path)[-1]), self._major):
            return f"of another major version, but these bindings are for CUDA {self.cuda}"
        return ""

    def _check_major(self, library: ctypes.CDLL, path: str) -> None:
        named = major_in_name(os.path.basename(os.path.realpath(path)))
        # Asking would start CUDA before release 12, and on Windows the display driver would answer.
        trust_name = named and (int(named) != self._major or WINDOWS or self._version_starts_cuda)
        found = named if trust_name else self._ask_version(library)[1] or named
        if found.partition(".")[0] != str(self._major):
            raise UnavailableError(
                f"{path} is from {f'CUDA {found}' if found else 'an unknown CUDA release'}, but these bindings are "
                f"for CUDA {self.cuda}. Records differ in size between major versions: use a CUDA {self._major} "
                "library, or generate the bindings again."
            )

    def _open_dependencies(self, path: str) -> list[ctypes.CDLL]:
        """From beside the library first, which the system's loader would not do. The library reports any it misses."""
        opened = []
        for name in self.dependencies:
            dependency = Library(linux=(name,), windows=(name,), cuda=self.cuda, ambiguous_name=True)
            folders = folders_of(os.path.abspath(path))
            beside = [*folders, *library_folders(roots_around(folders, self._major))]
            if found := dependency._first_of(dependency._candidates([], beside), []):
                opened.append(found[0])
        return opened

    def _load_what_it_opens_later(self) -> None:
        """It asks for them by bare name, and gets those that are in the process by then."""
        self._open_dependencies(self.path)
        if self._companions:
            for path in files_in(folders_of(self.path), self._companions, []):
                try:
                    open_library(path)
                except OSError:  # it may be another release's; the library reports the one that it misses
                    continue
        if sys.platform == "win32" and self._needs_folder_on_path:
            folder = os.path.dirname(self.path)
            os.add_dll_directory(folder)
            os.environ["PATH"] = os.pathsep.join(filter(None, (os.environ.get("PATH"), folder)))
        if self._needs_driver:
            try:
                driver_library().load()
            except UnavailableError:  # some of its functions work without one, and the others say so
                return


_releases = {
    release: {module: Library(**arguments) for module, arguments in libraries.items()}
    for release, libraries in LIBRARIES.items()
}
_CHOOSING = RLock()
_asked_for: str | None = None
_chosen: tuple[str, str] | None = None  # the release, and why


def configure(*, cuda: int | str | None = None, libraries: Mapping[str, str | os.PathLike[str]] | None = None) -> None:
    global _asked_for
    with _CHOOSING:
        known = next(iter(_releases.values()))
        if _chosen or any(library.path for library in known.values()):
            raise RuntimeError("configure() must come before the first use of the package, which has already happened")
        paths = {module: os.fsdecode(path) for module, path in (libraries or {}).items()}
        if unknown := paths.keys() - known.keys():
            raise ValueError(f"libraries: there is no module {min(unknown)!r}; the package has {', '.join(known)}")
        if cuda is not None:
            if not (release := release_named(cuda, _releases)):
                raise ValueError(
                    f"cuda is {cuda!r}, but this package is for CUDA {' or '.join(_releases) or 'of any release'}"
                )
            _asked_for = release
        for by_module in _releases.values():
            for module, path in paths.items():
                by_module[module].configured = os.path.abspath(path) if os.path.dirname(path) else path


def release_in_use() -> str:
    """Where the package has several, the first call chooses."""
    global _chosen
    if len(_releases) == 1:
        return next(iter(_releases))
    if _chosen is None:
        with _CHOOSING:
            if _chosen is None:
                _chosen = (_asked_for, "configure() asks for it") if _asked_for else choose(_releases)
    return _chosen[0]


def why_chosen() -> str:
    """Empty where there was no choice."""
    return "CUDA {} was chosen: {}.".format(*_chosen) if _chosen else ""


def library_of(module: str) -> Library:
    """The package's one object for this module's library. Nothing is loaded yet."""
    return _releases[release_in_use()][module]


def driver_library() -> Library:
    """The CUDA driver, also in a package that has no module for it."""
    return library_of("driver")
