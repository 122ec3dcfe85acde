"""Finds CUDA's headers: in NVIDIA's wheels, in conda, or in an installed toolkit."""

import os
import re
import shutil
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from ..diagnostics import InputError

_INCLUDE_FOLDERS = ("include", "targets/*/include", "Library/include", "extras/CUPTI/include", "nvvm/include")
_VERSION_FILES = ("cuda.h", "cuda_runtime_api.h")
_VERSION = re.compile(rb"^\s*#\s*define\s+CUDA(?:RT)?_VERSION\s+(\d{4,6})\b", re.MULTILINE)
# The compiler searches these anyway. Debian keeps headers that differ by machine in the first.
_SYSTEM_INCLUDES = (Path("/usr/include", getattr(sys.implementation, "_multiarch", "")), Path("/usr/include"))
# Wheels that the others need, and do not always bring along.
WHEEL_REMEDIES = {
    r"\bnv/target\b": "Install nvidia-cuda-cccl (for CUDA 12, nvidia-cuda-cccl-cu12), or add its folder with -I DIR.",
    r"\bcrt/\w+\.h": "Install nvidia-cuda-crt (for CUDA 12, nvidia-cuda-nvcc-cu12), or add its folder with -I DIR.",
}


def release(number: int) -> str:
    return f"{number // 1000}.{number % 1000 // 10}"


def release_order(release: str) -> list[int]:
    return [int(part) for part in re.findall(r"\d+", release)]


class Toolkit(NamedTuple):
    origin: str
    folders: tuple[Path, ...]

    def find(self, name: str) -> Path | None:
        return next((folder / name for folder in self.folders if (folder / name).exists()), None)

    @property
    def home(self) -> Path:
        return next((path.parent for path in map(self.find, _VERSION_FILES) if path), self.folders[0])

    def version(self) -> str:
        for path in filter(None, map(self.find, _VERSION_FILES)):
            if path.is_file() and (match := _VERSION.search(path.read_bytes())):
                return release(int(match[1]))
        return ""


def _wheel_toolkits(nvidia: Path, origin: str) -> Iterator[Toolkit]:
    """From CUDA 13 on, the wheels share a folder such as cu13. Before, each had its own."""
    folders = [*sorted(nvidia.glob("*/include"), reverse=True), *nvidia.glob("cuda_nvcc/nvvm/include")]
    shared = [folder for folder in folders if re.fullmatch(r"cu\d+", folder.parent.name)]
    separate = [folder for folder in folders if folder not in shared]
    for folder in shared:
        yield Toolkit(origin, (folder, *(other for other in separate if not _is_of_older_toolkit(other, nvidia))))
    if separate:
        yield Toolkit(origin, tuple(separate))


def _is_of_older_toolkit(folder: Path, nvidia: Path) -> bool:
    return folder.relative_to(nvidia).parts[0].startswith("cuda_")


def _at(root: Path, origin: str) -> Iterator[Toolkit]:
    if folders := [folder for pattern in _INCLUDE_FOLDERS for folder in sorted(root.glob(pattern))]:
        yield around(folders[0], origin) if root.parent.name == "nvidia" else Toolkit(origin, tuple(folders))
    yield from _wheel_toolkits(root if root.name == "nvidia" else root / "nvidia", origin)


def around(folder: Path, origin: str) -> Toolkit:
    """The folder, with the others of the same wheels or toolkit."""
    siblings = _wheel_toolkits(folder.parent.parent, origin) if folder.parent.parent.name == "nvidia" else ()
    found = next((toolkit.folders for toolkit in siblings if folder in toolkit.folders), ())
    return Toolkit(origin, tuple(dict.fromkeys((folder, *found))))


