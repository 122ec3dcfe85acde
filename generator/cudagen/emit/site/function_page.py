"""The sections of a raw function's or a callback's page, which follow the C declaration."""

import re
from typing import NamedTuple

from markupsafe import Markup

from ... import ir
from ...binding.spelling import parameter_names
from ...ir.c_syntax import declaration
from .catalog import Entry
from .page import Section, part, sections

_REFERENCE = re.compile(r"<a href[^>]*+>(?:<code>[^<]*+</code>|[^<]*+)</a>|<code>[^<]*+</code>")
_ONLY_SEPARATORS = re.compile(r"(?:[\s,.]|</?(?:p|ul|li|br)>)*+")


class ParameterView(NamedTuple):
    name: str
    type: Markup  # empty if only the comment has this parameter
    direction: str
    text: Markup
    old_name: str = ""  # what the comment calls it


def chips(html: Markup) -> Markup:
    """A mere list of names reads better without its commas."""
    if html and _ONLY_SEPARATORS.fullmatch(_REFERENCE.sub("", str(html))):
        return part("item.chips", links=map(Markup, dict.fromkeys(_REFERENCE.findall(html))))
    return html and part("item.prose", html=html)


def _names_in_comment(declared: list[str], described: list[str]) -> dict[str, str]:
    """By name, because a comment may list them in another order; then by place, for one that was renamed."""
    names = {name: name for name in declared if name in described}
    new, old = [name for name in declared if name not in names], [name for name in described if name not in names]
    if len(declared) == len(described):
        in_place = [
            (name, other) for name, other in zip(declared, described, strict=True) if name in new and other in old
        ]
        names |= dict(in_place) if len(new) > 1 else dict(zip(new, old, strict=True))
    return names


def parameters_of(entry: Entry, signature: ir.Signature | None) -> list[ParameterView]:
    scope, described = entry.scope, {name: text for name, text in entry.comment.parameters.items() if name}
    found = []
    if signature:
        labels = [
            entry.name or label for label, entry in zip(parameter_names(signature), signature.parameters, strict=True)
        ]
        names = _names_in_comment(labels, list(described))
        for label, parameter in zip(labels, signature.parameters, strict=True):
            type_, name = scope.c(declaration(parameter.type, "", scope.items)), names.get(label, label)
            found.append(
                ParameterView(label, type_, *described.pop(name, ("", Markup())), "" if name == label else name)
            )
    return found + [ParameterView(name, Markup(), *text) for name, text in described.items()]


def call_sections(entry: Entry, signature: ir.Signature | None) -> list[Section]:
    comment, parameters = entry.comment, parameters_of(entry, signature)
    return sections(
        ("Parameters", part("item.parameters", parameters=parameters) if parameters else Markup()),
        ("Returns", chips(comment.returns)),
    )


def closing_sections(entry: Entry) -> list[Section]:
    comment = entry.comment
    return sections(
        ("Notes", part("item.notes", notes=comment.notes) if comment.notes else Markup()),
        ("See also", chips(comment.see)),
    )
