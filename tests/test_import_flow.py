"""A folder imports only from those before it in the flow of data, and a library only where it belongs."""

import ast
import sys
from collections import Counter
from importlib.util import resolve_name

import pytest

from helpers import ROOT

SOURCE = ROOT / "generator"
GENERATOR_FLOW = [
    *("support", "diagnostics", "phrases", "schema", "settings"),
    *("ir", "toolchain", "frontend", "profiles", "passes", "binding", "emit", "diff", "verify", "cli", "__main__"),
]
SUPPORT_FLOW = ["errors", "tracing", "known_libraries", "loading", "memory", "types", "calls", "libraries", "owning"]
HOMES = {"pycparser": "frontend", "jinja2": "emit", "click": "cli"}


def imports():
    """Each module's name with each name that it imports, also inside functions."""
    for path in SOURCE.rglob("*.py"):
        parts = path.relative_to(SOURCE).with_suffix("").parts
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                yield from ((".".join(parts), alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom):
                origin = resolve_name("." * node.level + (node.module or ""), ".".join(parts[:-1]))
                yield from ((".".join(parts), f"{origin}.{alias.name}") for alias in node.names)


@pytest.mark.parametrize(("top", "flow"), [("cudagen.", GENERATOR_FLOW), ("cudagen.support.", SUPPORT_FLOW)])
def test_imports_flow_one_way(top, flow):
    folder = SOURCE / top.replace(".", "/")
    assert {path.stem for path in folder.iterdir()} - {"__init__", "__pycache__", "py"} == set(flow)

    def place(name):
        part = name.removeprefix(top).partition(".")[0]
        return flow.index(part) if part in flow else -1

    inside = [pair for pair in imports() if all(name.startswith(top) for name in pair)]
    assert len(inside) > 30
    assert [(module, name) for module, name in inside if place(name) > place(module)] == []


def test_each_library_has_one_home():
    found = {(name.partition(".")[0], module.split(".")[1]) for module, name in imports()}
    assert {(library, folder) for library, folder in found if library in HOMES} == set(HOMES.items())


def test_the_support_code_needs_only_the_standard_library():
    needed = {name for module, name in imports() if module.startswith("cudagen.support.")}
    outside = {name.partition(".")[0] for name in needed if not name.startswith("cudagen.support.")}
    assert "ctypes" in outside and outside <= sys.stdlib_module_names


def test_no_two_modules_share_a_name():
    names = Counter(path.stem for path in SOURCE.rglob("*.py") if not path.stem.startswith("__"))
    assert [name for name, count in names.items() if count > 1] == []
