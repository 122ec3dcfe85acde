"""A library that takes the place of the real ones. Each of its symbols notes that it was called, and returns 0."""

import contextlib
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from .. import ir
from ..diagnostics import InputError
from ..passes.sources import Source

_FLAGS = ("-shared", "-fPIC", "-nostdlib", "-O0", "-g0", "-pipe", "-fno-stack-protector", "-fno-lto")
# measure.py reads these two.
_NOTES = """
int cudagen_calls, cudagen_called[256];
static long note(int position) { if (cudagen_calls < 256) cudagen_called[cudagen_calls++] = position; return 0; }
"""
_PLAIN_SYMBOL = re.compile(r"[\w$.]+")


def symbols_of(api: ir.Api) -> list[str]:
    tables = (items for module in api.modules for items in (module.items, *module.variants.values()))
    found = {item.symbol for items in tables for item in items.values() if isinstance(item, ir.Function | ir.Variable)}
    return sorted(filter(_PLAIN_SYMBOL.fullmatch, found))


def _source(symbols: list[str], versions: dict[str, int]) -> str:
    lines = [_NOTES]
    for position, symbol in enumerate(symbols):
        head, body = f"long cudagen_{position}(void)", f"return note({position});"
        if symbol in versions:
            head, body = f"long cudagen_{position}(int *out)", f"if (out) *out = {versions[symbol]}; {body}"
        lines.append(f'{head} __asm__("{symbol}"); {head} {{ {body} }}')
    return "\n".join(lines)


@contextlib.contextmanager
def building(api: ir.Api, sources: Sequence[Source], folder: Path) -> Iterator[Callable[[], Path]]:
    """Compiles it beside us, and yields a function that waits for it."""
    major = api.cuda.partition(".")[0]
    # A loader may refuse a library whose name or version function shows another major version.
    libraries = [source.profile.library for source in sources if source.profile.library.same_major and major.isdigit()]
    versions = {library.version_function: int(major) * library.version_divisor for library in libraries}
    path = folder / f"libstand_in.so.{major if major.isdigit() else 0}"
    (empty := folder / "empty.h").touch()
    compiler = sources[0].compiler._replace(header=empty, revealed="")
    with compiler.start(*_FLAGS, "-o", str(path), source=_source(symbols_of(api), versions)) as job:

        def built() -> Path:
            if not (outcome := job.wait()).ok:
                cause = outcome.errors.strip().partition("\n")[0]
                raise InputError(f"cannot build a shared library: {cause}", remedy="Set CC to gcc or clang.")
            return path

        yield built
