import ctypes
import random

import pytest

from helpers import bind, cudagen, needs_clang, write

TYPES = """
enum shade { LIGHT = 1, DARK };
typedef struct { short x, y; } point;
typedef struct {
    char tag; long wide; unsigned low : 3, : 2; int high : 7; point corners[2];
    union { float real; unsigned char raw[4]; }; char name[6]; double ratio; enum shade shade; void *address;
} shape;
static const char TEXT[] = "text";
typedef struct { char one; } __attribute__((aligned(64))) strict;
"""
DEFINITIONS = {
    "NESTED": 'shape NESTED = {1, -2, 5, -9, {{1, 2}, {3, 4}}, {1.5f}, "hello", 1e300, DARK, (void *)8}',
    "WITHOUT_BRACES": "shape WITHOUT_BRACES = {'a', 2, 3, 4, 5, 6, 7, 8, 9, 'x', 'y'}",
    "NAMED": 'shape NAMED = {.corners[LIGHT].x = 3, 4, .raw[2] = 7, 8, {"sixsix"}, .tag = {300}, .high = 1 << 5}',
    "OVERRIDDEN": "shape OVERRIDDEN = {.corners = {1, 2, 3, 4}, .corners[0] = {.y = 9}}",
    "ZERO": "shape ZERO = {0}",
    "POINTS": "point POINTS[] = {{1}, [3] = 4, 5, 6}",
    "GRID": "unsigned char GRID[2][3] = {1, 2, 3, {4}}",
    "LETTERS": 'unsigned char LETTERS[] = "text"',
    "STRICT": "strict STRICT = {1}",
}


def header_of(definitions):
    lines = [f"static const {definition};" for definition in definitions.values()]
    return "\n".join([TYPES, *lines, "const void *original(int index, unsigned long *size);"])


def assert_same_as_in_c(folder, definitions):
    cases = "".join(f"case {at}: *size = sizeof {name}; return &{name};" for at, name in enumerate(definitions))
    source = f"const void *original(int index, unsigned long *size) {{ switch (index) {{ {cases} }} }}"
    module = bind(folder, header_of(definitions), source=source)
    for at, name in enumerate(definitions):
        address = module.original(at, ctypes.byref(size := ctypes.c_ulong()))
        assert bytes(getattr(module, name)) == ctypes.string_at(address, size.value), definitions[name]
    return module


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("constants")


@pytest.fixture(scope="module")
def module(folder):
    return assert_same_as_in_c(folder, DEFINITIONS)


def test_they_have_their_types(module):
    assert (module.NESTED.corners[1], module.NESTED.shade) == (module.point(3, 4), module.DARK)
    assert (len(module.POINTS), module.TEXT, ctypes.sizeof(module.STRICT)) == (5, b"text", 64)


def test_a_change_reaches_only_a_copy(module):
    mine = module.NESTED
    mine.corners[0].x = 77
    assert (mine.corners[0].x, module.NESTED.corners[0].x) == (77, 1)


@pytest.mark.parametrize("target", [None, pytest.param("x86_64-pc-windows-msvc", marks=needs_clang)])
def test_verify_holds_them_against_c(module, folder, target, tmp_path):
    package = folder / module.__name__.partition(".")[0]
    options = ["--target", target] if target else []
    cudagen("verify", package, "--header", folder / "sample.h", *options)
    changed = write(tmp_path / "sample.h", (folder / "sample.h").read_text().replace("{3, 4}", "{3, 5}"))
    assert "value of NESTED" in cudagen("verify", package, "--header", changed, *options, status=1).stdout


@pytest.mark.parametrize("seed", range(2))
def test_random_lists(tmp_path, seed):
    places = [".tag", ".wide", ".low", ".high", ".corners[0].y", ".corners[1].x", ".raw[1]", ".name[3]", ".ratio"]
    choose = random.Random(seed)

    def values():
        for place in choose.choices(places[:5] if choose.random() < 0.5 else places[6:], k=choose.randrange(1, 5)):
            yield f"{place} = {choose.randrange(-200, 200)}"
            yield from [str(choose.randrange(99))] * choose.randrange(2)

    assert_same_as_in_c(tmp_path, {f"R{at}": f"shape R{at} = {{{', '.join(values())}}}" for at in range(40)})


def test_what_holds_an_address_or_is_huge_is_left_out(tmp_path):
    header = """
    struct named { const char *name; }; static const struct named POINTING = {"text"};
    static const int HUGE[1 << 28] = {1}, FAR[] = {[1 << 28] = 1}; static struct named CHANGING = {0};
    """
    printed = cudagen("--header", write(tmp_path / "odd.h", header), "-o", tmp_path, "--list-left-out")
    assert "4 static variables" in printed.stdout + printed.stderr
