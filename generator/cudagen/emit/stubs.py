"""The type stub of a raw module."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from .. import ir
from ..binding.annotations import Annotations
from ..binding.field_uses import use_of
from ..binding.spelling import Spelling, docstring, literal_pieces, reachable_fields
from ..support.types.enums import member_names
from .environment import render
from .lines import WIDTH, bracketed
from .raw_module import is_bytes, is_realigned
from .stub_forms import Form, Forms, distinct
from .stub_lines import fitted


class Definition(NamedTuple):
    """A class or function with its decorators and body, or a single line."""

    head: str
    body: tuple[str, ...] = ()
    decorators: tuple[str, ...] = ()


class Stubs:
    def __init__(self, spelling: Spelling, hints: Annotations, docstrings: bool) -> None:
        self._spelling, self._hints, self._docstrings = spelling, hints, docstrings

    def doc(self, entry: ir.Declaration, indent: str = "    ") -> tuple[str, ...]:
        return (docstring(entry.doc.text, indent),) if self._docstrings and entry.doc.text else ()

    def deprecation(self, item: ir.Item) -> tuple[str, ...]:
        if item.deprecated is None:
            return ()
        pieces = literal_pieces(item.deprecated or f"{item.name} is deprecated", WIDTH - len("@_deprecated()"))
        if len(pieces) > 1:
            return ("@_deprecated(", *(f"    {piece}" for piece in pieces), ")")
        return (f"@_deprecated({pieces[0]})",)

    def function(self, item: ir.Function, parameters: list[str], returns: str, *decorators: str) -> Definition:
        doc = self.doc(item)
        head = bracketed(f"def {self._spelling.name(item.name)}", parameters, f" -> {returns}:{'' if doc else ' ...'}")
        return Definition(fitted(head), doc, (*decorators, *self.deprecation(item)))

    def overloads(self, name: str, forms: Sequence[Form]) -> Iterator[Definition]:
        for parameters, returns, releases in forms:
            head = fitted(bracketed(f"def {self._spelling.name(name)}", parameters, f" -> {returns}: ..."))
            yield Definition(
                head, (), (f"# In CUDA {' and '.join(releases)}:", *(["@_typing.overload"] if forms[1:] else []))
            )

    def raw_form(self, function: ir.Function) -> tuple[list[str], str]:
        more = ["*arguments: _typing.Any"] if function.signature.variadic else []
        return self._hints.raw_parameters(function.signature) + more, self._hints.output(function.signature.result)

    def raw_overloads(self, name: str, forms: Sequence[Form]) -> Iterator[Definition]:
        """`_h.foreign` takes a single signature, so these are a class's."""
        body = ["argtypes: tuple[_typing.Any, ...]", "restype: _typing.Any"]
        methods = [form._replace(parameters=["_self", *form.parameters]) for form in forms]
        for head, _, decorators in self.overloads("__call__", methods):
            body += [*decorators, *head.split("\n")]
        yield Definition(f"class _{name}_forms:", tuple(body), ("@_typing.type_check_only",))
        yield Definition(f"{self._spelling.name(name)}: _{name}_forms")

    def definitions(self, item: ir.Item) -> Iterator[Definition]:
        spelling, hints, name = self._spelling, self._hints, self._spelling.name(item.name)
        match item:
            case ir.Record(fields=None):
                yield Definition(f"class {name}(_h.Opaque): ...")
                base = "Stream" if item.name in spelling.profile.types.streams else "Handle"
                foreign = hints.foreign_handle(ir.Pointer(ir.Named(item.name)))
                yield Definition(f"class {spelling.handles[item.name]}(_h.{base}[{foreign}]): ...")
            case ir.Record():
                body = (*self.doc(item), *self._record_body(item))
                yield Definition(f"class {name}(_h.{item.keyword.title()}):", body, self.deprecation(item))
            case ir.Enum():
                yield from self._enum(name, item)
            case ir.Function():
                yield self.function(item, *self.raw_form(item), "@_h.foreign")
            case ir.Typedef() if is_realigned(item, spelling.items):
                yield Definition(f"class {name}({hints.ctype(item.type)}): ...")
            case ir.Typedef() if spelling.handle(item.type) == name:
                pass  # the handle's class has this name
            case _:
                yield from map(Definition, (fitted(name + self._assignment(item)), *self.doc(item, "")))

    def _assignment(self, item: ir.Item) -> str:
        spelling, hints = self._spelling, self._hints
        match item:
            case ir.Typedef(type=ir.Named(target)) if target in spelling.items:
                return f" = {spelling.name(target)}"
            case ir.Typedef():
                return ": None" if hints.ctype(item.type) == "None" else f" = {hints.ctype(item.type)}"
            case ir.Alias() if item.target in spelling.enumerators or isinstance(
                spelling.items.get(item.target), ir.Constant
            ):
                return f": _typing.Final = {spelling.name(item.target)}"
            case ir.Alias():
                return f" = {spelling.name(item.target)}"
            case ir.Variable():
                return f": {hints.ctype(item.type)}"
            case ir.Constant(value=str()):
                return f": _typing.Final[{hints.builtin('bytes' if is_bytes(item) else 'str')}]"
            case ir.Constant(value=bytes()):
                return f": _typing.Final[{hints.output(item.type)}]"
            case ir.Constant():
                is_pointer = isinstance(ir.resolve(item.type, spelling.items), ir.Pointer)
                annotation = (hints.ctype if is_pointer else hints.output)(item.type)
                plain = hints.result(item.type) in ("int", "bool")
                return f": _typing.Final[{'int' if plain else annotation}]"
        return ": _typing.Any"

    def _enum(self, name: str, enum: ir.Enum) -> Iterator[Definition]:
        spelling = self._spelling
        labels = [spelling.name(member.name) for member in enum.enumerators]
        inside = member_names(labels)
        # Which 64-bit class it is depends on the platform.
        storage = "_ctypes._SimpleCData[int]" if "long" in enum.storage else self._hints.ctype(ir.Named(enum.storage))
        body = [*self.doc(enum), f"ctype: {self._hints.builtin('type')}[{storage}]"]
        for label, member in zip(inside, enum.enumerators, strict=True):
            body += [f"{label} = {member.value}", *self.doc(member)]
        base = "IntFlag" if spelling.is_flag_set(enum) else "IntEnum"
        yield Definition(f"class {name}(_enum.{base}):", tuple(body), self.deprecation(enum))
        for label, inner, member in zip(labels, inside, enum.enumerators, strict=True):
            if member.name not in spelling.items and label in spelling.exported:  # a macro may hide it
                yield from map(Definition, (fitted(f"{label}: _typing.Final = {name}.{inner}"), *self.doc(member, "")))

    def _record_body(self, record: ir.Record) -> Iterator[str]:
        fields = list(reachable_fields(record, self._spelling.items))
        labels = {field.label for field in fields}
        hides = labels & (self._spelling.taken | {"bytes", "bool", "str", "object"})
        hints = Annotations(self._spelling, hides) if hides else self._hints
        parameters = ["__self" if "self" in labels else "self", "/"]
        for label, member, owner, _, _ in fields:
            given = hints.input(member.type)
            if use_of(owner, member, self._spelling) == "arguments":
                given = "_h.KernelArguments | int | None"
            yield fitted(f"{label}: _h.Field[{hints.output(member.type)}, {given}]", 4)
            yield from self.doc(member)
            if not label.startswith("__"):
                parameters.append(f"{label}: {given} = ...")
            elif "*" not in parameters:  # a checker would take this name for a positional parameter
                parameters[-1:] = (
                    [f"anonymous: {given} = ...", "/", "*"] if parameters[-1] == "/" else [parameters[-1], "*"]
                )
        parameters = parameters[:-1] if parameters[-1] == "*" else parameters
        yield fitted(bracketed("def __init__", parameters, " -> None: ...", 4), 4)


