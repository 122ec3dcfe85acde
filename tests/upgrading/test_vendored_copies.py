"""The same input gives the same bytes, and they work wherever they are copied."""

import shutil
import sys

import pytest
from upgrading_helpers import SOURCE, generate, package_in

from helpers import (
    PINNED_HEADERS,
    compile_library,
    cudagen,
    files_in,
    needs_clang,
    pinned_include,
    pinned_toolkit,
    python,
    run,
    write,
)

USE = """
def use(name):
    import importlib
    package, gear = importlib.import_module(name), importlib.import_module(f"{name}.checked.gear")
    train = gear.gear_train()
    train.wheels[0].teeth, train.wheels[1].teeth = 12, 30
    assert gear.gear_teeth(train) == 42
    try:
        gear.gear_spin(41)
    except package.CudaError as error:
        assert "GEAR_JAMMED" in str(error)
    else:
        raise AssertionError("no error")
    import pickle
    assert pickle.loads(pickle.dumps(train)) == train
    return gear
"""
PROJECT = """
[build-system]
requires = ["hatchling"]
build-backend = "hatchling.build"

[project]
name = "mylib"
version = "1"

[tool.cudagen]
headers = ["nvrtc.h"]
output = "mylib/_vendor"
package = "gpu"
emit = ["python", "stubs"]
used-in = ["mylib"]
"""
COMPILER = """
from ._vendor.gpu.checked import nvrtc

def to_ptx(source):
    program = nvrtc.nvrtcCreateProgram(source, "kernel.cu", [], [])
    nvrtc.nvrtcCompileProgram(program, [])
    return nvrtc.nvrtcGetPTX(program)
"""
FORTY = """Init DeviceGet DeviceGetCount DeviceGetName DeviceGetAttribute DeviceComputeCapability DeviceCanAccessPeer
CtxCreate CtxSetCurrent CtxSynchronize CtxEnablePeerAccess ModuleLoadData ModuleGetFunction ModuleUnload
FuncSetAttribute LaunchKernel MemAlloc MemFree MemHostAlloc MemFreeHost MemcpyHtoD MemcpyDtoH MemcpyHtoDAsync
MemcpyDtoDAsync EventCreate EventRecord EventSynchronize EventElapsedTime EventDestroy StreamWaitEvent StreamCreate
GetErrorString GraphCreate GraphAddKernelNode GraphAddMemcpyNode GraphInstantiate GraphLaunch GraphDestroy
GraphExecDestroy GraphExecKernelNodeSetParams"""


def from_cuda(folder, *options, **how):
    cudagen(*options, "-o", folder, "--emit", "python,stubs", **how)
    return files_in(folder)


@pytest.fixture(scope="module")
def reference(tmp_path_factory):
    options = (*PINNED_HEADERS, "--toolkit", pinned_toolkit())
    return from_cuda(tmp_path_factory.mktemp("reference"), *options, env={"PYTHONHASHSEED": 1})


def test_bytes_do_not_depend_on_paths_order_locale_or_hashes(reference, tmp_path):
    shutil.copytree(pinned_include(), tmp_path / "other tööls" / "include")
    headers = ("--header", "nvrtc.h", "--header", "cuda_runtime.h", "--header", "other tööls/include/cuda.h")
    env = {"PYTHONHASHSEED": 2, "LC_ALL": "C", "TZ": "Asia/Tokyo"}
    assert from_cuda(tmp_path / "out", *headers, "--toolkit", "other tööls", cwd=tmp_path, env=env) == reference


@needs_clang
def test_bytes_do_not_depend_on_the_compiler(reference, tmp_path):
    assert from_cuda(tmp_path, *PINNED_HEADERS, "--toolkit", pinned_toolkit(), env={"CC": "clang"}) == reference


def test_a_subsets_bytes_do_not_depend_on_the_order_of_options(tmp_path):
    options = ["--allow=gear_teeth", "--allow=gear_open", "--skip=GEAR_WORM", "--skip=gear_box_st"]
    generate(tmp_path / "a", *options, env={"PYTHONHASHSEED": 1})
    generate(tmp_path / "b", *reversed(options), options[0], env={"PYTHONHASHSEED": 2})
    assert files_in(package_in(tmp_path / "a")) == files_in(package_in(tmp_path / "b"))


