"""Coloured code.

Pygments lexes the examples in comments. It is too slow for whole headers and thousands of declarations,
so those are cut into words here, and it is asked once about each distinct word.
"""

import keyword
import re
from collections.abc import Callable
from functools import cache, lru_cache
from html import escape

from markupsafe import Markup
from pygments.lexers import get_lexer_by_name
from pygments.token import Token, _TokenType

from ...binding.annotations import readable
from .package_names import annotation_names

_LEXER = get_lexer_by_name("c", ensurenl=False)
_CLASSES = (
    (Token.Keyword.Type, "t"),
    (Token.Keyword, "k"),
    (Token.Name.Builtin, "k"),
    (Token.Comment.Preproc, "d"),
    (Token.Comment, "c"),
    (Token.String, "s"),
    (Token.Number, "n"),
)
_LONGEST_EXAMPLE = 4000  # Pygments' C lexer is not linear
_PYTHON_TYPES = frozenset({"int", "float", "bool", "bytes", "str", "tuple", "list", "object"})
# These match escaped text.
_WORD = r"(?<![\w&])\w++"
_STRING = r'"(?:[^"\\\n]|\\.)*+"?'
_C_PIECE = re.compile(rf"{_WORD}|/\*(?s:.*?)(?:\*/|\Z)|//.*|{_STRING}|'\\?.'|#[ \t]*+[a-z]++")
_PYTHON_PIECE = re.compile(rf'{_WORD}|#.*|"""(?s:.*?)"""|{_STRING}')
_HINT = re.compile(r"\b_h\.(\w+)")


@cache
def _class_of(token: _TokenType) -> str:
    return next((name for parent, name in _CLASSES if token[: len(parent)] == parent), "")


def _span(css: str, html: str) -> str:
    return f'<span class="{css}">{html}</span>' if css else html


def _comment(html: str) -> str:
    """Closed on each line, so that a header can be cut between any two."""
    return "<i>" + html.replace("\n", "</i>\n<i>") + "</i>"


@lru_cache(maxsize=512)
def example(code: str) -> str:
    tokens = _LEXER.get_tokens(code) if len(code) <= _LONGEST_EXAMPLE else [(Token.Text, code)]
    html = "".join(_span(_class_of(token), escape(text, quote=False)) for token, text in tokens)
    return f'<pre tabindex="0">{html}</pre>'


@cache
def _c_word(word: str) -> str:
    return _class_of(next(_LEXER.get_tokens(word))[0]) if word.islower() or word[0] == "_" else ""


def hint_link(name: str) -> str:
    hint = annotation_names().get(name)
    return f'<a class="annotation" href="../{hint.path}">{name}</a>' if hint else name


class Highlighter:
    """`link` gives the HTML for a word that has a page, or ""."""

    def __init__(self, link: Callable[[str], str]) -> None:
        self._link = link
        self._c_pieces: dict[str, str] = {}
        self._python_pieces: dict[str, str] = {}

    def _common(self, piece: str) -> str:
        if piece[0] in "\"'":
            return _span("s", piece)
        return _span("n", piece) if piece[0].isdigit() else self._link(piece)

    def _c_piece(self, match: re.Match[str]) -> str:
        piece = match[0]
        if piece[0] == "/":
            return _comment(piece)
        if (html := self._c_pieces.get(piece)) is None:
            html = _span("d", piece) if piece[0] == "#" else self._common(piece) or _span(_c_word(piece), piece)
            self._c_pieces[piece] = html
        return html

    def _python_piece(self, match: re.Match[str]) -> str:
        piece = match[0]
        if (html := self._python_pieces.get(piece)) is None:
            css = "k" if keyword.iskeyword(piece) else "t" if piece in _PYTHON_TYPES else ""
            html = _comment(piece) if piece[0] == "#" else self._common(piece) or _span(css, piece)
            self._python_pieces[piece] = html
        return html

    def c(self, code: str) -> Markup:
        return Markup(_C_PIECE.sub(self._c_piece, escape(code, quote=False)))

    def python(self, code: str) -> Markup:
        return Markup(_PYTHON_PIECE.sub(self._python_piece, escape(code, quote=False)))

    def prose(self, text: str) -> Markup:
        """A sentence of our own, with links on the names in it."""
        return Markup(re.sub(_WORD, lambda word: self._link(word[0]) or word[0], escape(text, quote=False)))

    def annotation(self, code: str) -> Markup:
        """From a stub's spelling, which tells the package's names from the header's."""
        pieces = _HINT.split(code)
        pieces[::2] = [self.python(readable(piece)) for piece in pieces[::2]]
        pieces[1::2] = map(hint_link, pieces[1::2])
        return Markup("".join(pieces))
