"""Macros: the compiler expands them, and they become constants, aliases or notes."""

import re
from collections.abc import Mapping

from .. import ir
from ..diagnostics import Unbindable
from ..toolchain import limits
from .preprocess import Macro, Statement, too_many_tokens
from .scope import Scope
from .tokens import split_tokens

_MARK = "@cudagen@"
_LINE_MARKER = re.compile(r"^[ \t]*#.*", re.MULTILINE)
# The first group would differ from run to run. The second gives the host's spelling of `long`.
_REPLACED = {
    **dict.fromkeys(("__DATE__", "__TIME__", "__TIMESTAMP__", "__COUNTER__", "__LINE__"), ""),
    **dict.fromkeys(("__FILE__", "__FILE_NAME__", "__BASE_FILE__", "__VERSION__", "_Pragma"), ""),
    "INT64_C": "(n) n ## LL",
    "UINT64_C": "(n) n ## ULL",
    "LONG_MAX": " ((long)(~0UL >> 1))",
    "LONG_MIN": " (-LONG_MAX - 1)",
    "ULONG_MAX": " (~0UL)",
}


def expansion_source(macros: Mapping[str, Macro]) -> str:
    """Text that makes the preprocessor show what each macro comes to, once the header has ended."""
    lines = []
    for name, body in _REPLACED.items():
        if name not in macros or not macros[name].own:
            lines.append(f"#undef {name}")
            if body and name in macros:
                lines.append(f"#define {name}{body}")
    for name, macro in macros.items():
        if "(" in macro.body and macro.own:
            tokens = split_tokens(macro.body)
            opened = tokens.count("(") + 1 if macro.function_like else tokens.count("(")
            if opened > tokens.count(")"):  # it would swallow what follows
                lines += [f"#undef {name}", f"#define {name} {{"]
    for index, (name, macro) in enumerate(macros.items()):
        if macro.own:
            lines += [f"#ifdef {name}", f"{_MARK} {index} {name}", "#endif"]
    return "\n".join([*lines, ""])


def read_expansions(output: str, macros: Mapping[str, Macro]) -> dict[str, list[str]]:
    """The tokens of each macro that is still defined at the end."""
    names, expansions, total = list(macros), {}, 0
    for piece in _LINE_MARKER.sub("", output).split(_MARK)[1:]:
        index, *tokens = split_tokens(piece)
        name = names[int(index)]
        if (total := total + len(tokens)) > limits.TOKENS:
            raise too_many_tokens(macros[name].location)
        expansions[name] = tokens
    return expansions


def read_macros(
    macros: Mapping[str, Macro], expansions: Mapping[str, list[str]], scope: Scope
) -> tuple[dict[str, ir.Item], dict[str, ir.LeftOut]]:
    items: dict[str, ir.Item] = {}
    left_out = {}
    for name, tokens in expansions.items():
        macro = macros[name]
        if tokens == [name] and (name in scope.items or name in scope.evaluator.names):
            continue  # it leaves the declaration of this name in sight
        scope.statement, known = Statement(locations=[macro.location]), len(scope.items)
        try:
            items[name] = _read_macro(name, tokens, macro, scope)
        except Unbindable as error:
            while len(scope.items) > known:  # tags that only this macro mentions
                scope.items.popitem()
            left_out[name] = ir.LeftOut(name, "macro", str(error), macro.location)
    return items, left_out


def _read_macro(name: str, tokens: list[str], macro: Macro, scope: Scope) -> ir.Item:
    if macro.function_like:
        raise Unbindable("it takes arguments")
    if not tokens:
        raise Unbindable("it is empty")
    middle = tokens[len(tokens) // 2]
    alone = tokens == ["("] * (len(tokens) // 2) + [middle] + [")"] * (len(tokens) // 2)
    if alone and (middle in scope.items or middle in scope.evaluator.names):
        return ir.Alias(name, middle, location=macro.location)
    type_, value = scope.evaluator.evaluate(scope.parser.expression(tokens))
    if value is None:
        raise Unbindable("C does not define its value")
    return ir.Constant(name, type_, value, location=macro.location)
