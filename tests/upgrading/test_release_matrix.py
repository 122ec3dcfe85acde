"""Every supported release, from the wheels that `make test-releases` fetches.

The expected figures were measured apart from cudagen, with gcc and on the libraries' exports.
"""

import json
import re
import sys

import pytest
from upgrading_helpers import changes_between, named

from helpers import CC, CROSS_TARGETS, PINNED_HEADERS, ROOT, cudagen, files_in, needs_clang, python, run, write

pytestmark = pytest.mark.releases
# The functions in cuda.h and in cuda_runtime_api.h.
FUNCTIONS = {
    "11.8": (368, 290),
    "12.0": (380, 282),
    "12.4": (429, 302),
    "12.8": (447, 317),
    "12.9": (452, 317),
    "13.0": (449, 310),
    "13.5": (492, 338),
}
each_release = pytest.mark.parametrize("release", FUNCTIONS)


def toolkit(release):
    return ROOT / ".toolkits" / release


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    made = {}

    def of(release):
        if release not in made:
            folder = tmp_path_factory.mktemp("release")
            cudagen(*PINNED_HEADERS, "--toolkit", toolkit(release), "-o", folder, "--emit", "python,stubs")
            made[release] = folder / "cuda_sys"
        return made[release]

    return of


@each_release
def test_every_function_is_bound_and_has_roles(package, release):
    api = json.loads((package(release) / "api.json").read_text())
    assert api["cuda"] == release
    assert tuple(len(api["modules"][name]["checked"]) for name in ("driver", "runtime")) == FUNCTIONS[release]
    assert [name for module in api["modules"].values() for name in module["without_roles"]] == []
    code = "from cuda_sys.checked import driver, runtime, nvrtc\n"
    python(code + "[getattr(m, n) for m in (driver, runtime, nvrtc) for n in dir(m)]", path=package(release).parent)


@each_release
def test_make_regen_needs_no_other_flag(package, release, tmp_path):
    choice = f"CUDA={release}" if release.startswith("12") else f"TOOLKIT={toolkit(release)}"
    # Make is not to reinstall the environment that the tests run in.
    run("make", "-o", ".venv/.ready", "regen", choice, f"ARGS=-o {tmp_path}", cwd=ROOT, env={"MAKEFLAGS": None})
    assert files_in(tmp_path / "cuda_sys") == files_in(package(release))
    assert (tmp_path / "html" / "index.html").is_file()


@each_release
@pytest.mark.parametrize("target", ["", *(pytest.param(target, marks=needs_clang) for target in CROSS_TARGETS)])
def test_verify_finds_no_difference(package, release, target):
    cudagen("verify", package(release), "--toolkit", toolkit(release), *(["--target", target] if target else []))


@each_release
def test_the_stubs_pass_mypy(package, release, tmp_path):
    options = ("--strict", "--config-file=", "--cache-dir", tmp_path)
    run(sys.executable, "-m", "mypy", *options, "-p", "cuda_sys", cwd=package(release).parent)


@each_release
@needs_clang
def test_clang_gives_the_same_bytes(package, release, tmp_path):
    options = ("--toolkit", toolkit(release), "-o", tmp_path, "--emit", "python,stubs")
    cudagen(*PINNED_HEADERS, *options, env={"CC": "clang"})
    assert files_in(tmp_path / "cuda_sys") == files_in(package(release))


def test_the_report_from_12_9_to_13_0(package):
    packages = package("12.9"), package("13.0")
    changes = changes_between(*packages)
    moved, resized = named(changes, "moved", "driver"), named(changes, "resized", "runtime")
    assert (len(moved), len(named(changes, "parameters", "runtime")), len(resized)) == (15, 11, 8)
    assert not named(changes, "parameters", "driver")
    assert moved["cuCtxCreate"]["symbol"] == ["cuCtxCreate_v2", "cuCtxCreate_v4"]
    sizes = {"cudaDeviceProp": [1032, 1008], "cudaPointerAttributes": [24, 88], "cudaResourceDesc": [64, 144]}
    assert {name: resized[name]["size"] for name in sizes} == sizes
    members = resized["cudaDeviceProp"]["moved"]
    assert members["multiProcessorCount"] == [388, 384]
    # The measurement passed over every name that starts so, and reservedSharedMemPerBlock is a real member.
    assert len([name for name in members if not name.startswith("reserved")]) == 67
    text = cudagen("diff", *packages, "--fail-on-breaking", status=1).stdout.partition("NOT BREAKING")[0]
    for start in ("cuCtxCreate: _v2 -> _v4", "cudaMemPrefetchAsync: ", "CUtensorMap: alignment 64 -> 128", *sizes):
        assert f"\n  {start}" in text


def test_the_moved_members_are_those_that_the_compiler_moves(package, tmp_path):
    offsets = []
    for release in ("12.9", "13.0"):
        api = json.loads((package(release) / "api.json").read_text())
        names = [name for name in api["modules"]["runtime"]["items"]["cudaDeviceProp"]["fields"] if name != "reserved"]
        prints = "".join(f'printf("{name} %zu\\n", offsetof(struct cudaDeviceProp, {name}));' for name in names)
        source = write(tmp_path / "a.c", f"#include <stdio.h>\n#include <driver_types.h>\nint main() {{ {prints} }}")
        run(*CC, *(f"-I{path}" for path in toolkit(release).glob("nvidia/*/include")), source, "-o", tmp_path / "a")
        offsets.append({name: int(at) for name, at in re.findall(r"(\w+) (\d+)", run(tmp_path / "a").stdout)})
    old, new = offsets
    reported = named(changes_between(package("12.9"), package("13.0")), "resized")["cudaDeviceProp"]["moved"]
    assert reported == {name: [old[name], new[name]] for name in old.keys() & new.keys() if old[name] != new[name]}


def test_the_report_from_11_8_to_12_0(package):
    changes = changes_between(package("11.8"), package("12.0"))
    assert (len(named(changes, "moved", "driver")), len(named(changes, "parameters", "runtime"))) == (13, 3)
    assert {("93 -> 122",), ("94 -> 123",)} <= {tuple(entry["details"]) for entry in named(changes, "value").values()}


def test_the_report_within_a_major_version(package):
    changes = changes_between(package("13.0"), package("13.5"))
    assert (len(named(changes, "resized", "driver")), len(named(changes, "resized", "runtime"))) == (5, 7)
    assert not any(named(changes, kind) for kind in ("moved", "parameters", "members"))
    assert named(changes, "realigned")["CUdevResource"]["alignment"] == [4, 8]
    assert "cudaGraphNodeParams" in named(changes, "holds")
    assert all(name.endswith(("Max", "Count")) for name in named(changes, "value", "runtime"))
