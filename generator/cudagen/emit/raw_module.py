"""The raw module: the table that support/types/table.py reads."""

import textwrap
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import NamedTuple

from .. import ir
from ..binding.field_uses import use_of
from ..binding.roles import ROLES
from ..binding.spelling import Spelling, field_names, literal, literal_pieces, parameter_names
from ..diagnostics import Unbindable
from ..ir import by_value
from ..ir.targets import OTHERS, PRIMARY, Target
from ..profiles.role_syntax import roles_of
from .by_release import grouped
from .environment import render
from .lines import WIDTH, folded

_ENTRY_WIDTH = WIDTH - 12  # for a line of an entry: those of a platform's variants lie deepest
_INDENT = "    "
_DEEPEST = 3 * _INDENT

Entry = tuple[str, ...]  # its lines


def _entry(name: str, *values: object) -> Entry:
    line = f'"{name}": ({", ".join(map(literal, values))}),'
    if len(line) <= _ENTRY_WIDTH + 4:
        return (line,)
    lines = (line for value in values for line in _value_lines(value))
    return (f'"{name}": (', *lines, "),")


def _value_lines(value: object) -> list[str]:
    if isinstance(value, dict):
        return [line.removeprefix(_DEEPEST) for line in folded(f"{_DEEPEST}{_INDENT}{literal(value)},").split("\n")]
    *first, last = literal_pieces(value, _ENTRY_WIDTH - 1)
    return [_INDENT + line for line in (*first, f"{last},")]


def _entry_with_rows(name: str, *values: object, rows: Iterable[str], options: object = None) -> Entry:
    """The rows are one text, which loads in a third less time than tuples. They hold only names and numbers."""
    lines = [f'"{name}": ({", ".join(map(literal, values))}, """']
    for row in rows:
        *first, last = (
            textwrap.wrap(row, _ENTRY_WIDTH - 2, break_long_words=False) if len(row) > _ENTRY_WIDTH else [row]
        )
        lines += [*(f"{_INDENT}{part} \\" for part in first), _INDENT + last]
    if not options:
        return (*lines, '"""),')
    return (*lines, '""",', *_value_lines(options), "),")


class _Entries:
    """One platform's entries."""

    def __init__(
        self, spelling: Spelling, items: Mapping[str, ir.Item], target: Target, passed_by_value: set[str]
    ) -> None:
        self._spelling, self._items, self._target, self._by_value = spelling, items, target, passed_by_value

    def of(self, item: ir.Item) -> Entry:
        spelling, name = self._spelling, self._spelling.name(item.name)
        owner = spelling.module.shared.get(item.name)
        if isinstance(item, ir.Enum):
            rows = [f"{spelling.name(member.name)} = {member.value}" for member in item.enumerators]
            values = ("shared", owner) if owner else ("flags" if spelling.is_flag_set(item) else "enum", item.storage)
            return _entry_with_rows(name, *values, rows=rows)
        if owner:
            return _entry(name, "shared", owner)
        match item:
            case ir.Record(fields=None):
                stream = item.name in spelling.profile.types.streams
                return _entry(name, "stream" if stream else "opaque", spelling.handles[item.name])
            case ir.Record():
                return self._record(name, item)
            case ir.Typedef():
                return self._typedef(name, item)
            case ir.Function() | ir.Variable():
                return self._symbol(name, item)
            case ir.Constant(value=bytes(data)):
                rows = [data[at : at + 32].hex(" ", -4) for at in range(0, len(data.rstrip(b"\0")), 32)]
                return _entry_with_rows(name, "constant object", spelling.spec(item.type), rows=rows)
            case ir.Constant(value=-1) if item.name in spelling.profile.types.all_ones:
                return _entry(name, "all ones", -1)
            case ir.Constant():
                return _entry(name, "constant", *self._constant(item))
            case ir.Alias():
                return _entry(name, "alias", spelling.name(item.target))
        return _entry(name, "unavailable", item.reason)

    def _record(self, name: str, record: ir.Record) -> Entry:
        spelling = self._spelling
        rows = []
        for label, member in zip(field_names(record), record.fields or (), strict=True):
            detail = f"bits {member.bit} {member.width}" if member.width else use_of(record, member, spelling)
            rows.append(f"{label}: {spelling.spec(member.type)} @ {member.offset} {detail}".rstrip())
        try:
            passed_as = record.name in self._by_value and by_value.passed_as(record, self._items, self._target)
        except Unbindable as error:
            return _entry(name, "unavailable", str(error))
        options = {"passed_as": passed_as, "defaults": spelling.profile.types.defaults.get(record.name)}
        if unknown := set(options["defaults"] or ()) - set(field_names(record)):
            raise spelling.profile.mistake(f"types.defaults.{record.name}", f"there is no field {min(unknown)}")
        chosen = {key: value for key, value in options.items() if value}
        return _entry_with_rows(name, record.keyword, record.size, record.align, rows=rows, options=chosen)

    def _typedef(self, name: str, typedef: ir.Typedef) -> Entry:
        spelling, spec = self._spelling, self._spelling.spec(typedef.type)
        if typedef.name in spelling.profile.types.device_pointers:
            return _entry(name, "device pointer", spec)
        if is_realigned(typedef, self._items):
            return _entry(name, "realigned", spec, typedef.align)
        return _entry(name, "typedef", spec)

    def _symbol(self, name: str, item: ir.Function | ir.Variable) -> Entry:
        if isinstance(item, ir.Function):
            named = zip(self._parameter_labels(item), item.signature.parameters, strict=True)
            listed = [f"{label}: {self._spelling.spec(entry.type)}" for label, entry in named]
            if item.signature.variadic:
                listed.append("...")
            spec = f"({', '.join(listed)}) -> {self._spelling.spec(item.signature.result)}"
            values = ["function", spec, item.since]
        else:
            values = ["variable", self._spelling.spec(item.type), ""]
        return _entry(name, *(values + [item.symbol] if item.symbol != name else filter(None, values)))

    def _parameter_labels(self, function: ir.Function) -> list[str]:
        """With `out` where C writes through a pointer for which ctypes would take `bytes` or `str`."""
        labels = parameter_names(function.signature)
        suspects = [at for at, entry in enumerate(function.signature.parameters) if self._takes_bytes(entry.type)]
        if suspects and (roles := roles_of(function, self._spelling.profile)):
            for at in suspects:
                if (role := ROLES.get(roles[at].kind)) and role.writes(roles[at]):
                    labels[at] = f"out {labels[at]}"
        return labels

    def _takes_bytes(self, type_: ir.Type) -> bool:
        pointer = ir.resolve(type_, self._items)
        if not isinstance(pointer, ir.Pointer) or ir.is_const(pointer.target, self._items):
            return False
        target = ir.resolve(pointer.target, self._items)
        return isinstance(target, ir.Named) and target.name in ("void", "char", "wchar_t")

    def _constant(self, constant: ir.Constant) -> tuple[object, ...]:
        type_, value = ir.resolve(constant.type, self._items), constant.value
        if isinstance(value, str):
            return (value.encode("latin-1") if is_bytes(constant) else value,)
        typed = (
            isinstance(type_, ir.Pointer)
            and not ir.is_void(type_.target, self._items)
            or ir.definition(type_, self._items)
        )
        return (value, self._spelling.spec(constant.type)) if typed else (value,)


