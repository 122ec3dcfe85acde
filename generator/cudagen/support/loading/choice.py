"""Chooses among a package's CUDA releases, for all its libraries together."""

from __future__ import annotations

import os

from ..errors import UnavailableError

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .loader import Library

# Each release's libraries by module. The newest release comes first.
Releases = dict[str, dict[str, "Library"]]
VARIABLE = "CUDAGEN_CUDA"


def release_named(wanted: object, releases: Releases) -> str:
    """A major version stands for its release. "" if the package has none such."""
    return next((release for release in releases if str(wanted).strip() in (release, release.partition(".")[0])), "")


def choose(releases: Releases) -> tuple[str, str]:
    """The release, and why."""
    if wanted := os.environ.get(VARIABLE):
        if not (release := release_named(wanted, releases)):
            raise UnavailableError(f"{VARIABLE} is {wanted!r}, but this package is for CUDA {' or '.join(releases)}")
        return release, f"{VARIABLE} asks for it"
    telling = {release: _telling(release, releases) for release in releases}
    for release, libraries in telling.items():
        for library in libraries:
            if library.override and library.is_own_file(library.override):
                return release, f"{library.override} is named, and belongs to it"
    present = {
        release: [library.names[0] for library in telling[release] if library.is_in_process()] for release in releases
    }
    if not any(present.values()):
        return _best_installed(releases)
    # There may be several: PyTorch for CUDA 13 also loads the wheels of CUDA 12, where those are installed.
    release, _ = _best_installed({release: releases[release] for release in releases if present[release]})
    return release, f"this process already had {', '.join(present[release])}"


def _telling(release: str, releases: Releases) -> list[Library]:
    """The libraries whose file names no other release has."""
    others = [libraries for other, libraries in releases.items() if other != release]
    return [
        library
        for module, library in releases[release].items()
        if library.names and all(set(library.names).isdisjoint(libraries[module].names) for libraries in others)
    ]


def _best_installed(releases: Releases) -> tuple[str, str]:
    if len(releases) == 1:
        return next(iter(releases)), ""
    try:
        driver = next(iter(releases.values()))["driver"].version()
    except UnavailableError:
        driver = ""
    # A driver runs every release of its own major version.
    too_new = [release for release in releases if driver and _major(release) > _major(driver)]
    missing: dict[str, list[str]] = {}
    for release in [release for release in releases if release not in too_new] or releases:
        libraries = (library for library in releases[release].values() if library.names and not library.system)
        missing[release] = [library.names[0] for library in libraries if not library.is_installed()]
        if not missing[release]:
            break
    best = min(missing, key=lambda release: len(missing[release]))
    reasons = ["it is the nearest to complete" if missing[best] else "it is the newest that is installed"]
    reasons += [f"{release} lacks {', '.join(names)}" for release, names in missing.items() if names]
    if too_new:
        reasons.append(f"the driver, of CUDA {driver}, cannot run {' or '.join(too_new)}")
    else:
        reasons.append(f"the driver, of CUDA {driver}, can run it" if driver else "no driver was found")
    return best, "; ".join(reasons)


def _major(release: str) -> int:
    return int(release.partition(".")[0])
