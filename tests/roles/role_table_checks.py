"""The types in the attribute and option tables, against the headers' comments and the source of cuda.bindings."""

import re
import tomllib
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from role_uses import read_modules

from cudagen import ir
from cudagen.ir.targets import SCALARS
from helpers import ROOT

_STATED = re.compile(r"(?:value type = |Option type: )((?:unsigned |const |long )*\w+(?: ?\*+)?)")
_TRUTH_VALUES = {"bool": "_Bool", "cpp_bool": "_Bool", "bool32": "int", "bint": "int"}


class Row(NamedTuple):
    module: ir.Module
    table: str
    name: str
    type: str

    @property
    def label(self):
        return self.name


@cache
def rows():
    found = []
    for module, _ in read_modules("core"):
        written = tomllib.loads((ROOT / "generator/cudagen/profiles/roles" / f"{module.name}.toml").read_text())
        for table, types in (*written.get("attributes", {}).items(), *written.get("options", {}).items()):
            found += (Row(module, table, *row) for row in types.items() if row[0] in _enumerators(module.name))
    return found


def _module(name):
    return next(module for module, _ in read_modules("core") if module.name == name)


@cache
def _enumerators(module):
    return {name: member for name, (_, member) in _module(module).enumerators().items()}


def _storage(type_, module):
    """Its sort and size. None for a word that is no type."""
    type_ = re.sub(r"^(in)?out ", "", type_)
    if type_.endswith("[]"):
        return "array", _storage(type_[:-2], module)
    if length := re.fullmatch(r"char\[(\d+)\]", type_):
        return "text", int(length[1])
    if re.search(r"[*[]|^buffer\(|^void_ptr$", type_):
        return "address", 8
    resolved = ir.resolve(ir.Named(_TRUTH_VALUES.get(type_, type_)), module.items)
    if isinstance(resolved, ir.Pointer):
        return "address", 8
    item = module.items.get(resolved.name)
    if isinstance(item, ir.Record):
        return "record", item.size
    scalar = SCALARS.get(item.storage if isinstance(item, ir.Enum) else resolved.name)
    return scalar and ("float" if scalar.floating else "integer", scalar.size)


def header_type(row):
    if stated := _STATED.search(_enumerators(row.module.name)[row.name].doc.text):
        ours, theirs = re.sub(r"^(in)?out ", "", row.type), stated[1]
        storage = _storage(theirs, row.module) or _storage(theirs, _module("driver"))
        other_sign = {ours, theirs} == {"int", "unsigned int"}
        if storage and (storage != _storage(ours, row.module) or other_sign):
            yield f"the header says {theirs}"


@cache
def _bindings_types():
    """For each enumerator, the member of the helper class in which cuda.bindings keeps its value."""
    folder = files("cuda.bindings") / "_lib"
    declared = dict(re.findall(r"^cdef class (\w+):(.*?)(?=^\S|\Z)", (folder / "utils.pxd").read_text(), re.S | re.M))
    found = {}
    constructors = r"^cdef class (\w+):\s+def __cinit__(.*?)^    def "
    for helper, body in re.findall(constructors, (folder / "utils.pxi").read_text(), re.S | re.M):
        members = {name: type_ for type_, name in re.findall(r"cdef (?:\w+\.)?(.+?) (_\w+)", declared.get(helper, ""))}
        for names, branch in re.findall(r"if self\._\w+ in \((.*?)\):(.*?)(?=^        \S|\Z)", body, re.S | re.M):
            used = [name for name in re.findall(r"self\.(_\w+)", branch) if name in members]
            kept = next((name for name in used if name not in ("_cptr", "_is_getter", "_data_size")), None)
            type_ = members.get(kept, "")
            if length := re.search(r"_callocWrapper\((\d+), 1\)", branch):
                type_ = f"char[{length[1]}]"
            elif "_callocWrapper" in branch:
                type_ = type_.replace("*", "[]")
            elif "sizeof(cpp_bool)" in branch:
                type_ = "bool"
            found |= dict.fromkeys(re.findall(r"\.(\w+)\s*(?:,|$)", names), type_.removesuffix("_enum"))
    return found


def _driver_name(row):
    """The runtime hands these values to the driver as they are."""
    value = _enumerators(row.module.name)[row.name].value
    twins = (other.name for other in rows() if other.module.name == "driver" and other.table == row.table)
    return next((name for name in twins if _enumerators("driver")[name].value == value), row.name)


def bindings_type(row):
    theirs = _bindings_types().get(_driver_name(row))
    storage = theirs and _storage(theirs, _module("driver"))
    if storage and storage != _storage(row.type, row.module):
        yield f"cuda.bindings keeps it as {theirs}"


CHECKS = (header_type, bindings_type)
