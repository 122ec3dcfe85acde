"""The expressions in the math libraries' roles, as Python. docs/families.md says what they may hold."""

import ast
import re
from collections.abc import Collection

from .. import ir
from ..profiles import element_tables
from ..profiles.role_syntax import IDENTIFIER
from ..support.libraries import formula_functions
from .draft import CParameter, Draft, Mistake, Question
from .named_values import Absent, constant
from .value_tables import Row, ValueTable

_KEYWORD = re.compile(r"(\w+)=(?!=)(.*)", re.S)
_BUILT_IN = ("min", "max", "sum")
_OWN = ("address", "nonzero", "as_bytes", "as_complex", "dense_axes", "fft_layout")
_OWN_FUNCTIONS = {name for name in vars(formula_functions) if name in _OWN or name.startswith("lt_")}
_OF_DESCRIPTORS = (
    *("tensor_type", "tensor_axes", "filter_axes"),
    *("dense", "structured", "matrix_axes", "compressed_sizes"),
)
_OPERATORS = (ast.BinOp, ast.BoolOp, ast.UnaryOp, ast.Compare, ast.IfExp, ast.Add, ast.Sub, ast.Mult, ast.FloorDiv)
_ALLOWED = (*_OPERATORS, ast.USub, ast.Not, ast.boolop, ast.cmpop, ast.Load)


def split_keywords(arguments: Collection[str], known: Collection[str] | None) -> tuple[list[str], dict[str, str]]:
    """Of two with one name, the later wins."""
    found = [(argument, _KEYWORD.fullmatch(argument)) for argument in arguments]
    keywords = {match[1]: match[2] for _, match in found if match}
    if known is not None and (unknown := keywords.keys() - set(known)):
        raise Mistake(f"there is no keyword {min(unknown)} here; there are {', '.join(known)}")
    return [argument for argument, match in found if not match], keywords


def handle_value(draft: Draft, parameter: CParameter) -> str:
    """The handle itself, also if the call makes it."""
    target = draft.pointee(parameter.type)
    is_boxed = parameter.entry.kind in ("created", "out") and target and not draft.spelling.handle(target)
    return f"{parameter.name}[0]" if is_boxed else parameter.name


def require_elements(names: str) -> str:
    for name in names.split(" "):
        if not re.fullmatch(r"(u?int|float|complex)(8|16|32|64|128)|bfloat16|float8_[a-z0-9]+|bool|", name):
            raise Mistake(f"{name} is not an element type, such as float32")
    return names


def element_table(draft: Draft, name: str) -> str:
    """The module's global for it."""
    if name not in (tables := element_tables(draft.profile)):
        raise Mistake(f"there is no table elements.{name}")
    if ("elements", name) not in draft.planner.tables:
        known = draft.spelling.enumerators
        rows = tuple(
            Row(key, known[key][1].value, text, require_elements(text))
            for key, text in tables[name].items()
            if key in known
        )
        variable = draft.planner.free_global(f"_{name}_elements".upper())
        draft.planner.tables["elements", name] = ValueTable(variable, rows, False)
    return draft.planner.tables["elements", name].variable


def c_function(draft: Draft, function: ir.Function) -> str:
    return draft.planner.c_prefix + draft.spelling.name(function.name)


def _call(function: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(ast.Name(function), list(arguments), [])


class _Translator(ast.NodeTransformer):
    def __init__(self, draft: Draft) -> None:
        self._draft = draft

    def visit_Name(self, node: ast.Name) -> ast.AST:
        draft = self._draft
        if parameter := draft.find(node.id):
            return ast.Name(parameter.name)
        if function := draft.planner.function_named(node.id):
            return ast.Name(c_function(draft, function))
        return ast.Constant(constant(node.id, draft.spelling))

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if isinstance(node.value, str):
            require_elements(node.value)
        elif node.value is not None and type(node.value) is not int:
            raise Mistake(f"{node.value!r} cannot stand in a formula")
        return node

    def visit_List(self, node: ast.List) -> ast.AST:
        return ast.Tuple([self.visit(item) for item in node.elts])

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        handle = self._draft.parameter(ast.unparse(node.value))
        return _call("_notes.read", ast.Name(handle.name), ast.Constant(node.attr))

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        if isinstance(node.value, ast.Name) and not self._draft.find(node.value.id):
            return _call(f"{element_table(self._draft, node.value.id)}.get", self.visit(node.slice))
        return ast.Subscript(self.visit(node.value), self.visit(node.slice))

    def visit_Call(self, node: ast.Call) -> ast.AST:
        draft, name = self._draft, ast.unparse(node.func)
        if node.keywords or draft.find(name):
            raise Mistake(f"cannot call {ast.unparse(node)}")
        if name == "ord" and re.fullmatch(r"ord\('.'\)", text := ast.unparse(node)):
            return ast.Constant(ord(text[5]))
        if name == "part" and node.args and all(re.fullmatch(r"'\w+'", ast.unparse(step)) for step in node.args[1:]):
            return _call("_described.part", self.visit(node.args[0]), *node.args[1:])
        arguments = [self.visit(argument) for argument in node.args]
        if name in _OF_DESCRIPTORS:
            return _call(f"_described.{name}", *arguments)
        if name in _BUILT_IN or name in _OWN_FUNCTIONS:
            return _call(name if name in _BUILT_IN else f"_formula.{name}", *arguments)
        if not (function := draft.planner.function_named(name)):
            raise Absent(name)
        declared = function.signature.parameters
        given = [draft.find(ast.unparse(argument)) for argument in node.args]
        if (
            len(given) != 1
            or not given[0]
            or len(declared) < 2
            or not all(draft.pointee(entry.type) for entry in declared[1:])
        ):
            raise Mistake(f"{name} must take one of the parameters, and give the rest through pointers")
        if len(declared) == 2 and draft.planner.is_status(function.signature.result):
            asking = _call(draft.planner.asker_variable(function), *arguments)
            draft.planner.questions[ast.unparse(asking)] = Question(function, given[0].name)
            return asking
        getter = ast.Name(c_function(draft, function))
        answers = _call("_formula.ask_all", getter, ast.Constant(len(declared) - 1), *arguments)
        return ast.Subscript(answers, ast.Constant(0)) if len(declared) == 2 else answers

    def generic_visit(self, node: ast.AST) -> ast.AST:
        if not isinstance(node, _ALLOWED):
            raise Mistake(f"{ast.unparse(node) or type(node).__name__} cannot stand in a formula")
        return super().generic_visit(node)


def formula(draft: Draft, text: str) -> str:
    if parameter := draft.find(text):  # most are
        return parameter.name
    # A family has the same formula in hundreds of functions.
    key = text, *(found.name if found else None for found in map(draft.find, IDENTIFIER.findall(text)))
    if key not in draft.planner.formulas:
        try:
            parsed = ast.parse(text, mode="eval").body
        except (SyntaxError, ValueError):
            raise Mistake(f"cannot read '{text}'") from None
        draft.planner.formulas[key] = ast.unparse(_Translator(draft).visit(parsed)).replace("'", '"')
    return draft.planner.formulas[key]
