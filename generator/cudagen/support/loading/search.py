"""Where a shared library may be, in the order of preference."""

from __future__ import annotations

import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator

WINDOWS = sys.platform == "win32"
_SUBFOLDERS = ("bin/x86_64", "bin/x64", "bin") if WINDOWS else ("lib64", "lib", "nvvm/lib64", "extras/CUPTI/lib64")
WSL_DRIVER_FOLDER = "/usr/lib/wsl/lib"


def listing(folder: str) -> list[str]:
    try:
        return sorted(os.listdir(folder))
    except OSError:
        return []


def _inside(roots: list[str]) -> Iterator[str]:
    for root in roots:
        for subfolder in _SUBFOLDERS:
            if os.path.isdir(folder := os.path.join(root, subfolder)):
                yield folder


def environment_folders() -> Iterator[str]:
    """Those of NVIDIA's wheels, then conda's."""
    for entry in sys.path:
        wheels = os.path.join(os.path.abspath(entry), "nvidia")
        yield from _inside([os.path.join(wheels, name) for name in listing(wheels)])
    if conda := os.environ.get("CONDA_PREFIX"):
        yield from _inside([os.path.join(conda, "Library") if WINDOWS else conda])


def toolkit_folders(major: int) -> Iterator[str]:
    roots = [os.environ[name] for name in ("CUDA_PATH", "CUDA_HOME") if os.environ.get(name)]
    if not WINDOWS:
        versions = [name for name in listing("/usr/local") if name.startswith(f"cuda-{major}")]
        roots += ["/usr/local/cuda", *(f"/usr/local/{name}" for name in reversed(versions)), "/opt/cuda"]
    yield from _inside(roots)


def files_in(folders: Iterator[str], names: tuple[str, ...], sought: list[str]) -> Iterator[str]:
    """A name may hold one `*`."""
    for folder in folders:
        sought.append(folder)
        for name in names:
            start, wildcard, end = name.partition("*")
            matching = (
                [file for file in listing(folder) if file.startswith(start) and file.endswith(end)]
                if wildcard
                else [name]
            )
            yield from (path for file in matching if os.path.isfile(path := os.path.join(folder, file)))


def renamed_copies(name: str) -> Iterator[str]:
    """Loaded copies that a wheel has renamed with a hash, such as libcudart-0123abcd.so.13."""
    stem, _, version = name.partition(".so")
    try:
        with open("/proc/self/maps", errors="replace") as maps:
            lines = maps.read()
    except OSError:
        return
    for line in lines.splitlines() if f"/{stem}-" in lines else ():
        path = line[line.find("/") :]
        digest, found, rest = os.path.basename(path).removeprefix(f"{stem}-").partition(f".so{version}")
        if found and digest and not digest.strip("0123456789abcdef") and rest[:1] in ("", "."):
            yield path


def folders_of(path: str) -> Iterator[str]:
    """Where the file is named and, if that is a link, where it lies."""
    return iter(dict.fromkeys(map(os.path.dirname, (path, os.path.realpath(path)))))


def is_stub(path: str) -> bool:
    """The toolkit's stubs folder holds libraries for linking, in which every call fails."""
    return any(os.path.basename(folder) == "stubs" for folder in folders_of(path))