def _installed() -> Iterator[Toolkit]:
    for variable in ("CUDA_HOME", "CUDA_PATH"):
        if root := os.environ.get(variable):
            yield from _at(Path(root).absolute(), variable)
    for entry in sys.path:
        yield from _wheel_toolkits(Path(entry, "nvidia").absolute(), "NVIDIA's wheels")
    if conda := os.environ.get("CONDA_PREFIX"):
        yield from _at(Path(conda), "conda")
    if nvcc := shutil.which("nvcc"):
        yield from _at(Path(nvcc).resolve().parent.parent, "the nvcc on PATH")
    numbered = [*Path("/usr/local").glob("cuda-*"), *Path("C:/Program Files").glob("NVIDIA GPU*/CUDA/v*")]
    numbered.sort(key=lambda path: release_order(path.name), reverse=True)
    for usual in (Path("/usr/local/cuda"), *numbered, Path("/opt/cuda"), Path("/usr/local"), Path("/usr")):
        yield from _at(usual, "a usual install folder")
    yield Toolkit("a usual install folder", _SYSTEM_INCLUDES[:1])


class Found(NamedTuple):
    path: Path
    toolkit: Toolkit  # where CUDA's own headers come from, if this one needs any
    folders: tuple[Path, ...]  # to search for includes

    @property
    def flags(self) -> list[str]:
        return [f"-I{folder}" for folder in self.folders if folder not in _SYSTEM_INCLUDES]


class Finder:
    def __init__(self, includes: Sequence[Path], only: Path | None = None, origin: str = "--toolkit") -> None:
        for folder in (*includes, *filter(None, [only])):
            if not folder.is_dir():
                raise InputError(f"{folder} is not a folder")
        self._includes = [Path(os.path.abspath(folder)) for folder in includes]
        self._only, self._origin = only and Path(os.path.abspath(only)), origin

    def _toolkits(self, first: Sequence[Toolkit]) -> Iterator[Toolkit]:
        yield from first
        yield from (around(folder, "-I") for folder in self._includes)
        if self._only:
            yield from _at(self._only, self._origin)
            yield around(self._only, self._origin)
        else:
            yield from _installed()

    def find(self, header: str, beside: Found | None = None) -> Found:
        """A path, or a bare name. `beside` is a header that needs this one, from the same toolkit."""
        first = [beside.toolkit, around(beside.path.parent, beside.toolkit.origin)] if beside else []
        if not beside and (os.path.dirname(header) and os.path.lexists(header) or os.path.exists(header)):
            path = Path(os.path.abspath(header))
            home = around(path.parent, "the given path")
        else:
            path, home = self._search(header, first)
        # The second wheel, and CUDA itself for a header from elsewhere, may lie in another place.
        # Linux has a cuda.h of its own, which has no version.
        candidates = (found for found in self._toolkits([home]) if found.find(_VERSION_FILES[0]))
        cuda = next((found for found in candidates if path.name == _VERSION_FILES[0] or found.version()), None)
        toolkit = cuda or home
        own = home.folders[1:] if home.origin == "the given path" else home.folders
        folders = [*self._includes, *own, *(cuda.folders if cuda else ())]
        if toolkit.find(_VERSION_FILES[1]) and not any((folder / "crt").is_dir() for folder in folders):
            folders += [found.parent for other in self._toolkits(()) if (found := other.find("crt"))][:1]
        folders += [folder / "cccl" for folder in folders if (folder / "cccl").is_dir()]
        return Found(path, toolkit, tuple(dict.fromkeys(folders)))

    def _search(self, name: str, first: Sequence[Toolkit]) -> tuple[Path, Toolkit]:
        sought: list[Path] = []
        for toolkit in () if os.path.isabs(name) else self._toolkits(first):
            if path := toolkit.find(name):
                return path, toolkit
            sought += toolkit.folders
        places = "".join(f"\n  {folder}" for folder in dict.fromkeys([Path.cwd(), *sought])) if sought else ""
        raise InputError(
            f"the header {name} was not found" + (f". Sought in:{places}" if places else ""),
            remedy="Give its path, add its folder with -I, set CUDA_HOME, or install the NVIDIA wheel that holds it. "
            "--cuda RELEASE fetches NVIDIA's headers.",
        )
