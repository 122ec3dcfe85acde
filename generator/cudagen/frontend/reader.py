"""Reads one header into a module, as each platform sees it."""

import contextlib
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from .. import ir
from ..ir.targets import OTHERS, PRIMARY, Target
from ..toolchain.compiler import Compiler, Job, Outcome, PastLimit
from ..toolchain.second_core import on_second_core
from .cplusplus import cplusplus_only
from .declarations import DeclarationReader, Parsed, own_typedef_tags, parse
from .file_owners import needed_statements, ownership
from .macros import expansion_source, read_expansions, read_macros
from .parser import Parser
from .preprocess import Macro, Preprocessed
from .rejection import rejection, runaway_macro
from .scope import Scope
from .type_reader import BUILTIN_TYPES


class Reading(NamedTuple):
    """A module, with what it takes to evaluate its macros."""

    module: ir.Module
    scope: Scope
    expansions: Mapping[str, list[str]]


@contextlib.contextmanager
def start_reading(
    name: str, compiler: Compiler, preprocessing: Job, foreign_files: Mapping[str, str], borrowed: Collection[str] = ()
) -> Iterator[Callable[[], Reading]]:
    """Yields a function that gives the result. Until then, a second core reads the header as the other platforms do.

    `borrowed` are types of other libraries that are wanted although no declaration uses them.
    """
    parser, header = Parser(BUILTIN_TYPES), compiler.header
    try:
        source, parsed, expansions = _parse(compiler, preprocessing, foreign_files, borrowed, parser)
    except PastLimit as error:
        raise runaway_macro(header) or error from None
    parser.ordinary_names.update(
        macro for macro, tokens in expansions.items() if tokens != [macro] and not source.macros[macro].function_like
    )
    tags = own_typedef_tags(parsed)

    def read_as(target: Target, statements: Sequence[Parsed]) -> Reading:
        reader = DeclarationReader(target, parser, tags)
        for statement in statements:
            reader.read(statement)
        module = _with_macros(ir.Module(name, header.name, {}), reader, source.macros, expansions)
        return Reading(module, reader.scope, expansions)

    module, scope, _ = read_as(PRIMARY, parsed)
    types = [statement for statement in parsed if not statement.only_functions]

    def variants() -> dict[str, dict[str, ir.Item]]:
        return {target.name: _differences(module.items, read_as(target, types).module.items) for target in OTHERS}

    with on_second_core(variants, len(types)) as finished_variants:
        seen = {*scope.items, *parser.ordinary_names - source.macros.keys(), *(entry.name for entry in module.left_out)}
        left_out = module.left_out + tuple(cplusplus_only(source.own_files, seen, source.macros))
        yield lambda: Reading(replace(module, variants=finished_variants(), left_out=left_out), scope, expansions)


def _parse(
    compiler: Compiler, preprocessing: Job, foreign_files: Mapping[str, str], borrowed: Collection[str], parser: Parser
) -> tuple[Preprocessed, list[Parsed], dict[str, list[str]]]:
    text = _accepted(preprocessing.wait(), compiler).output
    # The compiler judges whether this is C, so that nothing else has to. It does so while we parse.
    with compiler.start("-fsyntax-only") as syntax_check:
        source = Preprocessed(text, ownership(compiler.header, foreign_files))
        with compiler.start("-E", "-P", source=expansion_source(source.macros)) as expansion:
            statements = list(source.statements())
            try:
                parsed = {id(statement): parse(statement, parser) for statement in needed_statements(statements, ())}
            finally:
                _accepted(syntax_check.wait(), compiler)
            # A macro that cannot be expanded makes the compiler complain, and is then no constant.
            expansions = read_expansions(expansion.wait().output, source.macros)
    # The macros may need foreign types that no declaration does.
    needed = needed_statements(statements, (token for tokens in (*expansions.values(), borrowed) for token in tokens))
    return source, [parsed.get(id(statement)) or parse(statement, parser) for statement in needed], expansions


def _accepted(outcome: Outcome, compiler: Compiler) -> Outcome:
    if not outcome.ok:
        raise rejection(outcome, compiler)
    return outcome


def _with_macros(
    module: ir.Module, reader: DeclarationReader, macros: Mapping[str, Macro], expansions: Mapping[str, list[str]]
) -> ir.Module:
    scope = reader.scope
    constants, not_constants = read_macros(macros, expansions, scope)
    items, left_out = dict(scope.items), reader.left_out | not_constants
    for name in constants | not_constants:  # in C, a macro hides a declaration of its name
        items.pop(name, None)
        scope.foreign.discard(name)
    for name in constants:
        left_out.pop(name, None)
    return replace(module, items=items | constants, foreign=frozenset(scope.foreign), left_out=tuple(left_out.values()))


def _differences(primary: Mapping[str, ir.Item], other: Mapping[str, ir.Item]) -> dict[str, ir.Item]:
    differing: dict[str, ir.Item] = {}
    for name, item in primary.items():
        variant = other.get(name)
        if isinstance(item, ir.Constant):
            if not isinstance(variant, ir.Constant):
                differing[name] = ir.Unavailable(name, "C does not define its value there")
            elif repr(variant.value) != repr(item.value):  # NaN equals itself here
                differing[name] = variant
        elif variant and variant != item and not isinstance(item, ir.Unavailable):
            differing[name] = variant
    return differing
