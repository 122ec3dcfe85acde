"""Packages that earlier releases wrote. Each folder holds one, with its header and profile, and never changes."""

import json
import shutil
from pathlib import Path

import pytest

from cudagen.ir.api_json import FORMAT
from helpers import compile_library, cudagen, python, write

INPUT = ("--header", "dial.h", "--profile", "dial.toml")
SOURCE = """
int dial_count = 2;
dial_status dial_turn(const dial_setting *setting, int *position) {
    *position = setting->from + setting->steps + setting->fine;
    return setting->steps > DIAL_MOST_STEPS ? DIAL_STUCK : DIAL_OK;
}
"""


@pytest.fixture(params=range(1, FORMAT + 1))
def folder(request, tmp_path):
    return shutil.copytree(Path(__file__).with_name(str(request.param)), tmp_path / "copy")


def raise_the_limit(folder):
    write(folder / "dial.h", (folder / "dial.h").read_text().replace("STEPS 40", "STEPS 41"))


def test_it_imports_and_calls(folder):
    library = compile_library(folder / "libdial.so.1", SOURCE, "-include", folder / "dial.h")
    code = """
import ctypes
from stored import dial
from stored.checked import dial as checked
setting, position = dial.dial_setting(steps=30, fine=2, from_=10), ctypes.c_int()
assert dial.dial_turn(ctypes.byref(setting), ctypes.byref(position)) == dial.DIAL_OK
assert position.value == checked.dial_turn(setting) == 42
checked.dial_turn(dial.dial_setting(steps=41))
"""
    result = python(code, path=folder, env={"CUDAGEN_DIAL_LIBRARY": library}, status=1)
    assert "DIAL_STUCK" in result.stderr


def test_verify_measures_it(folder):
    cudagen("verify", "stored", *INPUT, cwd=folder)
    raise_the_limit(folder)
    assert "the package has 40, C has 41" in cudagen("verify", "stored", *INPUT, cwd=folder, status=1).stdout


def test_diff_reads_it(folder):
    raise_the_limit(folder)
    cudagen(*INPUT, "--emit", "python", cwd=folder)
    report = json.loads(cudagen("diff", "stored", "generated/cuda_sys", "--format", "json", cwd=folder).stdout)
    assert [(entry["name"], entry["details"]) for entry in report["changes"] if entry["breaking"]] == [
        ("DIAL_MOST_STEPS", ["40 -> 41"])
    ]


def test_a_regeneration_replaces_it(folder):
    raise_the_limit(folder)
    said = cudagen(*INPUT, "-o", ".", "--package", "stored", "--emit", "python", cwd=folder).stdout
    assert "1 value changed" in said
