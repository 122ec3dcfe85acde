"""The one Jinja environment."""

from functools import cache
from pathlib import Path

import jinja2

_PACKAGE = Path(__file__).parent.parent
# A wheel has the templates inside the package, and a checkout at its top.
TEMPLATES = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent.parent / "templates"


@cache
def environment() -> jinja2.Environment:
    return jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=lambda name: bool(name and name.startswith("html/")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
    )


def render(template: str, **values: object) -> str:
    return environment().get_template(f"{template}.j2").render(values)
