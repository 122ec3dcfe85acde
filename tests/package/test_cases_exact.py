"""Every sample header, and the committed package, against the compiler and in this interpreter."""

import sys

import pytest

from helpers import CASES, GENERATED, cudagen, pinned_toolkit

REFUSED = {"struct_by_value": "last_register", "union_by_value": "wide_on_stack"}


@pytest.mark.parametrize("header", sorted(CASES.glob("*.h")), ids=lambda path: path.stem)
def test_a_case_binds_exactly(tmp_path, header):
    skip = ["--skip", REFUSED[header.stem]] if header.stem in REFUSED else []
    cudagen("--header", header, "-o", tmp_path, "--emit", "python", *skip)
    report = cudagen("verify", tmp_path / "cuda_sys", "--header", header, "--python", sys.executable).stdout
    assert report.endswith("No difference\n") and "compared nothing" not in report


@pytest.mark.parametrize(("stem", "name"), REFUSED.items())
def test_what_libffi_passes_wrongly_is_refused_by_name(tmp_path, stem, name):
    message = cudagen("--header", CASES / f"{stem}.h", "-o", tmp_path, status=1).stderr
    assert f"{stem}.h:" in message and "libffi" in message and message.endswith(f"add: --skip {name}\n")


def test_the_committed_package_is_exact():
    report = cudagen("verify", GENERATED, "--toolkit", pinned_toolkit(), "--python", sys.executable).stdout
    assert report.count("compared") == 3 and report.endswith("No difference\n")
