"""Each block of Python on a page runs as it is, when pasted alone."""

import inspect
import json
import re
from importlib import import_module

import pytest
from site_reading import build_site, links, page, python_blocks, read, section, text_of

import cuda_sys
from checked.mock import build
from cudagen.profiles import load_profiles
from helpers import CASES, GENERATED, ROOT, bind, cudagen, pinned_include, pinned_toolkit, python, write

TWO_PARAMETERS = (ROOT / "tests/checked/mock/two_parameters.c").read_text()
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


@pytest.fixture(scope="module")
def mock(tmp_path_factory):
    """The environment for it. Some of its functions fill as many items as its own tests ask for, whatever room a
    call gives them, so those are replaced with ones that write nothing."""
    folder, fills = (
        tmp_path_factory.mktemp("mock"),
        re.compile(r"= (?:list\([^,;]*\)|attributes\(|padded_list|skippable_list)"),
    )
    roles = (profile.calls.roles for profile in load_profiles() if profile.module in cuda_sys.MODULES)
    names = [name for table in roles for name, text in table.items() if fills.search(str(text))]
    own = write(folder / "own.c", "".join(f"int {name}() {{ return 0; }}\n" for name in names) + TWO_PARAMETERS)
    omit = [*names, "cuFuncGetParamInfo"]
    return build(cuda_sys, folder, [pinned_include()], logging=False, omit=omit, flags=[str(own)])


def test_every_block_of_the_pinned_site_runs_against_the_mock(pinned, mock):
    blocks = blocks_of(pinned)
    items = {path.name for path in pinned.glob("*/*.*.html") if path.parent.name in cuda_sys.MODULES}
    assert {name for name in items if not name.startswith(("topic.", "left_out."))} <= dict(blocks).keys()
    assert not [name for name, code in blocks if "…" in code or "..." in code]
    assert failures(blocks, GENERATED.parent, mock) == []


def test_each_attribute_returns_the_type_that_its_page_lists(pinned, mock):
    blocks = []
    for path in pinned.glob("*/function.*.html"):
        if "What each returns" in (html := read(path)) and not path.name.endswith("Attributes.html"):
            code = python_blocks(html)[0]
            rows = [text_of(row).split(" ", 1) for row in section(html, "attribute-types").split("<dt>")[1:]]
            result, module = re.search(r"(\w+) = (\w+)\.", code).groups()
            for key, shown in rows:
                wanted = shown.partition("[")[0]
                is_plain = wanted in ("int", "bool", "str", "list")
                check = f"assert type({result}) is {wanted if is_plain else f'{module}.{wanted}'}"
                blocks.append((f"{path.name} {key}", f"{code.replace(rows[0][0], key)}\n{check}"))
    assert len(blocks) > 80 and failures(blocks, GENERATED.parent, mock) == []


def test_a_page_says_what_help_and_the_signature_say(pinned):
    for module in cuda_sys.MODULES:
        checked = import_module(f"cuda_sys.checked.{module}")
        for path in pinned.glob(f"{module}/function.*.html"):
            html, function = read(path), getattr(checked, path.name.split(".")[1].partition("-")[0])
            rows = re.findall(r'<div id="param.\w+"><dt><a[^>]*>(\w+)', html)
            assert rows == list(inspect.signature(function).parameters), path.name
            text = text_of(html).lower()
            for sentence in re.findall(r"(?m)^ {8}\w+(?::|,) (.*)", function.__doc__.partition("\n\n")[2]):
                assert sentence.lower() in text, path.name


def test_a_functions_page_opens_with_the_call_and_marks_what_it_drops(pinned):
    html = page(pinned, "driver", "cuDeviceGetName")
    assert html.index('class="python"') < html.index('class="facts"')
    assert python_blocks(html)[0].startswith("from cuda_sys.checked import driver as cu\n\nname = cu.cuDeviceGetName(")
    parameters = text_of(section(html, "parameters"))
    assert "name not passed: returned" in parameters and "len not passed: filled in for name" in parameters
    assert text_of(section(html, "returns")).startswith("name: str")
    assert "An int." in text_of(section(page(pinned, "driver", "cuDeviceGetCount"), "returns"))
    assert {"Error", "UnavailableError", "CUDA_ERROR_INVALID_DEVICE"} <= links(section(html, "raises")).keys()
    assert "until" in text_of(section(page(pinned, "driver", "cuMemHostRegister"), "kept-alive"))
    assert "cuStreamCreate" in python_blocks(page(pinned, "driver", "cuStreamSynchronize"))[0]


def test_the_example_that_runs_on_a_gpu_is_the_one_on_the_page(pinned):
    source = read(ROOT / "generator/cudagen/profiles/notes/examples/cuLaunchKernel.py")
    assert python_blocks(section(page(pinned, "driver", "cuLaunchKernel"), "example")) == [source.rstrip()]


def test_a_subset_shows_no_example_that_it_cannot_run(tmp_path):
    site = build_site(tmp_path, "--header=cuda.h", "--toolkit", pinned_toolkit(), "--allow=cuLaunchKernel")
    assert 'id="example"' not in page(site, "driver", "cuLaunchKernel")


def test_the_calls_of_a_header_without_a_profile_run(tmp_path):
    functions = [
        "int add(int a, long from, float b, _Bool c)",
        "void name(const char *text, char *into, int size, void *user)",
        "struct box grow(struct box by_value, struct box *inout, enum side side, enum side *chosen)",
        "int open_it(thing *out, thing like, struct thing_st *bare, int (*callback)(int), double **rows)",
        "int say(const char *format, ...)",
        "int sample(int sample)",
    ]
    header = "struct box { int size; }; enum side { LEFT }; typedef struct thing_st *thing;\n"
    source = "".join(f"{function} {{}}\n" for function in functions)
    module = bind(tmp_path, header + ";\n".join(functions) + ";", source=source)
    site = build_site(tmp_path, "--header", tmp_path / "sample.h", "--package", module.__package__)
    blocks = blocks_of(site, "sample/function.*")
    assert len(blocks) == len(functions) and failures(blocks, tmp_path) == []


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


@pytest.mark.libraries
def test_the_libraries_calls_pass_their_checks(libraries):
    """No library is there, so a call that gets as far as C fails for that reason alone."""
    modules = ("nvml", "cublas", "cusolver")
    blocks = [block for module in modules for block in blocks_of(libraries, f"{module}/function.*")]
    absent = {f"CUDAGEN_{module.upper()}_LIBRARY": libraries / "absent.so" for module in modules}
    failed = failures(blocks, libraries.parent, absent)
    assert len(failed) == len(blocks) > 1000
    assert [line for line in failed if "UnavailableError" not in line] == []
