"""Generation, the package's tests and the search for DLLs, under Wine."""

import pytest
from emulators import windows, windows_path

import small_toolkits
from helpers import GENERATED, PINNED_HEADERS, files_in

pytestmark = pytest.mark.platforms
# These build and name libraries as Linux does, or need `verify`. The search on Windows is tested below.
ABOUT_LINUX = (
    "loading",
    "library_dependencies",
    "library_parts",
    "include_folders",
    "choosing_a_release",
    "cases_exact",
)
LOAD = """
import os, sys
from cuda_sys import UnavailableError
from cuda_sys._support import core
{before}
try:
    print(core.Library("SOUGHT", **{options}).load().which())
except UnavailableError as error:
    print(error)
"""


def test_the_packages_tests_pass(tmp_path):
    ignored = (f"--ignore=tests/package/test_{name}.py" for name in ABOUT_LINUX)
    assert " passed" in windows().pytest(tmp_path / "base", "tests/package", *ignored)


def test_the_corners_of_passing_by_value(tmp_path):
    assert windows().refused_corners(tmp_path) == []


def test_pip_install_is_enough_to_generate_the_same_bytes(tmp_path):
    """From NVIDIA's wheels for Windows, with the extra's compiler."""
    windows().cudagen(*PINNED_HEADERS, "-o", windows_path(tmp_path), "--emit=python,stubs")
    assert files_in(tmp_path / "cuda_sys") == files_in(GENERATED)


def test_cc_keeps_its_backslashes(tmp_path):
    """This clang's own target is Windows, so it reads the stand-ins for the C library."""
    zig = windows_path(windows().home / windows().site / "ziglang/zig.exe")
    options = ("-o", windows_path(tmp_path), "--emit=python,stubs")
    windows().cudagen(*PINNED_HEADERS, *options, env={"CC": f"{zig} clang -target x86_64-pc-windows-msvc"})
    assert files_in(tmp_path / "cuda_sys") == files_in(GENERATED)


def test_a_package_of_two_releases_takes_the_one_that_is_complete(tmp_path):
    small_toolkits.generate(tmp_path)
    for name in ("cu97/bin/cudart64_97", "cu97/bin/nvrtc64_970_0", "cu98/bin/cudart64_98"):
        dll(tmp_path / f"nvidia/{name}.dll", 0)
    code = "import cuda_sys; print(cuda_sys.CUDA_RELEASE)"
    assert windows().python(code, tmp_path) == small_toolkits.OLD
    dll(tmp_path / "nvidia/cu98/bin/nvrtc64_980_0.dll", 0)
    assert windows().python(code, tmp_path) == small_toolkits.NEW


def dll(path, number):
    return windows().compile(path, f"int which(void) {{ return {number}; }} int number(void) {{ return {number}; }}")


def which(*path, before="", arguments=None, **options):
    code = LOAD.format(before=before, options={"windows": ("top.dll",), "cuda": "12.9"} | (arguments or {}))
    return windows().python(code, GENERATED.parent, *path, **options)


def test_the_working_folder_is_never_searched(tmp_path):
    dll(tmp_path / "top.dll", 1)
    assert which(cwd=tmp_path, on_path=[".", ""]).startswith("top.dll was not found")
    assert which(cwd=tmp_path, env={"SOUGHT": "top.dll"}).startswith("SOUGHT names a library that does not load")
    assert which(cwd=tmp_path, env={"SOUGHT": r".\top.dll"}) == "1"


def test_added_folders_come_before_path(tmp_path):
    broken, listed, added = (windows_path(dll(tmp_path / str(at) / "top.dll", at).parent) for at in range(3))
    (tmp_path / "0/top.dll").write_text("not a library")
    assert which(on_path=[broken, listed]) == "1"
    assert which(on_path=[listed], env={"SOUGHT": "top.dll"}) == "1"
    assert which(on_path=[listed], before=f"os.add_dll_directory({added!r})") == "2"


def test_a_dependency_comes_from_the_wheel_beside_it(tmp_path):
    older = windows_path(dll(tmp_path / "older/base.dll", 1).parent)
    base = dll(tmp_path / "nvidia/base/bin/base.dll", 2)
    source = "int number(void); int which(void) { return number(); }"
    windows().compile(tmp_path / "nvidia/top/bin/top.dll", source, base)
    assert "was not found" in which(tmp_path, on_path=[older])
    assert which(tmp_path, on_path=[older], arguments={"dependencies": ("libbase.so", "base.dll")}) == "2"


@pytest.mark.parametrize("folder", ["nvvm/bin/x64", "extras/CUPTI/lib64"])
def test_a_toolkit_is_searched_if_it_is_of_the_same_major_version(tmp_path, folder):
    for major in (12, 13):
        dll(tmp_path / str(major) / folder / "top_2025.1.dll", major)
        dll(tmp_path / str(major) / f"bin/cudart64_{major}.dll", 0)
    env = {"CUDA_PATH": windows_path(tmp_path / "13"), "CUDA_HOME": windows_path(tmp_path / "12")}
    assert which(env=env, arguments={"windows": ("top_*.dll",), "ambiguous_name": True}) == "12"


def test_a_library_finds_the_neighbours_that_it_opens_by_name(tmp_path):
    dll(tmp_path / "nvidia/top/bin/part.dll", 0)
    source = '#include <windows.h>\nint which(void) { return !!LoadLibraryA("part.dll"); }'
    windows().compile(tmp_path / "nvidia/top/bin/top.dll", source)
    assert [which(tmp_path, arguments={"needs_folder_on_path": needs}) for needs in (False, True)] == ["0", "1"]


def test_the_real_nvrtc_compiles_with_the_real_headers():
    code = """
from cuda_sys import include_folders
from cuda_sys.checked import nvrtc
folders = include_folders()
nvrtc.nvrtcCompileProgram(nvrtc.nvrtcCreateProgram("#include <cuda_fp16.h>"), [f"-I{folder}" for folder in folders])
print(*folders)
"""
    wheel = windows().home / "Lib/site-packages/nvidia/cu13"
    assert windows().python(code, GENERATED.parent) == windows_path(wheel / "include")
