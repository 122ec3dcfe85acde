"""Each block of Python on a page runs as it is, when pasted alone."""

import json

import pytest
from site_reading import page, python_blocks, read

import cuda_sys
from checked.mock import build
from helpers import CASES, GENERATED, cudagen, pinned_include, python

RUN_EACH = """
import contextlib, faulthandler, io, json, sys
faulthandler.enable()
for page, code in json.load(sys.stdin):
    try:
        with contextlib.redirect_stdout(io.StringIO()):
            exec(compile(code, page, "exec"), {"__name__": "__main__"})
    except Exception as error:
        print(f"{page}: {error!r}")
"""


def blocks_of(site, pattern="**/*.html"):
    paths = sorted(path for path in site.glob(pattern) if path.parent.name != "header-files")
    return [(path.name, code) for path in paths for code in python_blocks(read(path))]


def failures(blocks, path, env=None):
    result = python(RUN_EACH, path=path, env=env, input=json.dumps(blocks))
    return (result.stdout + result.stderr).splitlines()


def test_every_block_of_the_pinned_site_runs_against_the_mock(pinned, tmp_path):
    blocks = blocks_of(pinned)
    items = {path.name for path in pinned.glob("*/*.*.html") if path.parent.name in cuda_sys.MODULES}
    assert {name for name in items if not name.startswith(("topic.", "left_out.", "function."))} <= dict(blocks).keys()
    assert not [name for name, code in blocks if "…" in code or "..." in code]
    libraries = build(cuda_sys, tmp_path, [pinned_include()], logging=False)
    assert failures(blocks, GENERATED.parent, libraries) == []


def test_a_block_that_fails_is_noticed():
    assert failures([("page", "missing")], GENERATED.parent) == ["page: NameError(\"name 'missing' is not defined\")"]


def test_a_records_block_sets_a_nested_member(pinned):
    (code,) = python_blocks(page(pinned, "driver", "CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS"))
    exec(code, names := {})
    assert names["record"].params.fence.value == 1
    nested = "CUDA_EXTERNAL_SEMAPHORE_WAIT_PARAMS_st__bindgen_ty_1__bindgen_ty_3"
    exec(python_blocks(page(pinned, "driver", nested))[0], names)
    assert names["record"].params.keyedMutex.key == 1
    exec(python_blocks(page(pinned, "driver", "CUmemLocation"))[0], names)
    assert names["record"].id == 1


@pytest.mark.parametrize(
    "case",
    [
        *("anonymous_members", "arrays", "bitfields_mixed", "callback_types", "enum_aliases", "enum_ranges"),
        *("function_pointers", "handles_and_cycles", "macro_casts", "macro_other", "platform_types", "python_names"),
        *("tag_collisions", "align_attribute"),
    ],
)
def test_the_blocks_of_odd_types_run(tmp_path, case):
    cudagen("--header", CASES / f"{case}.h", "--package", "odd", "-o", tmp_path)
    blocks = blocks_of(tmp_path / "html")
    needs_no_library = [block for block in blocks if not block[0].startswith(("function.", "variable."))]
    assert failures(needs_no_library, tmp_path) == []


@pytest.mark.libraries
def test_the_blocks_of_the_libraries_types_run(libraries):
    blocks = [block for block in blocks_of(libraries) if not block[0].startswith(("function.", "driver."))]
    assert len(blocks) > 1500 and failures(blocks, libraries.parent) == []
