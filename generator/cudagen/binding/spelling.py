"""C's names and values as Python spells them."""

import json
import keyword
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from .. import ir
from ..ir import notation
from ..profiles import Profile

# Besides keywords: what Python gives a meaning in a module, and what our modules and stubs import.
_MODULE_RESERVED = frozenset(
    {"_Table", "_builtins", "_ctypes", "_deprecated", "_enum", "_h", "_module", "_typing"}
    | {f"__{name}__" for name in ("all", "debug", "dict", "dir", "doc", "file", "getattr", "name", "path", "table")}
    | {f"__{name}__" for name in ("builtins", "cached", "class", "loader", "package", "spec")}
)
_RECORD_RESERVED = re.compile(r"_\w*[^_]_|__\w+__|_objects|from_(param|address|buffer|buffer_copy)|in_dll")
_ANY_MAXIMUM = 0x7FFFFFFF  # an enumerator that only fixes the enum's size
_KEYWORDS = frozenset(keyword.kwlist)


def python_name(name: str) -> str:
    return f"{name}_" if name in _KEYWORDS or name in _MODULE_RESERVED else name.replace("$", "_")


def _distinct(pairs: Iterable[tuple[str, str]], taken: Collection[str] = ()) -> list[str]:
    """From (C name, wanted name). A name that needs no change keeps its claim."""
    pairs = list(pairs)
    if not taken and all(name == wanted for name, wanted in pairs):
        return [name for name, _ in pairs]
    used = {wanted for name, wanted in pairs if name == wanted and name not in taken} | set(taken)
    chosen = []
    for name, wanted in pairs:
        while (name != wanted or name in taken) and wanted in used:
            wanted += "_"
        used.add(wanted)
        chosen.append(wanted)
    return chosen


def field_names(record: ir.Record) -> list[str]:
    def wanted(name: str) -> str:
        if name.startswith("__") and name.endswith("__"):
            return f"{name.strip('_')}_"
        return f"{name}_" if name in _KEYWORDS or _RECORD_RESERVED.fullmatch(name) else name.replace("$", "_")

    return _distinct((member.name, wanted(member.name)) for member in record.fields or ())


class ReachableField(NamedTuple):
    label: str
    member: ir.Field
    owner: ir.Record  # the record that declares it
    offset: int  # in the outer record
    through: str = ""  # the outer record's anonymous member that holds it


def reachable_fields(record: ir.Record, items: Mapping[str, ir.Item]) -> Iterator[ReachableField]:
    """The attributes of a record's class: its members, and the named ones inside its anonymous members."""
    for label, member, owner, offset, holders in ir.placed_members(record, items, field_names):
        if not (holders and member.anonymous):
            yield ReachableField(label, member, owner, offset, holders[0].name if holders else "")


def parameter_names(signature: ir.Signature, taken: Collection[str] = ()) -> list[str]:
    """Without leading underscores, which would make them private or positional."""
    names = [entry.name for entry in signature.parameters]
    if all(name[:1].isalpha() and name not in _KEYWORDS and name not in taken and "$" not in name for name in names):
        return names
    bare = (python_name(name.lstrip("_$")) for name in names)
    wanted = (name if name.isidentifier() else f"arg{position}" for position, name in enumerate(bare))
    return _distinct(zip(names, wanted, strict=True), taken)


def literal(value: object) -> str:
    """Python source for plain data. Whatever the text holds, it stays text."""
    match value:
        case str():
            return (
                f'"{value}"'
                if value.isascii() and value.isprintable() and '"' not in value and "\\" not in value
                else ascii(value)
            )
        case bytes():
            return f"b{literal(value.decode('latin-1'))}"
        case float() if not math.isfinite(value):
            return f"{'-' if value < 0 else ''}1e999{' * 0' if math.isnan(value) else ''}"
        case dict():
            return f"{{{', '.join(f'{literal(key)}: {literal(entry)}' for key, entry in value.items())}}}"
        case tuple() | list():
            return f"({', '.join(map(literal, value))}{',' if len(value) == 1 else ''})"
    return repr(value)


