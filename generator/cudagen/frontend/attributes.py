"""GNU attributes and asm labels. pycparser knows neither, so they are lifted out and tied to words."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from ..diagnostics import Unbindable
from .literals import string_bytes
from .tokens import CLOSING, OPENING, partner

_ASM = frozenset({"asm", "__asm", "__asm__"})
ATTRIBUTE_WORDS = _ASM | {"__attribute__", "__attribute", "__declspec", "__extension__"}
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
        strings = (word for word in self.arguments if len(word) > 1 and word.endswith('"'))
        return b"".join(map(string_bytes, strings)).decode(errors="replace")


def take_attributes(words: Sequence[str], index: int) -> tuple[list[Attribute], int]:
    """The attributes whose syntax starts here, and the index behind it."""
    opening = index if words[index] == "[" else index + 1
    if words[index] == "__extension__" or opening == len(words) or words[opening] not in OPENING:
        return [], index + 1
    closing = partner(words, opening)
    if words[index] in _ASM:
        return [Attribute("asm", tuple(words[opening + 1 : closing]))], closing + 1
    brackets = 1 if words[index] == "__declspec" else 2
    return list(_split(words[opening + brackets : closing + 1 - brackets])), closing + 1


def _split(words: Sequence[str]) -> Iterator[Attribute]:
    index = 0
    while index < len(words):
        name, following = words[index].strip("_"), words[index + 1] if index + 1 < len(words) else ""
        if following == "(":
            closing = partner(words, index + 1)
            yield Attribute(name, tuple(words[index + 2 : closing]))
            index = closing
        elif name not in (",", ":") and following != ":":
            yield Attribute(name)
        index += 1


class _Place(NamedTuple):
    """Where a word stands. Declarations and declarators are known by the index of their first word."""

    declaration: int
    declarator: int
    begun: bool  # whether a `*` or `(` of this declarator comes before it


def _places(words: Sequence[str]) -> list[_Place]:
    """Groups a statement's words into declarations, and those into comma-separated declarators.

    The words of a nested body form groups of their own. Parameters count as part of their function.
    """
    places: list[_Place] = []
    outer: list[tuple[_Place, int]] = []
    place, depth = _Place(0, 0, False), 0
    for following, word in enumerate(words, 1):
        places.append(place)
        if word == "{":
            outer.append((place, depth))
            place, depth = _Place(following, following, False), 0
        elif word == "}" and outer:
            place, depth = outer.pop()
        elif word == ";":
            place = _Place(following, following, False)
        elif word == "," and not depth:
            place = _Place(place.declaration, following, False)
        else:
            depth += (word in OPENING) - (word in CLOSING)
            if word in ("*", "(") and not place.begun:
                place = place._replace(begun=True)
    return places


class Anchors:
    """Which word of a statement each attribute belongs to."""

    def __init__(self, words: Sequence[str], attributes: Mapping[int, list[Attribute]]) -> None:
        self._words = words
        self._places: list[_Place] = []
        self._of_types: dict[int, list[Attribute]] = {}
        self._of_declarations: dict[int, list[Attribute]] = {}
        self._of_declarators: dict[int, list[Attribute]] = {}
        for index, found in attributes.items():
            if words and (found := [attribute for attribute in found if attribute.name not in _HARMLESS]):
                self._anchor(min(index, len(words) - 1), found)

    def of_type(self, index: int) -> list[Attribute]:
        """Those of the struct, union or enum whose keyword, tag or opening brace is at this index."""
        return self._of_types.get(self._keyword(index), []) if self._of_types else []

    def of_declarator(self, index: int) -> list[Attribute]:
        if index >= len(self._places):
            return []
        declaration, declarator, _ = self._places[index]
        return self._of_declarations.get(declaration, []) + self._of_declarators.get(declarator, [])

    def _keyword(self, index: int) -> int:
        return next((at for at in range(index, max(index - 3, -1), -1) if self._words[at] in _TAG_KEYWORDS), -1)

    def _anchor(self, index: int, found: list[Attribute]) -> None:
        before = self._words[index - 1] if index else ""
        if before in _TAG_KEYWORDS or before == "}":
            keyword = self._keyword(partner(self._words, index - 1) if before == "}" else index - 1)
            self._of_types.setdefault(keyword, []).extend(found)
            return
        self._places = self._places or _places(self._words)
        declaration, declarator, begun = self._places[index]
        if begun or declarator != declaration or self._words[index] in (",", ";", "=", ":", "}"):
            self._of_declarators.setdefault(declarator, []).extend(found)
        else:  # among the specifiers, it counts for every declarator
            self._of_declarations.setdefault(declaration, []).extend(found)


def deprecation(attributes: Iterable[Attribute]) -> str | None:
    return next((attribute.text for attribute in attributes if attribute.name == "deprecated"), None)


def refuse_unknown(attributes: Iterable[Attribute], *, function: bool = False) -> None:
    for name, _ in attributes:
        if name in _CHANGES_CALLS if function else name not in _UNDERSTOOD:
            effect = "changes how it is called" if function else "could change its layout"
            raise Unbindable(f"the attribute '{name}' {effect}, and is not supported")
