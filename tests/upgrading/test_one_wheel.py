"""One package for CUDA 12.9 and 13.5, with their real headers and libraries."""

import os
import shutil
import sys

import pytest

from helpers import CROSS_TARGETS, PINNED_HEADERS, ROOT, cudagen, files_in, needs_clang, python, run, write

pytestmark = pytest.mark.releases
TOOLKITS = {release: ROOT / ".toolkits" / release for release in ("12.9", "13.5")}
OPTIONS = [f"--toolkit={folder}" for folder in TOOLKITS.values()]
each_release = pytest.mark.parametrize("release", TOOLKITS)
# All that a module is made of. A table's lines and a docstring may differ in their margins.
CONTENTS = """
import importlib, inspect, cuda_sys
for name in cuda_sys.MODULES:
    raw, checked = (importlib.import_module(f"cuda_sys.{prefix}{name}") for prefix in ("", "checked."))
    for key, entry in sorted(raw.__table__.entries.items()):
        print(key, [part.split() if isinstance(part, str) else part for part in entry])
    for key in dir(checked):
        if inspect.isfunction(function := getattr(checked, key)) and function.__module__ == checked.__name__:
            print(key, function.__qualname__, inspect.getsource(function).split())
            used = ((name, function.__globals__.get(name)) for name in function.__code__.co_names)
            print([(name, value) for name, value in used if isinstance(value, dict) and name.isupper()])
"""
PROGRAM = """
import ctypes

import cuda_sys
from cuda_sys.checked import nvrtc, runtime

program = nvrtc.nvrtcCreateProgram('#include <cuda_fp16.h>\\nextern "C" __global__ void f(__half *x) { *x += *x; }')
nvrtc.nvrtcCompileProgram(program, ["-arch=sm_80", *(f"-I{folder}" for folder in cuda_sys.include_folders())])
assert ".entry f(" in nvrtc.nvrtcGetPTX(program)
try:
    runtime.cudaSetDevice(-1)
except cuda_sys.CudaError as error:
    assert isinstance(error, runtime.Error)
    versions: tuple[int, ...] = (*nvrtc.nvrtcVersion(), runtime.cudaRuntimeGetVersion())
    print(cuda_sys.CUDA_RELEASE, *versions, ctypes.sizeof(runtime.cudaDeviceProp))
"""
PRINTED = {"12.9": "12.9 12 9 12090 1032\n", "13.5": "13.5 13 5 13050 1008\n"}


def generate(folder, *options):
    cudagen(*PINNED_HEADERS, *options, "-o", folder, "--emit=python,stubs")
    return folder


@pytest.fixture(scope="module")
def both(tmp_path_factory):
    return generate(tmp_path_factory.mktemp("both"), *OPTIONS)


@each_release
def test_it_is_each_releases_own_package_in_little_more_room(both, release, tmp_path):
    single = generate(tmp_path, "--toolkit", TOOLKITS[release])
    contents = python(CONTENTS, path=single).stdout.splitlines()
    assert len(contents) > 3000
    assert python(CONTENTS, path=both, env={"CUDAGEN_CUDA": release}).stdout.splitlines() == contents
    if release == max(TOOLKITS):
        assert sum(map(len, files_in(both).values())) < 1.25 * sum(map(len, files_in(single).values()))


@pytest.mark.parametrize("target", ["", *(pytest.param(target, marks=needs_clang) for target in CROSS_TARGETS)])
def test_verify_proves_each(both, target):
    said = cudagen("verify", both / "cuda_sys", *OPTIONS, *(["--target", target] if target else [])).stdout
    assert said.count(" checked calls, ") == 6 and said.endswith("\nNo difference\n")


@each_release
def test_a_vendored_copy_works_with_the_real_libraries(both, release, tmp_path):
    shutil.copytree(both / "cuda_sys", tmp_path / "mylib/_vendor/gpu")
    program = PROGRAM.replace("import cuda_sys", "from mylib._vendor import gpu as cuda_sys")
    program = program.replace("from cuda_sys", "from mylib._vendor.gpu")
    path = os.pathsep.join(map(str, (tmp_path, *TOOLKITS.values())))
    assert python(program, path=path, env={"CUDAGEN_CUDA": release[:2]}).stdout == PRINTED[release]


def test_it_follows_the_runtime_that_is_in_the_process(both):
    runtime = next(TOOLKITS["12.9"].rglob("libcudart.so.12"))
    path = os.pathsep.join(map(str, (both, *TOOLKITS.values())))
    assert python(f"import ctypes; ctypes.CDLL({str(runtime)!r})\n{PROGRAM}", path=path).stdout == PRINTED["12.9"]


def test_strict_mypy_accepts_the_program_and_the_examples(both, tmp_path):
    programs = [write(tmp_path / "program.py", PROGRAM), *(ROOT / "examples").glob("[gnr]*.py")]
    options = ("--strict", "--disallow-any-unimported", "--config-file=", "--cache-dir", tmp_path)
    run(sys.executable, "-m", "mypy", *options, *programs, "cuda_sys", cwd=both)
