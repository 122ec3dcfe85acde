"""Settings from `[tool.cudagen]` in the user's pyproject.toml."""

import os
import tomllib
from pathlib import Path
from typing import Any

from .diagnostics import InputError

# For each key: the setting, whether it is a list, and the type of its values.
_KEYS: dict[str, tuple[str, bool, type]] = {
    "headers": ("headers", True, str),
    "output": ("output", False, Path),
    "package": ("package", False, str),
    "include": ("includes", True, Path),
    "define": ("defines", True, str),
    "toolkit": ("toolkit", False, Path),
    "profiles": ("profiles", True, Path),
    "library": ("library", False, str),
    "emit": ("emit", True, str),
    "docstrings": ("docstrings", False, bool),
    "skip": ("skip", True, str),
    "allow": ("allow", True, str),
    "used-in": ("used_in", True, Path),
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
        if not isinstance(table, dict):
            raise ValueError("tool.cudagen: expected a table")
        root = Path(os.path.relpath(path.parent))
        return {"output": root / "generated"} | dict(_setting(key, value, root) for key, value in table.items())
    except ValueError as error:
        raise InputError(f"{path}: {error}") from None


def _setting(key: str, value: Any, root: Path) -> tuple[str, Any]:
    if key not in _KEYS:
        raise ValueError(f"tool.cudagen.{key}: unknown key; the keys are {', '.join(_KEYS)}")
    name, is_list, type_ = _KEYS[key]
    values = value if is_list and isinstance(value, list) else [value]
    if not all(isinstance(entry, bool if type_ is bool else str) for entry in values):
        expected = "true or false" if type_ is bool else "a list of strings" if is_list else "a string"
        raise ValueError(f"tool.cudagen.{key}: expected {expected}")
    if type_ is Path:
        values = [root / entry for entry in values]
    elif key == "library":  # a path, or a soname
        values = [os.path.abspath(root / entry) if os.path.dirname(entry) else entry for entry in values]
    elif key == "headers":  # a path, or a name to look up
        values = [os.path.abspath(root / entry) if (root / entry).exists() else entry for entry in values]
    return name, tuple(values) if is_list else values[0]
