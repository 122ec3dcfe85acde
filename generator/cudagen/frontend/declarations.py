"""Top-level declarations as items, for one platform."""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pycparser import c_ast

from .. import ir
from ..diagnostics import Unbindable
from ..ir.targets import SCALARS, Target
from .aggregates import initial_value
from .attributes import Anchors, Attribute, deprecation, refuse_unknown
from .enumerators import read_enumerators
from .parser import KEYWORDS, Parser
from .preprocess import Statement
from .tokens import CLOSING, OPENING, partner
from .type_reader import TAGGED, TypeReader, has_body


@dataclass(slots=True)
class Parsed:
    statement: Statement
    anchors: Anchors
    nodes: list[c_ast.Node] = field(default_factory=list)
    failure: ir.Unavailable | None = None

    @property
    def only_functions(self) -> bool:
        """If so, it means the same on every platform."""
        functions = (isinstance(node, c_ast.Decl) and isinstance(node.type, c_ast.FuncDecl) for node in self.nodes)
        return "{" not in self.statement.tokens and "[" not in self.statement.tokens and all(functions)


def parse(statement: Statement, parser: Parser) -> Parsed:
    parsed = Parsed(statement, Anchors(statement.tokens, statement.attributes))
    if statement.tokens[0] == "_Static_assert":  # the compiler has checked it
        return parsed
    try:
        parsed.nodes = parser.statement(statement.tokens)
    except Unbindable as error:
        at = _likely_name(statement.tokens)
        parsed.failure = ir.Unavailable(statement.tokens[at], str(error), location=statement.locations[at])
        if "typedef" in statement.tokens:
            parser.add_type_name(parsed.failure.name)
    return parsed


def _likely_name(tokens: Sequence[str]) -> int:
    """Where the declared name stands in a statement that cannot be parsed: last, outside of brackets."""
    index = tokens.index("=") - 1 if "=" in tokens and "{" not in tokens else len(tokens) - 1
    while index > 0:
        token = tokens[index]
        if token.isidentifier() and token not in KEYWORDS:
            break
        opening = partner(tokens, index) if token in CLOSING else index
        around_name = token == ")" and tokens[index + 1] in OPENING and tokens[opening + 1] == "*"
        index = index - 1 if around_name else opening - 1
    return max(index, 0)


def own_typedef_tags(statements: Sequence[Parsed]) -> set[str]:
    """The tags X of `typedef struct X X`, where one name serves for both."""
    typedefs = (node for parsed in statements for node in parsed.nodes if isinstance(node, c_ast.Typedef))
    return {node.name for node in typedefs if (tagged := _tagged_type(node)) and tagged.name == node.name}


def _tagged_type(node: c_ast.Typedef) -> c_ast.Struct | c_ast.Union | c_ast.Enum | None:
    direct = isinstance(node.type, c_ast.TypeDecl) and isinstance(node.type.type, TAGGED)
    return node.type.type if direct and not node.quals else None


