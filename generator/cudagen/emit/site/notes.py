"""What the pages know of the built-in libraries beyond their headers: the files in profiles/notes."""

import re
import tomllib
from collections.abc import Container, Mapping
from functools import cache
from pathlib import Path
from typing import Any

from ... import profiles

_FOLDER = Path(profiles.__file__).parent / "notes"
_IMPORT = re.compile(r"from cuda_sys\.checked import (\w+)(?: as (\w+))?")


@cache
def table(name: str) -> dict[str, Any]:
    return tomllib.loads((_FOLDER / f"{name}.toml").read_text(encoding="utf-8"))


@cache
def _examples() -> dict[str, Path]:
    return {path.stem: path for path in (_FOLDER / "examples").glob("*.py")}


def whole_example(name: str, package: str, offered: Mapping[str, Container[str]]) -> str:
    """A program that shows the use of this name, or "". A subset, whose modules offer fewer names, may lack it."""
    if name not in _examples():
        return ""
    text = _examples()[name].read_text(encoding="utf-8")
    for module, alias in _IMPORT.findall(text):
        if not all(used in offered.get(module, ()) for used in re.findall(rf"\b{alias or module}\.(\w+)", text)):
            return ""
    return text.replace("cuda_sys", package).rstrip()
