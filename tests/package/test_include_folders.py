"""The headers that go with the loaded NVRTC."""

import os

import pytest
from test_loading import CLEAN

from helpers import ROOT, compile_library, cudagen, pinned_toolkit, python, write

# No machine has a toolkit of these releases, so only the test's own folders count.
FIND = """
import sys
from cuda_sys import UnavailableError, include_folders
sys.path = {path}
try:
    print(*include_folders(), sep="\\n")
except UnavailableError as error:
    print(error)
"""
COMPILE = """
import p
from p.checked import nvrtc
folders = p.include_folders()
source = "".join(f"#include <{{name}}>\\n" for name in {names}) + "__global__ void f(__half *x) {{ *x = hsqrt(*x); }}"
program = nvrtc.nvrtcCreateProgram(source)
nvrtc.nvrtcCompileProgram(program, ["-arch=sm_80", *(f"-I{{folder}}" for folder in folders)])
print(*folders, sep="\\n")
"""


def nvrtc(folder, major, minor):
    source = f"int nvrtcVersion(int *major, int *minor) {{ *major = {major}; *minor = {minor}; return 0; }}"
    return compile_library(folder / "libnvrtc.so", source)


def headers(folder, release=None, *others):
    if release:
        write(folder / "cuda_runtime_api.h", f"/* CUDART_VERSION */\n#define CUDART_VERSION  {release}\n")
    for name in others:
        write(folder / name, "")
    return str(folder)


def find(library, *path, **env):
    code = FIND.format(path=list(map(str, path)))
    return python(code, env=CLEAN | env | {"CUDAGEN_NVRTC_LIBRARY": library}).stdout.splitlines()


def test_wheels_of_two_major_versions_are_kept_apart(tmp_path):
    wheels = tmp_path / "nvidia"
    old = [
        headers(wheels / "cuda_runtime/include", 3010),
        headers(wheels / "cuda_nvcc/include", None, "crt/host_defines.h"),
        headers(wheels / "cuda_cccl/include", None, "cuda/std/type_traits"),
    ]
    new = headers(wheels / "cu99/include", 99000, "crt/host_defines.h", "cccl/cuda/std/type_traits")
    assert find(nvrtc(wheels / "cuda_nvrtc/lib", 3, 2)) == old
    assert find(nvrtc(wheels / "cu99/lib", 99, 0)) == [new, f"{new}/cccl"]
    os.remove(f"{new}/cccl/cuda/std/type_traits")
    assert find(wheels / "cu99/lib/libnvrtc.so") == [new]
    elsewhere = headers(tmp_path / "user/nvidia/cu99/include/cccl", None, "cuda/std/type_traits")
    assert find(wheels / "cu99/lib/libnvrtc.so", tmp_path / "user") == [new, elsewhere]


@pytest.mark.parametrize("below", ["include", "targets/x86_64-linux/include"])
def test_a_toolkit_or_conda_is_found_from_the_library(tmp_path, below):
    folder = headers(tmp_path / below, 99010, "crt/host_defines.h", "cccl/cuda/std/type_traits")
    assert find(nvrtc(tmp_path / "lib", 99, 1)) == [folder, f"{folder}/cccl"]


def test_the_same_release_wins_and_takes_no_parts_from_another(tmp_path):
    library = nvrtc(tmp_path / "lib", 99, 1)
    beside = headers(tmp_path / "include", 99000, "crt/host_defines.h")
    same = headers(tmp_path / "home/include", 99010)
    assert find(library) == [beside]
    assert find(library, CUDA_HOME=tmp_path / "home") == [same]


@pytest.mark.parametrize(("major", "wheel"), [(3, "nvidia-cuda-runtime-cu3"), (99, "nvidia-cuda-runtime")])
def test_without_headers_it_says_what_to_install(tmp_path, major, wheel):
    other = headers(tmp_path / "include", 98000)
    message = find(nvrtc(tmp_path / "lib", major, 1))
    assert message[0].startswith(f"no headers of CUDA {major} were found for {tmp_path}/lib/libnvrtc.so")
    assert f"pip install '{wheel}=={major}.1.*'" in message[0]
    assert message[1] == f"  {other} is of CUDA 98.0"


def compile_with(tmp_path, site, *names):
    cudagen("--header", "nvrtc.h", "--toolkit", site, "--emit", "python", "-o", tmp_path, "--package", "p")
    path = os.pathsep.join(map(str, [tmp_path, site, pinned_toolkit().parent]))
    folders = python(COMPILE.format(names=["cuda_fp16.h", "mma.h", *names]), path=path, env=CLEAN).stdout.split()
    return [os.path.relpath(folder, site / "nvidia") for folder in folders]


def test_nvrtc_compiles_with_the_pinned_wheels(tmp_path):
    assert compile_with(tmp_path, pinned_toolkit().parent)[0] == "cu13/include"


@pytest.mark.releases
@pytest.mark.parametrize("release", ["11.8", "12.9", "13.0"])
def test_nvrtc_compiles_with_an_older_release_beside_the_pinned_one(tmp_path, release):
    expected = ["cu13/include"] if release == "13.0" else ["cuda_runtime/include", "cuda_nvcc/include"]
    assert compile_with(tmp_path, ROOT / ".toolkits" / release)[: len(expected)] == expected


@pytest.mark.libraries
def test_nvrtc_compiles_with_cccl(tmp_path):
    folders = compile_with(tmp_path, ROOT / ".toolkits/libraries", "cooperative_groups.h", "cuda/std/type_traits")
    assert folders == ["cu13/include", "cu13/include/cccl"]
