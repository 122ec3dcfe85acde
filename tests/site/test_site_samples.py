"""Sites for small headers of our own."""

import os
import pty
import re
import subprocess

import pytest
from site_reading import broken_links, build_site, facts, links, page, read, section, site_of, text_of

from helpers import CASES, CUDAGEN, ROOT, files_in, write

TELESCOPE = ROOT / "examples" / "telescope.h"


@pytest.fixture(scope="module")
def telescope(tmp_path_factory):
    return build_site(tmp_path_factory.mktemp("telescope"), "--header", TELESCOPE)


def cells(html):
    return re.findall(r'style="flex:(\d+)"[^>]*title="([^"]+)"', section(html, "memory-layout"))


def test_layout_shows_offsets_padding_and_overlap(telescope):
    html = page(telescope, "telescope", "ScopeExposure")
    assert cells(html) == [
        ("8", "filter: 1 byte at offset 0"),
        ("8", "padding: 1 byte at offset 1"),
        ("16", "gain: 2 bytes at offset 2"),
        ("32", "seconds: 4 bytes at offset 4"),
        ("8", "byNumber: 1 byte at offset 8"),
        ("56", "padding: 7 bytes at offset 9"),
        ("64", "target: 16 bytes at offset 16"),
        ("64", "pixels: 8 bytes at offset 32"),
    ]
    assert re.findall(r"width:([\d.]+)%", html) == ["100.0", "25.0"]
    assert "each starts at offset 16" in text_of(html)


def test_layout_of_bit_fields_and_of_a_field_that_crosses_rows(tmp_path):
    site = site_of(tmp_path, "struct s { unsigned low : 3, high : 9; int run[6]; };")
    run = "run: 24 bytes at offset 4"
    assert cells(page(site, "sample", "s")) == [
        ("3", "low: 3 bits at offset 0"),
        ("9", "high: 9 bits at offset 0"),
        ("20", "padding: 20 bits at offset 1"),
        *(("32", run), ("64", run), ("32", run)),
    ]


def test_a_field_has_the_comment_above_its_nested_type(telescope):
    summary = text_of(section(page(telescope, "telescope", "ScopeExposure"), "field-summary"))
    assert "16 target ScopeExposure__bindgen_ty_1 What to look at." in summary


def test_module_page_groups_by_topic(telescope):
    topic = text_of(section(read(telescope / "telescope" / "index.html"), "topic.EXPOSURES"))
    assert "scopeExpose Takes a picture." in topic and "Scope An open telescope." in topic


def test_used_by(telescope):
    assert text_of(section(page(telescope, "telescope", "ScopeExposure"), "used-by")) == "Taken by 1 scopeExpose"
    assert text_of(section(page(telescope, "telescope", "ScopeStatus"), "used-by")) == "Returned by 1 scopeExpose"


def test_the_copy_of_the_header_is_whole(telescope):
    html = read(telescope / "header-files" / "telescope.h.html")
    assert text_of(re.search(r'<pre tabindex="0">(.*?)</pre>', html, re.S)[1]) == " ".join(read(TELESCOPE).split())


def test_output_depends_on_neither_the_folder_nor_the_hash_seed(tmp_path, telescope):
    copy = write(tmp_path / "elsewhere" / TELESCOPE.name, read(TELESCOPE))
    assert files_in(build_site(tmp_path, "--header", copy)) == files_in(telescope)


def test_names_borrow_each_others_comments(tmp_path):
    header = """
        /** On the tag. */
        struct first_st { int a; };
        typedef struct first_st first;
        enum second_enum { ONE /**< On the variant. */, UNO = ONE };
        #define EINS ONE
        /** On the typedef. */
        typedef enum second_enum second;
        #define third third_v2
        /** On the function. */
        int third(void) __attribute__((deprecated("use fourth")));
    """
    site = site_of(tmp_path, header)
    assert "On the tag." in page(site, "sample", "first")
    assert "On the typedef." in page(site, "sample", "second_enum")
    assert "On the variant." in page(site, "sample", "EINS")
    assert "UNO = 0 alias of ONE" in text_of(page(site, "sample", "second"))
    assert "Deprecateduse fourth On the function." in text_of(page(site, "sample", "third"))


def test_names_that_differ_in_case_or_are_very_long_get_files_of_their_own(tmp_path):
    long = "x" * 300
    site = site_of(tmp_path, f"int open_it(void); int Open_It(void); int {long}1(void); int {long}2(void);")
    assert len({path.name.lower() for path in (site / "sample").glob("function.*")}) == 4
    assert broken_links(site) == []


def test_platform_differences(tmp_path):
    html = page(site_of(tmp_path, "struct s { long a, b; };"), "sample", "s")
    assert facts(html)["On windows-x64"] == "8 bytes, aligned to 4, b at 4"


