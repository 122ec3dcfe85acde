"""Doxygen's markup within a paragraph, as HTML.

The text is escaped first, and the patterns match the escaped text. What they do not match stays text.
Every pattern is bounded or possessive, so the time is linear.
"""

import re
from collections.abc import Callable
from html import escape, unescape
from html.entities import html5

import nh3

from . import notes

ALIASES: dict[str, dict[str, str]] = notes.table("aliases")
# From a name such as `box::size` to its address, or "".
Resolve = Callable[[str], str]

BLOCK_TAGS = ("table", "ul", "ol", "dl", "pre", "blockquote")
_TAGS = {*BLOCK_TAGS, "tr", "td", "th", "thead", "tbody", "caption", "li", "dt", "dd", "p", "br", "hr", "a"}
_TAGS |= {"b", "i", "em", "strong", "small", "sub", "sup", "code", "tt", "c"}
_MOST_TAGS = 2000  # in one text: an HTML parser is quadratic in the depth of nesting
_ENTITIES = html5 | {"tm;": "™"}
_STYLES = {"p": "code", "c": "code", "a": "em", "e": "em", "em": "em", "b": "strong"}
_NAME = r"[A-Za-z_]\w*+(?:(?:::|\.(?=[a-z]))[A-Za-z_]\w*+){0,8}+"
_TOKEN = re.compile(
    rf"""[\\@](?:
        (?<=\\)(?P<escaped>&[lg]t;|&amp;|::|[\\@$\#%".|/*])
      | (?<!\w@)(?P<style>em|[pcaeb])\s++(?P<word>(?:\\&[lg]t;|&amp;|&gt;|[^\s\\&\0])++)
      | (?<!\w@)ref\s++(?:::|\#)?(?P<ref>{_NAME})(?:\((?:[^()]|\([^()]{{0,200}}+\)){{0,300}}+\))?
            (?:\s++"(?P<label>[^"\0]{{0,200}}+)")?
      | link\s++(?:::|\#)?(?P<link>[^\s\\]{{1,200}}+)(?P<text>[^\\@\0]{{0,300}}+)[\\@]endlink
      | (?<=\\)(?P<newline>n)\b
      | (?:(?<![\w:.'"/][\\@])|(?=endlink))(?P<command>[a-z]\w*+|[{{}}])
    )
    | &(?:
        lt;(?P<close>/?)(?P<tag>[A-Za-z]{{1,10}}+)
            (?P<attributes>(?:\s++[\w-]++=(?:"[^"\n]{{0,500}}+"|'[^'\n]{{0,500}}+'|[\w%]++)){{0,8}}+)\s*+/?&gt;
      | amp;(?P<entity>\#?\w{{2,10}};)
    )
    | `(?P<code>[^`\n\0]{{1,200}}+)`
    | \*\*(?P<strong>[A-Za-z][\w ,.:'-]{{0,100}}+)(?<!\ )\*\*
    | (?P<mark>::|(?<![\w&])\#)(?P<marked>{_NAME})(?P<call>\(\))?
    | (?<!\w)(?:
        (?P<url>https?://(?:&amp;|[\w./:%?=\#~+-])++)
      | (?P<bare>[A-Za-z_][a-z0-9]*+(?:[A-Z_]\w*+|(?=::\w))(?:::[A-Za-z_]\w*+){{0,8}}+(?:\(\))?)
    )""",
    re.VERBOSE,
)
_ATTRIBUTE = re.compile(r"""\s(?:colspan|rowspan)=["']?\d{1,2}["']?(?=\s|$)|\shref="https?://[^"]*\"""")
_SILENT = frozenset({"{", "}", "link", "endlink", "endcode", "endcond", "endif", "ref", "internal", *_STYLES})


def sanitized(html: str) -> str:
    """Closes what the comment left open, so that it cannot reach the rest of the page."""
    cells = {"colspan", "rowspan"}
    cleaned = nh3.clean(
        html,
        tags=_TAGS | {"div", "span", "h3"},
        attributes={"*": {"class"}, "a": {"href"}, "ol": {"start"}, "pre": {"tabindex"}, "td": cells, "th": cells},
        url_schemes={"http", "https"},
        link_rel=None,
    )
    return cleaned.replace("<table>", '<table tabindex="0">')  # it may scroll


