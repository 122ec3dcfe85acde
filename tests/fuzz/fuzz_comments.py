"""Fuzzes the comment scanner and the Doxygen parser: python tests/fuzz/fuzz_comments.py SECONDS [libFuzzer options]"""

import re
import sys
import tempfile
from html.parser import HTMLParser
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["cudagen"]):
    from cudagen import ir
    from cudagen.diagnostics import Location
    from cudagen.emit.site.doxygen import parse
    from cudagen.emit.site.highlight import Highlighter
    from cudagen.frontend.comments import read_comments, scan

CASES = Path(__file__).parent.parent / "cases"
# Coverage cannot see into a regular expression, so the fuzzer is told the words.
WORDS = r"""/** /**< */ /// //!< \code \endcode ``` \param[in] \retval \return \sa \note \note_x \par \section \brief
\p \b \ref \link \endlink \defgroup @{ @} \n \< \deprecated :: - -# 1. 4. + \/\* &#42; \ingroup |---|
** <table> </table> <td> <ul> <li>
<b> </b> <a href="javascript:x" href="https://x" onclick=x <script> &times; &lt; https://x known_name
#if #else""".split()  # noqa: SIM905
TAGS = {"a", "b", "blockquote", "br", "caption", "code", "dd", "div", "dl", "dt", "em", "h3", "hr", "i", "li", "ol"}
TAGS |= {"p", "pre", "small", "span", "strong", "sub", "sup", "table", "tbody", "td", "th", "thead", "tr", "ul"}


class Inspector(HTMLParser):
    def __init__(self):
        super().__init__()
        self.open = []

    def handle_starttag(self, tag, attributes):
        assert tag in TAGS, tag
        for name, value in attributes:
            assert name in ("class", "href", "start", "tabindex", "colspan", "rowspan"), name
            assert name != "href" or value.startswith(("http://", "https://", "../m/")), value
        if tag not in ("br", "hr"):
            self.open.append(tag)

    def handle_endtag(self, tag):
        assert self.open and self.open.pop() == tag, tag


def inspect(html):
    inspector = Inspector()
    inspector.feed(html)
    inspector.close()
    assert not inspector.open and "\0" not in html, html


def check_scanner(text, header):
    comments, code = scan(text)
    assert len(code) == len(text)
    assert all(before.end <= after.start for before, after in zip(comments, comments[1:], strict=False))
    header.write_text(text, encoding="utf-8")
    fields = tuple(
        ir.Field(word, ir.Named("int"), 0, location=Location(str(header), number))
        for number, line in enumerate(text.split("\n"), 1)
        for word in re.findall(r"\w+", line)[:2]
    )
    read_comments(ir.Module("m", header.name, {"r": ir.Record("r", "struct", "struct r", fields)}))


def check_parser(text):
    comment = parse(text, lambda name: "../m/page.html" if "known" in name else "")
    inspect(comment.whole)
    inspect(comment.summary)
    inspect(Highlighter(lambda word: "").c(text.replace("\0", "")))


def main(seconds, *options):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "corpus").mkdir()
        for case in CASES.glob("doc_*.h"):
            (folder / "corpus" / case.name).write_bytes(case.read_bytes())
        escaped = ("".join(f"\\x{byte:02x}" for byte in word.encode()) for word in (*WORDS, "\n\n", "\n  - "))
        (folder / "words").write_text("".join(f'"{word}"\n' for word in escaped))

        def one_input(data):
            text = data.decode(errors="replace")
            check_scanner(text, folder / "input.h")
            check_parser(text)

        limits = [f"-max_total_time={seconds}", "-timeout=5", "-max_len=2048", f"-dict={folder / 'words'}"]
        atheris.Setup([sys.argv[0], *limits, *options, str(folder / "corpus")], one_input)
        atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:] or ["60"])
