"""A package gets most of the support code as one module."""

import ast
import builtins
import importlib
from collections import defaultdict

from helpers import GENERATED, ROOT, import_from

SUPPORT = ROOT / "generator/cudagen/support"
FOLDERS = ("loading", "memory", "types", "calls")
PARTS = [*(path for folder in FOLDERS for path in (SUPPORT / folder).glob("[a-z]*.py")), SUPPORT / "owning.py"]


def names_in(path):
    module = ".".join(path.relative_to(SUPPORT).with_suffix("").parts)
    return vars(importlib.import_module(f"cudagen.support.{module}"))


def definitions(path):
    """Each statement but the imports and the docstring, with imports inside it cut down to their names."""
    statements = ast.parse(path.read_text()).body[1:]
    for node in (inner for statement in statements for inner in ast.walk(statement)):
        if isinstance(node, ast.ImportFrom):
            node.level = 0
    kept = (ast.dump(node) for node in statements if not isinstance(node, (ast.Import, ast.ImportFrom)))
    return [text for text in kept if "TYPE_CHECKING" not in text]


def test_a_name_means_one_thing():
    meanings = defaultdict(set)
    for path in PARTS:
        for name, value in names_in(path).items():
            if not name.startswith("__"):
                meanings[name].add(id(value))
    assert len(meanings) > 300
    assert [name for name, values in meanings.items() if len(values) > 1 or hasattr(builtins, name)] == []


def test_nothing_is_lost_or_changed():
    assert sorted(definitions(GENERATED / "_support/core.py")) == sorted(
        text for path in PARTS for text in definitions(path)
    )
    joined = import_from(GENERATED.parent, "cuda_sys._support.core")
    assert {name for path in PARTS for name in names_in(path)} <= vars(joined).keys()
