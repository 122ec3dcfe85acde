"""api.json: the IR on disk, one item to a line. docs/format.md describes it."""

import dataclasses
import graphlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple, get_args

from .. import ir
from ..diagnostics import InputError
from ..phrases import outside_brackets
from ..schema import converted, read_as
from . import notation
from .stored import CheckedCall, CheckedInput
from .targets import SCALARS

FILE_NAME = "api.json"
FORMAT = 2
_CLASSES = {cls.__name__.lower(): cls for cls in get_args(ir.Item)}
_STORED = {
    cls: [(field.name, field.default) for field in dataclasses.fields(cls) if field.compare and field.name != "name"]
    for cls in (*_CLASSES.values(), ir.Field, ir.Enumerator)
}
_TYPES = ("type", "signature")
_PARTS = {"fields": ir.Field, "enumerators": ir.Enumerator}
# What JSON may hold for each attribute that is not text.
_NOT_TEXT: dict[str, Any] = {
    **dict.fromkeys(("offset", "bit", "width", "size", "align"), int),
    "anonymous": bool,
    "value": int | float | str,
}
_encode = json.JSONEncoder().encode
_Rows = dict[str, "str | _Rows"]  # a table whose values are lines of JSON, or tables


def _plain(entry: ir.Declaration) -> Any:
    if isinstance(entry, ir.Enumerator) and entry.deprecated is None:
        return entry.value
    plain = {}
    for name, default in _STORED[type(entry)]:
        if (value := getattr(entry, name)) != default:
            if name in _PARTS:
                value = {part.name: _plain(part) for part in value}
            plain[name] = notation.write(value) if name in _TYPES else value
    if isinstance(entry, ir.Function | ir.Variable) and entry.symbol == entry.name:
        del plain["symbol"]
    if isinstance(entry, ir.Constant) and isinstance(entry.value, float) and entry.value - entry.value != 0:
        plain["value"] = {"float": str(entry.value)}  # JSON has no infinity and no NaN
    elif isinstance(entry, ir.Constant) and isinstance(entry.value, bytes):
        plain["value"] = {"bytes": entry.value.hex()}
    return plain


def _block(rows: _Rows, depth: int = 0) -> str:
    texts = {key: row if isinstance(row, str) else _block(row, depth + 1) for key, row in rows.items()}
    lines = ",\n".join(f"{' ' * (depth + 1)}{_encode(key)}: {text}" for key, text in texts.items())
    return f"{{\n{lines}\n{' ' * depth}}}" if rows else "{}"


def _items(items: Mapping[str, ir.Item]) -> _Rows:
    return {name: _encode({"is": type(item).__name__.lower()} | _plain(item)) for name, item in items.items()}


def _plain_call(call: CheckedCall) -> dict[str, object]:
    plain = {
        "takes": {entry.name: entry.takes for entry in call.inputs},
        "defaults": [entry.name for entry in call.inputs if entry.default],
        "returns": call.results,
    }
    return {key: value for key, value in plain.items() if value}


def _module(module: ir.StoredModule) -> _Rows:
    return {
        "header": _encode(module.header),
        "version": _encode(module.version),
        "items": _items(module.items),
        "variants": {platform: _items(items) for platform, items in module.variants.items()},
        "shared": {name: _encode(owner) for name, owner in module.shared.items()},
        "checked": {name: _encode(_plain_call(call)) for name, call in module.checked.items()},
        "without_roles": _encode(module.without_roles),
        "flag_sets": _encode(module.flag_sets),
    }


def _modules(api: ir.Api) -> _Rows:
    return {module.name: _module(module) for module in api.modules}


def _differing(rows: _Rows, base: _Rows) -> _Rows:
    """The lines that are not those of `base`, and null for those that only `base` has."""
    differing: _Rows = {}
    for key, row in rows.items():
        if row != (usual := base.get(key)):
            differing[key] = _differing(row, usual) if isinstance(row, dict) and isinstance(usual, dict) else row
    return differing | {key: "null" for key in base if key not in rows}


def _completed(differing: Any, base: Any, levels: int) -> Any:
    """Undoes `_differing`, for a table whose lines lie `levels` deep."""
    whole = dict(base)
    for key, value in differing.items():
        if value is None:
            del whole[key]
        elif levels > 1 and isinstance(value, dict):
            whole[key] = _completed(value, base[key], levels if (levels, key) == (2, "variants") else levels - 1)
        else:
            whole[key] = value
    return whole


def dump(api: ir.Api) -> str:
    heading = {"format": FORMAT, "cudagen": api.cudagen, "cuda": api.cuda, "options": api.options}
    rows: _Rows = {key: _encode(value) for key, value in heading.items()}
    rows["modules"] = modules = _modules(api)
    if api.older:
        rows["older"] = {older.cuda: _differing(_modules(older), modules) for older in api.older}
    return _block(rows) + "\n"


def _build(cls: type, name: str, plain: Any) -> Any:
    if cls is ir.Enumerator and isinstance(plain, int):
        return ir.Enumerator(name, plain)
    values: dict[str, Any] = {"symbol": name} if cls in (ir.Function, ir.Variable) else {}
    for key, value in plain.items():
        if key == "value" and isinstance(value, dict):
            value = bytes.fromhex(value["bytes"]) if "bytes" in value else float(value["float"])
        elif key in _PARTS:
            value = tuple(_build(_PARTS[key], part, inner) for part, inner in value.items())
        else:
            value = converted(_NOT_TEXT.get(key, str), value, f"{name}.{key}")
        if key in _TYPES:
            value = notation.read(value)
        values[key] = value
    if "signature" in values and not isinstance(values["signature"], ir.Signature):
        raise TypeError(f"{name} has a wrong signature")
    values.pop("is", None)
    return cls(name, **values)


