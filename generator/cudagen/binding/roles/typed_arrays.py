"""Arrays and numbers behind pointers, whose element type is known. templates/python/typed_arrays.j2 has the code."""

import re
from functools import cache

from ... import ir
from ...ir.targets import SCALARS
from ...profiles import element_tables
from ...profiles.role_syntax import Role
from ...support.libraries.elements import ELEMENTS
from ..draft import Mistake
from ..formulas import c_function, formula, require_elements, split_keywords
from ..named_values import Absent
from .base import BaseRole
from .described_handles import keep_with

_ANY_NUMBER = "_typing.SupportsFloat"


@cache
def _grouped(text: str) -> str:
    return text if re.fullmatch(r"\w+(\([^()]*\))?", text) else f"({text})"


def _items(count: str) -> str:
    return "one item" if count == "1" else f"{_grouped(count)} items"


class _Typed(BaseRole):
    keywords: tuple[str, ...] = ("type", "device", "kept")
    counts: tuple[int, ...] = (0, 1)  # of the arguments that are no keywords
    arity, collects_uses, for_libraries = (0, 99), True, True
    kept = ""  # the local for what a handle will keep

    def resolve(self, *arguments: str) -> None:
        positional, self.given = split_keywords(arguments, self.keywords)
        if len(positional) not in self.counts:
            raise Mistake(f"'{self.word}' has the wrong number of arguments")
        self.target, self.held = self.data_pointee(), self.name
        self.c_element = self._c_element(self.target)
        self.element = f'"{self.c_element}"' if self.c_element else "None"
        if "type" in self.given:
            self.element = self._named_element(self.given["type"])
        self.use()
        if "kept" in self.given:
            self.kept = keep_with(self, self.given["kept"])
        self.shape(*positional)

    def shape(self, *arguments: str) -> None:
        raise NotImplementedError

    def formula(self, keyword: str, default: str) -> str:
        return formula(self.draft, self.given[keyword]) if keyword in self.given else default

    def _c_element(self, type_: ir.Type) -> str:
        draft, record = self.draft, ir.definition(type_, self.draft.items)
        if isinstance(type_, ir.Named) and (named := element_tables(draft.profile).get("c", {}).get(type_.name)):
            return require_elements(named)
        if draft.pointee(type_):
            return "uint64 int64"
        if scalar := draft.scalar(type_):
            size, signed, floating = SCALARS[scalar]
            return f"{'float' if floating else 'int' if signed else 'uint'}{8 * size}"
        if isinstance(record, ir.Record):
            parts = [self._c_element(member.type) for member in record.fields or ()]
            if parts not in (["float32"] * 2, ["float64"] * 2):
                raise self.refuse("points to a record that is no complex number")
            return f"complex{16 * ELEMENTS[parts[0]].size} {parts[0]}"
        return ""

    def _named_element(self, text: str) -> str:
        """A parameter alone is looked up in the table that bears its enum's name."""
        if parameter := self.draft.find(text):
            if not isinstance(enum := ir.definition(parameter.type, self.draft.items), ir.Enum):
                raise Mistake(f"{text} is not an enum, so say which table has its types: TABLE[{text}]")
            text = f"{enum.name}[{text}]"
        return formula(self.draft, text)

    @property
    def type_in_words(self) -> str:
        if literal := re.fullmatch(r'"(\w+).*"', self.element):
            return "addresses" if self.draft.pointee(self.target) else literal[1]
        named = self.given.get("type", "")
        return f"the type that {named} names" if self.draft.find(named) else "the call's type"


