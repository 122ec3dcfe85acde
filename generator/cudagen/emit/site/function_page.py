"""The sections of a function's or a callback's page."""

import re
from typing import NamedTuple

from markupsafe import Markup

from ... import ir
from ...binding.annotations import readable
from ...binding.plan import Plan
from ...binding.spelling import parameter_names
from ...ir.c_syntax import declaration
from .catalog import Entry
from .page import Section, part, sections
from .snippets import call

_REFERENCE = re.compile(r"<a href[^>]*+>(?:<code>[^<]*+</code>|[^<]*+)</a>|<code>[^<]*+</code>")
_ONLY_SEPARATORS = re.compile(r"(?:[\s,.]|</?(?:p|ul|li|br)>)*+")


class ParameterView(NamedTuple):
    name: str
    type: Markup  # empty if only the comment has this parameter
    direction: str
    text: Markup


def checked_signature(checked: Plan, name: str) -> str:
    listed = list(map(readable, checked.typed_parameters))
    return call(f"def {name}", listed, f" -> {readable(checked.returns)}")


def _chips(html: Markup) -> Markup:
    """A mere list of names reads better without its commas."""
    if html and _ONLY_SEPARATORS.fullmatch(_REFERENCE.sub("", str(html))):
        return part("item.chips", links=map(Markup, dict.fromkeys(_REFERENCE.findall(html))))
    return html and part("item.prose", html=html)


def _parameters(entry: Entry, signature: ir.Signature | None) -> list[ParameterView]:
    """Matched by name, because a comment may list them in another order."""
    scope, described = entry.scope, dict(entry.comment.parameters)
    found = []
    for label, parameter in zip(parameter_names(signature), signature.parameters, strict=True) if signature else ():
        type_ = scope.c(declaration(parameter.type, "", scope.items))
        found.append(ParameterView(parameter.name or label, type_, *described.pop(parameter.name, ("", Markup()))))
    return found + [ParameterView(name, Markup(), *text) for name, text in described.items() if name]


def call_sections(entry: Entry, signature: ir.Signature | None) -> list[Section]:
    comment, parameters = entry.comment, _parameters(entry, signature)
    return sections(
        ("Parameters", part("item.parameters", parameters=parameters) if parameters else Markup()),
        ("Returns", _chips(comment.returns)),
    )


def closing_sections(entry: Entry) -> list[Section]:
    comment = entry.comment
    return sections(
        ("Notes", part("item.notes", notes=comment.notes) if comment.notes else Markup()),
        ("See also", _chips(comment.see)),
    )
