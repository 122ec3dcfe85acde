"""CUDA's headers, for compiling with NVRTC."""

from __future__ import annotations

import os

from ..errors import UnavailableError
from .loader import Library
from .search import (
    FIRST_SHARED_WHEEL_FOLDER,
    environment_roots,
    folders_of,
    is_of_another_major,
    listing,
    roots_around,
    toolkit_roots,
)

_VERSION_FILE, _VERSION_MACRO = "cuda_runtime_api.h", b"CUDART_VERSION"
# A file of each part that has a wheel of its own: the compiler's headers, and CCCL.
_OTHER_PARTS = ("crt/host_defines.h", "cuda/std/type_traits")


def header_folders(nvrtc: Library) -> list[str]:
    """The folders of the headers that match this NVRTC: of its own release, or else of its major version."""
    wanted = nvrtc.version() or nvrtc.cuda
    major = int(wanted.partition(".")[0] or 0)
    beside = roots_around(folders_of(os.path.abspath(nvrtc.path)), major)
    roots = list(dict.fromkeys([*beside, *environment_roots(), *toolkit_roots(major), "/usr"]))
    releases = {folder: _release_in(folder) for root in roots for folder in _folders_in(root)}
    usable = [folder for folder, release in releases.items() if release.startswith(f"{major}.")]
    if not usable:
        raise UnavailableError(_none_found(nvrtc.path, wanted, releases))
    main = next((folder for folder in usable if releases[folder] == wanted), usable[0])

    # The other parts never come from an installation that has another release's runtime headers.
    roots = [*roots_around([os.path.dirname(main)], major), *roots]
    partners = [main, os.path.join(main, "cccl")]
    for root in roots:
        if not is_of_another_major(root, major):
            for folder in _folders_in(root):
                if _release_in(folder) in ("", releases[main]):
                    partners += [folder, os.path.join(folder, "cccl")]
    folders = [main]
    for part in _OTHER_PARTS:
        folders += [folder for folder in partners if os.path.isfile(os.path.join(folder, part))][:1]
    return list(dict.fromkeys(folders))


def _folders_in(root: str) -> list[str]:
    """Conda and the toolkit keep their headers below targets/."""
    targets = os.path.join(root, "targets")
    folders = (root, *(os.path.join(targets, name) for name in listing(targets)))
    return list(filter(os.path.isdir, (os.path.join(folder, "include") for folder in folders)))


def _release_in(folder: str) -> str:
    """Such as "12.9". "" if the runtime's headers are not here."""
    try:
        with open(os.path.join(folder, _VERSION_FILE), "rb") as header:
            for line in header:
                words = line.split()
                if words[:2] == [b"#define", _VERSION_MACRO]:
                    major, rest = divmod(int(words[2]), 1000)
                    return f"{major}.{rest // 10}"
    except (OSError, ValueError, IndexError):
        pass
    return ""


def _none_found(path: str, wanted: str, releases: dict[str, str]) -> str:
    major = int(wanted.partition(".")[0] or 0)
    if major >= FIRST_SHARED_WHEEL_FOLDER:
        runtime, others = "nvidia-cuda-runtime", "nvidia-cuda-crt nvidia-cuda-cccl"
    else:
        runtime, others = f"nvidia-cuda-runtime-cu{major}", f"nvidia-cuda-nvcc-cu{major} nvidia-cuda-cccl-cu{major}"
    passed_over = "".join(f"\n  {folder} is of CUDA {release}" for folder, release in releases.items() if release)
    return (
        f"no headers of CUDA {major} were found for {path}. Get them with `pip install '{runtime}=={wanted}.*' "
        f"{others}` or `conda install cuda-cudart-dev cuda-crt cuda-cccl`, or set CUDA_HOME to a toolkit.{passed_over}"
    )
