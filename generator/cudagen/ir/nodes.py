"""What the headers declare. Frozen, free of Python spelling, and linked by name.

Fields with `compare=False` serve only the run that read the headers. They are left out of api.json.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar, dataclass_transform

from ..diagnostics import NOWHERE, Location

_Class = TypeVar("_Class", bound=type)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def node(cls: _Class) -> _Class:
    """Only mypy holds it frozen. One that guards itself takes three times as long to make."""
    return dataclass(slots=True, unsafe_hash=True)(cls)  # type: ignore[return-value]


@node
class Named:
    """A scalar of `targets.SCALARS`, `void`, or an item of the module."""

    name: str
    const: bool = False


@node
class Pointer:
    target: "Type"
    const: bool = False


@node
class Array:
    element: "Type"
    length: int | None


@node
class Parameter:
    name: str
    type: "Type"


@node
class Signature:
    result: "Type"
    parameters: tuple[Parameter, ...]
    variadic: bool = False


Type = Named | Pointer | Array | Signature
VOID = Named("void")


class Doc(NamedTuple):
    """Comment text without its delimiters, and the id of the topic that it stands in."""

    leading: str = ""
    trailing: str = ""
    topic: str = ""

    @property
    def text(self) -> str:
        return "\n\n".join(filter(None, (self.leading, self.trailing)))


@node
class Declaration:
    name: str
    location: Location = field(default=NOWHERE, compare=False, kw_only=True)
    doc: Doc = field(default=Doc(), compare=False, kw_only=True)
    # The header's message, which may be empty. None if not deprecated.
    deprecated: str | None = field(default=None, kw_only=True)


@node
class Field(Declaration):
    """A member at a byte `offset`. A bit-field has a `width` and starts `bit` bits further on."""

    type: Type
    offset: int
    bit: int = 0
    width: int | None = None
    anonymous: bool = False


@node
class Enumerator(Declaration):
    value: int


@node
class Record(Declaration):
    """A struct or union; opaque if `fields` is None. `spelling` names it in C, if anything does."""

    keyword: str
    spelling: str
    fields: tuple[Field, ...] | None = None
    size: int = 0
    align: int = 0
    parent: str = ""
    demanded: int = field(default=1, compare=False)  # see layout.Shape
    unnamed_bits: bool = field(default=False, compare=False)  # here or in a member


@node
class Enum(Declaration):
    spelling: str
    storage: str
    enumerators: tuple[Enumerator, ...]
    parent: str = ""


@node
class Typedef(Declaration):
    type: Type
    align: int = 0  # only where an attribute overrides the type's own


@node
class Function(Declaration):
    signature: Signature
    symbol: str
    since: str = ""  # the first release that has the symbol, where known


@node
class Variable(Declaration):
    type: Type
    symbol: str


@node
class Constant(Declaration):
    """A number, an address, a string, or a record's or an array's bytes. A `char` is one character of a string."""

    type: Type
    value: int | float | str | bytes


@node
class Alias(Declaration):
    """A macro that stands for another item or for an enumerator."""

    target: str


@node
class Unavailable(Declaration):
    """A declaration without an exact binding, for its own reason or because it `needs` one."""

    reason: str
    needs: str = ""


Item = Record | Enum | Typedef | Function | Variable | Constant | Alias | Unavailable


class LeftOut(NamedTuple):
    name: str
    kind: str  # "inline function", "macro", "skipped", ...
    reason: str
    location: Location


class Topic(NamedTuple):
    id: str
    title: str
    text: str


@node
class Module:
    name: str
    header: str
    # In the header's order, as on Linux x86-64.
    items: Mapping[str, Item]
    # For each other platform, the items that differ there.
    variants: Mapping[str, Mapping[str, Item]] = field(default_factory=dict)
    version: str = ""
    # Items that another module of the package defines, and that module's name.
    shared: Mapping[str, str] = field(default_factory=dict)
    # Items that come from other libraries' headers, kept only because something needs them.
    foreign: frozenset[str] = field(default=frozenset(), compare=False)
    # Enumerators that a subset has only inside their enum, and not as names of the module.
    unexported: frozenset[str] = field(default=frozenset(), compare=False)
    left_out: tuple[LeftOut, ...] = field(default=(), compare=False)
    topics: tuple[Topic, ...] = field(default=(), compare=False)

    def items_on(self, platform: str) -> Mapping[str, Item]:
        return {**self.items, **self.variants.get(platform, {})}

    def enumerators(self) -> dict[str, tuple[Enum, Enumerator]]:
        enums = (item for item in self.items.values() if isinstance(item, Enum))
        return {member.name: (enum, member) for enum in enums for member in enum.enumerators}
