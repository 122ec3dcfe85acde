"""Which copy is taken where several releases are installed, and what is loaded with it."""

import os
import shutil

import pytest
from test_loading import CLEAN

from helpers import ROOT, compile_library, cudagen, python, write

LOAD = """
import ctypes, sys
from cuda_sys import UnavailableError
from cuda_sys._support import core
sys.path = [{site!r}]
{before}
try:
    print(core.Library("SOUGHT", linux=("libtop.so.4",), **{options}).load().which())
except UnavailableError as error:
    print(error)
"""
NEEDS_BASE = {"cuda": "12.9", "dependencies": ("libbase.so.12", "base_12.dll")}


def library(path, source, *flags):
    return compile_library(path, source, f"-Wl,-soname,{path.name}", *flags)


def base(folder, number):
    return library(folder / "libbase.so.12", f"int number(void) {{ return {number}; }}")


def top(folder, linked_with, source="int number(void); int which(void) { return number(); }"):
    run_path = f"-Wl,--enable-new-dtags,-rpath,{linked_with.parent}"
    return library(folder / "libtop.so.4", source, run_path, "-Wl,--no-as-needed", linked_with)


def numbered(folder, number):
    return library(folder / "libtop.so.4", f"int which(void) {{ return {number}; }}")


def which(folder, env=None, before="", **options):
    code = LOAD.format(site=str(folder / "site"), options=options, before=before)
    return python(code, env=CLEAN | (env or {})).stdout.strip()


@pytest.mark.parametrize(
    ("own", "beside"),
    [
        ("site/nvidia/top/lib", "site/nvidia/base/lib"),
        ("home/lib64", "home/lib64"),
        ("home/nvvm/lib64", "home/lib64"),
        ("later", "later"),
    ],
)
def test_a_dependency_comes_from_beside_the_library(tmp_path, own, beside):
    base(tmp_path / "older", 1)
    path = top(tmp_path / own, base(tmp_path / beside, 2))
    env = {"LD_LIBRARY_PATH": f"{tmp_path}/older:{tmp_path}/later", "CUDA_HOME": tmp_path / "home"}
    assert which(tmp_path, env, cuda="12.9") == "1"  # what the system's loader does
    assert which(tmp_path, env, **NEEDS_BASE) == "2"
    assert which(tmp_path, env | {"SOUGHT": path}, **NEEDS_BASE) == "2"


def test_a_dependency_that_is_not_beside_it_is_sought_everywhere(tmp_path):
    top(tmp_path / "site/nvidia/top/lib", base(tmp_path / "gone", 1))
    shutil.rmtree(tmp_path / "gone")
    base(tmp_path / "site/nvidia/cu13/lib", 13)
    assert "libbase.so.12: cannot open" in which(tmp_path, **NEEDS_BASE)
    base(tmp_path / "home/lib64", 12)
    assert which(tmp_path, {"CUDA_HOME": tmp_path / "home"}, **NEEDS_BASE) == "12"


def test_a_dependency_in_the_process_is_kept(tmp_path):
    top(tmp_path / "site/nvidia/top/lib", base(tmp_path / "site/nvidia/base/lib", 2))
    assert which(tmp_path, before=f"ctypes.CDLL('{base(tmp_path / 'loaded', 1)}')", **NEEDS_BASE) == "1"


def test_a_rejected_candidate_takes_its_dependencies_along(tmp_path):
    wheel = tmp_path / "site/nvidia/top/lib"
    top(wheel, base(wheel, 1), "int absent(void); int which(void) { return absent(); }")
    top(tmp_path / "lib64", base(tmp_path / "lib64", 2))
    assert which(tmp_path, {"CUDA_HOME": tmp_path}, **NEEDS_BASE) == "2"


