"""The files that tell a package how to find its libraries, and report on them."""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from .. import ir
from ..binding.spelling import literal
from ..diagnostics import InputError
from ..passes.unit import Unit
from ..profiles import load_profiles
from ..profiles.tables import ReleaseLibrary
from .environment import render
from .lines import bracketed

_DRIVER = "driver"


def loading_files(releases: Mapping[str, Sequence[Unit]], checked: Collection[str]) -> dict[str, str]:
    """`releases` has the oldest first, and `checked` names the modules that have checked functions."""
    libraries = {literal(release): _libraries(releases[release]) for release in reversed(list(releases))}
    return {
        "_support/known_libraries.py": render("python/libraries.py", releases=libraries),
        "__main__.py": render("python/main.py", lists_devices=_DRIVER in checked),
    }


def _libraries(units: Sequence[Unit]) -> dict[str, list[str]]:
    by_name = {unit.module.name: unit for unit in units}
    if _DRIVER not in by_name:  # streams and events need it, whichever library they were given to
        profile = next(profile for profile in load_profiles() if profile.module == _DRIVER)
        by_name[_DRIVER] = Unit(ir.Module(_DRIVER, profile.header, {}), profile, "", (), {})
    return {
        literal(name): [_line(key, value) for key, value in _arguments(unit).items()] for name, unit in by_name.items()
    }


def _line(key: str, value: object) -> str:
    if isinstance(value, list) and len(value) > 1:
        return bracketed(f'"{key}": ', [literal(name) for name in value], ",", indent=12)
    return f'"{key}": {literal(value)},'


def _arguments(unit: Unit) -> dict[str, Any]:
    module, library = unit.module, unit.profile.library
    major = module.version.partition(".")[0]
    for_release = library.cuda.get(major, ReleaseLibrary())._asdict()
    library = library._replace(**{key: names for key, names in for_release.items() if names is not None})
    arguments: dict[str, Any] = {"variable": f"CUDAGEN_{module.name.upper()}_LIBRARY"}
    for key in ("linux", "windows"):
        if unit.library:
            arguments[key] = [os.path.abspath(unit.library) if os.path.dirname(unit.library) else unit.library]
        else:
            arguments[key] = [_filled(name, key, unit, major) for name in getattr(library, key)]
    for key in ("homes", "dependencies", "companions", "parts"):
        arguments[key] = []
        for name in getattr(library, key):
            try:
                arguments[key].append(_filled(name, key, unit, major))
            except InputError:
                if not unit.profile.built_in:  # only those may name what a header lacks
                    raise
    arguments["cuda"] = module.version
    arguments |= {key: getattr(library, key) for key in ("needs_driver", "needs_folder_on_path")}
    arguments["errno"] = not unit.profile.built_in if library.errno is None else library.errno
    if not unit.library:
        arguments |= {key: getattr(library, key) for key in ("system", "stub_status", "ambiguous_name")}
    if library.version_function:
        arguments["version"] = library.version_function, library.version_divisor
    if major:
        arguments["same_major"] = library.same_major
        arguments["version_starts_cuda"] = int(major) < library.asks_quietly_from
    return {key: value for key, value in arguments.items() if value}


def _filled(name: str, key: str, unit: Unit, major: str) -> str:
    """`{cuda}` is the toolkit's major version, `{release}` its whole one, and `{NAME}` a constant of the header."""
    values = unit.constants | ({"cuda": major, "release": unit.module.version} if major else {})
    try:
        return name.format_map(values)
    except (KeyError, ValueError, IndexError, AttributeError, TypeError) as error:
        unknown = (
            "the CUDA version is not known: cuda.h is not beside this header"
            if error.args in (("cuda",), ("release",))
            else f"cannot fill in {error}"
        )
        raise unit.profile.mistake(f"library.{key}", f"{unknown}. Give the library with --library") from None
