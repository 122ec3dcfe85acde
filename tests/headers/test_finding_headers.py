"""Where a header is sought, and in which order."""

import sys
from pathlib import Path

import pytest

from cudagen.diagnostics import InputError
from cudagen.toolchain.toolkit import Finder
from helpers import cudagen, pinned_include, write

ORDER = ("-I", "CUDA_HOME", "CUDA_PATH", "NVIDIA's wheels", "conda", "the nvcc on PATH")


def install(include, version=13000, name="cuda.h"):
    macro = "CUDA_VERSION" if name == "cuda.h" else "CUDART_VERSION"
    return write(include / name, f"#define {macro} {version}\n")


@pytest.fixture
def bare(monkeypatch, tmp_path):
    """An environment that points at no toolkit."""
    for variable in ("CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path / "nvcc/bin"))
    monkeypatch.setattr(sys, "path", [str(tmp_path / "site"), *(entry for entry in sys.path if "site-" not in entry)])
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def everywhere(bare, monkeypatch, tmp_path):
    for variable, folder in (("CUDA_HOME", "home"), ("CUDA_PATH", "path"), ("CONDA_PREFIX", "conda")):
        monkeypatch.setenv(variable, str(tmp_path / folder))
    write(tmp_path / "nvcc/bin/nvcc", "").chmod(0o755)
    folders = ("given", "home/include", "path/include", "site/nvidia/cu13/include")
    folders += ("conda/targets/x86_64-linux/include", "nvcc/include")
    return [install(tmp_path / folder) for folder in folders]


def test_each_place_comes_before_the_next(everywhere, tmp_path):
    for origin, header in zip(ORDER, everywhere, strict=True):
        found = Finder([tmp_path / "given"]).find("cuda.h")
        assert (found.path, found.toolkit.origin) == (header, origin)
        header.unlink()


def test_a_file_of_that_name_comes_before_them_all(everywhere, tmp_path):
    assert Finder([tmp_path / "given"]).find("cuda.h").path == everywhere[0]
    here = install(tmp_path)
    assert Finder([tmp_path / "given"]).find("cuda.h").path == here


def test_toolkit_option_excludes_the_other_places(everywhere, tmp_path):
    assert Finder([], tmp_path / "conda").find("cuda.h").path == everywhere[4]
    everywhere[4].unlink()
    with pytest.raises(InputError, match="cuda.h was not found"):
        Finder([], tmp_path / "conda").find("cuda.h")


def test_the_usual_install_folders_come_last(bare):
    if not Path("/usr/include/stdio.h").exists():
        pytest.skip("this system has no /usr/include")
    assert Finder([]).find("stdio.h").path == Path("/usr/include/stdio.h")
    assert Finder([]).find("sys/stat.h").path.is_relative_to("/usr/include")


@pytest.mark.parametrize("by_path", [False, True])
def test_crt_is_found_in_its_own_wheel(by_path, bare, tmp_path):
    wheels = tmp_path / ("elsewhere" if by_path else "site") / "nvidia"
    install(wheels / "cuda_runtime/include", 12090)
    header = install(wheels / "cuda_runtime/include", 12090, "cuda_runtime_api.h")
    write(wheels / "cuda_nvcc/include/crt/host_defines.h", "")
    found = Finder([]).find(str(header) if by_path else header.name)
    assert (found.path, found.toolkit.version()) == (header, "12.9")
    assert wheels / "cuda_nvcc/include" in found.folders


def test_wheels_of_two_majors_are_not_mixed(bare, tmp_path):
    wheels = tmp_path / "site/nvidia"
    install(wheels / "cuda_runtime/include", 12090)
    install(wheels / "cu13/include", 13000)
    old = write(wheels / "cuda_nvcc/nvvm/include/nvvm.h", "")
    assert Finder([]).find("cuda.h").folders == (wheels / "cu13/include",)
    found = Finder([]).find("nvvm.h")
    assert (found.path, found.toolkit.version()) == (old, "12.9")


def test_the_folder_of_a_header_does_not_shadow_the_c_library(tmp_path):
    """As in /usr/include/linux, which has a limits.h and an unrelated cuda.h."""
    write(tmp_path / "api/cuda.h", "#define CUDA_WARM_START 0\n")
    write(tmp_path / "api/limits.h", "#error the wrong one\n")
    header = write(tmp_path / "api/api.h", "#include <limits.h>\nenum { MOST = INT_MAX };\n")
    cudagen("--header", header, "-o", tmp_path / "out", "--emit", "stubs")


def test_the_run_says_which_toolkit_it_chose(tmp_path):
    install(tmp_path / "home/include", 12040)
    options = ("--header", "cuda.h", "-o", tmp_path / "out", "--emit", "stubs")
    said = cudagen(*options, env={"CUDA_HOME": tmp_path / "home"}).stdout
    assert f"Using CUDA 12.4 from CUDA_HOME: {tmp_path / 'home/include'}" in said


def test_the_runtime_by_path_needs_no_other_option(tmp_path):
    said = cudagen("--header", pinned_include() / "cuda_runtime.h", "-o", tmp_path, "--emit", "stubs").stdout
    assert "runtime (cuda_runtime_api.h): " in said
