"""The one Jinja environment."""

import contextlib
import os
from functools import cache
from importlib.util import cache_from_source
from pathlib import Path

import jinja2
from jinja2.bccache import Bucket

from .lines import folded

_PACKAGE = Path(__file__).parent.parent
# A wheel has the templates inside the package, and a checkout at its top.
TEMPLATES = _PACKAGE / "templates" if (_PACKAGE / "templates").is_dir() else _PACKAGE.parent.parent / "templates"


class _CompiledTemplates(jinja2.FileSystemBytecodeCache):
    """Kept beside cudagen's own bytecode, because compiling them is a sixth of a run on one large header."""

    def __init__(self) -> None:
        super().__init__(os.path.dirname(cache_from_source(__file__)), "template.%s.pyc")

    def get_source_checksum(self, source: str) -> str:
        """Another Jinja, or other options in this file, make other code of one source."""
        return super().get_source_checksum(f"{os.path.getmtime(jinja2.__file__)} {os.path.getmtime(__file__)} {source}")

    def load_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(OSError):
            super().load_bytecode(bucket)

    def dump_bytecode(self, bucket: Bucket) -> None:
        with contextlib.suppress(OSError):  # an installation may be read-only
            os.makedirs(self.directory, exist_ok=True)
            super().dump_bytecode(bucket)


@cache
def environment() -> jinja2.Environment:
    made = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        autoescape=lambda name: bool(name and name.startswith("html/")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
        auto_reload=False,
        bytecode_cache=_CompiledTemplates(),
    )
    made.filters["folded"] = folded
    return made


def render(template: str, **values: object) -> str:
    return environment().get_template(f"{template}.j2").render(values)
