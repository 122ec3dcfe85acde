"""Runs the front end on each header."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from .. import ir
from ..diagnostics import InputError
from ..frontend.first_run import start_preprocessing
from ..ir.by_value import refuse_inexact_calls
from ..toolchain.compiler import Job
from . import selection
from .first_releases import with_since
from .sources import Source

if TYPE_CHECKING:
    from ..frontend.reader import Reading

_Item = TypeVar("_Item")


def read_sources(
    sources: Sequence[Source], while_waiting: Callable[[], object] = lambda: None
) -> Iterator[tuple[Source, ir.Module]]:
    """Everything that each header declares, bindable or not.

    The compiler works one header ahead, and the second core one behind. `while_waiting` runs beside it for the last.
    """
    with contextlib.ExitStack() as running:
        jobs = _one_ahead(running.enter_context(start_preprocessing(source.compiler)) for source in sources)
        readings = (running.enter_context(_reading(source, job)) for source, job in zip(sources, jobs, strict=True))
        for source, result in zip(sources, _one_ahead(readings, while_waiting), strict=True):
            yield _with_checked_profile(source, result())


def _one_ahead(items: Iterable[_Item], before_last: Callable[[], object] = lambda: None) -> Iterator[_Item]:
    """Gives each item only once the next has been made."""
    waiting: list[_Item] = []
    for item in items:
        yield from waiting
        waiting = [item]
    before_last()
    yield from waiting


def _reading(source: Source, job: Job) -> contextlib.AbstractContextManager[Callable[[], "Reading"]]:
    from ..frontend.reader import start_reading  # pycparser loads while the compiler works

    return start_reading(source.name, source.compiler, job, source.foreign_files, _attribute_types(source))


def _with_checked_profile(source: Source, reading: "Reading") -> tuple[Source, ir.Module]:
    from .profile_check import depends_on_header, held_against_header

    if depends_on_header(source.profile):
        source = source._replace(profile=held_against_header(source.profile, reading))
    return source, _finished(reading.module, source)


def _attribute_types(source: Source) -> set[str]:
    """They may be those of a library that it requires."""
    tables = source.profile.calls.attributes.values() if source.profile.requires else ()
    return {type_ for table in tables for type_ in table.values()}


def _own_part(module: ir.Module, source: Source) -> ir.Module:
    if borrowed := module.foreign & _attribute_types(source):
        return selection.closure(module, module.items.keys() - (module.foreign - borrowed))
    return selection.without_foreign(module)


def _finished(module: ir.Module, source: Source) -> ir.Module:
    module = _own_part(refuse_inexact_calls(module), source)
    if not module.items:
        count = len(module.left_out)
        only = f" It has only {count} inline functions or macros that are not constants." if count else ""
        raise InputError(
            f"{source.found.path}:1: the header declares nothing to bind.{only}",
            remedy="Is it the right file? Does it need a -D option, or is it for C++ only?",
        )
    toolkit = source.found.toolkit
    files = {item.location.file for item in module.items.values()}
    uses_cuda = source.profile.built_in or any(
        Path(file).name.startswith(tuple(source.foreign_files)) for file in files
    )
    return replace(
        with_since(module, source.profile, source.found.folders), version=toolkit.version() if uses_cuda else ""
    )
