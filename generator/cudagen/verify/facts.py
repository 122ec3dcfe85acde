"""What can be asked of both a package and the C compiler. No expected value comes from here."""

from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from .. import ir
from ..binding.spelling import Spelling, parameter_names, reachable_fields
from ..ir import c_syntax
from ..support.types.enums import member_names


class Fact(NamedTuple):
    sort: str  # the heading that it is counted under
    label: str
    question: tuple[Any, ...]  # for measure.py
    form: str  # how probe.py evaluates it
    expression: str
    type: ir.Type | None = None  # api.json's. The expression says whether it is the header's


def _form_of(constant: ir.Constant) -> str:
    if isinstance(constant.value, bytes):
        return f"object {len(constant.value)}"
    if isinstance(constant.value, str):
        element = next(ir.names_in(constant.type))
        return f"string {len(constant.value) + 1} {'unsigned char' if element == 'char' else element}"
    return "float" if isinstance(constant.value, float) else "integer"


class Facts:
    def __init__(
        self, spelling: Spelling, items: Mapping[str, ir.Item], *, microsoft: bool, only_in_enums: bool, checked: bool
    ) -> None:
        """`only_in_enums` if enumerators need not be names of the module. `checked` if it has a checked module."""
        self._only_in_enums, self._checked = only_in_enums, checked
        self._spelling, self._items, self._microsoft = spelling, items, microsoft
        # C has no name for an untagged type, so each gets a typedef from an expression that has the type.
        self.typedefs: dict[str, str] = {}
        # An untagged record that C reaches only through a realigned typedef shows that alignment.
        self._realigned = {
            name
            for item in items.values()
            if isinstance(item, ir.Typedef) and item.align
            for name in ir.names_in(item.type)
        }
        for item in items.values():
            if isinstance(item, ir.Record) and item.spelling:
                self._name_members(item, f"(*({item.spelling} *)0)")
            elif isinstance(item, ir.Typedef | ir.Variable):
                self._name(item.type, f"(*({item.name} *)0)" if isinstance(item, ir.Typedef) else item.name)

    def names(self) -> set[str]:
        """Every name that the questions use."""
        records = [item for item in self._items.values() if isinstance(item, ir.Record)]
        fields = {member.name for record in records for member in record.fields or ()}
        tags = {record.spelling.split()[-1] for record in records if record.spelling}
        return {*fields, *tags, *self._items, *self._spelling.enumerators}

    def preamble(self) -> list[str]:
        """A macro may hide a field or a tag of its name, as glibc's `si_pid` does."""
        hidden = sorted(self.names() - self._items.keys() - self._spelling.enumerators.keys())
        return [*(f"#undef {name}" for name in hidden), *self.typedefs.values()]

    def _name_members(self, record: ir.Record, expression: str) -> None:
        for member, _ in ir.members(record, self._items):
            if not member.anonymous and member.width is None:
                self._name(member.type, f"{expression}.{member.name}")

    def _name(self, type_: ir.Type, expression: str) -> None:
        while isinstance(type_, ir.Pointer | ir.Array):
            type_, expression = (type_.target if isinstance(type_, ir.Pointer) else type_.element, f"{expression}[0]")
        item = self._items.get(type_.name) if isinstance(type_, ir.Named) else None
        if isinstance(item, ir.Record | ir.Enum) and not item.spelling and item.name not in self.typedefs:
            self.typedefs[item.name] = f"typedef __typeof__({expression}) {item.name};"
            if isinstance(item, ir.Record):
                self._name_members(item, expression)

    def __iter__(self) -> Iterator[Fact]:
        for item in self._items.values():
            name = self._spelling.name(item.name)
            if isinstance(item, ir.Record | ir.Enum):
                yield from self._tagged(item, name, item.name if item.name in self.typedefs else item.spelling)
            elif isinstance(item, ir.Typedef):
                yield self._type(item.name, ("type_shape", name), item.type, item.name)
            else:
                yield from self._named(item.name, name, item)

    def _type(self, label: str, question: tuple[str, ...], type_: ir.Type, expression: str) -> Fact:
        spelled = c_syntax.declaration(type_, items=self._items, parameter_names=False)
        same = f"__builtin_types_compatible_p(__typeof__({expression}), {spelled})"
        if isinstance(type_, ir.Pointer) and isinstance(type_.target, ir.Signature):
            # gcc makes `__attribute__((const))` a qualifier of the function, which counts behind a pointer.
            same = f"__builtin_types_compatible_p(__typeof__(*(__typeof__({expression}))0), __typeof__(*({spelled})0))"
        return Fact("types", f"type of {label}", question, "unsigned", same, type_)

    def _parameters(self, signature: ir.Signature) -> Iterator[tuple[str, list[int]]]:
        for name, parameter in zip(parameter_names(signature), signature.parameters, strict=True):
            enum = ir.definition(parameter.type, self._items)
            yield name, [member.value for member in enum.enumerators] if isinstance(enum, ir.Enum) else []

    def _named(self, label: str, name: str, item: ir.Item | None) -> Iterator[Fact]:
        """A function, a variable, a value, or a macro for one of them. `item` is None for an enumerator."""
        item = self._items.get(item.target) if isinstance(item, ir.Alias) else item
        if isinstance(item, ir.Function):
            yield Fact("symbols", f"symbol of {label}", ("raw_call", name), "symbol", label)
            yield self._type(label, ("function_shape", name), item.signature, label)
            if self._checked:
                question = ("checked_call", name, list(self._parameters(item.signature)))
                yield Fact("checked calls", f"symbol of the checked {label}", question, "symbol", label)
        elif isinstance(item, ir.Variable):
            yield Fact("symbols", f"symbol of {label}", ("variable_symbol", name), "symbol", label)
            yield self._type(label, ("variable_shape", name), item.type, label)
        elif isinstance(item, ir.Constant) and isinstance(item.value, bytes):
            yield Fact("constants", f"value of {label}", ("object_bytes", name), _form_of(item), label)
            yield Fact("sizes", f"size of {label}", ("size", name), "unsigned", f"sizeof({label})")
        elif isinstance(item, ir.Constant):
            yield Fact("constants", f"value of {label}", ("value", name), _form_of(item), label)
        elif item is None:
            yield Fact(
                "enumerators", f"value of {label}", ("value", name), "int32" if self._microsoft else "integer", label
            )

    def _tagged(self, item: ir.Record | ir.Enum, name: str, spelled: str) -> Iterator[Fact]:
        if spelled and getattr(item, "fields", ()) is not None:
            yield Fact("sizes", f"size of {item.name}", ("size", name), "unsigned", f"sizeof({spelled})")
            if item.spelling or item.name not in self._realigned:
                yield Fact(
                    "alignments", f"alignment of {item.name}", ("alignment", name), "unsigned", f"_Alignof({spelled})"
                )
        if isinstance(item, ir.Record):
            yield from self._fields(item, name, spelled) if spelled else ()
            return
        yield Fact("types", f"type of {item.name}", ("type_shape", name), "unsigned", "1", ir.Named(item.name))
        if spelled and not self._microsoft:
            yield Fact("types", f"sign of {item.name}", ("signed", name), "unsigned", f"({spelled})-1 < 0")
        labels = [self._spelling.name(member.name) for member in item.enumerators]
        for member, label, inside in zip(item.enumerators, labels, member_names(labels), strict=True):
            if member.name not in self._items:
                (fact,) = self._named(member.name, label, None)
                yield fact._replace(question=("member", name, inside)) if self._only_in_enums else fact

    def _fields(self, record: ir.Record, name: str, spelled: str) -> Iterator[Fact]:
        for reachable in reachable_fields(record, self._items):
            field, member = reachable.label, reachable.member
            if member.anonymous:  # C has no name for it
                continue
            label, access = f"{record.name}.{member.name}", f"(({spelled} *)0)->{member.name}"
            if member.width:
                yield Fact(
                    "bit-fields",
                    f"bits of {label}",
                    ("bits", name, field),
                    "bytes",
                    f"{spelled} {{}} = {{{{.{member.name} = -1}}}}",
                )
            else:
                offset = f"__builtin_offsetof({spelled}, {member.name})"
                yield Fact("offsets", f"offset of {label}", ("offset", name, field), "unsigned", offset)
                yield self._type(label, ("field_shape", name, field), member.type, access)
                if getattr(ir.resolve(member.type, self._items), "length", 0) is not None:
                    yield Fact(
                        "sizes", f"size of {label}", ("field_size", name, field), "unsigned", f"sizeof({access})"
                    )
