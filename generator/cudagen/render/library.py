"""The arguments that tell a generated module how to find its library."""

import os
from typing import Any

from ..pipeline import Unit


def library_arguments(unit: Unit) -> dict[str, Any]:
    module, declared = unit.module, unit.profile.library
    major = module.version.partition(".")[0]
    settings = {**declared, **declared.get("cuda", {}).get(major, {})}
    if unit.library:
        location = os.path.abspath(unit.library) if os.path.dirname(unit.library) else unit.library
        settings |= {"linux": [location], "windows": [location], "system": False}
    arguments: dict[str, Any] = {"variable": f"CUDAGEN_{module.name.upper()}_LIBRARY"}
    for key in ("linux", "windows", "companions"):
        given = unit.library and key != "companions"
        arguments[key] = settings[key] if given else [_filled(name, key, unit, major) for name in settings.get(key, ())]
    arguments |= {"cuda": module.version, "system": settings.get("system")}
    if "version_function" in settings:
        arguments["version"] = settings["version_function"], settings.get("version_divisor", 1)
    arguments["same_major"] = bool(major) and settings.get("same_major")
    arguments = {key: value for key, value in arguments.items() if value}
    if major and int(major) < settings.get("asks_quietly_from", 0):
        arguments["asks_quietly"] = False
    return arguments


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