class TypedArray(_Typed):
    keywords = (*_Typed.keywords, "when", "written", "held", "size", "batch", "stride")
    template, function = "operand", "take"
    asked: list[BaseRole] | None = None
    items = ""  # how many it spans, if a framework's usual array needs no other check

    @classmethod
    def writes(cls, entry: Role) -> bool:
        given = split_keywords(entry.arguments, None)[1]
        return given.get("written") != "0" and given.get("when") != "0"

    def describe(self, extent: list[str], extent_text: str) -> None:
        """`extent` is what support/libraries/operands.py takes after `written`."""
        given = self.given
        written = not self.draft.is_const(self.target) and self.writes(self.parameter.entry)
        if "batch" in given:
            extent = [*(extent + ["1", "0"])[:3], self.formula("batch", ""), self.formula("stride", "0")]
            extent_text += f", {given['batch']} times, {given.get('stride', 0)} apart"
        if "size" in given:
            self.element, size = '""', _grouped(self.formula("size", ""))
            extent = [
                text if at % 2 else f"{_grouped(text)} * {size}".removeprefix("1 * ") for at, text in enumerate(extent)
            ]
        self.arguments = [self.element, str(written), *extent]
        if self.function == "take" and not given.keys() & {"device", "kept", "asked"}:
            steps = (
                f"({count} - 1) * {self._distance(step)}"
                for count, step in zip(map(_grouped, extent[1::2]), extent[2::2], strict=True)
            )
            self.items = _grouped(" + ".join([_grouped(extent[0]), *steps]) if extent[1:] else extent[0])
        self.arguments += (f"{key}={self.formula(key, '')}" for key in ("device", "when", "held") if key in given)
        self.arguments += ["optional=True"] if self.optional else []
        side = {"1": "device ", "0": "host "}.get(given.get("device", "1"), "")
        self.stand_in = ("bytearray(1024)",) if side == "host " else ("0", "device memory")
        items = "any type" if self.element == '""' else self.type_in_words
        description = f"a {'writable ' if written else ''}{side}array of {items}{extent_text}, or an address"
        if given.get("when") == "0":
            description = "an array, which is not read, an address or None"
        elif "when" in given:
            description += f"; None will do unless {given['when']}"
        self.takes("_h.Memory | None", description)

    @property
    def item_size(self) -> int | None:
        """None if the arguments say what the type is."""
        literal = re.fullmatch(r'"([\w ]*)"', self.element)
        return ELEMENTS[literal[1]].size if literal else None

    def _distance(self, step: str) -> str:
        """The usual call has no negative integer."""
        plain = (
            other.name
            for other in self.draft.parameters
            if not (other.entry.kind or ir.definition(other.type, self.draft.items))
        )
        return step if step.isdigit() or step in plain else f"abs({step})"

    def unknown_extent(self, contiguous: bool) -> None:
        self.function = "take_strided"
        self.describe(["None"], "")
        self.arguments += ["contiguous=True"] if contiguous else []


class Items(TypedArray):
    names = ("items",)

    def shape(self, *arguments: str) -> None:
        if arguments:
            self.describe([formula(self.draft, arguments[0])], f" with {_items(arguments[0])}")
        else:
            self.unknown_extent(contiguous=True)


class Vector(TypedArray):
    names, counts = ("vector",), (2,)

    def shape(self, *arguments: str) -> None:
        extent = ["1", *(formula(self.draft, text) for text in arguments)]
        self.describe(extent, " with {} items, {} apart".format(*map(_grouped, arguments)))


class Matrix(TypedArray):
    """In column-major order. A fourth argument says when rows and columns change places."""

    names, counts = ("matrix",), (3, 4)

    def shape(self, *arguments: str) -> None:
        rows, columns, leading, *swapped = (formula(self.draft, text) for text in arguments)
        extent_text = " with {} rows and {} columns, {} apart".format(*map(_grouped, arguments))
        if swapped:
            first, second, condition = map(_grouped, (rows, columns, swapped[0]))
            rows, columns = f"{second} if {condition} else {first}", f"{first} if {condition} else {second}"
            extent_text += f" (the other way round if {arguments[3]})"
        self.describe([rows, columns, leading], extent_text)


class Strided(TypedArray):
    names, keywords = ("strided",), TypedArray.keywords[:-3]

    def shape(self, *arguments: str) -> None:
        if arguments:
            self.function = "take_strided"
            self.describe([formula(self.draft, arguments[0])], ", laid out as its plan or descriptor says")
        else:
            self.unknown_extent(contiguous=False)


