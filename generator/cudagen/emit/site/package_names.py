"""The package's own names, and the names in annotations, as the package's stub declares and describes them."""

import ast
import re
from collections.abc import Iterator, Sequence
from functools import cache
from inspect import cleandoc
from pathlib import Path
from typing import NamedTuple

from ... import support
from ..environment import TEMPLATES
from ..lines import bracketed

FOLDER = "package-names"  # no module can have this name
WIDTH = 76  # of code on a page
_HINTS = "_Hints"
_QUALIFIER = re.compile(rf"\b(?:{_HINTS}|abc|typing_extensions)\.|\b_(?=[A-Z])")


class OwnName(NamedTuple):
    name: str
    kind: str  # function, class, constant, or annotation, which only the stubs have
    declaration: str
    doc: str
    members: Sequence["OwnName"] = ()

    @property
    def path(self) -> str:
        return f"{FOLDER}/{self.kind}.{self.name}.html"


def _shown(node: ast.AST) -> str:
    return _QUALIFIER.sub("", ast.unparse(node))


def _signature(function: ast.FunctionDef, name: str) -> str:
    parameters = [""]
    for piece in _shown(function.args).split(", "):
        is_open = parameters[-1].count("[") > parameters[-1].count("]")
        parameters[-1:] = [f"{parameters[-1]}, {piece}"] if is_open else [parameters[-1], piece]
    shown = (parameter for parameter in parameters if parameter not in ("", "self", "cls", "/"))
    listed = [parameter.replace("=", " = ", 1) for parameter in shown]
    return bracketed(name, listed, f" → {_shown(function.returns)}" if function.returns else "", width=WIDTH)


def _imported(statement: ast.ImportFrom) -> Iterator[OwnName]:
    """What the stub hands on from the support code."""
    _, *parts = (statement.module or "").split(".")
    wanted = {alias.name for alias in statement.names if alias.asname == alias.name}
    if parts and wanted:
        source = Path(support.__file__).parent.joinpath(*parts).with_suffix(".py")
        yield from (found for found in _declared(ast.parse(source.read_bytes()).body) if found.name in wanted)


def _class(node: ast.ClassDef, siblings: Sequence[ast.stmt]) -> OwnName:
    """A private base has no page, so its members are shown here. The constructor stands under the class's head."""
    bases = [ast.unparse(base) for base in node.bases]
    private = [
        base for base in siblings if isinstance(base, ast.ClassDef) and base.name in bases and base.name[0] == "_"
    ]
    members = _merged(_declared([statement for owner in (*private, node) for statement in owner.body]))
    shown = "" if private else ", ".join(map(_shown, node.bases))
    lines = [f"class {node.name}({shown})" if shown else f"class {node.name}"]
    for own in members:
        if own.name in ("__init__", "__new__"):
            lines.append(own.declaration.replace(own.name, node.name, 1).rpartition(" → ")[0])
    return OwnName(node.name, "class", "\n".join(lines), ast.get_docstring(node) or "", members)


def _declared(body: Sequence[ast.stmt]) -> Iterator[OwnName]:
    for statement, following in zip(body, [*body[1:], ast.Pass()], strict=True):
        doc = ""
        if isinstance(following, ast.Expr) and isinstance(following.value, ast.Constant):
            doc = cleandoc(str(following.value.value))
        match statement:
            case ast.FunctionDef(name=name, decorator_list=[ast.Name("property")], returns=ast.expr() as returns):
                yield OwnName(name, "constant", f"{name}: {_shown(returns)}", ast.get_docstring(statement) or "")
            case ast.FunctionDef(name=name):
                yield OwnName(name, "function", _signature(statement, name), ast.get_docstring(statement) or "")
            case ast.ClassDef():
                yield _class(statement, body)
            case ast.AnnAssign(target=ast.Name(name), annotation=ast.Name("TypeAlias"), value=ast.expr() as value):
                yield OwnName(name, "constant", f"{name} = {_shown(value)}", doc)
            case ast.AnnAssign(target=ast.Name(name)):
                yield OwnName(name, "constant", f"{name}: {_shown(statement.annotation)}", doc)
            case ast.Assign(targets=[ast.Name(name)]):
                yield OwnName(name, "constant", f"{name} = {_shown(statement.value)}", doc)
            case ast.ImportFrom(level=1):
                yield from _imported(statement)


def _merged(names: Iterator[OwnName]) -> list[OwnName]:
    """Overloads are one name."""
    found: dict[str, OwnName] = {}
    for own in names:
        if first := found.get(own.name):
            own = first._replace(declaration=f"{first.declaration}\n{own.declaration}", doc=first.doc or own.doc)
        found[own.name] = own
    return list(found.values())


@cache
def _stub() -> dict[str, OwnName]:
    module = ast.parse((TEMPLATES / "static/package/__init__.pyi").read_bytes())
    return {own.name: own for own in _merged(_declared(module.body))}


def public_names() -> list[OwnName]:
    return [own for name, own in _stub().items() if not name.startswith("_")]


def public_href(name: str) -> str:
    return f"../{_stub()[name].path}"


@cache
def annotation_names() -> dict[str, OwnName]:
    """The members of `_Hints`, less its decorators and the protocols that only type an extra."""
    types = (own for own in _stub()[_HINTS].members if own.kind != "function" and not _call_of(own))
    return {own.name: own._replace(kind="annotation") for own in types}


def _call_of(protocol: OwnName) -> OwnName | None:
    calls = [own.name for own in protocol.members] == ["__call__"] and protocol.declaration.endswith("(Protocol)")
    return protocol.members[0] if calls else None


def extra_name(name: str) -> OwnName | None:
    """A function that a profile adds to its checked module. The stub types `an_extra` as the protocol `AnExtra`."""
    protocol = next((own for own in _stub()[_HINTS].members if own.name == name.title().replace("_", "")), None)
    if not (protocol and (call := _call_of(protocol))):
        return None
    returned = _stub().get(f"_{call.declaration.rpartition('→ ')[2]}")
    declaration = call.declaration.replace("__call__", name)
    return OwnName(name, "function", declaration, protocol.doc or call.doc, returned.members if returned else ())
