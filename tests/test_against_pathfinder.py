"""Our names, folders and dependencies, held against the tables of NVIDIA's cuda-pathfinder."""

import os
import runpy
import sys
from fnmatch import fnmatchcase
from unittest import mock

import pytest
from cuda.pathfinder._dynamic_libs.descriptor_catalog import DESCRIPTOR_CATALOG

from cudagen.profiles import load_profiles
from helpers import ROOT, cudagen, write

THEIRS = {spec.name.lower(): spec for spec in DESCRIPTOR_CATALOG}
THEIRS |= {"driver": THEIRS["cuda"], "runtime": THEIRS["cudart"], "npp": THEIRS["nppc"]}
PROFILES = {profile.module: profile for profile in load_profiles()}
MODULES = [name for name, profile in PROFILES.items() if profile.library.linux and not profile.library.same_as]
MODULES.remove("nvtx")  # which they do not know
# The libraries' own major versions, as their wheels for CUDA 12 and 13 have them.
MAJORS = {"CUFFT_VER": (11, 12), "CURAND_VER": (10, 10), "CUSOLVER_VER": (11, 12), "CUSPARSE_VER": (12, 12)}
MAJORS |= {"NPP_VER": (12, 13), "CUDNN": (9, 9), "NCCL": (2, 2), "CUSPARSELT_VER": (0, 0)}
each_library = pytest.mark.parametrize("module", MODULES)
each_platform = pytest.mark.parametrize("platform", ["linux", "windows"])


@pytest.fixture(scope="module")
def ours(tmp_path_factory):
    """For CUDA 12 and 13, what a package knows of each library."""
    folder = tmp_path_factory.mktemp("pathfinder")
    for at, major in enumerate((12, 13)):
        text = "".join(f"#define {name}_MAJOR {majors[at]}\n" for name, majors in MAJORS.items())
        for profile in PROFILES.values():
            write(folder / f"{major}/include" / profile.header, f"{text}#define CUDA_VERSION {major}000\n")
    headers = (f"--header={PROFILES[module].header}" for module in MODULES)
    cudagen(*headers, "--toolkit=12", "--toolkit=13", "--emit=python", cwd=folder)
    return runpy.run_path(folder / "generated/cuda_sys/_support/known_libraries.py")["LIBRARIES"].values()


def files(spec, platform):
    return spec.linux.sonames if platform == "linux" else spec.windows.dlls


@each_library
@each_platform
def test_the_names_and_the_dependencies(ours, module, platform):
    spec = THEIRS[module]
    for libraries in ours:
        library = libraries[module]
        assert bool(files(spec, platform)) == (platform in library)
        assert all(any(fnmatchcase(file, name) for file in files(spec, platform)) for name in library.get(platform, ()))
        needed = (libraries[name.lower()][platform][0] for name in (*spec.dependencies, *spec.optional_dependencies))
        listed = library.get("dependencies", ())
        assert [name for name in listed if name.endswith(".dll") == (platform == "windows")] == list(needed)
        assert library.get("needs_folder_on_path", False) == spec.requires_add_dll_directory
        assert library.get("system", False) == (spec.packaged_with == "driver")


@each_library
@each_platform
def test_each_of_their_folders_is_searched(ours, module, platform, tmp_path, monkeypatch):
    with mock.patch.object(sys, "platform", "win32" if platform == "windows" else "linux"):
        search = runpy.run_path(ROOT / "generator/cudagen/support/loading/search.py")
    rules = getattr(THEIRS[module], platform).rules("x64" if platform == "windows" else None)
    folders = [f"site/{folder}" for folder in rules.site_packages_rel_dirs]
    folders += [f"CUDA_HOME/{folder}" for folder in rules.anchor_rel_dirs]
    folders += [
        f"{home}/{folder}" for home in rules.install_root_env_vars for folder in rules.install_root_env_rel_dirs
    ]
    folders += [f"ProgramFiles/{pattern.replace('*', '1')}/bin" for pattern in rules.program_files_rel_globs]
    for folder in folders:
        (tmp_path / folder).mkdir(parents=True, exist_ok=True)
        monkeypatch.setenv(top := folder.partition("/")[0], str(tmp_path / top))
    monkeypatch.syspath_prepend(tmp_path / "site")
    homes = next(iter(ours))[module].get("homes", ())
    searched = search["library_folders"]([*search["environment_roots"](), *search["toolkit_roots"](13, homes)])
    assert folders and set(folders) <= {os.path.relpath(folder, tmp_path) for folder in searched}
