"""What a header cannot say: libraries, statuses and parameter roles. docs/profiles.md gives the format."""

import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from ..diagnostics import InputError

_BUILT_IN = Path(__file__).parent
# A key's type; [T] for a list of T; {str: T} for a table with free keys; a tuple for a choice.
_NAMES = {"linux": [str], "windows": [str], "companions": [str]}
_ROLE_TABLES = {"roles": {str: (str, [str])}, "attributes": {str: {str: str}}, "options": {str: {str: str}}}
_SCHEMA: dict[Any, Any] = {
    "module": str,
    "title": str,
    "header": str,
    "selected_by": [str],
    "files": [str],
    "requires": [str],
    "defines": [str],
    "prefix": str,
    "since": {"file": str, "pattern": str},
    "library": _NAMES
    | {
        "cuda": {str: _NAMES},
        "same_as": str,
        "system": bool,
        "version_function": str,
        "version_divisor": int,
        "same_major": bool,
        "asks_quietly_from": int,
    },
    "types": {
        "streams": [str],
        "device_pointers": [str],
        "text_fields": [str],
        "binary_fields": [str],
        "argument_fields": [str],
        "defaults": {str: {str: int}},
        "initializers": {str: str},
    },
    "status": {
        "type": str,
        "describe": str,
        "clear": str,
        "capturing": str,
        "sticky": [str],
        "after_fork": [str],
        "as_data": [str],
        "counting": [str],
        "queries": {str: str},
        "logs": {str: str},
    },
    "extras": {str: {"support": str, "needs": [str]}},
    **_ROLE_TABLES,
}
_TYPE_NAMES = {str: "a string", int: "an integer", bool: "true or false"}


@dataclass(frozen=True)
class Profile:
    module: str
    header: str
    path: Path | None = None
    title: str = ""
    selected_by: Sequence[str] = ()
    files: Sequence[str] = ()
    requires: Sequence[str] = ()
    defines: Sequence[str] = ()
    prefix: str = ""
    since: Mapping[str, str] = field(default_factory=dict)
    library: Mapping[str, Any] = field(default_factory=dict)
    types: Mapping[str, Any] = field(default_factory=dict)
    status: Mapping[str, Any] = field(default_factory=dict)
    extras: Mapping[str, Any] = field(default_factory=dict)
    inline_tables: Mapping[str, Any] = field(default_factory=dict)

    @property
    def built_in(self) -> bool:
        return self.path is not None and self.path.parent == _BUILT_IN

    @cached_property
    def tables(self) -> Mapping[str, Any]:
        """Roles, attributes and options. The built-in ones are long, so they are read only when needed."""
        separate = _BUILT_IN / "roles" / f"{self.module}.toml"
        found = _read(separate, _ROLE_TABLES) if self.built_in and separate.is_file() else self.inline_tables
        return {name: found.get(name, {}) for name in _ROLE_TABLES}

    def mistake(self, key: str, problem: str) -> InputError:
        return InputError(f"{self.path}: {key}: {problem}")


def _check(value: Any, schema: Any, key: str) -> None:
    if isinstance(schema, tuple):
        schema = schema[isinstance(value, list)]
    if isinstance(schema, list):
        if not isinstance(value, list):
            raise ValueError(f"{key}: expected a list")
        for entry in value:
            _check(entry, schema[0], key)
    elif isinstance(schema, dict):
        if not isinstance(value, dict):
            raise ValueError(f"{key}: expected a table")
        for name, entry in value.items():
            inner = f"{key}.{name}" if key else name
            if name not in schema and str not in schema:
                raise ValueError(f"{inner}: unknown key; the keys here are {', '.join(schema)}")
            _check(entry, schema.get(name, schema.get(str)), inner)
    elif type(value) is not schema:
        raise ValueError(f"{key}: expected {_TYPE_NAMES[schema]}")


def _read(path: Path, schema: Mapping[Any, Any]) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text(encoding="utf-8-sig"))
        _check(values, schema, "")
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None
    return values


def read_profile(path: Path) -> Profile:
    values = _read(path, _SCHEMA)
    if "header" not in values:
        raise InputError(f"{path}: header: this key is missing")
    tables = {name: values.pop(name) for name in _ROLE_TABLES if name in values}
    values.setdefault("module", path.stem)
    profile = Profile(**values, path=path, inline_tables=tables)
    if (profile.status or tables) and "type" not in profile.status:
        raise profile.mistake("status.type", "this key is missing, and without it there are no checked functions")
    if profile.since and len(profile.since) < len(_SCHEMA["since"]):
        raise profile.mistake("since", "expected both file and pattern")
    if profile.library.get("version_divisor", 1) < 1:
        raise profile.mistake("library.version_divisor", "expected a number above 0")
    for define in profile.defines:
        if not define.partition("=")[0].partition("(")[0].isidentifier():
            raise profile.mistake("defines", f"{define!r} is not NAME or NAME=VALUE")
    for name, extra in profile.extras.items():
        if not (_BUILT_IN.parent / "support" / f"{extra.get('support')}.py").is_file():
            raise profile.mistake(f"extras.{name}.support", "expected one of cudagen's support modules")
    return profile


def _with_library(profile: Profile, profiles: Sequence[Profile]) -> Profile:
    if "same_as" not in profile.library:
        return profile
    module = profile.library["same_as"]
    model = next((other for other in profiles if other.module == module and "same_as" not in other.library), None)
    if model is None:
        raise profile.mistake("library.same_as", f"no profile names a library for the module {module}")
    return replace(profile, library={**model.library, **profile.library})


def load_profiles(own: Sequence[Path] = ()) -> list[Profile]:
    """The user's come first, and so win."""
    profiles = [read_profile(path) for path in (*own, *sorted(_BUILT_IN.glob("*.toml")))]
    return [_with_library(profile, profiles) for profile in profiles]
