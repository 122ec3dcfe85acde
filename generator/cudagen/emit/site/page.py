"""The frame that every page shares, and the parts that fill it."""

import re
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

from markupsafe import Markup, escape

from ..environment import environment

_JOINT = re.compile(r"(?<=[^_]_)(?=[^_])|(?<=[^_])(?=__)|(?<=[a-z])(?=[A-Z])")


class Section(NamedTuple):
    id: str
    title: str
    html: Markup


class Link(NamedTuple):
    text: str
    path: str  # from the site's top


class Page(NamedTuple):
    path: str
    name: str
    sections: Sequence[Section]
    kind: str = ""
    crumbs: Sequence[Link] = ()
    lead: Markup = Markup()  # between the heading and the first section
    source: Link | None = None
    nearby: Sequence[Markup] = ()
    nearby_title: str = ""
    notice: Link | None = None


@cache
def _macros(template: str) -> Any:
    return environment().get_template(f"html/{template}.j2").module


def part(name: str, /, **values: object) -> Markup:
    """Calls a macro of templates/html: `record.fields` is `fields` in record.j2."""
    template, _, macro = name.partition(".")
    html: Markup = getattr(_macros(template), macro)(**values)
    return html


def sections(*candidates: tuple[str, Markup]) -> list[Section]:
    """Those that are not empty."""
    return [Section(title.lower().replace(" ", "-"), title, html) for title, html in candidates if html]


def breakable(name: str) -> Markup:
    """A long name may wrap between its words."""
    return Markup(_JOINT.sub("<wbr>", escape(name))) if len(name) > 16 else escape(name)


@cache
def _link_into(folder: str) -> re.Pattern[str]:
    return re.compile(rf' href="\.\./{re.escape(folder)}/(?=[^<>]*+>)')


def render_page(page: Page, package: str, modules: Sequence[Link]) -> str:
    folder = page.path.rpartition("/")[0]
    top = "../" if folder else ""
    html = part("page.page", page=page, heading=breakable(page.name), top=top, package=package, modules=modules)
    # Most links stay in the page's folder. Text cannot match, because its `>` is escaped.
    return _link_into(folder).sub(' href="', html)
