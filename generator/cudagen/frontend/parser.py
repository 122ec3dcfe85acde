"""pycparser, fed one statement at a time from tokens that are already split.

One statement that it cannot read then costs only that declaration, and its lexer, the slower half
of it, is not needed. A node's column is the index of its token in the statement.
"""

from collections.abc import Callable, Sequence
from typing import TypeVar

from pycparser import c_ast, c_lexer, c_parser

from ..diagnostics import Unbindable

_Result = TypeVar("_Result")
_SPELLINGS = {
    **{
        spelling.format(token): token
        for token in ("const", "inline", "restrict", "signed", "volatile")
        for spelling in ("__{}", "__{}__")
    },
    "__alignof": "_Alignof",
    "__alignof__": "_Alignof",
    "__builtin_offsetof": "offsetof",
    "__thread": "_Thread_local",
}
KEYWORDS = frozenset(c_lexer._keyword_map) | frozenset(_SPELLINGS)
_TOKEN_TYPES = {
    **c_lexer._keyword_map,
    **{token.literal: token.tok_type for token in c_lexer._fixed_tokens},
    **{spelling: c_lexer._keyword_map[token] for spelling, token in _SPELLINGS.items()},
}
_IN_A_PLAIN_PARAMETER = frozenset(
    {"ID", "TYPEID", "TIMES", "CONST", "VOID", "CHAR", "SHORT", "INT", "LONG", "FLOAT", "DOUBLE", "UNSIGNED"}
)


def _token_type(token: str) -> str:
    # literals.py reads the value, so any type of constant will do.
    if token[-1] == '"' and len(token) > 1:
        return "STRING_LITERAL"
    if token[0] in "0123456789." or (token[-1] == "'" and len(token) > 1):
        return "CHAR_CONST"
    return "ID" if token.replace("$", "_").isidentifier() else "INVALID"


class Parser(c_parser.CParser):  # type: ignore[misc]  # pycparser ships no type information
    def __init__(self, type_names: Sequence[str]) -> None:
        super().__init__()
        self._types = dict(_TOKEN_TYPES)
        self._stream: list[c_lexer.Token | None] = []
        self._position = 0
        self._plain_parameters: dict[tuple[str, ...], c_ast.Node] = {}
        # Typedefs, functions, variables and enumerators: the names that a tag can collide with.
        self.ordinary_names: set[str] = set()
        for name in type_names:
            self.add_type_name(name)

    def add_type_name(self, name: str) -> None:
        self._types[name] = "TYPEID"

    def is_type_name(self, name: str) -> bool:
        return self._types.get(name) == "TYPEID"

    def statement(self, tokens: Sequence[str]) -> list[c_ast.Node]:
        return list(self._run(tokens, self._parse_external_declaration))

    def expression(self, tokens: Sequence[str]) -> c_ast.Node:
        if "{" in tokens:  # an initialiser, or a type that would leak into the header's scope
            raise Unbindable("it is not an expression")
        return self._run(tokens, self._parse_constant_expression)

    def _run(self, tokens: Sequence[str], rule: Callable[[], _Result]) -> _Result:
        types, typed_token = self._types, c_lexer.Token
        for token in tokens:
            if token not in types:
                types[token] = _token_type(token)
        self._stream = [
            typed_token(types[token], _SPELLINGS.get(token, token), 0, at, "") for at, token in enumerate(tokens)
        ]
        self._stream += [None, None]
        self._position = 0
        try:
            result = rule()
            if self._peek() is None:
                return result
        except (c_parser.ParseError, AssertionError, AttributeError, TypeError):
            pass  # pycparser signals some malformed input with the last three
        except RecursionError:
            raise Unbindable("it is past the limit on nesting") from None
        near = " ".join(tokens[max(self._position - 2, 0) : self._position + 1])
        raise Unbindable(f"its syntax is not supported, near '{near[:60]}'")

    # The rest replaces pycparser's token stream and scopes. A header has only the file scope.

    def _peek(self, k: int = 1) -> c_lexer.Token | None:
        return self._stream[self._position + k - 1]

    def _peek_type(self, k: int = 1) -> str | None:
        token = self._stream[self._position + k - 1]
        return None if token is None else token.type

    def _advance(self) -> c_lexer.Token:
        token = self._stream[self._position]
        if token is None:
            raise c_parser.ParseError
        self._position += 1
        return token

    def _accept(self, token_type: str) -> c_lexer.Token | None:
        token = self._stream[self._position]
        if token is None or token.type != token_type:
            return None
        self._position += 1
        return token

    def _mark(self) -> int:
        return self._position

    def _reset(self, mark: int) -> None:
        self._position = mark

    def _tok_coord(self, token: c_lexer.Token) -> c_lexer.Token:
        return token  # it has the column

    def _parse_constant_expression(self) -> c_ast.Node:
        """Most are an enumerator's bare number, which need not descend through every precedence."""
        if self._peek_type() == "CHAR_CONST" and self._peek_type(2) in ("COMMA", "RBRACE"):
            return self._parse_constant()
        return super()._parse_constant_expression()

    def _parse_parameter_declaration(self) -> c_ast.Node:
        """Most stand in many prototypes. Only a tag would need its place, so the others share one node."""
        end = self._position
        key: list[str] = []
        while (token := self._stream[end]) and token.type in _IN_A_PLAIN_PARAMETER:
            key += token.type, token.value
            end += 1
        if not (token and token.type in ("COMMA", "RPAREN")):
            return super()._parse_parameter_declaration()
        if known := self._plain_parameters.get(tuple(key)):
            self._position = end
            return known
        node = super()._parse_parameter_declaration()
        if self._position == end:
            self._plain_parameters[tuple(key)] = node
        return node

    def _is_type_in_scope(self, name: str) -> bool:
        return self.is_type_name(name)

    def _add_typedef_name(self, name: str, coord: c_parser.Coord | None) -> None:
        self.add_type_name(name)
        self.ordinary_names.add(name)

    def _add_identifier(self, name: str, coord: c_parser.Coord | None) -> None:
        self.ordinary_names.add(name)

    def _parse_attribute_specifier_sequence(self) -> list[c_ast.AttributeSpecifier]:
        return []  # attributes.py has lifted them out

    def _parse_pppragma_directive_list(self) -> list[c_ast.Node]:
        return []  # preprocess.py has read them
