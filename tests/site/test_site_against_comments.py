"""Each page says what its comment says: the same words and operators, in order, at the same depth of lists.

The comments are taken from the headers and read here anew, with none of the generator's code.
"""

import re
from bisect import bisect_right
from functools import cache
from html import unescape

import pytest
from site_reading import build_site, read

from helpers import ROOT, pinned_include, write

TOKEN = re.compile(r"\w+|[-+*/<>=!&|^%~]")
INLINE_TAGS = "a|b|i|em|strong|small|sub|sup|code|tt|c|span|wbr"
BLOCK_TAGS = "table|tr|td|th|thead|tbody|caption|ul|ol|li|dl|dt|dd|p|br|hr|pre|blockquote"
SECTION = r"[\\@](?:brief|details|param|returns?|retval|sa|see|deprecated|notes?|warning|since|par|(?:sub)?section)\b"
BULLET = re.compile(r"([-+*]|\d+[.)]|\\li) ")
# What tells Doxygen something, and is no text.
MARKUP = [
    (r"[\\@](?:typedef|struct|union|enum|cond|ingroup)\b.*|[\\@]note(?!s\b)\w+|\\link_sync_behavior", " "),
    (r'\\ref\s+[:\w]+(?:\((?:[^()]|\([^()]*\))*\))?\s+"([^"]*)"', r"\1"),
    (r"(\\ref\s+[:\w]+)\((?:[^()]|\([^()]*\))*\)", r"\1"),
    (r"\\link\s+\S+|&tm;", "\0"),
    (rf"</?(?:{INLINE_TAGS})(?: [^<>]*=[^<>]*)?>", ""),
    (rf"</?(?:{BLOCK_TAGS}|BR)(?: [^<>]*=[^<>]*)? ?/?>|(?<!\\)\\n\b", "\0"),
    (r"(?<!\\)[\\@](?:[pcabe]|ref|endlink)\b ?|`", ""),
    (r"\*\*([A-Za-z][\w :]*)\*\*", r"\1"),
]


class Shown:
    """The tokens of some HTML, each with the depth of lists that it stands in."""

    def __init__(self, html):
        self.text, self.starts, self.places = " ", [], []
        depth, begins_item = 0, False
        html = re.sub(rf"</?(?:{INLINE_TAGS})\b[^>]*>", "", html)
        for tag, text in re.findall(r"<(/?\w+)[^>]*>|([^<]+)", html):
            depth += {"ul": 1, "ol": 1, "/ul": -1, "/ol": -1}.get(tag, 0)
            begins_item = begins_item or tag == "li"
            if tokens := TOKEN.findall(unescape(text)):
                self.starts.append(len(self.text) - 1)
                self.places.append((depth, begins_item))
                self.text += " ".join(tokens) + " "
                begins_item = False

    def place(self, offset):
        at = bisect_right(self.starts, offset) - 1
        depth, begins_item = self.places[at]
        return depth, begins_item and self.starts[at] == offset


def _example(match):
    """On one line, and with nothing that looks like markup."""
    return "\0" + " ".join(TOKEN.findall(match[1].replace("\\", " "))) + "\0"


def passages(comment):
    """Each stretch of text that a page must have in one piece, as lines."""
    comment = re.sub(r"(?m)(?<=\n)[ \t]*\*+(?: |$|(?=[\\@]))", "", comment.expandtabs(4))
    comment = re.sub(r"(?s)[\\@]code(?:\{\.?\w+\})?(.*?)[\\@]endcode", _example, comment).removeprefix(" * ")
    for pattern, replacement in MARKUP:
        comment = re.sub(pattern, replacement, comment)
    for command, text in re.findall(rf"(?s)(^|{SECTION})(.*?)(?={SECTION}|\Z)", unescape(comment)):
        if command[1:] in ("param", "retval"):
            text = re.sub(r"^\s*(?:\[[a-z, ]+\])?\s*[:*]*[\w,]+\s*(?:[-:]\s)?", "", text)
        elif command.endswith("section"):
            text = text.partition("\n")[2]
        # A section ends with its paragraph, and what follows goes to another part of the page.
        own, *rest = re.split(r"(?<=\S)[ \t]*\n\s*?\n", " " * len(command) + text, maxsplit=1) if command else [text]
        if command[1:] in ("return", "returns", "sa", "see") and not TOKEN.search(re.sub(r"\w*[A-Z]\w*", "", own)):
            yield from ([name] for name in TOKEN.findall(own))  # each is shown once
        else:
            yield own.split("\n")
        yield from (piece.split("\n") for piece in rest)


def expectations(lines):
    """Each line's tokens, whether it starts an item, and the depths that it may have."""
    signs = [match[1] for line in lines if (match := BULLET.match(line.lstrip()))]
    open_bullets, after_blank = [], False
    for line in lines:
        text, indent = line.strip(), len(line) - len(line.lstrip())
        if text in ("", "*"):
            after_blank = True
            continue
        bullet = BULLET.match(text)
        if bullet and (bullet[1] != "+" or signs.count("+") > 1):  # a list has more than one item
            open_bullets = [*(other for other in open_bullets if other < indent - 1), indent]
            yield TOKEN.findall(text[bullet.end() :]), True, [len(open_bullets)]
        else:
            inside = len([other for other in open_bullets if other < indent])
            if after_blank:
                del open_bullets[inside:]
            elif text[0].isupper():  # a new sentence to the left of a bullet is no part of its item
                open_bullets = [other for other in open_bullets if other <= indent]
            yield TOKEN.findall(text), False, range(inside, len(open_bullets) + 1)
        after_blank = False


