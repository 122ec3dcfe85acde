"""The output does not depend on the compiler's platform, and options that change layouts are refused."""

import pytest

from helpers import CASES, PINNED_HEADERS, cudagen, files_in, needs_clang, on_x86_linux, pinned_toolkit, write

USES_THE_C_LIBRARY = """
#include <assert.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#if defined _WIN32 || defined __APPLE__ || !defined __GNUC__ || !defined __x86_64__
#error this is not what Linux sees
#endif
struct all { bool a; int8_t b; uint16_t c; int64_t d; uintptr_t e; size_t f; ptrdiff_t g; wchar_t h; FILE *i; };
static_assert(offsetof(struct all, d) == 8, "");
int print(const char *format, va_list arguments);
"""
LIMITS = [
    *(f"{kind}_{end}" for kind in ("SCHAR", "SHRT", "INT", "LONG", "LLONG") for end in ("MIN", "MAX")),
    *(f"U{kind}_MAX" for kind in ("CHAR", "SHRT", "INT", "LONG", "LLONG", "INTPTR")),
    *(
        form.format(bits)
        for form in ("INT{}_MIN", "INT{}_MAX", "UINT{}_MAX", "UINT{}_C(1)")
        for bits in (8, 16, 32, 64)
    ),
    *("SIZE_MAX", "PTRDIFF_MAX", "INTPTR_MAX", "CHAR_BIT", "true", "NULL"),
]


def same_bytes_with(compiler, folder):
    """The C library of this machine is the reference for the stand-ins."""
    constants = "".join(f"#define LIMIT_{at} {value}\n" for at, value in enumerate(LIMITS))
    headers = (*PINNED_HEADERS, "--header", write(folder / "own.h", USES_THE_C_LIBRARY + constants))
    for name, command in (("usual", None), ("other", compiler)):
        options = ("--toolkit", pinned_toolkit(), "-o", folder / name, "--emit=python,stubs")
        cudagen(*headers, *options, env={"CC": command})
    assert files_in(folder / "other") == files_in(folder / "usual")


@on_x86_linux
@pytest.mark.parametrize(
    "compiler",
    [
        pytest.param("clang -target x86_64-pc-windows-msvc", marks=needs_clang),
        pytest.param("clang -target arm64-apple-macos", marks=needs_clang),
        pytest.param("x86_64-w64-mingw32-gcc", marks=pytest.mark.platforms),
    ],
)
def test_a_compiler_for_another_platform_gives_the_same_bytes(compiler, tmp_path):
    same_bytes_with(compiler, tmp_path)


@on_x86_linux
@pytest.mark.parametrize(
    ("option", "change"),
    [
        ("-fshort-enums", "the size of enums"),
        ("-fpack-struct=8", "the packing of records"),
        ("-m32", "the size of pointers"),
        ("-mms-bitfields", "the layout of bit-fields"),
        ("-funsigned-char", "the sign of char"),
        ("-fshort-wchar", "the size of wchar_t"),
        ("-mlong-double-64", "the size of long double"),
        ("-funsigned-bitfields", "the ABI with -funsigned-bitfields"),
    ],
)
def test_an_option_that_changes_layouts_is_refused(option, change, tmp_path):
    result = cudagen("--header", CASES / "arrays.h", "-o", tmp_path / "out", env={"CC": f"cc {option}"}, status=1)
    assert f"CC changes {change}" in result.stderr and not (tmp_path / "out").exists()


def test_cc_may_be_a_path_with_spaces_and_have_harmless_options(tmp_path):
    (compiler := write(tmp_path / "my tools/cc", '#!/bin/sh\nexec cc "$@"\n')).chmod(0o755)
    for command in (compiler, f'"{compiler}" -O2 -fPIC'):
        cudagen("--header", CASES / "arrays.h", "-o", tmp_path, "--emit=python", env={"CC": command})
