"""Each built-in role beside what the header says of its parameter."""

import re
from functools import cache
from typing import NamedTuple

from checked.plain_roles import plainest
from cudagen import ir
from cudagen.frontend.comments import attach_comments, read_comments
from cudagen.passes.reading import read_sources
from cudagen.passes.sources import find_sources
from cudagen.profiles import load_profiles
from cudagen.profiles.role_syntax import roles_of
from cudagen.settings import Settings
from helpers import ROOT, pinned_toolkit

CORE = ("cuda.h", "cuda_runtime_api.h", "nvrtc.h")

# What each kind of role claims.
READ_MEMORY, WRITTEN_MEMORY = {"read", "host", "device"}, {"write", "host_write", "device_write"}
MEMORY, ON_DEVICE = READ_MEMORY | WRITTEN_MEMORY, {"device", "device_write"}
TEXT = {"text", "query_text", "sized_text"}
BINARY = {"bytes", "query_bytes", "sized_bytes", "borrowed_bytes"}
LISTS = {"list", "query", "sized_list", "borrowed", "attributes"}
OUTPUTS = TEXT | BINARY | LISTS | {"out", "report", "address", "attribute"}
INPUTS = READ_MEMORY | {"in", "string", "image", "array", "data", "arguments", "setting", "options"}
WITHOUT_DIRECTION = {"raw", "fixed", "callback", "callback_once", "hook", "noted"}
KNOWN = OUTPUTS | INPUTS | WRITTEN_MEMORY | WITHOUT_DIRECTION | {"inout"}

_PARAM = re.compile(r"[\\@]param *(?:\[([^]]*)\])? *(\w+)[\s-]*(.*?)(?=[\\@]param|[\\@]ret|\n\s*\n|\Z)", re.S)


class Parameter(NamedTuple):
    name: str  # the header's
    alias: str  # the role entry's
    type: object  # behind its typedefs
    direction: str  # of `\param[in]`
    text: str


class Use(NamedTuple):
    module: ir.Module
    function: ir.Function
    parameters: tuple
    position: int
    role: object

    @property
    def parameter(self):
        return self.parameters[self.position]

    @property
    def kind(self):
        return self.role.kind

    @property
    def name(self):
        """The function's, without a version."""
        return re.sub(r"_v\d+$", "", self.function.name)

    @property
    def label(self):
        return f"{self.function.name}.{self.parameter.name}"

    @property
    def target(self):
        """What the parameter points to. None for a number or a handle."""
        type_ = self.parameter.type
        if not isinstance(type_, ir.Pointer):
            return None
        is_handle = getattr(ir.definition(type_.target, self.module.items), "fields", ()) is None
        return None if is_handle else ir.resolve(type_.target, self.module.items)

    @property
    def defaults(self):
        """What a library's record starts with."""
        profile = next(profile for module, profile in read_modules("libraries") if module is self.module)
        return profile.types.defaults.get(ir.definition(self.target, self.module.items).name)

    @property
    def writes_memory(self):
        return self.kind in WRITTEN_MEMORY or self.kind == "array" and "write" in self.role.arguments

    def number(self, expression, values=()):
        """A role's expression, with the header's constants and these values for parameters."""
        values = dict(values)
        names = {word: constant(self.module, word) for word in re.findall(r"[A-Za-z_]\w*", expression)}
        names |= {entry.alias: values[entry.name] for entry in self.parameters if entry.name in values}
        return eval(expression, {}, names | {"max": max})

    def named_in(self, expression):
        return [entry for entry in self.parameters if entry.alias in re.findall(r"\w+", expression)]


def constant(module, name):
    item = module.items.get(name)
    return constant(module, item.target) if isinstance(item, ir.Alias) else getattr(item, "value", None)


@cache
def read_modules(group):
    """For "core" or "libraries": each module, with its comments, and its profile."""
    headers, toolkit = CORE, pinned_toolkit()
    if group == "libraries":
        profiles = (profile for profile in load_profiles() if profile.calls.roles and profile.header not in CORE)
        headers, toolkit = tuple(profile.header for profile in profiles), ROOT / ".toolkits" / "libraries"
    read = read_sources(find_sources(Settings(headers=headers), toolkit))
    return [
        (attach_comments(module, read_comments(module)), source.profile) for source, module in read if source.requested
    ]


def _parameters(function, roles, items):
    described = {
        name: (direction, " ".join(text.split())) for direction, name, text in _PARAM.findall(function.doc.text)
    }
    for entry, role in zip(function.signature.parameters, roles, strict=True):
        yield Parameter(entry.name, role.parameter, ir.resolve(entry.type, items), *described.get(entry.name, ("", "")))


def _in_bytes(role):
    role = plainest(role)
    if role.kind in MEMORY and len(role.arguments) == 3:
        return role._replace(arguments=("{2} * ({1} - 1) + {0}".format(*role.arguments),))
    return role


@cache
def uses_in(group):
    """Those on pointers, and those that speak of memory on an address that C takes as an integer."""
    uses = []
    for module, profile in read_modules(group):
        for function in (item for item in module.items.values() if isinstance(item, ir.Function)):
            if roles := roles_of(function, profile):
                parameters = tuple(_parameters(function, roles, module.items))
                uses += (
                    Use(module, function, parameters, at, _in_bytes(role)) for at, role in enumerate(roles) if role.kind
                )
    return [use for use in uses if use.target or use.kind in MEMORY]
