"""Reads one header into a module, as each platform sees it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from .. import ir
from ..compiler import Compiler, Outcome, PastLimit
from ..targets import OTHERS, PRIMARY, Target
from .cplusplus import cplusplus_only
from .declarations import DeclarationReader, Parsed, own_typedef_tags, parse
from .macros import expansion_source, read_expansions, read_macros
from .ownership import needed_statements, ownership
from .parser import Parser
from .preprocess import Macro, Preprocessed, Statement
from .rejection import check_file, rejection, runaway_macro
from .scope import Scope
from .types import BUILTIN_TYPES


class Reading(NamedTuple):
    """A module, with what it takes to evaluate its macros."""

    module: ir.Module
    scope: Scope
    expansions: Mapping[str, list[str]]


def read_header(name: str, compiler: Compiler, foreign_files: Mapping[str, str]) -> ir.Module:
    return read(name, compiler, foreign_files).module


def _preprocess(
    compiler: Compiler, foreign_files: Mapping[str, str]
) -> tuple[Preprocessed, list[Statement], dict[str, list[str]]]:
    # The compiler judges whether this is C, so that nothing after it has to.
    with compiler.start("-fsyntax-only") as syntax_check:
        text = _accepted(compiler.run("-E", "-dD"), compiler).output
        source = Preprocessed(text, ownership(compiler.header, foreign_files))
        with compiler.start("-E", "-P", source=expansion_source(source.macros)) as expansion:
            statements = list(source.statements())
            _accepted(syntax_check.wait(), compiler)
            # A macro that cannot be expanded makes the compiler complain, and is then no constant.
            return source, statements, read_expansions(expansion.wait().output, source.macros)


def read(name: str, compiler: Compiler, foreign_files: Mapping[str, str]) -> Reading:
    check_file(compiler.header)
    try:
        source, statements, expansions = _preprocess(compiler, foreign_files)
    except PastLimit as error:
        raise runaway_macro(compiler.header) or error from None
    parser = Parser(BUILTIN_TYPES)
    mentioned = (word for words in expansions.values() for word in words)
    parsed = [parse(statement, parser) for statement in needed_statements(statements, mentioned)]
    parser.ordinary_names.update(
        macro for macro, words in expansions.items() if words != [macro] and not source.macros[macro].function_like
    )
    tags = own_typedef_tags(parsed)

    def read_as(target: Target, statements: Sequence[Parsed]) -> Reading:
        reader = DeclarationReader(target, parser, tags)
        for statement in statements:
            reader.read(statement)
        module = _with_macros(ir.Module(name, compiler.header.name, {}), reader, source.macros, expansions)
        return Reading(module, reader.scope, expansions)

    module, scope, _ = read_as(PRIMARY, parsed)
    types = [statement for statement in parsed if not statement.only_functions]
    variants = {target.name: _differences(module.items, read_as(target, types).module.items) for target in OTHERS}
    seen = {*scope.items, *parser.ordinary_names - source.macros.keys(), *(entry.name for entry in module.left_out)}
    hidden = cplusplus_only(source.own_files, seen, source.macros)
    return Reading(replace(module, variants=variants, left_out=(*module.left_out, *hidden)), scope, expansions)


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