class Workspace(TypedArray):
    """Of any type. Its length counts what the pointer points to."""

    names, keywords = ("workspace",), ("device", "kept", "when", "held", "asked")

    def shape(self, *arguments: str) -> None:
        self.element, size = '""', ELEMENTS[self.c_element].size
        if asked := self.given.get("asked"):
            if not (function := self.draft.planner.function_named(asked)):
                raise Absent(asked)
            self._inputs = [self.draft.parameter(entry.name) for entry in function.signature.parameters[:-1]]
            self.getter, self.length = c_function(self.draft, function), self.draft.local(f"{self.name}_length")
            length, extent_text = self.length, f" with the size that {asked} gives"
        elif arguments:
            length, extent_text = (
                formula(self.draft, arguments[0]),
                f" with {arguments[0]} {'items' if size > 1 else 'bytes'}",
            )
        else:
            self.unknown_extent(contiguous=True)
            return
        self.describe([f"{size} * {_grouped(length)}" if size > 1 else length], extent_text)

    def review(self) -> None:
        if "asked" in self.given:
            position = self.draft.parameters.index
            late = (entry for entry in self._inputs if position(entry) >= position(self.parameter))
            if not all(entry.role and entry.role.is_number for entry in late):
                raise Mistake(f"{self.given['asked']} takes what comes after {self.parameter.label}")
            self.asked = [entry.role for entry in self._inputs if entry.role]


class Scalar(_Typed):
    """`scalar` is read, `result` is written, and `updated` is both."""

    names, template = ("scalar", "result", "updated"), "coefficient"
    # The formulas for `device` and `type`. Only the first of the scalars that share one has it, and fills its local.
    asks_side = asks_element = ""

    @classmethod
    def writes(cls, entry: Role) -> bool:
        return entry.kind != "scalar"

    def shape(self, *arguments: str) -> None:
        self.length = formula(self.draft, arguments[0]) if arguments else ""
        several = f"[1] * {self.length if self.length.isdigit() else 1}"
        self.stand_in = ("None", "so it is returned") if self.word == "result" else (several if arguments else "1",)
        self.side, self.asks_side = self._shared(self.formula("device", "0"), "side", "on_device")
        is_quick = self.word == "scalar" and not (self.length or self.kept)
        self.quick = self.element.strip('"') if is_quick and self.element in ('"float32"', '"float64"') else ""
        number = "complex" if self.c_element.startswith("complex") else "int" if "int" in self.c_element else "float"
        number = number if self.c_element and "type" not in self.given else "_typing.Any"
        what = f"{arguments[0]} numbers" if arguments else "a number"
        memory = f"an array of {self.type_in_words} on the side where the library expects it"
        if self.word != "scalar":
            self.require_writable()
            returned = f"{self.hints.builtin('list')}[{number}]" if arguments else number
            # None comes back only to those who bring the memory, so nobody is made to test for it.
            annotation = returned if returned == "_typing.Any" else f"{returned} | _typing.Any"
            self.returns(annotation, f"{what}, or None if it was stored in an array")
        self.element, self.asks_element = self._shared(self.element, "element", f"{self.name}_type")
        if self.word == "result":
            self.optional = True
            self.takes("_h.Memory", memory)
            return
        taken = (
            f"{_ANY_NUMBER} | {self.hints.builtin('complex')}" if number in ("complex", "_typing.Any") else _ANY_NUMBER
        )
        self.takes(f"{f'_typing.Sequence[{taken}]' if arguments else taken} | _h.Memory", f"{what}, or {memory}")

    def _shared(self, code: str, attribute: str, local: str) -> tuple[str, str]:
        """What stands for the code, and the code itself if this scalar is the one to run it."""
        if re.fullmatch(r'\w+|"[\w ]*"', code):
            return code, ""
        for other in self.draft.roles():
            if isinstance(other, Scalar) and getattr(other, f"asks_{attribute}") == code:
                return getattr(other, attribute), ""
        return self.draft.local(local), code
