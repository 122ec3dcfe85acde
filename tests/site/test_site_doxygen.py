"""Doxygen to HTML."""

import pytest

from cudagen.emit.site.doxygen import parse

LINK = '<a href="to.html"><code>known_name</code></a>'


def read(text):
    return parse(text, lambda name: "to.html" if name == "known_name" else "")


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("One.\n\nTwo.", "<p>One.</p><p>Two.</p>"),
        (r"\p size, \b bold and @e slanted.", "<p><code>size</code>, <strong>bold</strong> and <em>slanted</em>.</p>"),
        (r"(see \p size).", "<p>(see <code>size</code>).</p>"),
        (r"\c \<name\>.", "<p><code>&lt;name&gt;</code>.</p>"),
        (r"::known_name #known_name known_name \ref known_name", f"<p>{LINK} {LINK} {LINK} {LINK}</p>"),
        ("See::known_name", f"<p>See {LINK}</p>"),
        ("::other #include", "<p><code>other</code> #include</p>"),
        (r'\ref ::known_name(void (*f)(int), T) "a label"', '<p><a href="to.html">a label</a></p>'),
        (r"\link known_name the text\endlink", '<p><a href="to.html">the text</a></p>'),
        (r"\link #status known_name \endlink", f"<p>{LINK}</p>"),
        (r"a\n b, \\n, '\t', me@example.org", r"<p>a<br> b, \n, '\t', me@example.org</p>"),
        ("2 &times; 3 &lt; 7 &nonsense;", "<p>2 × 3 &lt; 7 &amp;nonsense;</p>"),
        ("- a\n  - b\n- c\n\nd", "<ul><li><p>a</p><ul><li><p>b</p></li></ul></li><li><p>c</p></li></ul><p>d</p>"),
        ("1. a\n\n   b\n2. c", "<ol><li><p>a</p><p>b</p></li><li><p>c</p></li></ol>"),
        ("ten times this\n+ that", "<p>ten times this\n+ that</p>"),
        ("- ten times this\n  + that", "<ul><li><p>ten times this\n+ that</p></li></ul>"),
        ("the size\n- 1 bytes", "<p>the size\n- 1 bytes</p>"),
        ("- a\n - b", "<ul><li><p>a</p></li><li><p>b</p></li></ul>"),
        ("1. a\n4. b", '<ol><li><p>a</p></li></ol><ol start="4"><li><p>b</p></li></ol>'),
        ("- a\n   - b\nThen c", "<ul><li><p>a</p><ul><li><p>b</p></li></ul><p>Then c</p></li></ul>"),
        ("- a b\n  c.\nThen d", "<ul><li><p>a b\nc.</p></li></ul><p>Then d</p>"),
        ("- a b\nc.\nStill a", "<ul><li><p>a b\nc.\nStill a</p></li></ul>"),
        ("- ONE\n- TWO\nthen c", "<ul><li><p>ONE</p></li><li><p>TWO</p></li></ul><p>then c</p>"),
        (r"\/\* a &#42;\/", "<p>/* a */</p>"),
        ("a|b\n-|-\n1|2", '<table tabindex="0"><tr><th>a</th><th>b</th></tr><tr><td>1</td><td>2</td></tr></table>'),
        (
            "<table><tr><td colspan=2>a\n\n<tr><td>b</table>",
            '<div class="p"><table tabindex="0"><tbody><tr><td colspan="2">a\n\n</td></tr><tr><td>b</td></tr></tbody>'
            "</table></div>",
        ),
        (
            "\\code{.c}\n  int \\p;\n\\endcode",
            '<div class="p"><pre tabindex="0"><span class="t">int</span> \\p;</pre></div>',
        ),
        ("\\warning Hot.\n\nCold.", '<div class="callout warning"><b>Warning</b><p>Hot.</p></div><p>Cold.</p>'),
        ("\\section id Title\nText \\ingroup G", "<h3>Title</h3><p>Text</p>"),
        ("___MANBRIEF___ for\nman ___ENDMANBRIEF___ Kept \\latexonly x \\endlatexonly", "<p>Kept</p>"),
    ],
)
def test_markup(text, html):
    assert read(text).body == html


@pytest.mark.parametrize(
    ("text", "html"),
    [
        ("<major number>", "&lt;major number&gt;"),
        ("<script>alert(1)</script>", "&lt;script&gt;alert(1)&lt;/script&gt;"),
        ("<img src=x onerror=alert(1)>", "&lt;img src=x onerror=alert(1)&gt;"),
        ('<b onclick="alert(1)" class="skip">x</b>', "<b>x</b>"),
        ('<a href="javascript:alert(1)">x</a>', "<a>x</a>"),
        ('https://example.org/"onclick="x', '<a href="https://example.org/">https://example.org/</a>"onclick="x'),
        ("</main></div><b>open", "&lt;/main&gt;&lt;/div&gt;<b>open</b>"),
    ],
)
def test_text_stays_text(text, html):
    assert read(text).body == f"<p>{html}</p>"


def test_sections():
    comment = read(
        "\\brief First, e.g. This. Second.\n\\param[in,out] a - Text\n@param b,c Both\n\\returns Zero\n"
        "\\notefnerr\n\\sa known_name\n\\deprecated\n\nRest."
    )
    assert comment.summary == "First, e.g. This."
    assert comment.parameters == {"a": ("in,out", "<p>Text</p>"), "b": ("", "<p>Both</p>"), "c": ("", "<p>Both</p>")}
    assert (comment.returns, comment.see, comment.deprecated) == ("<p>Zero</p>", f"<p>{LINK}</p>", "")
    assert ["asynchronous" in note for note in comment.notes] == [True]
    assert comment.body == "<p>First, e.g. This. Second.</p><p>Rest.</p>"


def test_return_values():
    assert read("\\retval known_name Fine").returns == f"<dl><dt><p>{LINK}</p></dt><dd><p>Fine</p></dd></dl>"


def test_nesting_is_bounded():
    assert read("".join(f"{' ' * depth}- x\n" for depth in range(500))).body.count("<ul>") < 20
    assert "&lt;ul&gt;" in read("<ul>" * 5000).body