def test_a_project_that_uses_forty_functions_gets_under_a_tenth_of_the_declarations(reference, tmp_path):
    calls = [f"cu.cu{name}()" for name in FORTY.split()]
    user = write(tmp_path / "user.py", "\n".join([*calls, "cu.CU_DEVICE_ATTRIBUTE_WARP_SIZE", "cu.CUDA_SUCCESS"]))
    subset = from_cuda(tmp_path / "out", "--header", "cuda.h", "--toolkit", pinned_toolkit(), "--used-in", user)
    small, full = (sum(len(files[name]) for name in files if "/_support/" not in name) for files in (subset, reference))
    assert subset["cuda_sys/api.json"].count(b'"is": "function"') == 42  # two more destroy what others make
    assert small < full / 10
    assert [name for name in subset if "/_support/libraries/" in name] == []
    cudagen("verify", tmp_path / "out/cuda_sys", "--toolkit", pinned_toolkit())
    run(sys.executable, "-m", "mypy.stubtest", "cuda_sys", cwd=tmp_path / "out")
    code = "import cuda_sys.checked.driver as cu; print(cu.CUDA_SUCCESS, repr(cu.CUresult(700))); cu.CUDA_ERROR_ASSERT"
    result = python(code, path=tmp_path / "out", status=1)
    assert result.stdout == "0 <cudaError_enum.CUDA_ERROR_ILLEGAL_ADDRESS: 700>\n"
    assert "--allow CUDA_ERROR_ASSERT" in result.stderr


@pytest.fixture(scope="module")
def gear(tmp_path_factory):
    """A package, and the environment in which it finds its library."""
    generate(folder := tmp_path_factory.mktemp("gear"))
    library = compile_library(folder / "libgear.so.1", SOURCE, "-include", folder / "gear.h")
    return package_in(folder), {"CUDAGEN_GEAR_LIBRARY": library}


def test_two_copies_work_side_by_side_at_any_depth(gear, tmp_path):
    package, env = gear
    for place in ("mylib/_vendor/gpu", "other"):
        shutil.copytree(package, tmp_path / place)
    code = f"""{USE}
first, second = use("mylib._vendor.gpu"), use("other")
assert first.gear_train is not second.gear_train
import sys
assert not [name for name in sys.modules if name.startswith(("cudagen", "cuda_sys"))]
"""
    python(code, path=tmp_path, env=env)


def test_a_copy_works_from_a_zip(gear, tmp_path):
    package, env = gear
    shutil.copytree(package, tmp_path / "tree" / "gpu", ignore=shutil.ignore_patterns("api.json", "manifest.txt"))
    python(f"{USE}use('gpu')", path=shutil.make_archive(str(tmp_path / "app"), "zip", tmp_path / "tree"), env=env)


def test_a_subset_in_a_wheel_calls_nvrtc_where_cudagen_is_absent(tmp_path):
    project, venv = tmp_path / "project", tmp_path / "venv"
    write(project / "pyproject.toml", PROJECT)
    write(project / "mylib" / "__init__.py", COMPILER)
    cudagen("--toolkit", pinned_toolkit(), cwd=project)
    run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", cwd=project)
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    (wheel,) = (project / "dist").iterdir()
    run(sys.executable, "-m", "pip", "--python", venv, "install", "--no-index", "--no-compile", wheel)
    code = """
import importlib.util, mylib
assert not importlib.util.find_spec("cudagen") and not hasattr(mylib.nvrtc, "nvrtcGetCUBIN")
print(mylib.to_ptx('extern "C" __global__ void vendored() {}'))
"""
    library = next(pinned_toolkit().glob("cu*/lib/libnvrtc.so.*"))
    result = run(venv / "bin" / "python", "-I", "-c", code, env={"CUDAGEN_NVRTC_LIBRARY": library})
    assert ".entry vendored" in result.stdout
