"""Settings from `[tool.cudagen]` in the user's pyproject.toml."""

import os
import tomllib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ..diagnostics import InputError
from ..schema import read_table

_Strings = str | Sequence[str]
_SETTING_NAMES = {"include": "includes", "define": "defines", "used-in": "used_in", "toolkit": "toolkits"}
_PATHS = ("output", "include", "toolkit", "profiles", "used-in")
_RELEASES = ("cuda", "toolkits")
_KEYS = {
    "headers": _Strings,
    "output": str,
    "package": str,
    "include": _Strings,
    "define": _Strings,
    "toolkit": _Strings,
    "cuda": _Strings,
    "profiles": _Strings,
    "library": str,
    "emit": _Strings,
    "docstrings": bool,
    "skip": _Strings,
    "allow": _Strings,
    "used-in": _Strings,
}


def read_config() -> dict[str, Any]:
    """From the nearest pyproject.toml. Its paths count from its own folder."""
    candidates = (folder / "pyproject.toml" for folder in (Path.cwd(), *Path.cwd().parents))
    path = next((candidate for candidate in candidates if candidate.is_file()), None)
    if path is None:
        return {}
    try:
        tools = tomllib.loads(path.read_text(encoding="utf-8-sig")).get("tool")
        if not isinstance(tools, dict) or (table := tools.get("cudagen")) is None:
            return {}
        table = read_table(_KEYS, table, "tool.cudagen")
        root = Path(os.path.relpath(path.parent))
        return {"output": root / "generated"} | dict(_setting(key, value, root) for key, value in table.items())
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def with_options(configured: dict[str, Any], options: dict[str, Any]) -> dict[str, Any]:
    """An option replaces its setting. --cuda and --toolkit answer one question, so either replaces both."""
    replaced = _RELEASES if options.keys() & _RELEASES else ()
    return {name: value for name, value in configured.items() if name not in replaced} | options


def _setting(key: str, value: Any, root: Path) -> tuple[str, Any]:
    values = value if isinstance(value, tuple) else [value]
    if key in _PATHS:
        values = [root / entry for entry in values]
    elif key == "library":  # a path, or a soname
        values = [os.path.abspath(root / entry) if os.path.dirname(entry) else entry for entry in values]
    elif key == "headers":  # a path, or a name to look up
        values = [os.path.abspath(root / entry) if (root / entry).exists() else entry for entry in values]
    return _SETTING_NAMES.get(key, key), tuple(values) if _KEYS[key] is _Strings else values[0]
