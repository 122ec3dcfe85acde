"""GNU attributes and asm labels. pycparser knows neither, so they are lifted out and tied to tokens."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..diagnostics import Unbindable
from .literals import string_bytes
from .tokens import DEPTH_CHANGE, OPENING, partner

_ASM = frozenset({"asm", "__asm", "__asm__"})
ATTRIBUTE_KEYWORDS = _ASM | {"__attribute__", "__attribute", "__declspec", "__extension__"}
_TAG_KEYWORDS = ("struct", "union", "enum")
_UNDERSTOOD = frozenset({"aligned", "packed", "mode", "deprecated", "asm"})
_HARMLESS = frozenset(
    """access alloc_align alloc_size always_inline annotate artificial availability cdecl cold const
    counted_by designated_init dllexport dllimport enum_extensibility error flag_enum format format_arg
    gcc_struct gnu_inline hot leaf malloc may_alias maybe_unused nodiscard noinline nonnull nonstring noreturn
    nothrow pure returns_nonnull returns_twice sentinel stdcall unavailable unused used visibility
    warn_if_not_aligned warn_unused_result warning weak""".split()  # noqa: SIM905
)
# On a function an unknown attribute is passed over, unless it is known to change how it is called.
_CHANGES_CALLS = frozenset(
    """ms_abi sysv_abi regparm regcall vectorcall fastcall thiscall swiftcall preserve_all preserve_most
    preserve_none pcs aarch64_vector_pcs interrupt overloadable vector_size ext_vector_type mode""".split()  # noqa: SIM905
)


class Attribute(NamedTuple):
    name: str
    arguments: tuple[str, ...] = ()

    @property
    def text(self) -> str:
        """Its string arguments, joined."""
        strings = (token for token in self.arguments if len(token) > 1 and token.endswith('"'))
        return b"".join(map(string_bytes, strings)).decode(errors="replace")


def take_attributes(tokens: Sequence[str], index: int) -> tuple[list[Attribute], int]:
    """The attributes whose syntax starts here, and the index behind it."""
    opening = index if tokens[index] == "[" else index + 1
    if tokens[index] == "__extension__" or opening == len(tokens) or tokens[opening] not in OPENING:
        return [], index + 1
    closing = partner(tokens, opening)
    if tokens[index] in _ASM:
        return [Attribute("asm", tuple(tokens[opening + 1 : closing]))], closing + 1
    brackets = 1 if tokens[index] == "__declspec" else 2
    return list(_split(tokens[opening + brackets : closing + 1 - brackets])), closing + 1


def _split(tokens: Sequence[str]) -> Iterator[Attribute]:
    index = 0
    while index < len(tokens):
        name, following = tokens[index].strip("_"), tokens[index + 1] if index + 1 < len(tokens) else ""
        if following == "(":
            closing = partner(tokens, index + 1)
            yield Attribute(name, tuple(tokens[index + 2 : closing]))
            index = closing
        elif name not in (",", ":") and following != ":":
            yield Attribute(name)
        index += 1


class _Place(NamedTuple):
    """Where a token stands. Declarations and declarators are known by the index of their first token."""

    declaration: int
    declarator: int
    begun: bool  # whether a `*` or `(` of this declarator comes before it


def _places(tokens: Sequence[str]) -> list[_Place]:
    """Groups a statement's tokens into declarations, and those into comma-separated declarators.

    The tokens of a nested body form groups of their own. Parameters count as part of their function.
    """
    places: list[_Place] = []
    outer: list[tuple[_Place, int]] = []
    place, depth = _Place(0, 0, False), 0
    for following, token in enumerate(tokens, 1):
        places.append(place)
        if token == "{":
            outer.append((place, depth))
            place, depth = _Place(following, following, False), 0
        elif token == "}" and outer:
            place, depth = outer.pop()
        elif token == ";":
            place = _Place(following, following, False)
        elif token == "," and not depth:
            place = _Place(place.declaration, following, False)
        else:
            depth += DEPTH_CHANGE.get(token, 0)
            if token in ("*", "(") and not place.begun:
                place = place._replace(begun=True)
    return places


class Anchors:
    """Which token of a statement each attribute belongs to."""

    def __init__(self, tokens: Sequence[str], attributes: Mapping[int, list[Attribute]]) -> None:
        self._tokens = tokens
        self._places: list[_Place] = []
        self._of_types: dict[int, list[Attribute]] = {}
        self._of_declarations: dict[int, list[Attribute]] = {}
        self._of_declarators: dict[int, list[Attribute]] = {}
        for index, found in attributes.items():
            if tokens and (found := [attribute for attribute in found if attribute.name not in _HARMLESS]):
                self._anchor(min(index, len(tokens) - 1), found)

    def of_type(self, index: int) -> list[Attribute]:
        """Those of the struct, union or enum whose keyword, tag or opening brace is at this index."""
        return self._of_types.get(self._keyword(index), []) if self._of_types else []

    def of_declarator(self, index: int) -> list[Attribute]:
        if index >= len(self._places):
            return []
        declaration, declarator, _ = self._places[index]
        return self._of_declarations.get(declaration, []) + self._of_declarators.get(declarator, [])

    def _keyword(self, index: int) -> int:
        return next((at for at in range(index, max(index - 3, -1), -1) if self._tokens[at] in _TAG_KEYWORDS), -1)

    def _anchor(self, index: int, found: list[Attribute]) -> None:
        before = self._tokens[index - 1] if index else ""
        if before in _TAG_KEYWORDS or before == "}":
            keyword = self._keyword(partner(self._tokens, index - 1) if before == "}" else index - 1)
            self._of_types.setdefault(keyword, []).extend(found)
            return
        self._places = self._places or _places(self._tokens)
        declaration, declarator, begun = self._places[index]
        if begun or declarator != declaration or self._tokens[index] in (",", ";", "=", ":", "}"):
            self._of_declarators.setdefault(declarator, []).extend(found)
        else:  # among the specifiers, it counts for every declarator
            self._of_declarations.setdefault(declaration, []).extend(found)


def deprecation(attributes: Iterable[Attribute]) -> str | None:
    for attribute in attributes:
        if attribute.name == "deprecated":
            return attribute.text
    return None


def refuse_unknown(attributes: Iterable[Attribute], *, function: bool = False) -> None:
    for name, _ in attributes:
        if name in _CHANGES_CALLS if function else name not in _UNDERSTOOD:
            effect = "changes how it is called" if function else "could change its layout"
            raise Unbindable(f"the attribute '{name}' {effect}, and is not supported")
