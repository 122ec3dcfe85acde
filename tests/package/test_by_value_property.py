"""Records go to compiled C and back: as arguments, results and callback arguments.

tests/platforms makes the calls on aarch64 and Windows. Here, clang says how aarch64 passes each record.
"""

import json
import os
import re

import corner_calls as corners
import pytest
from random_calls import COUNT, c_text, call_all

from helpers import bind, cudagen, needs_clang, on_x86_linux, python, run, write

SEEDS = range(int(os.environ.get("CUDAGEN_TEST_SEEDS", "2")))
ON_ARM = """
import os, types
os.uname = lambda: types.SimpleNamespace(machine="aarch64")
"""


def bind_random(folder, seed):
    text, source = c_text(seed)
    header = write(folder / "calls.h", text)
    refusal = cudagen("--header", header, "-o", folder, "--emit", "python", status=None).stderr
    return bind(folder, header, *(f"--skip={name}" for name in re.findall(r"--skip (\w+)", refusal)), source=source)


@pytest.mark.parametrize("seed", SEEDS)
def test_records_survive_calls_or_are_refused(tmp_path, seed):
    assert call_all(bind_random(tmp_path, seed), seed) > 0.75 * COUNT


@needs_clang
@pytest.mark.parametrize("seed", SEEDS)
def test_aarch64_takes_vector_registers_where_clang_does(tmp_path, seed):
    code = f"""{ON_ARM}
import json, {bind_random(tmp_path, seed).__name__} as m
made = (getattr(m, name) for name in dir(m) if name.startswith("make"))
parts = {{function.__name__: {{field[1]._type_ for field in function.restype._fields_}} for function in made}}
print(json.dumps({{name: "".join(codes) for name, codes in parts.items()}}))
"""
    ours = json.loads(python(code, path=tmp_path).stdout)
    source = c_text(seed)[0] + "".join(f"void lowered{index}(t{index} r) {{}}\n" for index in range(COUNT))
    lowered = run("clang", "--target=aarch64-linux-gnu", "-S", "-emit-llvm", "-o-", "-xc", "-", input=source).stdout
    theirs = {f"make{index}": code for index, code in re.findall(r"@lowered(\d+)\(\[\d x ([fd])", lowered)}
    assert {name: codes for name, codes in ours.items() if codes in ("f", "d")} == {
        name: code for name, code in theirs.items() if name in ours
    }
    assert len(theirs) > 5


@on_x86_linux
def test_what_only_aarch64_cannot_call_is_unavailable_only_there(tmp_path):
    module = bind(tmp_path, corners.HEADER, source=corners.SOURCE)
    assert corners.call_all(module) == []
    code = f"""{ON_ARM}
import {module.__name__} as m
print(*(name for name in {list(corners.CALLS)} if not getattr(m, name)))
m.after_int(1, m.wide(2, 3))
"""
    done = python(code, path=tmp_path, status=1)
    assert done.stdout.split() == corners.REFUSED_ON_ARM
    assert "UnavailableError: after_int is not available on linux-aarch64: libffi misplaces w" in done.stderr


@needs_clang
@on_x86_linux
def test_verify_accepts_what_aarch64_lacks(tmp_path):
    package = bind(tmp_path, corners.HEADER).__name__.partition(".")[0]
    options = ("--header", tmp_path / "sample.h", "--target", "aarch64-linux-gnu")
    assert "No difference" in cudagen("verify", tmp_path / package, *options).stdout