def _read_items(plain: Any) -> dict[str, ir.Item]:
    return {name: _build(_CLASSES[item["is"]], name, item) for name, item in plain.items()}


def _check_links(items: Mapping[str, ir.Item]) -> None:
    """Readers follow aliases, typedefs and unnamed types without looking back."""
    followed: dict[str, list[str]] = {}
    for name, item in items.items():
        if isinstance(item, ir.Alias | ir.Typedef):
            followed[name] = ir.references(item)
        elif isinstance(item, ir.Record):
            anonymous = (part for member in item.fields or () if member.anonymous for part in ir.names_in(member.type))
            unnamed = (part for part in ir.references(item) if getattr(items.get(part), "spelling", None) == "")
            followed[name] = [*anonymous, *unnamed]
        elif isinstance(item, ir.Enum) and item.storage not in SCALARS:
            raise ValueError(f"{name} has a wrong storage")
    try:
        graphlib.TopologicalSorter(followed).prepare()
    except graphlib.CycleError as error:
        raise ValueError(f"{error.args[1][0]} is defined by itself") from None


class _StoredCall(NamedTuple):
    takes: Mapping[str, Sequence[str]] = {}
    defaults: Sequence[str] = ()
    returns: Sequence[str] = ()


def _read_call(name: str, plain: Any) -> CheckedCall:
    stored = read_as(_StoredCall, plain, name)
    inputs = (CheckedInput(label, tuple(takes), label in stored.defaults) for label, takes in stored.takes.items())
    return CheckedCall(tuple(inputs), tuple(stored.returns))


def _from_format_1(module: dict[str, Any]) -> None:
    """There a checked function is its Python signature, as text."""
    for name, text in module["checked"].items():
        parameters, _, result = text.rpartition(" -> ")
        entries = dict(entry.split(": ", 1) for entry in outside_brackets(parameters[1:-1], ", "))
        results = outside_brackets(result[len("tuple[") : -1], ", ") if result.startswith("tuple[") else [result]
        module["checked"][name] = {
            "takes": {label: outside_brackets(hint.removesuffix(" = None"), " | ") for label, hint in entries.items()},
            "defaults": [label for label, hint in entries.items() if hint.endswith(" = None")],
            "returns": [] if result == "None" else results,
        }


def _read_module(name: str, plain: Any) -> ir.StoredModule:
    variants = {platform: _read_items(items) for platform, items in plain["variants"].items()}
    shared = converted(Mapping[str, str], plain["shared"], "shared")
    checked = {key: _read_call(key, call) for key, call in plain["checked"].items()}
    header, version, items = str(plain["header"]), str(plain["version"]), _read_items(plain["items"])
    for differing in ({}, *filter(None, variants.values())):
        _check_links(items | differing)
    without_roles = tuple(map(str, plain["without_roles"]))
    flag_sets = converted(Sequence[str], plain["flag_sets"], "flag_sets") if "flag_sets" in plain else None
    return ir.StoredModule(
        name,
        header,
        items,
        variants,
        version,
        shared,
        checked=checked,
        without_roles=without_roles,
        flag_sets=flag_sets,
    )


def _read_api(plain: Any) -> ir.Api:
    def release(cuda: object, stored: Any) -> ir.Api:
        modules = tuple(_read_module(name, module) for name, module in stored.items())
        return ir.Api(modules, str(plain["cudagen"]), str(cuda), dict(plain["options"]))

    newest = plain["modules"]
    older = tuple(release(cuda, _completed(rows, newest, 3)) for cuda, rows in plain.get("older", {}).items())
    return dataclasses.replace(release(plain["cuda"], newest), older=older)


def load(package: Path) -> ir.Api:
    """From a generated package's folder, or from the file itself, which may be a pipe."""
    path = package / FILE_NAME if package.is_dir() else package
    if not package.exists():
        raise InputError(f"{package} is not a generated package: there is no such folder")
    if not path.exists():
        raise InputError(f"{package} is not a generated package: there is no {FILE_NAME}", remedy=_nearby(package))
    try:
        plain = json.loads(path.read_bytes())
        if not isinstance(plain, dict) or not isinstance(plain["format"], int) or plain["format"] < 1:
            raise ValueError("it has no format number")
        if plain["format"] > FORMAT:
            message = f"{path} has format {plain['format']}, and this cudagen reads up to format {FORMAT}"
            raise InputError(message, remedy="Upgrade cudagen.")
        if plain["format"] == 1:
            for module in plain["modules"].values():
                _from_format_1(module)
        return _read_api(plain)
    except (ValueError, KeyError, TypeError, AttributeError, IndexError, RecursionError) as error:
        where = f"{path}:{error.lineno}" if isinstance(error, json.JSONDecodeError) else path
        cause = f"the key {error} is missing or unknown" if isinstance(error, KeyError) else error
        raise InputError(
            f"{where}: this {FILE_NAME} is damaged: {cause}", remedy="Generate the package again."
        ) from None


def _nearby(folder: Path) -> str:
    inside = sorted(folder.glob(f"*/{FILE_NAME}"))
    return f"Did you mean {inside[0].parent}?" if inside else "Name the package's folder, such as generated/cuda_sys."
