"""Fetches a release's headers from NVIDIA's wheels, through pip, into a cache."""

import os
import re
import subprocess
import sys
import tempfile
import zipfile
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from pathlib import Path, PurePosixPath

from ..diagnostics import InputError, Say

# The wheel that says which version of each part belongs to a release.
_INDEX = "cuda-toolkit"
_PIN = re.compile(r"^Requires-Dist: *(nvidia-[\w-]+)[^;]*?[=>]=([\d.]*\d)", re.MULTILINE)
_CRT = "cuda-crt"  # before CUDA 13, nvcc's wheel had these headers
_ALWAYS = ("cuda-runtime", _CRT, "cuda-cccl")
_PARTS = {
    "nvrtc.h": ("cuda-nvrtc",),
    "nvJitLink.h": ("nvjitlink",),
    "nvFatbin.h": ("nvfatbin",),
    "nvvm.h": ("nvvm",),
    "nvml.h": ("nvml-dev",),
    "cublas*.h": ("cublas",),
    "cufft*.h": ("cufft",),
    "cufile.h": ("cufile",),
    "curand*.h": ("curand",),
    "cusparse*.h": ("cusparse",),
    "cusolver*.h": ("cusolver", "cublas", "cusparse"),
    "cupti*.h": ("cuda-cupti",),
    "cuda*[pP]rofiler*.h": ("cuda-profiler-api",),
    "npp*.h": ("npp",),
    "nvjpeg.h": ("nvjpeg",),
    "cudnn*.h": ("cudnn",),
    "nccl.h": ("nccl",),
}
_ONCE_IN_NVCC = (_CRT, "nvvm")
_RELEASED_APART = ("cudnn", "nccl")
# The same wheels on every host, so that the output is the same.
_PLATFORMS = ("manylinux1", "manylinux2010", "manylinux2014", *(f"manylinux_2_{minor}" for minor in range(5, 40)))


def cache_folder() -> Path:
    if chosen := os.environ.get("CUDAGEN_CACHE"):
        return Path(chosen).absolute()
    usual = os.environ.get("LOCALAPPDATA" if sys.platform == "win32" else "XDG_CACHE_HOME")
    return Path(usual or Path.home() / ".cache", "cudagen")


def fetch(release: str, headers: Iterable[str], say: Say) -> Path:
    """A folder for --toolkit. What the cache has is never fetched again."""
    folder = cache_folder() / release
    pins = _pins(release, folder, say)
    parts = (
        part for header in headers for name, parts in _PARTS.items() if fnmatchcase(header, name) for part in parts
    )
    for part in dict.fromkeys((*_ALWAYS, *parts)):
        name, requirement = _wheel_of(part, release, pins)
        if not (done := folder / f"{name}.fetched").exists():
            for member, contents in _download(requirement, release, say):
                if "include" in member.parts:
                    _write(folder / member, contents)
            _write(done, requirement.encode())
    return folder


def _pins(release: str, folder: Path, say: Say) -> dict[str, str]:
    if not (path := folder / f"{_INDEX}.txt").exists():
        members = _download(f"{_INDEX}=={release}.*", release, say)
        _write(path, b"".join(contents for member, contents in members if member.name == "METADATA"))
    return dict(_PIN.findall(path.read_text(encoding="utf-8", errors="replace")))


def _wheel_of(part: str, release: str, pins: dict[str, str]) -> tuple[str, str]:
    """Its name, and what to ask pip for."""
    suffix = f"-cu{release.partition('.')[0]}"
    if part in _RELEASED_APART:
        return f"nvidia-{part}{suffix}", f"nvidia-{part}{suffix}"
    names = [f"nvidia-{part}", f"nvidia-{part}{suffix}"]
    if part in _ONCE_IN_NVCC:
        names.append(f"nvidia-cuda-nvcc{suffix}")
    if not (name := next(filter(pins.__contains__, names), None)):
        raise InputError(f"--cuda {release}: this release has no wheel nvidia-{part}", remedy="Name a later one.")
    return name, f"{name}=={pins[name]}.*"


def _download(requirement: str, release: str, say: Say) -> Iterator[tuple[PurePosixPath, bytes]]:
    """The wheel's headers and its METADATA. On a terminal, pip shows its progress."""
    say(f"Fetching {requirement}")
    with tempfile.TemporaryDirectory() as scratch:
        command = [sys.executable, "-m", "pip", "download", "--no-deps", "--only-binary=:all:", "--no-input"]
        command += ["--disable-pip-version-check", *(f"--platform={name}_x86_64" for name in _PLATFORMS)]
        shown = sys.stderr if sys.stderr.isatty() else subprocess.DEVNULL
        done = subprocess.run([*command, "--dest", scratch, requirement], stdout=shown, stderr=subprocess.PIPE)
        if done.returncode:
            lines = done.stderr.decode(errors="replace").strip().splitlines()
            complaints = [line for line in lines if line.startswith("ERROR")] or lines[-1:]
            raise InputError(
                "\n  ".join([f"--cuda {release}: pip could not fetch {requirement}", *complaints]),
                remedy="Check the release's number and pip's index, or name a toolkit with --toolkit DIR.",
            )
        try:
            with zipfile.ZipFile(next(Path(scratch).glob("*.whl"))) as wheel:
                for name in wheel.namelist():
                    if re.fullmatch(r"nvidia(/\w[\w.+-]*)*/include(/\w[\w.+-]*)+|[^/]+\.dist-info/METADATA", name):
                        yield PurePosixPath(name), wheel.read(name)
        except zipfile.BadZipFile as error:
            raise InputError(f"--cuda {release}: the wheel of {requirement} is damaged: {error}") from None


def _write(path: Path, contents: bytes) -> None:
    """Whole or not at all, for a run that is killed and for one that reads meanwhile."""
    path.parent.mkdir(parents=True, exist_ok=True)
    (partial := path.with_name(f".{path.name}.{os.getpid()}")).write_bytes(contents)
    partial.replace(path)
