"""The bytes of a `static const` record or array, by C's rules for lists in braces."""

import struct
from dataclasses import dataclass
from typing import NamedTuple

from pycparser import c_ast

from .. import ir
from ..diagnostics import Unbindable
from ..ir.layout import shape_of
from .scope import Scope

_LARGEST = 16384  # bytes. It is written out in the package
_FLOAT_CODES = {"float": "<f", "double": "<d"}


class _Part(NamedTuple):
    type: ir.Type
    bit: int  # from the start of the whole
    width: int | None = None


@dataclass(slots=True)
class _Cursor:
    """The member or item that the next value goes to."""

    whole: _Part
    index: int = 0


class _Image:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._evaluator = scope, scope.evaluator
        self._union_members: dict[_Part, int] = {}
        self.bits = self.end = 0

    def size(self, type_: ir.Type) -> int:
        return shape_of(type_, self._scope.items, self._scope.target).size

    def _aggregate(self, part: _Part) -> ir.Array | ir.Record | None:
        found = ir.definition(part.type, self._scope.items) or ir.resolve(part.type, self._scope.items)
        return found if isinstance(found, ir.Array | ir.Record) else None

    def _write(self, part: _Part, number: int) -> None:
        width = part.width or 8 * self.size(part.type)
        if part.bit + width > 8 * _LARGEST:
            raise Unbindable("it is too large")
        self.end, mask = max(self.end, part.bit + width), (1 << width) - 1
        self.bits = self.bits & ~(mask << part.bit) | (number & mask) << part.bit

    def _is_past_end(self, cursor: _Cursor) -> bool:
        whole = self._aggregate(cursor.whole)
        if isinstance(whole, ir.Array):
            return cursor.index >= (whole.length or 0) and (whole.length is not None or cursor.whole.bit > 0)
        return whole is None or cursor.index >= len(whole.fields or ())

    def _part_at(self, cursor: _Cursor) -> _Part:
        whole, start = self._aggregate(cursor.whole), cursor.whole.bit
        if whole is None or cursor.index < 0 or self._is_past_end(cursor):
            raise Unbindable("it has a value that belongs nowhere")
        if isinstance(whole, ir.Array):
            return _Part(whole.element, start + 8 * cursor.index * self.size(whole.element))
        if whole.keyword == "union" and self._union_members.setdefault(cursor.whole, cursor.index) != cursor.index:
            raise Unbindable("it gives values to two members of a union")
        member = (whole.fields or ())[cursor.index]
        return _Part(member.type, start + 8 * member.offset + member.bit, member.width)

    def _advance(self, cursor: _Cursor) -> None:
        whole = self._aggregate(cursor.whole)
        is_union = isinstance(whole, ir.Record) and whole.keyword == "union"
        cursor.index = len(getattr(whole, "fields", ())) if is_union else cursor.index + 1

    def _designated(self, part: _Part, designator: c_ast.Node) -> list[_Cursor]:
        """More than one cursor where the name lies in an anonymous member."""
        whole = self._aggregate(part)
        if isinstance(designator, c_ast.ArrayDesignator):
            return [_Cursor(part, self._evaluator.integer(designator.expr))]
        for index, member in enumerate(getattr(whole, "fields", None) or ()):
            cursor = _Cursor(part, index)
            if member.name == designator.name:
                return [cursor]
            inner = ir.definition(member.type, self._scope.items) if member.anonymous else None
            members = ir.members(inner, self._scope.items) if isinstance(inner, ir.Record) else ()
            if any(entry.name == designator.name for entry, _ in members):
                return [cursor, *self._designated(self._part_at(cursor), designator)]
        raise Unbindable(f"there is no field {designator.name}")

    def _takes_whole(self, part: _Part, node: c_ast.Node) -> bool:
        """If not, its braces were left out, and the value is for its first member."""
        whole = self._aggregate(part)
        if whole is None or isinstance(node, c_ast.InitList):
            return True
        if not isinstance(whole, ir.Array) or self._aggregate(_Part(whole.element, 0)):
            return False
        return isinstance(self._evaluator.evaluate(node).value, str)

    def store(self, part: _Part, node: c_ast.Node) -> None:
        listed = node.exprs if isinstance(node, c_ast.InitList) else None
        if listed is None:
            self._store_value(part, node)
            return
        self._write(part, 0)
        starts_plainly = listed and not isinstance(listed[0], c_ast.NamedInitializer | c_ast.InitList)
        if starts_plainly and self._takes_whole(part, listed[0]):  # a number or a string, in braces
            self._store_value(part, listed[0])
        else:
            self._store_list(part, listed)

    def _store_list(self, whole: _Part, nodes: list[c_ast.Node]) -> None:
        path = [_Cursor(whole)]
        for node in nodes:
            if isinstance(node, c_ast.NamedInitializer):
                path = []
                for designator in node.name:
                    path += self._designated(self._part_at(path[-1]) if path else whole, designator)
                node = node.expr
            while len(path) > 1 and self._is_past_end(path[-1]):
                path.pop()
                self._advance(path[-1])
            while not self._takes_whole(part := self._part_at(path[-1]), node):
                path.append(_Cursor(part))
            self.store(part, node)
            self._advance(path[-1])

    def _store_value(self, part: _Part, node: c_ast.Node) -> None:
        given, whole = self._evaluator.evaluate(node), self._aggregate(part)
        if isinstance(whole, ir.Array) and isinstance(given.value, str) and self.size(whole.element) == 1:
            sized = ir.Array(whole.element, whole.length or len(given.value) + 1)
            self._write(part._replace(type=sized), int.from_bytes(given.value.encode("latin-1"), "little"))
            return
        value, (name, _) = self._evaluator.convert(given, part.type).value, self._evaluator.scalar(part.type)
        if name in _FLOAT_CODES and value is not None:
            value = int.from_bytes(struct.pack(_FLOAT_CODES[name], value), "little")
        if not isinstance(value, int):
            raise Unbindable("a value in it is not a plain number")
        self._write(part, value)


def initial_value(type_: ir.Type, initializer: c_ast.Node, scope: Scope) -> tuple[ir.Type, bytes | str]:
    """The type, with an array's length filled in, and the object. Every platform here is little-endian."""
    image = _Image(scope)
    image.store(_Part(type_, 0), initializer)
    if isinstance(array := ir.resolve(type_, scope.items), ir.Array) and array.length is None:
        type_ = ir.Array(array.element, -(-image.end // (8 * image.size(array.element) or 1)))
    if not 8 * image.size(type_) >= image.end > 0 or image.size(type_) > _LARGEST:
        raise Unbindable("its size is not that of its type")
    data = image.bits.to_bytes(image.size(type_), "little")
    if ir.is_char_array(type_, scope.items) and isinstance(initializer, c_ast.Constant) and data.endswith(b"\0"):
        return ir.Array(ir.Named("char"), len(data)), data.rstrip(b"\0").decode("latin-1")  # as a macro's string is
    return type_, data