def test_wheels_of_another_major_version_are_passed_over(tmp_path):
    wheels = {12: "site/nvidia/cuda_nvcc/nvvm/lib64", 13: "site/nvidia/cu13/lib", 14: "site/nvidia/cu14/lib"}
    paths = {major: numbered(tmp_path / folder, major) for major, folder in wheels.items()}
    for major in (13, 12, 14):
        assert which(tmp_path, cuda=f"{major}.0", ambiguous_name=True) == str(major)
    in_process = f"ctypes.CDLL('{paths[13]}')"
    assert which(tmp_path, before=in_process, cuda="12.9", ambiguous_name=True) == "12"
    paths[13].unlink()
    message = which(tmp_path, cuda="13.0", ambiguous_name=True)
    assert f"{paths[12]}: of another major version, but these bindings are for CUDA 13.0" in message
    assert which(tmp_path, {"SOUGHT": paths[12]}, cuda="13.0", ambiguous_name=True) == "12"


def test_a_toolkit_is_judged_by_its_runtime(tmp_path):
    """One lies where a wheel could."""
    for major, root in ((12, tmp_path / "first"), (13, tmp_path / "nvidia/toolkit")):
        numbered(root / "nvvm/lib64", major)
        write(root / f"lib64/libcudart.so.{major}.0.1", "")
    env = {"LD_LIBRARY_PATH": tmp_path / "first/nvvm/lib64", "CUDA_HOME": tmp_path / "nvidia/toolkit"}
    assert [which(tmp_path, env, cuda=cuda, ambiguous_name=True) for cuda in ("12.0", "13.0")] == ["12", "13"]


def test_a_library_may_have_a_home_of_its_own(tmp_path):
    numbered(tmp_path / "toolkit/lib64", 1)
    for minor in (2, 3):
        numbered(tmp_path / f"programs/top/v4.{minor}/lib", minor)
    env = {"CUDA_HOME": tmp_path / "toolkit", "PROGRAMS": tmp_path / "programs", "TOP_HOME": None}
    homes = ("TOP_HOME", "PROGRAMS/top/v4.*")
    assert which(tmp_path, env, homes=homes) == "3"
    assert which(tmp_path, env | {"TOP_HOME": tmp_path / "programs/top/v4.2"}, homes=homes) == "2"


@pytest.mark.parametrize("stub_folder", ["stubs", "copied"])
def test_the_runtime_gets_the_driver_behind_a_stub(tmp_path, stub_folder):
    for folder, status in ((stub_folder, 34), ("real", 0)):
        library(tmp_path / folder / "libcuda.so.1", f"int cuDriverGetVersion(void) {{ return {status}; }}")
    source = """
    #include <dlfcn.h>
    int cudaRuntimeGetVersion(int *version) { *version = 13000; return 0; }
    int cudaFree(void) { return ((int (*)(void))dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuDriverGetVersion"))(); }
    """
    env = CLEAN | {
        "CUDAGEN_RUNTIME_LIBRARY": library(tmp_path / "libcudart.so.13", source, "-Wl,--no-as-needed", "-ldl"),
        "LD_LIBRARY_PATH": f"{tmp_path / stub_folder}:{tmp_path}/real",
    }
    code = "from cuda_sys import runtime; print(int(runtime.cudaFree(None)))"
    assert python(code, env=env).stdout == "0\n"


@pytest.mark.releases
@pytest.mark.libraries
def test_nvvm_stays_within_the_major_version(tmp_path):
    toolkits = {"12.9": ROOT / ".toolkits/12.9", "13": ROOT / ".toolkits/libraries"}
    if not all(toolkit.is_dir() for toolkit in toolkits.values()):
        pytest.skip("it needs the wheels of both make test-releases and make test-libraries")
    for release, toolkit in toolkits.items():
        out = tmp_path / release
        cudagen("--header", "nvvm.h", "--toolkit", toolkit, "--emit", "python", "-o", out, "--package", "p")
        others = [other for other in toolkits.values() if other != toolkit]
        code = "from p import nvvm; nvvm.nvvmVersion; print(nvvm.__table__.library.path)"
        found = python(code, path=os.pathsep.join(map(str, [out, *others, toolkit])), env=CLEAN).stdout
        assert found.startswith(f"{toolkit}/")