def _entity(name: str) -> str:
    letter = unescape(f"&{name}") if re.fullmatch(r"#\d+;", name) else _ENTITIES.get(name, "")
    return escape(letter)


class Inline:
    """Converts the paragraphs of one text. If `tags` is then not 0, the result has to be sanitized."""

    def __init__(self, resolve: Resolve) -> None:
        self._resolve = resolve
        self.tags = 0

    def html(self, text: str) -> str:
        return _TOKEN.sub(self._token, escape(text, quote=False))

    def _linked(self, name: str, html: str) -> str:
        href = self._resolve(name)
        return f'<a href="{href}">{html}</a>' if href else html

    def _token(self, match: re.Match[str]) -> str:
        match match.lastgroup:
            case "marked" | "call":
                name = match["marked"]
                if match["mark"] == "#" and not self._resolve(name):
                    return match[0]
                return self._linked(name, f"<code>{name}{match['call'] or ''}</code>")
            case "bare":
                return self._bare(match[0])
            case "word":
                return self._styled(_STYLES[match["style"]], match["word"].replace("\\", ""))
            case "label" if "C++" in match["label"]:  # an overload, which the page of that name is not about
                return match["label"]
            case "ref" | "label":
                return self._linked(match["ref"], match["label"] or f"<code>{match['ref']}</code>")
            case "text":
                # A link whose text is itself a name leads there: `\link #status STATUS_OK \endlink`.
                text = match["text"].strip() or match["link"]
                if self._resolve(text):
                    return self._linked(text, f"<code>{text}</code>")
                return self._linked(match["link"].partition("(")[0], text)
            case "attributes":
                return self._tag(match)
            case "entity":
                return _entity(match["entity"]) or match[0]
            case "code":
                return self._linked(match["code"], f"<code>{match['code']}</code>")
            case "strong":
                return f"<strong>{match['strong']}</strong>"
            case "url":
                url = match[0].rstrip(".:?")
                return f'<a href="{url}">{url}</a>{match[0][len(url) :]}'
            case "newline":
                return "<br>"
            case "escaped":
                return match["escaped"]
        command = match["command"]
        if command in _SILENT:
            return ""
        is_text = match[0][0] == "@" or len(command) == 1
        return match[0] if is_text else escape(ALIASES["phrases"].get(command, command))

    def _bare(self, text: str) -> str:
        if href := self._resolve(text.removesuffix("()")):
            return f'<a href="{href}"><code>{text}</code></a>'
        word, _, rest = text.partition("::")  # `See::name` lacks its space
        return f"{word} {self._bare(rest)}" if rest and self._resolve(rest.removesuffix("()")) else text

    def _styled(self, tag: str, word: str) -> str:
        """The sentence's own punctuation is not part of the word."""
        core = word.rstrip(".,:!?" if word.endswith(("&gt;", "&lt;", "&amp;")) else ".,:;!?")
        if core.endswith(("&gt", "&lt", "&amp")):
            core += ";"
        if core.count(")") > core.count("("):
            core = core.rstrip(").,")
        name = core.removeprefix("::")
        html = f"<{tag}>{name}</{tag}>" if name else ""
        return (html if name.islower() and name.isalpha() else self._linked(name, html)) + word[len(core) :]

    def _tag(self, match: re.Match[str]) -> str:
        tag = match["tag"].lower()
        # `<A>`, `<C>` and `<P>` are more often placeholders than tags.
        if tag not in _TAGS or match["tag"] in ("A", "C", "P") or self.tags >= _MOST_TAGS:
            return match[0]
        self.tags += 1
        kept = "".join(_ATTRIBUTE.findall(match["attributes"]))
        return f"<{match['close']}{'code' if tag in ('tt', 'c') else tag}{kept}>"