def literal_pieces(value: object, width: int) -> list[str]:
    """The same in pieces of at most `width` characters, for a line each inside brackets. Only text is cut."""
    whole = literal(value)
    if len(whole) <= width or not isinstance(value, str | bytes):
        return [whole]
    text = value if isinstance(value, str) else value.decode("latin-1")
    pieces = []
    start = 0
    while start < len(text):
        end = min(start + width, len(text))
        while (excess := len(literal(value[start:end])) - width) > 0:
            end -= max(1, excess // 10)  # an escape has up to 10 characters
        breaks = (at + len(mark) for mark in ("\n", ", ", " ") if (at := text.rfind(mark, start, end)) >= 0)
        end = next(breaks, end) if end < len(text) else end
        pieces.append(literal(value[start:end]))
        start = end
    return pieces


def escaped(line: str) -> str:
    """As it must stand inside a docstring."""
    return json.dumps(line, ensure_ascii=False)[1:-1]


def docstring(text: str, indent: str) -> str:
    lines = [escaped(line.rstrip()) for line in text.strip().splitlines()]
    body = "\n".join(indent + line if line else "" for line in lines).lstrip()
    return f'"""{body}\n{indent}"""' if len(lines) > 1 else f'"""{body}"""'


class Spelling:
    """One module's names, and what the profile says of its types."""

    def __init__(self, module: ir.Module, profile: Profile) -> None:
        self.module, self.profile, self.items = module, profile, module.items
        self.enumerators = module.enumerators()
        names = [*module.items, *(name for name in self.enumerators if name not in module.items)]
        self._names = dict(zip(names, _distinct((name, python_name(name)) for name in names), strict=True))
        self.taken = frozenset(self._names.values())
        self._specs: dict[ir.Type, str] = {}

    def name(self, name: str) -> str:
        return self._names.get(name, name)

    def in_c_names(self, spec: str) -> str:
        renamed = self._renamed
        return re.sub(r"\w+", lambda word: renamed.get(word[0], word[0]), spec) if renamed else spec

    @cached_property
    def _renamed(self) -> dict[str, str]:
        return {python: name for name, python in self._names.items() if python != name}

    def spec(self, type_: ir.Type) -> str:
        if (spec := self._specs.get(type_)) is None:
            spec = self._specs[type_] = notation.write(type_, self.name)
        return spec

    @cached_property
    def handles(self) -> dict[str, str]:
        """For each opaque struct, the name of the pointer to it: its first typedef, or else `<struct>_ptr`."""
        opaque = [name for name, item in self.items.items() if isinstance(item, ir.Record) and item.fields is None]
        handles = dict(zip(opaque, _distinct((("", f"{name}_ptr") for name in opaque), self.taken), strict=True))
        for item in reversed(list(self.items.values())):
            if isinstance(item, ir.Typedef) and isinstance(item.type, ir.Pointer):
                target = ir.definition(item.type.target, self.items)
                if target and target.name in handles:
                    handles[target.name] = self.name(item.name)
        return handles

    @cached_property
    def exported(self) -> frozenset[str]:
        """The module's attributes."""
        hidden = {self.name(name) for name in self.module.unexported if name not in self.items}
        return self.taken.union(self.handles.values()) - hidden

    def handle(self, type_: ir.Type) -> str:
        """The handle class that a type stands for, or ""."""
        resolved = ir.resolve(type_, self.items)
        target = ir.definition(resolved.target, self.items) if isinstance(resolved, ir.Pointer) else None
        return self.handles.get(target.name, "") if target else ""

    def is_stream(self, type_: ir.Type) -> bool:
        return any(self.handles.get(name) == self.handle(type_) for name in self.profile.types.streams)

    def is_device_pointer(self, type_: ir.Type) -> bool:
        while isinstance(type_, ir.Named) and isinstance(item := self.items.get(type_.name), ir.Typedef):
            if type_.name in self.profile.types.device_pointers:
                return True
            type_ = item.type
        return False

    @cached_property
    def public_names(self) -> dict[str, str]:
        """For each renamed function, the name that its documentation uses."""
        aliases = (item for item in self.items.values() if isinstance(item, ir.Alias))
        renames = sorted(
            (item for item in aliases if isinstance(self.items.get(item.target), ir.Function)),
            key=lambda item: -len(item.name),
        )
        return {item.target: item.name for item in renames}

    @cached_property
    def _typedef_names(self) -> dict[str, str]:
        typedefs = (item for item in self.items.values() if isinstance(item, ir.Typedef))
        return {item.type.name: item.name for item in typedefs if isinstance(item.type, ir.Named)}

    def is_flag_set(self, enum: ir.Enum) -> bool:
        """Whether it is an IntFlag. Names decide first, because they last while releases add values."""
        if "flag" in f"{enum.name} {self._typedef_names.get(enum.name, '')}".lower():
            return True
        values = {member.value for member in enum.enumerators} - {0, _ANY_MAXIMUM}
        if not all(value > 0 and value.bit_count() == 1 for value in values):
            return False
        # 1 and 2 alone may be the start of a count, unless 0 says that these are the bits of what is supported.
        is_support = any(not member.value and "unsupported" in member.name.lower() for member in enum.enumerators)
        return len(values) >= (2 if is_support else 3)
