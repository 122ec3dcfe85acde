"""A package gets each of four folders of the support code as one module."""

import ast
import builtins
import importlib
from collections import defaultdict

import pytest

from helpers import GENERATED, ROOT, import_from

SUPPORT = ROOT / "generator/cudagen/support"
each_folder = pytest.mark.parametrize("folder", ["loading", "memory", "types", "calls"])


def modules_in(folder):
    names = sorted(path.stem for path in (SUPPORT / folder).glob("[a-z]*.py"))
    return [importlib.import_module(f"cudagen.support.{folder}.{name}") for name in names]


def definitions(path):
    """Each statement but the imports and the docstring, with imports inside it cut down to their names."""
    statements = ast.parse(path.read_text()).body[1:]
    for node in (inner for statement in statements for inner in ast.walk(statement)):
        if isinstance(node, ast.ImportFrom):
            node.level = 0
    kept = (ast.dump(node) for node in statements if not isinstance(node, (ast.Import, ast.ImportFrom)))
    return [text for text in kept if "TYPE_CHECKING" not in text]


@each_folder
def test_a_name_means_one_thing_in_a_folder(folder):
    meanings = defaultdict(set)
    for module in modules_in(folder):
        for name, value in vars(module).items():
            if not name.startswith("__"):
                meanings[name].add(id(value))
    assert len(meanings) > 40
    assert [name for name, values in meanings.items() if len(values) > 1 or hasattr(builtins, name)] == []


@each_folder
def test_nothing_is_lost_or_changed(folder):
    parts = [text for path in (SUPPORT / folder).glob("[a-z]*.py") for text in definitions(path)]
    assert sorted(definitions(GENERATED / f"_support/{folder}.py")) == sorted(parts)
    joined = import_from(GENERATED.parent, f"cuda_sys._support.{folder}")
    assert {name for module in modules_in(folder) for name in vars(module)} <= vars(joined).keys()