def test_comments_reach_their_declarations(tmp_path):
    site = build_site(tmp_path, "--header", CASES / "doc_attachment.h")
    details = section(page(site, "doc_attachment", "gear"), "field-details").split('<div class="member" id="field.')
    texts = {
        part.partition('"')[0]: [text_of(text) for text in re.findall(r"<p>(.*?)</p>", part, re.S)]
        for part in details[1:]
    }
    assert texts == {
        "teeth": ["Leading text for teeth.", "Trailing text, also for teeth."],
        "radius": ["Trailing text for radius, continued on a second line."],
        "bare": [],
        "width": ["Leading text for width."],
        "left": ["Shared by two fields."],
        "right": ["Shared by two fields."],
    }
    variants = text_of(section(page(site, "doc_attachment", "spin"), "variants"))
    assert variants == "SPIN_LEFT = 0 source After the comma. SPIN_RIGHT = 1 source Last one."
    topic = read(site / "doc_attachment" / "topic.GEAR.html")
    assert "gear_turn Separated from its function by a conditional." in text_of(topic)
    assert "GEAR_LIMIT Slash style for a macro." in text_of(topic)
    assert "gear_undocumented" not in topic


def test_comments_on_consecutive_lines_are_one_text(tmp_path):
    html = page(site_of(tmp_path, "/** Stray. */\n\n/** One. */\n/** Two. */\nint both(void);"), "sample", "both")
    assert "One. Two." in text_of(html) and "Stray" not in html


def test_typedefs_and_macros_lend_no_text_to_what_they_stand_for(tmp_path):
    header = """
        typedef int count_t;
        /** Of apples. */
        typedef count_t apples_t;
        #define LIMIT 3
        /** @deprecated Use LIMIT. */
        #define OLD_LIMIT LIMIT
        typedef struct { int x; } point;
        /** A corner. */
        typedef point corner;
    """
    site = site_of(tmp_path, header)
    assert "Of apples" in page(site, "sample", "apples_t") and "Of apples" not in page(site, "sample", "count_t")
    assert "Deprecated" in page(site, "sample", "OLD_LIMIT") and "Deprecated" not in page(site, "sample", "LIMIT")
    assert "A corner" not in page(site, "sample", "point")


def test_an_example_keeps_its_stars_and_shows_its_comment_marks(tmp_path):
    header = r"""
/**
 * \code
    int *p = &a;  \/\* here \*\/
    *p = 2
      * 3;
 * \endcode
 */
int set(void);
"""
    assert "int *p = &a; /* here */ *p = 2 * 3;" in text_of(page(site_of(tmp_path, header), "sample", "set"))


def test_a_topic_leads_to_its_subtopics_and_an_empty_one_is_dropped(tmp_path):
    header = """
        /** @defgroup OUTER Outer
         * @{ */
        /** @defgroup INNER Inner
         * @{ */
        int inside(void);
        /** @} */
        /** @defgroup BARE Bare
         * Nothing is here.
         * @{ */
        /** @} */
        /** @} */
    """
    site = site_of(tmp_path, header)
    assert links(section(page(site, "sample", "OUTER"), "subtopics")) == {"Inner": "topic.INNER.html"}
    assert "sample Outer Inner function" in text_of(page(site, "sample", "inside").replace("</a>", " "))
    assert "Bare" not in read(site / "sample" / "index.html") + read(site / "index.html")


def test_awkward_comment(tmp_path):
    html = page(build_site(tmp_path, "--header", CASES / "doc_markup.h"), "doc_markup", "load_one")
    text = text_of(html)
    assert 'such as C:\\Users\\New\\x and returns """quoted""" text, café, 5 µs.' in text
    assert "Takes <slot number> where a < b && b > c." in text
    assert 'if (n < 2 && *p) { cast<int>(&n); puts("a\\n"); }' in text
    assert "custom" not in text
    assert text_of(section(html, "parameters")) == (
        "path in const char * File to read size int wrong_name in the comment Not in the prototype"
    )
    assert links(html)["box::size"] == "struct.box.html#field.size"
    assert "missing_name" not in links(html)


@pytest.mark.parametrize(
    "case",
    [
        "anonymous_members",
        "arrays",
        "bitfields_mixed",
        "callback_types",
        "enum_aliases",
        "function_pointers",
        "handles_and_cycles",
        "macro_casts",
        "macro_other",
        "platform_types",
        "python_names",
        "tag_collisions",
    ],
)
def test_odd_declarations_have_sound_pages(tmp_path, case):
    assert broken_links(build_site(tmp_path, "--header", CASES / f"{case}.h")) == []


def test_progress_shows_on_a_terminal_only(tmp_path):
    header = write(tmp_path / "many.h", "".join(f"int call_{number}(void);\n" for number in range(250)))
    command = [CUDAGEN, "--header", header, "--emit", "html", "-o", tmp_path]
    assert b"Pages:" not in subprocess.run(command, capture_output=True, check=True).stderr
    ours, theirs = pty.openpty()
    subprocess.run(command, stderr=theirs, stdout=subprocess.DEVNULL, check=True)
    os.set_blocking(ours, False)
    shown = os.read(ours, 4096)
    os.close(ours), os.close(theirs)
    assert b"\rPages: " in shown