def render_raw_stub(
    spelling: Spelling, forms: Forms, others: Mapping[str, Spelling], heading: str, docstrings: bool
) -> str:
    module, stubs = spelling.module, Stubs(spelling, Annotations(spelling), docstrings)
    imports: dict[str, list[str]] = {}
    seen: set[str] = set()
    definitions: list[Definition] = []
    for name, item in module.items.items():
        if name not in module.shared:
            definitions += map(Definition, forms.note(name))
            if overloads := distinct(
                {release: stubs.raw_form(found) for release, found in forms.differing(name).items()}
            ):
                definitions += stubs.raw_overloads(name, overloads)
            else:
                definitions += stubs.definitions(item)
            continue
        owner = others[module.shared[name]]
        parts = [member.name for member in item.enumerators] if isinstance(item, ir.Enum) else []
        names = {spelling.name(part): owner.name(part) for part in (name, *parts) if part not in module.unexported}
        names = {here: there for here, there in names.items() if there in owner.exported or there == owner.name(name)}
        names |= {spelling.handles[name]: owner.handles[name]} if name in spelling.handles else {}
        imported = (
            here if here == there else f"{there} as {here}" for here, there in names.items() if here not in seen
        )
        imports.setdefault(f".{owner.module.name}", []).extend(imported)
        seen.update(names)
    return render(
        "stubs/module.pyi",
        heading=heading,
        top=".",
        has_overloads=forms.several,
        module=module.name,
        imports=imports,
        definitions=definitions,
        exported=sorted(spelling.exported),
    )