def faults(comment, shown):
    for lines in passages(comment):
        expected = [line for line in expectations(lines) if line[0]]
        if not expected:
            continue
        text = "".join(f" {token}" for tokens, _, _ in expected for token in tokens) + " "
        found = [list(_misplaced(expected, shown, start)) for start in _occurrences(text, shown)]
        if not found:
            missing = (tokens for tokens, _, _ in expected if f" {' '.join(tokens)} " not in shown.text)
            yield f"lacks: {' '.join(next(missing, ['in one piece:', *expected[0][0]]))}"
        elif not re.search(r"<[uo]l>", comment):
            yield from min(found, key=len)


def _occurrences(text, shown):
    start = shown.text.find(text)
    while start >= 0:
        yield start
        start = shown.text.find(text, start + 1)


def _misplaced(expected, shown, offset):
    is_name = len(expected) == 1 and not expected[0][1]  # which a list of links may hold
    for tokens, is_item, depths in expected:
        depth, begins_item = shown.place(offset)
        if not is_name and (depth not in depths or begins_item != is_item):
            yield f"at depth {depth}, not {list(depths)}; item {begins_item}, not {is_item}: {' '.join(tokens)}"
        offset += len(" ".join(tokens)) + 1


@cache
def comments_by_line(header):
    """Those right above a line of code, or after the code on it."""
    source, found, line, counted = header.read_text(encoding="utf-8", errors="replace"), {}, 1, 0
    for match in re.finditer(r"(?s)/\*(\*<|\*(?![*/])|!<)?(.*?)\**\*/(\s*)|//(!<|/<)?([^\n]*)", source):
        line, counted = line + source.count("\n", counted, match.start()), match.start()
        if match[1] == "*" and not re.search(r"[\\@](?:defgroup|addtogroup|name|[{}])", match[2]):
            found.setdefault(line + match[0].count("\n"), []).append(match[2])
        elif match[1] in ("*<", "!<") or match[4]:
            found.setdefault(line, []).append(match[5] if match[4] else match[2])
    return found


def _parts(html):
    """The whole item and each member, with the header and line that it links to."""
    main = html.partition("<main")[2].partition("</main>")[0]
    # The first paragraph of a long text stands above the declaration, and the rest below.
    lead = re.search(r'(?s)<div class="prose lead">.*?</div>', main)
    rest = re.search(r'(?s)<section id="description">.*?</h2>(.*?)</section>', main)
    whole = f"{lead[0]}{rest[1]}{main}" if lead and rest else main
    for part in (whole, *main.split('<div class="member"')[1:]):
        if source := re.search(r'href="../header-files/([^"]*)\.html#L(\d+)"', part):
            yield part, source[1], int(source[2])


def compare(site, include, modules):
    """How many comments were held against their pages, and what is wrong."""
    seen, wrong = set(), []
    for path in sorted(path for module in modules for path in (site / module).glob("*.*.html")):
        for html, header, line in () if path.name.startswith("left_out") else _parts(read(path)):
            for comment in comments_by_line(include / header).get(line, ()) if (include / header).exists() else ():
                seen.add((header, line))
                wrong += [f"{path.name}: {fault}" for fault in faults(comment, Shown(html))]
    return len(seen), wrong


def test_pinned_headers(pinned):
    count, wrong = compare(pinned, pinned_include(), ["driver", "runtime", "nvrtc"])
    assert wrong == [] and count > 3500


@pytest.mark.libraries
def test_nvml(libraries):
    count, wrong = compare(libraries, ROOT / ".toolkits/libraries/nvidia/cu13/include", ["nvml"])
    assert wrong == [] and count > 1500


SAMPLE = """
/**
 * Packs a crate.
 *
 * - The weight is the count * 10
 *   + the tare.
 * - For glass, these fit:
 *    - straw
 *    - foam
 * For steel, these fit:
 *    - oil
 */
int pack(void);
"""


@pytest.mark.parametrize(
    ("right", "spoilt"),
    [
        ("+ the tare", "the tare"),
        ("foam", "form"),
        ("\n+ the tare.</p>", "</p><ul><li>+ the tare.</li></ul>"),
        ("</li></ul><p>For steel, these fit:</p><ul><li>", "<p>For steel, these fit:</p></li><li>"),
    ],
)
def test_the_comparison_notices_a_spoilt_page(tmp_path, right, spoilt):
    site = build_site(tmp_path, "--header", write(tmp_path / "sample.h", SAMPLE))
    assert compare(site, tmp_path, ["sample"]) == (1, [])
    path = site / "sample" / "function.pack.html"
    write(path, read(path).replace(right, spoilt))
    assert compare(site, tmp_path, ["sample"])[1]
