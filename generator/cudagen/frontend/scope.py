"""The state that one platform's pass over the statements shares."""

from collections.abc import Callable, Sequence

from pycparser import c_ast

from .. import ir
from ..diagnostics import InputError, Location, Unbindable
from ..ir.targets import Target
from ..toolchain import limits
from .attributes import Anchors, Attribute
from .constants import Evaluator
from .parser import Parser
from .preprocess import Statement

_LARGEST_ALIGNMENT = 16  # what a bare `aligned` means
_AROUND_A_NAME = (c_ast.Decl, c_ast.Typedef, c_ast.PtrDecl, c_ast.ArrayDecl, c_ast.FuncDecl)


def token_index(node: c_ast.Node) -> int:
    """Where in its statement a node's name stands, or failing that, its body or width."""
    inner = node
    while isinstance(inner, _AROUND_A_NAME):
        inner = inner.type
    coord = inner.coord or getattr(node, "bitsize", node).coord
    return (coord.column or 0) if coord else 0


def _past_limit(what: str, item: ir.Item) -> InputError:
    return InputError(f"past the limit: {what}", item.location, "Refer to an inner record through a pointer.")


class Scope:
    def __init__(self, target: Target, parser: Parser, read_type: Callable[[c_ast.Node], ir.Type]) -> None:
        self.target, self.parser = target, parser
        self.items: dict[str, ir.Item] = {}
        self.foreign: set[str] = set()
        self.evaluator = Evaluator(target, self.items, read_type)
        self.statement = Statement()
        self.anchors = Anchors([], {})
        self._depths: dict[str, int] = {}
        self._members: dict[str, int] = {}

    def add(self, item: ir.Item) -> None:
        if not self.statement.own and item.name not in self.items:
            self.foreign.add(item.name)
        self.items[item.name] = item
        # Types that hold one another can nest without a single nested bracket.
        types = ir.types_of(item)
        self._depths[item.name] = depth = 1 + max(map(self._depth, types), default=0)
        if depth > limits.NESTING_DEPTH:
            raise _past_limit(f"types nest more than {limits.NESTING_DEPTH} deep", item)
        # Records that each hold two of the last stay shallow and small, yet double any walk over their members.
        self._members[item.name] = members = sum(map(self._member_count, types)) or 1
        if members > limits.MEMBERS:
            raise _past_limit(f"a record has more than {limits.MEMBERS:,} members in all", item)

    def _member_count(self, type_: ir.Type) -> int:
        while isinstance(type_, ir.Array):
            type_ = type_.element
        return self._members.get(type_.name, 1) if isinstance(type_, ir.Named) else 1

    def _depth(self, type_: ir.Type) -> int:
        if isinstance(type_, ir.Named):
            return self._depths.get(type_.name, 0)
        if isinstance(type_, ir.Array):
            return 1 + self._depth(type_.element)
        if isinstance(type_, ir.Pointer):
            to_record = isinstance(ir.definition(type_.target, self.items), ir.Record)
            return 1 if to_record else 1 + self._depth(type_.target)
        return 1 + max(map(self._depth, (type_.result, *(entry.type for entry in type_.parameters))))

    def define(self, item: ir.Item) -> None:
        """Replaces a forward declaration: the definition decides the item's place and owner."""
        self.items.pop(item.name, None)
        self.foreign.discard(item.name)
        self.add(item)

    def location(self, node: c_ast.Node) -> Location:
        locations = self.statement.locations
        return locations[min(token_index(node), len(locations) - 1)]

    def attributes(self, declarator: c_ast.Node) -> list[Attribute]:
        return self.anchors.of_declarator(token_index(declarator)) if self.statement.attributes else []

    def type_alignment(self, attributes: Sequence[Attribute]) -> int:
        """On a type, gcc takes the last alignment that is asked for and clang the largest."""
        if len({self.alignment([attribute]) for attribute in attributes} - {0}) > 1:
            raise Unbindable("it is given two alignments, which gcc and clang read differently")
        return self.alignment(attributes)

    def alignment(self, attributes: Sequence[Attribute], specifiers: Sequence[c_ast.Alignas] = ()) -> int:
        """The largest that `aligned` and `_Alignas` ask for, or 0."""
        if not (attributes or specifiers):
            return 0
        asked = [0]
        for name, arguments in attributes:
            if name == "aligned":
                expression = self.parser.expression(arguments or [str(_LARGEST_ALIGNMENT)])
                asked.append(self.evaluator.integer(expression))
        for specifier in specifiers:
            operand = specifier.alignment
            named = isinstance(operand, c_ast.Typename)
            asked.append(self.evaluator.integer(c_ast.UnaryOp("_Alignof", operand) if named else operand))
        return max(asked)
