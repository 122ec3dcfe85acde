"""The names that a user's Python source mentions.

It does not follow imports: a module can be passed around, re-exported or star-imported, and a name kept
in vain costs less than one that is missing.
"""

import ast
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from .api_json import FILE_NAME
from .diagnostics import InputError, Location
from .output import MANIFEST

_NOT_SOURCE = ("__pycache__", "node_modules", "site-packages")


def _python_files(path: Path) -> Iterator[Path]:
    """Generated packages, virtual environments and hidden folders are passed over."""
    if not path.is_dir():
        yield path
    elif not ((path / FILE_NAME).exists() and (path / MANIFEST).exists() or (path / "pyvenv.cfg").exists()):
        for entry in sorted(path.iterdir()):
            is_folder = entry.is_dir() and not entry.is_symlink() and entry.name not in _NOT_SOURCE
            if not entry.name.startswith(".") and (is_folder or (entry.suffix in (".py", ".pyi") and entry.is_file())):
                yield from _python_files(entry)


def _mentions(tree: ast.AST) -> Iterator[tuple[str, int]]:
    for node in ast.walk(tree):
        match node:
            case ast.Attribute():
                yield node.attr, node.end_lineno or node.lineno
            case ast.Name():
                yield node.id, node.lineno
            case ast.alias():
                yield node.name, node.lineno
            case ast.Constant(str(text)) if text.replace(".", "_").isidentifier():  # getattr, or an annotation
                yield from ((part, node.lineno) for part in text.split("."))


def names_used_in(paths: Sequence[Path]) -> dict[str, list[Location]]:
    places: dict[str, set[Location]] = defaultdict(set)
    for path in paths:
        if not path.exists():
            raise InputError(f"--used-in {path}: there is no such file or folder")
        files = list(_python_files(path))
        if not files:
            raise InputError(f"--used-in {path}: there is no Python source here")
        for file in files:
            try:
                with warnings.catch_warnings(action="ignore"):
                    tree = ast.parse(file.read_bytes())
            except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
                location = Location(str(file), getattr(error, "lineno", None) or 1)
                raise InputError(f"cannot read this as Python: {getattr(error, 'msg', error)}", location) from None
            for name, line in _mentions(tree):
                places[name].add(Location(str(file), line))
    return {name: sorted(found) for name, found in places.items()}
