"""Types from pycparser's nodes, and the records and enums that they define on the way."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import NamedTuple, TypeAlias

from pycparser import c_ast

from .. import ir
from ..diagnostics import Location, Unbindable
from ..ir.layout import Member, Rules, lay_out, member_shape
from ..ir.targets import SCALARS, Target
from .attributes import Attribute, deprecation, refuse_unknown
from .enumerators import read_enumerators
from .parser import Parser
from .scope import Scope, token_index

# Types whose definitions in the host's C library say nothing about other platforms.
VA_LISTS = ("va_list", "__builtin_va_list", "__gnuc_va_list")
OPAQUE_STANDARD = ("FILE",)
BUILTIN_TYPES = (*(name for name in SCALARS if name.endswith("_t")), *VA_LISTS, *OPAQUE_STANDARD)
TAGGED = (c_ast.Struct, c_ast.Union, c_ast.Enum)
Tagged: TypeAlias = c_ast.Struct | c_ast.Union | c_ast.Enum
_MODE_BITS = {"QI": 8, "byte": 8, "HI": 16, "SI": 32, "DI": 64, "word": 64, "pointer": 64}
_LARGEST_RECORD = 1 << 40


class _Declared(NamedTuple):
    """A member before it has its place."""

    name: str
    type: ir.Type
    anonymous: bool
    location: Location
    deprecated: str | None
    layout: Member


@cache
def _scalar_name(tokens: tuple[str, ...]) -> str:
    if len(tokens) == 1 and tokens[0] not in ("signed", "unsigned", "__int128", "_Complex"):
        return tokens[0]
    rest = sorted((token for token in tokens if token not in ("signed", "unsigned", "int")), reverse=True)
    name = " ".join(rest) or "int"
    if "unsigned" in tokens:
        name = f"unsigned {name}"
    elif "signed" in tokens and "char" in tokens:
        name = f"signed {name}"
    if name not in SCALARS:
        raise Unbindable(f"ctypes has no type for '{' '.join(tokens)}'")
    return name


def keyword_of(node: Tagged) -> str:
    return type(node).__name__.lower()


def has_body(node: Tagged) -> bool:
    return (node.values if isinstance(node, c_ast.Enum) else node.decls) is not None


class TypeReader:
    def __init__(self, target: Target, parser: Parser, own_typedef_tags: set[str]) -> None:
        self.scope = Scope(target, parser, self.read)
        self._own_typedef_tags = own_typedef_tags
        self._nested_counts: Counter[str] = Counter()
        # Several declarators share one node, which is defined once. Untagged nodes can be named ahead.
        self._defined: dict[Tagged, str] = {}
        self._parameters: dict[c_ast.Node, ir.Parameter] = {}  # prototypes share most of their nodes
        self.given_names: dict[Tagged, str] = {}
        self.parent = ""
        self._inside_record = False

    def read(self, node: c_ast.Node) -> ir.Type:
        match node:
            case c_ast.TypeDecl():
                if "_Atomic" in node.quals:
                    raise Unbindable("ctypes has no atomic types")
                return ir.Named(self._specifier(node.type), "const" in node.quals)
            case c_ast.PtrDecl():
                return ir.Pointer(self.read(node.type), "const" in node.quals)
            case c_ast.ArrayDecl():
                array = ir.Array(self.read(node.type), node.dim and self.scope.evaluator.integer(node.dim))
                if (array.length or 0) < 0:
                    raise Unbindable("an array's length is negative")
                return array
            case c_ast.FuncDecl():
                return self._signature(node)
            case c_ast.Typename():
                return self.read(node.type)
        return ir.Named(self._specifier(node))

    def with_mode(self, type_: ir.Type, attributes: Sequence[Attribute]) -> ir.Type:
        for name, arguments in attributes:
            if name == "mode":
                bits = _MODE_BITS.get("".join(arguments).strip("_"))
                scalar = self.scope.evaluator.scalar(type_)[1]
                if bits is None or scalar.floating or ir.definition(type_, self.scope.items):
                    raise Unbindable(f"mode({''.join(arguments)}) is not supported on this type")
                type_ = ir.Named(f"{'' if scalar.signed else 'u'}int{bits}_t")
        return type_

    def tag_name(self, node: Tagged) -> str:
        tag: str = node.name
        collides = tag in self.scope.parser.ordinary_names and tag not in self._own_typedef_tags
        name = f"{keyword_of(node)}_{tag}" if collides else tag
        while collides and name in self.scope.parser.ordinary_names:
            name += "_"
        return name

    def _specifier(self, node: c_ast.Node) -> str:
        if isinstance(node, TAGGED):
            if node not in self._defined:
                self._defined[node] = self._tagged(node)
            return self._defined[node]
        if not isinstance(node, c_ast.IdentifierType):
            raise Unbindable("its type is not supported")
        name = _scalar_name(tuple(node.names))
        if name in OPAQUE_STANDARD and name not in self.scope.items:
            self.scope.items[name] = ir.Record(name, "struct", name)
            self.scope.foreign.add(name)
        return VA_LISTS[0] if name in VA_LISTS else name

    def _signature(self, node: c_ast.FuncDecl) -> ir.Signature:
        result = self.read(node.type)
        if node.args is None:  # no prototype: any arguments
            return ir.Signature(result, (), variadic=True)
        declared = [entry for entry in node.args.params if not isinstance(entry, c_ast.EllipsisParam)]
        parameters = tuple(self._parameters.get(entry) or self._parameter(entry) for entry in declared)
        if len(parameters) == 1 and ir.resolve(parameters[0].type, self.scope.items) == ir.VOID:
            parameters = ()
        return ir.Signature(result, parameters, len(declared) < len(node.args.params))

    def _parameter(self, node: c_ast.Node) -> ir.Parameter:
        return self._parameters.setdefault(node, ir.Parameter(node.name or "", self._parameter_type(node)))

    def _parameter_type(self, node: c_ast.Node) -> ir.Type:
        if isinstance(node, c_ast.ID):
            raise Unbindable(f"the type of the parameter {node.name} is not known")
        assert isinstance(node, c_ast.Decl | c_ast.Typename)
        if isinstance(node.type, c_ast.ArrayDecl):  # its length need not be a constant
            return ir.Pointer(self.read(node.type.type))
        type_ = self.read(node.type)
        match ir.resolve(type_, self.scope.items):
            case ir.Array(ir.Named(name)) if isinstance(type_, ir.Named) and type_.const:
                return ir.Pointer(ir.Named(name, const=True))
            case ir.Array(element):
                return ir.Pointer(element)
            case ir.Signature():
                return ir.Pointer(type_)
        return type_

    def _tagged(self, node: Tagged) -> str:
        scope, keyword = self.scope, keyword_of(node)
        if node.name:
            name, spelling = self.tag_name(node), f"{keyword} {node.name}"
        elif node in self.given_names:
            name = spelling = self.given_names[node]
        else:
            self._nested_counts[self.parent] += 1
            name, spelling = f"{self.parent}__bindgen_ty_{self._nested_counts[self.parent]}", ""
        location = scope.location(node)
        if name not in scope.items:
            unknown = ir.Unavailable(name, "the enum is never defined", location=location)
            scope.add(unknown if keyword == "enum" else ir.Record(name, keyword, spelling, location=location))
        if not has_body(node):
            return name
        outer = self.parent, self._inside_record
        parent = self.parent if self._inside_record else ""
        self.parent, self._inside_record = name, True
        try:
            attributes = scope.anchors.of_type(token_index(node))
            item = self._body(node, name, spelling, attributes)
            scope.define(replace(item, parent=parent, location=location, deprecated=deprecation(attributes)))
        except Unbindable as error:
            scope.define(ir.Unavailable(name, str(error), error.needs, location=location))
        finally:
            self.parent, self._inside_record = outer
        return name

    def _body(self, node: Tagged, name: str, spelling: str, attributes: list[Attribute]) -> ir.Record | ir.Enum:
        scope = self.scope
        refuse_unknown(attributes)
        packed = any(attribute.name == "packed" for attribute in attributes)
        aligned = scope.type_alignment(attributes)
        if isinstance(node, c_ast.Enum):
            if aligned or any(attribute.name == "mode" for attribute in attributes):
                raise Unbindable("an alignment or mode on an enum is not supported")
            return ir.Enum(name, spelling, *read_enumerators(node, packed, scope))
        if scope.statement.pack is None:
            raise Unbindable("#pragma pack changes inside it, which gcc and clang read differently")
        read = [found for entry in node.decls if (found := self._member(entry, packed))]
        rules = Rules(isinstance(node, c_ast.Union), aligned, scope.statement.pack)
        shape, positions = lay_out([found.layout for found in read], rules, scope.target)
        if shape.size > _LARGEST_RECORD:
            raise Unbindable("it is past the limit on size")
        fields: list[ir.Field] = []
        anonymous = 0
        for (label, type_, is_anonymous, location, deprecated, member), position in zip(read, positions, strict=True):
            if is_anonymous:
                anonymous += 1
                label = f"__bindgen_anon_{anonymous}"
            if label:
                place = position // 8, position % 8, member.width
                fields.append(ir.Field(label, type_, *place, is_anonymous, location=location, deprecated=deprecated))
        inner = (scope.items.get(part) for member in fields for part in ir.names_in(member.type))
        unnamed_bits = len(fields) < len(read) or any(getattr(item, "unnamed_bits", False) for item in inner)
        return ir.Record(
            name, keyword_of(node), spelling, tuple(fields), shape.size, shape.align, "", shape.demanded, unnamed_bits
        )

    def _member(self, node: c_ast.Node, packed: bool) -> _Declared | None:
        scope = self.scope
        if not isinstance(node, c_ast.Decl):
            return None
        attributes = scope.attributes(node)
        refuse_unknown(attributes)
        type_ = self.with_mode(self.read(node.type), attributes)
        anonymous = isinstance(node.type, c_ast.Struct | c_ast.Union) and not node.type.name
        if not (node.name or node.bitsize or anonymous):
            return None  # declares a type, and no member
        width = node.bitsize and scope.evaluator.integer(node.bitsize)
        shape = member_shape(type_, scope.items, scope.target)
        if width is not None and (width > 8 * shape.size or shape.align != shape.size):
            raise Unbindable(f"the type of the bit-field {node.name} is too narrow, or realigned")
        packed = packed or any(attribute.name == "packed" for attribute in attributes)
        member = Member(shape, width, bool(node.name or anonymous), packed, scope.alignment(attributes, node.align))
        return _Declared(node.name or "", type_, anonymous, scope.location(node), deprecation(attributes), member)
