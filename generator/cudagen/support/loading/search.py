"""Where a shared library may be, and what its place says about it."""

from __future__ import annotations

import os
import sys
from io import FileIO  # the builtin open is gone at interpreter exit

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

WINDOWS = sys.platform == "win32"
WSL_DRIVER_FOLDER = "/usr/lib/wsl/lib"
LOADER_CACHE = "/etc/ld.so.cache"
_PATH_AT_IMPORT = sys.path  # at interpreter exit, sys.path is None
FIRST_SHARED_WHEEL_FOLDER = 13  # from this release on, the wheels share a folder such as nvidia/cu13

# Where libraries lie below a root: the folder of a wheel, a conda environment or a toolkit.
if WINDOWS:
    _SUBFOLDERS = ["bin/x86_64", "bin/x64", "bin", "nvvm/bin/x64", "nvvm/bin"]
    _SUBFOLDERS += ["extras/CUPTI/lib/x64", "extras/CUPTI/lib64"]
else:
    _SUBFOLDERS = ["lib64", "lib", "nvvm/lib64", "extras/CUPTI/lib64"]
_SUBFOLDERS = [subfolder.replace("/", os.sep) for subfolder in _SUBFOLDERS]


def listing(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _matching(folder: str, name: str) -> list[str]:
    """The paths that a name stands for. It may hold one `*`."""
    start, wildcard, end = name.partition("*")
    if not wildcard:
        return [os.path.join(folder, name)]
    return [os.path.join(folder, file) for file in listing(folder) if file.startswith(start) and file.endswith(end)]


def files_in(folders: Iterable[str], names: tuple[str, ...], sought: list[str]) -> Iterator[str]:
    for folder in folders:
        sought.append(folder)
        for name in names:
            yield from filter(os.path.isfile, _matching(folder, name))


def library_folders(roots: Iterable[str]) -> Iterator[str]:
    for root in roots:
        yield from filter(os.path.isdir, (os.path.join(root, subfolder) for subfolder in _SUBFOLDERS))


def environment_roots() -> Iterator[str]:
    """NVIDIA's wheels, then conda."""
    for entry in sys.path or _PATH_AT_IMPORT:
        yield from _matching(os.path.join(os.path.abspath(entry), "nvidia"), "*")
    if conda := os.environ.get("CONDA_PREFIX"):
        yield os.path.join(conda, "Library") if WINDOWS else conda


def toolkit_roots(major: int, homes: tuple[str, ...] = ()) -> Iterator[str]:
    """A home is an environment variable's name, perhaps with a path below its value."""
    for home in (*homes, "CUDA_PATH", "CUDA_HOME"):
        variable, *below = home.split("/")
        if root := os.environ.get(variable):
            yield from reversed(_matching(os.path.join(root, *below[:-1]), below[-1])) if below else [root]
    if not WINDOWS:
        yield from ("/usr/local/cuda", *reversed(_matching("/usr/local", f"cuda-{major}*")), "/opt/cuda")


def path_folders() -> Iterator[str]:
    """Without relative entries, which would lead into the working folder."""
    entries = os.environ.get("PATH" if WINDOWS else "LD_LIBRARY_PATH", "").split(os.pathsep)
    return filter(os.path.isabs, (entry.strip('"') for entry in entries))


def _contents(path: str) -> bytes:
    try:
        with FileIO(path) as file:
            return file.read()
    except OSError:
        return b""


def cached_copies(name: str) -> list[str]:
    """All that ldconfig knows of. The system's loader gives only the first that it finds."""
    end = os.fsencode(f"/{name}")
    paths = _contents(LOADER_CACHE).split(b"\0")
    return [os.fsdecode(path) for path in paths if path.endswith(end) and path.startswith(b"/")]


def renamed_copies(name: str) -> Iterator[str]:
    """Loaded copies that a wheel has renamed with a hash, such as libcudart-0123abcd.so.13."""
    stem, _, version = name.partition(".so")
    lines = os.fsdecode(_contents("/proc/self/maps"))
    for line in lines.splitlines() if f"/{stem}-" in lines else ():
        path = line[line.find("/") :]
        digest, found, rest = os.path.basename(path).removeprefix(f"{stem}-").partition(f".so{version}")
        if found and digest and not digest.strip("0123456789abcdef") and rest[:1] in ("", "."):
            yield path


def folders_of(path: str) -> list[str]:
    """Where the file is named and, if that is a link, where it lies."""
    return list(dict.fromkeys(map(os.path.dirname, (path, os.path.realpath(path)))))


def root_of(folder: str) -> str:
    return min((folder.removesuffix(os.sep + subfolder) for subfolder in _SUBFOLDERS), key=len)


def _is_wheel(root: str) -> bool:
    return os.path.basename(os.path.dirname(root)) == "nvidia"


def roots_around(folders: list[str], major: int) -> Iterator[str]:
    """The roots that these folders belong to, then the wheels of this major version that lie next to them."""
    roots = list(dict.fromkeys(map(root_of, folders)))
    yield from roots
    for root in filter(_is_wheel, roots):
        yield from (other for other in _matching(os.path.dirname(root), "*") if not is_of_another_major(other, major))


def major_in_name(name: str) -> str:
    """Of a file such as libcudart.so.13 or cudart64_13.dll. "" if it has none."""
    major = name.partition("64_")[2][:2] if WINDOWS else name.partition(".so.")[2].partition(".")[0]
    return major if major.isdigit() else ""


def is_of_another_major(root: str, major: int) -> bool:
    """Judged by the cudart in it, or else by how a wheel's folder is named. False where nothing tells."""
    if not major:
        return False
    runtimes = files_in([root, *library_folders([root])], ("cudart64_*" if WINDOWS else "libcudart.so.*",), [])
    if majors := {major_in_name(os.path.basename(path)) for path in runtimes}:
        return str(major) not in majors
    if not _is_wheel(root):
        return False
    number = os.path.basename(root).removeprefix("cu")
    return number != str(major) if number.isdigit() else major >= FIRST_SHARED_WHEEL_FOLDER


def is_stub(path: str) -> bool:
    """The toolkit's stubs folder holds libraries for linking, in which every call fails."""
    return any(os.path.basename(folder) == "stubs" for folder in folders_of(path))
