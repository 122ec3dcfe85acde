"""Which library a fresh process opens, and what it says when there is none."""

import os
import shutil
import sys

import pytest
from small_driver import build_runtime, private_module
from small_driver import cu as cu
from small_driver import driver as driver

from helpers import GENERATED, ROOT, compile_library, cudagen, pinned_toolkit, python, run

CLEAN = dict.fromkeys(
    ["CONDA_PREFIX", "CUDA_HOME", "CUDA_PATH", "LD_LIBRARY_PATH"]
    + [f"CUDAGEN_{module}_LIBRARY" for module in ("DRIVER", "RUNTIME", "NVRTC")]
)
# This machine may have CUDA, so the search is tested with a name that nothing else has.
NAME = "libsought.so.13"
SEARCH = """
import ctypes, sys
from cuda_sys import UnavailableError
from cuda_sys._support import core
{before}
library = core.Library("SOUGHT", linux=("libsought.so.13",), cuda="13.5", **{options})
try:
    library.load()
    print(library.path)
except UnavailableError as error:
    print(error)
"""
LOAD = """
from cuda_sys import UnavailableError
from cuda_sys.checked import runtime
try:
    print(runtime.cudaRuntimeGetVersion())
except UnavailableError as error:
    print(error)
"""


@pytest.fixture(scope="module")
def place(tmp_path_factory):
    """Puts a copy of a library at a path."""
    built = compile_library(tmp_path_factory.mktemp("sought") / NAME, "int nothing;", f"-Wl,-soname,{NAME}")

    def place(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        return shutil.copy(built, path)

    return place


def search(env=None, before="", **options):
    return python(SEARCH.format(before=before, options=options), env=CLEAN | (env or {})).stdout.strip()


def test_the_order_of_the_search(tmp_path, place):
    folders = ["override", "loaded", "site/nvidia/cu13/lib", "conda/lib", "system", "path/lib64", "home/lib64"]
    paths = [place(tmp_path / folder / NAME) for folder in folders]
    env = {
        "SOUGHT": paths[0],
        "CONDA_PREFIX": tmp_path / "conda",
        "LD_LIBRARY_PATH": tmp_path / "system",
        "CUDA_PATH": tmp_path / "path",
        "CUDA_HOME": tmp_path / "home",
    }
    for path in paths:
        before = f"sys.path.append({str(tmp_path / 'site')!r})\n"
        if paths[1].exists():
            before += f"ctypes.CDLL({str(paths[1])!r})"
        assert search(env, before) == str(path)
        path.unlink()
        env["SOUGHT"] = None
    message = search(env, before)
    assert message.startswith(f"{NAME} was not found. Set SOUGHT")
    listed = ["this process", *(str(tmp_path / folder) for folder in folders[2:4]), "the system's library path"]
    listed += [str(tmp_path / folder) for folder in folders[5:]]
    assert [line.strip() for line in message.splitlines() if line.strip() in listed] == listed


def test_a_copy_that_a_wheel_has_renamed_is_shared(tmp_path):
    def after_loading(name):
        path = compile_library(tmp_path / name, "int nothing;")
        return path, search(before=f"ctypes.CDLL({str(path)!r})")

    path, found = after_loading("libsought-0123abcd.so.13")
    assert found == str(path)
    for impostor in ("libsought-stub.so.13", "libsought-0123abcd.so.130"):
        assert "was not found" in after_loading(impostor)[1]


def test_the_driver_comes_only_from_wsl_or_else_the_system(tmp_path, place):
    place(tmp_path / "lib" / NAME)
    env = {"CONDA_PREFIX": tmp_path, "CUDA_HOME": tmp_path}
    message = search(env, system=True)
    assert "was not found" in message and "/usr/lib/wsl/lib" in message
    env["LD_LIBRARY_PATH"] = tmp_path / "lib"
    assert search(env, system=True) == str(tmp_path / "lib" / NAME)
    wsl = place(tmp_path / "wsl" / NAME)
    assert search(env, f"core.WSL_DRIVER_FOLDER = {str(wsl.parent)!r}", system=True) == str(wsl)


@pytest.mark.parametrize("through", ["stubs", "links"])
def test_a_stub_is_never_chosen(tmp_path, place, through):
    (tmp_path / "links").mkdir()
    (tmp_path / "links" / NAME).symlink_to(place(tmp_path / "stubs" / NAME))
    env = {"LD_LIBRARY_PATH": tmp_path / through}
    assert "a stub for linking" in search(env)
    real = place(tmp_path / "lib64" / NAME)
    assert search(env | {"CUDA_HOME": tmp_path}) == str(real)


@pytest.mark.parametrize("first", ["stubs", "broken"])
def test_the_search_goes_on_behind_a_rejected_file(tmp_path, place, first):
    place(tmp_path / "stubs" / NAME)
    place(tmp_path / "broken" / NAME).write_text("not a library")
    real = place(tmp_path / "real" / NAME)
    assert search({"LD_LIBRARY_PATH": f"{tmp_path / first}:{real.parent}"}, system=True) == str(real)
    cache = tmp_path / "ld.so.cache"
    run(shutil.which("ldconfig") or "/sbin/ldconfig", "-X", "-i", "-C", cache, "-f", os.devnull, real.parent)
    # Whoever asks for it by name afterwards must get the same one.
    before = f"""
import atexit
core.LOADER_CACHE = {str(cache)!r}
atexit.register(lambda: print(core.path_of(ctypes.CDLL({NAME!r}))))
"""
    assert search({"LD_LIBRARY_PATH": tmp_path / first}, before, system=True) == f"{real}\n{real}"


def test_a_broken_file_is_passed_over_unless_it_is_the_override(tmp_path, place):
    broken, good = place(tmp_path / "conda" / "lib" / NAME), place(tmp_path / "lib" / NAME)
    broken.write_text("not a library")
    env = {"CONDA_PREFIX": tmp_path / "conda", "CUDA_HOME": tmp_path}
    assert search(env) == str(good)
    for override in (broken, "libabsent.so", "libabsent*"):
        assert search(env | {"SOUGHT": override}).startswith("SOUGHT names a library that does not load")


def test_the_search_works_at_exit(tmp_path, place):
    """By then, sys.path is None and the builtin open is gone."""
    path = place(tmp_path / "nvidia/cu13/lib" / NAME)
    code = f"""
import os, sys
from cuda_sys._support import core
sys.path.append({str(tmp_path)!r})
class Last:
    def __del__(self, library=core.Library(linux=({NAME!r},)), write=os.write):
        library.load()
        write(1, library.path.encode())
last = Last()
"""
    done = python(code, env=CLEAN)
    assert (done.stdout, done.stderr) == (str(path), "")


def test_companions_are_loaded_from_beside_the_real_file(tmp_path, place):
    (tmp_path / NAME).symlink_to(place(tmp_path / "real" / NAME))
    (tmp_path / "real" / "libfriend.so.13.0").write_text("not a library")
    announce = '#include <stdio.h>\n__attribute__((constructor)) void hello(void) { puts("friend"); fflush(stdout); }'
    compile_library(tmp_path / "real" / "libfriend.so.13.1", announce)
    printed = search({"SOUGHT": tmp_path / NAME}, companions=("libfriend.so.13.*",))
    assert printed == f"friend\n{tmp_path / NAME}"


@pytest.mark.releases
def test_nvrtc_13_0_finds_its_builtins():
    """That wheel's library has no run path."""
    code = """
from cuda_sys.checked import nvrtc
nvrtc.nvrtcCompileProgram(nvrtc.nvrtcCreateProgram(""))
print(nvrtc.nvrtcVersion())
"""
    path = os.pathsep.join(map(str, [GENERATED.parent, ROOT / ".toolkits" / "13.0"]))
    assert python(code, path=path, env=CLEAN).stdout == "(13, 0)\n"


@pytest.mark.parametrize(
    ("windows", "names"),
    [
        (False, "libcuda.so.1 libcudart.so.13 libnvrtc.so.13"),
        (True, "nvcuda.dll cudart64_13.dll nvrtc64_130_0.dll"),
    ],
)
def test_the_names_on_each_platform(windows, names):
    code = f"""
from cuda_sys._support import core
core.WINDOWS = {windows}
print(*(core.Library(**core.LIBRARIES["13.5"][module]).names[0] for module in ("driver", "runtime", "nvrtc")))
"""
    assert python(code).stdout == f"{names}\n"


@pytest.mark.parametrize(
    ("name", "version", "named"),
    [("libcudart.so.12", 12090, "12"), ("libcudart.so.13", 12090, "12.9"), ("libother.so", 14000, "14.0")],
)
def test_a_runtime_of_another_major_version_is_refused(tmp_path, name, version, named):
    printed = python(LOAD, env={"CUDAGEN_RUNTIME_LIBRARY": build_runtime(tmp_path / name, version)}).stdout
    assert f"{name} is from CUDA {named}, but these bindings are for CUDA 13.5" in printed


def test_another_minor_version_is_taken(tmp_path):
    library = build_runtime(tmp_path / "libcudart.so.13", 13010)
    assert python(LOAD, env={"CUDAGEN_RUNTIME_LIBRARY": library}).stdout == "13010\n"


def test_a_missing_symbol_names_the_version_that_it_needs(cu, driver, tmp_path):
    with pytest.raises(RuntimeError) as caught:
        cu.cuCtxCreate(None, 0, 0)
    assert type(caught.value).__name__ == "UnavailableError"
    assert str(caught.value) == f"cuCtxCreate_v4 is not in {driver.path} (version 13.0). It needs CUDA 12.5 or later."
    runtime = private_module(tmp_path, "runtime", build_runtime(tmp_path / "libsmall.so"))
    with pytest.raises(RuntimeError, match=r"cudaMalloc is not in .*\(version 13\.0\).* headers of CUDA 13\.5"):
        runtime.cudaMalloc(1)


def test_importing_loads_no_library(driver):
    code = """
from pathlib import Path
from cuda_sys.checked import driver as cu, nvrtc, runtime
cu.CUstream, cu.CUDA_SUCCESS, dir(cu), dir(nvrtc), dir(runtime)
loaded = lambda: "libsmall" in Path("/proc/self/maps").read_text()
print(loaded(), cu.cuDeviceGetCount(), loaded())
"""
    assert python(code, env={"CUDAGEN_DRIVER_LIBRARY": driver.path}).stdout == "False 2 True\n"


@pytest.mark.parametrize("first", ["core.driver_library()", "import p.driver"])
def test_the_package_has_one_driver(tmp_path, driver, first):
    options = ("--allow", "cuInit", "--library", driver.path, "--emit", "python", "-o", tmp_path, "--package", "p")
    cudagen("--header", "cuda.h", "--toolkit", pinned_toolkit(), *options)
    code = f"""
from p._support import core
{first}
import p.driver
found = core.driver_library()
found.load()
print(found is p.driver.__table__.library, found.path)
"""
    assert python(code, path=tmp_path, env=CLEAN).stdout == f"True {driver.path}\n"


def test_a_package_without_the_driver_module_finds_the_driver(tmp_path, driver):
    cudagen("--header", "nvrtc.h", "--toolkit", pinned_toolkit(), "--emit", "python", "-o", tmp_path, "--package", "p")
    code = "from p._support import core; found = core.driver_library(); found.load(); print(found.path)"
    usual = shutil.copy(driver.path, tmp_path / "libcuda.so.1")
    env = CLEAN | {"LD_LIBRARY_PATH": tmp_path}
    assert python(code, path=tmp_path, env=env).stdout == f"{usual}\n"
    assert python(code, path=tmp_path, env=env | {"CUDAGEN_DRIVER_LIBRARY": driver.path}).stdout == f"{driver.path}\n"


def report(driver_library):
    path = os.pathsep.join(map(str, [GENERATED.parent, pinned_toolkit().parent]))
    env = CLEAN | {"PYTHONPATH": path, "CUDAGEN_DRIVER_LIBRARY": driver_library}
    return run(sys.executable, "-W", "error", "-m", "cuda_sys", env=env).stdout.splitlines()


def test_the_report_lists_libraries_versions_and_devices(driver):
    wheel = pinned_toolkit() / "cu13" / "lib"
    assert report(driver.path)[1:] == [
        f"driver: {driver.path}, version 13.0",
        "  device 0: First, sm_86, 8192 MiB",
        "  device 1: Second, sm_86, 8192 MiB",
        f"nvrtc: {wheel}/libnvrtc.so.13, version 13.5",
        f"runtime: {wheel}/libcudart.so.13, version 13.5",
    ]


def test_the_report_goes_on_without_a_working_driver(tmp_path):
    missing = report(tmp_path / "absent.so")
    assert missing[1].startswith("driver: CUDAGEN_DRIVER_LIBRARY names") and missing[-1].startswith("runtime: /")
    failing = report(compile_library(tmp_path / "libfailing.so", "int cuInit(int flags) { return 100; }"))
    assert failing[2] == "  devices cannot be listed: cuInit failed with CUDA_ERROR_NO_DEVICE (100)"