class DeclarationReader:
    def __init__(self, target: Target, parser: Parser, tags: set[str]) -> None:
        self.types = TypeReader(target, parser, tags)
        self.scope = self.types.scope
        self.left_out: dict[str, ir.LeftOut] = {}

    def read(self, parsed: Parsed) -> None:
        scope = self.scope
        scope.statement, scope.anchors = parsed.statement, parsed.anchors
        if (failure := parsed.failure) and parsed.statement.has_body:
            self._leave_out(failure, "inline function")
        elif failure:
            scope.add(failure)
        for node in parsed.nodes:
            tagged = _tagged_type(node) if isinstance(node, c_ast.Typedef) else None
            if tagged and not tagged.name and not self._realigned(node):
                self.types.given_names.setdefault(tagged, node.name)
        for node in parsed.nodes:
            if isinstance(node, c_ast.Decl | c_ast.Typedef):
                self._declare(node)

    def _realigned(self, node: c_ast.Node) -> bool:
        """A typedef with its own alignment is a type apart from the record that it names."""
        return any(attribute.name != "deprecated" for attribute in self.scope.attributes(node))

    def _declare(self, node: c_ast.Decl | c_ast.Typedef) -> None:
        scope = self.scope
        self.types.parent = node.name or ""
        try:
            if not node.name:
                self._bare_type(node.type)
            elif isinstance(node, c_ast.Typedef):
                self._typedef(node, scope.attributes(node))
            else:
                self._object(node, scope.attributes(node))
        except (Unbindable, RecursionError) as error:
            reason = str(error) if isinstance(error, Unbindable) else "it is past the limit on nesting"
            name = node.name or scope.statement.tokens[2]  # the first enumerator of `enum {`
            scope.add(ir.Unavailable(name, reason, getattr(error, "needs", ""), location=scope.location(node)))

    def _bare_type(self, node: c_ast.Node) -> None:
        scope = self.scope
        if isinstance(node, c_ast.Enum) and not node.name:
            for member in read_enumerators(node, False, scope)[1]:
                type_, location = scope.evaluator.names[member.name].type, member.location
                scope.add(
                    ir.Constant(member.name, type_, member.value, location=location, deprecated=member.deprecated)
                )
        elif isinstance(node, TAGGED) and (node.name or not has_body(node)):
            self.types.read(node)

    def _typedef(self, node: c_ast.Typedef, attributes: list[Attribute]) -> None:
        scope = self.scope
        type_ = self.types.with_mode(self.types.read(node.type), attributes)
        refuse_unknown(attributes)
        align, deprecated = scope.type_alignment(attributes), deprecation(attributes)
        if node.name in SCALARS:
            if scope.evaluator.scalar(type_)[1] != SCALARS[node.name] and not scope.target.microsoft_layout:
                raise Unbindable("it differs from the standard type of this name")
        elif isinstance(earlier := scope.items.get(node.name), ir.Typedef):  # C allows this, even by way of itself
            if align not in (0, earlier.align):
                raise Unbindable("it is repeated with another alignment")
            if scope.statement.own:
                scope.foreign.discard(node.name)
        elif node.name in scope.items and type_ != ir.Named(node.name):
            pass  # the same, for the name of a record or enum
        elif type_ != ir.Named(node.name):
            scope.add(ir.Typedef(node.name, type_, align, location=scope.location(node), deprecated=deprecated))
        elif align:
            raise Unbindable("a typedef that realigns the tag of its own name is not supported")
        elif deprecated is not None:
            scope.add(replace(scope.items[node.name], deprecated=deprecated))

    def _object(self, node: c_ast.Decl, attributes: list[Attribute]) -> None:
        scope = self.scope
        here = ir.Declaration(node.name, location=scope.location(node))
        if scope.statement.has_body or "inline" in node.funcspec:
            scope.items.pop(node.name, None)
            return self._leave_out(here, "inline function")
        type_ = self.types.read(node.type)
        resolved = ir.resolve(type_, scope.items)
        if node.name in self.left_out or not scope.statement.own:
            return None
        if "static" in node.storage and isinstance(resolved, ir.Signature):
            return self._leave_out(here, "inline function")
        if "static" in node.storage:
            return self._static(node, type_, here)
        if "_Thread_local" in node.storage:
            raise Unbindable("ctypes cannot follow a thread-local variable")
        earlier = scope.items.get(node.name)
        labels = (attribute.text for attribute in attributes if attribute.name == "asm")
        symbol = next(labels, getattr(earlier, "symbol", node.name))
        deprecated = deprecation(attributes)
        if deprecated is None and earlier:
            deprecated = earlier.deprecated
        refuse_unknown(attributes, function=True)
        if not isinstance(resolved, ir.Signature):
            scope.add(ir.Variable(node.name, type_, symbol, location=here.location, deprecated=deprecated))
        elif not (earlier and resolved.variadic and not resolved.parameters):
            location = earlier.location if earlier else here.location
            scope.add(ir.Function(node.name, resolved, symbol, location=location, deprecated=deprecated))
        return None

    def _static(self, node: c_ast.Decl, type_: ir.Type, here: ir.Declaration) -> None:
        evaluator = self.scope.evaluator
        with contextlib.suppress(Unbindable):
            if node.init and "const" in node.quals and self._is_aggregate(type_):
                type_, data = initial_value(type_, node.init, self.scope)
                return self.scope.add(ir.Constant(node.name, type_, data, location=here.location))
            if node.init and "const" in node.quals:
                value = evaluator.convert(evaluator.evaluate(node.init), type_)
                if value.value is not None:
                    evaluator.names[node.name] = value
                    return self.scope.add(ir.Constant(node.name, type_, value.value, location=here.location))
        return self._leave_out(here, "static variable")

    def _is_aggregate(self, type_: ir.Type) -> bool:
        items = self.scope.items
        return isinstance(ir.definition(type_, items) or ir.resolve(type_, items), ir.Record | ir.Array)

    def _leave_out(self, declaration: ir.Declaration, kind: str) -> None:
        if self.scope.statement.own:
            self.left_out[declaration.name] = ir.LeftOut(
                declaration.name, kind, "it has no symbol", declaration.location
            )