def is_bytes(constant: ir.Constant) -> bool:
    is_text = isinstance(constant.value, str)
    return is_text and isinstance(constant.type, ir.Array) and constant.type.element == ir.Named("char")


def is_realigned(typedef: ir.Typedef, items: Mapping[str, ir.Item]) -> bool:
    """Whether it needs a class of its own, whose instances are aligned more strictly."""
    if not typedef.align:
        return False
    behind = ir.definition(typedef.type, items)
    if isinstance(behind, ir.Record):
        return bool(behind.fields) and typedef.align > behind.align
    resolved = ir.resolve(typedef.type, items)
    return isinstance(resolved, ir.Array) and ir.resolve(resolved.element, items) != ir.Named("char")


def records_by_value(modules: list[ir.Module]) -> set[str]:
    """Across the package, because a record's class may be defined in another module than its function."""
    types = ((module, type_) for module in modules for item in module.items.values() for type_ in ir.types_of(item))
    signatures = ((module, signature) for module, type_ in types for signature in by_value.signatures_in(type_))
    return {record.name for module, signature in signatures for record in by_value.records_in(signature, module.items)}


def _variants(spelling: Spelling, primary: _Entries, passed_by_value: set[str]) -> Iterator[tuple[str, list[Entry]]]:
    module = spelling.module
    for target in OTHERS:
        items = module.items_on(target.name)
        entries = _Entries(spelling, items, target, passed_by_value)
        candidates = [name for name in items if name in passed_by_value or name in module.variants.get(target.name, ())]
        pairs = ((entries.of(items[name]), primary.of(module.items[name])) for name in candidates)
        if differing := [entry for entry, usual in pairs if entry != usual]:
            yield target.name, differing


class RawTable(NamedTuple):
    """What one release has in a module."""

    entries: list[Entry]
    variants: dict[str, list[Entry]]
    siblings: set[str]
    exported: list[str] | None  # the enumerators that are names of the module, unless all are
    docs: list[Entry]


def raw_table(spelling: Spelling, passed_by_value: set[str], only_used: bool, docstrings: bool) -> RawTable:
    module = spelling.module
    primary = _Entries(spelling, module.items, PRIMARY, passed_by_value)
    entries = [primary.of(item) for item in module.items.values()]
    entries += [
        _entry(handle, "typedef", f"*{spelling.name(name)}")
        for name, handle in spelling.handles.items()
        if handle not in spelling.taken
    ]
    docs = [
        (
            f'"{spelling.name(name)}": (',
            *(_INDENT + piece for piece in literal_pieces(item.doc.text, _ENTRY_WIDTH)),
            "),",
        )
        for name, item in module.items.items()
        if docstrings and item.doc.text
    ]
    exported = sorted(spelling.exported & set(map(spelling.name, spelling.enumerators))) if only_used else None
    variants = dict(_variants(spelling, primary, passed_by_value))
    return RawTable(entries, variants, set(module.shared.values()), exported, docs)


def render_raw(module: str, tables: Mapping[str, RawTable], heading: str, subset: bool) -> str:
    """`tables` has one for each release."""

    def groups(part: Callable[[RawTable], Iterable[Entry]]) -> list[tuple[str, list[Entry]]]:
        return grouped({release: part(table) for release, table in tables.items()})

    variants = {
        target.name: grouped({release: table.variants.get(target.name, ()) for release, table in tables.items()})
        for target in OTHERS
    }
    exports_all = all(table.exported is None for table in tables.values())
    return render(
        "python/module.py",
        heading=heading,
        library=literal(module),
        subset=subset,
        siblings=sorted({sibling for table in tables.values() for sibling in table.siblings}),
        exported=None if exports_all else groups(lambda table: [(f'"{name}",',) for name in table.exported or ()]),
        entries=groups(lambda table: table.entries),
        variants={platform: differing for platform, differing in variants.items() if differing},
        docs=groups(lambda table: table.docs),
    )
