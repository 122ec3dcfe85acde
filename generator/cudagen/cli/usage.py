"""The names that a user's Python source mentions.

It does not follow imports: a module can be passed around, re-exported or star-imported, and a name kept
in vain costs less than one that is missing.
"""

import ast
import re
import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from ..diagnostics import InputError, Location
from .output import written_in

_NOT_SOURCE = ("__pycache__", "node_modules", "site-packages")
# A name for getattr, or an annotation in quotes. Prose has words with only a space between them.
_CODE = re.compile(r"(?!.*\w \w)[\w.\[\],| ]+")


def _python_files(path: Path, generated: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """Generated files, virtual environments and hidden folders are passed over."""
    if not path.is_dir():
        yield path
    elif not ((path / "pyvenv.cfg").exists() or (path / "conda-meta").exists()):
        generated |= {path / name for name in written_in(path)}
        for entry in sorted(set(path.iterdir()) - generated):
            is_folder = entry.is_dir() and not entry.is_symlink() and entry.name not in _NOT_SOURCE
            if not entry.name.startswith(".") and (is_folder or (entry.suffix in (".py", ".pyi") and entry.is_file())):
                yield from _python_files(entry, generated)


def _mentions(tree: ast.AST) -> Iterator[tuple[str, int]]:
    for node in ast.walk(tree):
        match node:
            case ast.Attribute():
                yield node.attr, node.end_lineno or node.lineno
            case ast.Name():
                yield node.id, node.lineno
            case ast.keyword(arg=str(name)):
                yield name, node.lineno
            case ast.alias(name=text) | ast.ImportFrom(module=str(text)):
                yield from ((part, node.lineno) for part in text.split("."))
            case ast.Constant(str(text)) if _CODE.fullmatch(text):
                yield from ((part, node.lineno) for part in re.findall(r"\w+", text))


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
