"""What can be asked of both a package and the C compiler. No expected value comes from here."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from .. import ir
from ..binding.spelling import Spelling, reachable_fields
from ..support.types.open_enum import member_names


class Fact(NamedTuple):
    sort: str  # the heading that it is counted under
    label: str
    question: tuple[str, ...]  # for measure.py
    form: str  # how probe.py evaluates it
    expression: str


class Facts:
    def __init__(self, spelling: Spelling, items: Mapping[str, ir.Item], microsoft: bool, only_in_enums: bool) -> None:
        """`only_in_enums` if enumerators need not be names of the module."""
        self._only_in_enums = only_in_enums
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

    def preamble(self) -> list[str]:
        """A macro may hide a field or a tag of its name, as glibc's `si_pid` does."""
        records = [item for item in self._items.values() if isinstance(item, ir.Record)]
        fields = {member.name for record in records for member in record.fields or ()}
        fields |= {record.spelling.split()[-1] for record in records if record.spelling}
        hidden = sorted(fields - self._items.keys() - self._spelling.enumerators.keys())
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
                yield from self._tagged(item, name, item.spelling or item.name * (item.name in self.typedefs))
            elif isinstance(item, ir.Typedef):
                yield Fact("types", f"type of {item.name}", ("notation", name), "type", item.name)
            else:
                yield from self._named(item.name, name, item)

    def _named(self, label: str, name: str, item: ir.Item | None) -> Iterator[Fact]:
        """A function, a variable, a value, or a macro for one of them. `item` is None for an enumerator."""
        is_alias = isinstance(item, ir.Alias)
        item = self._items.get(item.target) if isinstance(item, ir.Alias) else item
        if isinstance(item, ir.Function | ir.Variable):
            yield Fact("symbols", f"symbol of {label}", ("symbol", name), "symbol", label)
            if not is_alias:
                yield Fact("types", f"type of {label}", ("notation", name), "type", f"__typeof__({label})")
        elif item is None or isinstance(item, ir.Constant):
            value = item.value if item else 0
            form = (
                f"string {len(value) + 1}"
                if isinstance(value, str)
                else "float"
                if isinstance(value, float)
                else "integer"
            )
            yield Fact(
                "constants" if item else "enumerators",
                f"value of {label}",
                ("value", name),
                "int32" if self._microsoft and not item else form,
                label,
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
        if spelled and not self._microsoft:
            yield Fact("types", f"sign of {item.name}", ("signed", name), "unsigned", f"({spelled})-1 < 0")
        labels = [self._spelling.name(member.name) for member in item.enumerators]
        for member, label, inside in zip(item.enumerators, labels, member_names(labels), strict=True):
            if member.name not in self._items:
                (fact,) = self._named(member.name, label, None)
                yield fact._replace(question=("member", name, inside)) if self._only_in_enums else fact

    def _fields(self, record: ir.Record, name: str, spelled: str) -> Iterator[Fact]:
        for field, member, owner, _, _ in reachable_fields(record, self._items):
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
                yield Fact(
                    "types",
                    f"type of {label}",
                    ("notation", self._spelling.name(owner.name), field),
                    "type",
                    f"__typeof__({access})",
                )
                if getattr(ir.resolve(member.type, self._items), "length", 0) is not None:
                    yield Fact(
                        "sizes", f"size of {label}", ("field_size", name, field), "unsigned", f"sizeof({access})"
                    )
