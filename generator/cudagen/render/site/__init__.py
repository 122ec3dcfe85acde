"""The reference site."""

from collections.abc import Sequence

from ..package import ModuleView


def render_site(views: Sequence[ModuleView], package: str) -> dict[str, str]:
    return {".gitignore": "*\n", "index.html": f"<!doctype html><title>{package}</title>\n"}
