"""Which functions have roles, and what becomes of those that have none."""

import ctypes
import json

import pytest

from cudagen import ir
from cudagen.ir import api_json
from cudagen.profiles import load_profiles
from cudagen.profiles.role_syntax import roles_of
from helpers import PINNED_HEADERS, ROOT, compile_library, cudagen, import_from, pinned_toolkit, write

HEADER = """
#define CUDA_VERSION 99000
typedef enum cudaError_enum { CUDA_SUCCESS, CUDA_ERROR_INVALID_VALUE } CUresult;
CUresult cuDeviceGetCount(int *count);
CUresult cuDriverGetVersion(long long *driverVersion);
CUresult cuNewThing(int *values, int count);
CUresult cuNewFlag(int flag);
"""
SOURCE = """
CUresult cuDeviceGetCount(int *count) { *count = 3; return 0; }
CUresult cuDriverGetVersion(long long *version) { *version = 1LL << 40; return 0; }
CUresult cuNewThing(int *values, int count) { if (!values) return 1; while (count--) values[count] = count; return 0; }
"""


@pytest.fixture(scope="module")
def later(tmp_path_factory):
    """A later cuda.h: the run's summary, the package's folder and the checked module."""
    folder = tmp_path_factory.mktemp("later")
    header = write(folder / "include" / "cuda.h", HEADER)
    library = compile_library(folder / "liblater.so", SOURCE, "-include", header)
    done = cudagen("--header", header, "--library", library, "-o", folder, "--package", "later", "--emit", "python")
    return done.stdout, folder / "later", import_from(folder, "later.checked.driver")


def test_no_pointer_parameter_lacks_a_role(tmp_path):
    done = cudagen(*PINNED_HEADERS, "--toolkit", pinned_toolkit(), "-o", tmp_path, "--emit", "python")
    assert "no roles" not in done.stdout
    profiles, lacking, pointers = {profile.module: profile for profile in load_profiles()}, [], 0
    for module in api_json.load(tmp_path / "cuda_sys").modules:
        for function in (item for item in module.items.values() if isinstance(item, ir.Function)):
            roles = roles_of(function, profiles[module.name])
            claimed = {argument for role in roles or () for argument in role.arguments}
            for at, parameter in enumerate(function.signature.parameters):
                type_ = ir.resolve(parameter.type, module.items)
                if isinstance(type_, ir.Pointer) and getattr(ir.definition(type_.target, module.items), "fields", 1):
                    pointers += 1
                    if not roles or not (roles[at].kind or roles[at].parameter in claimed):
                        lacking.append(f"{function.name}: {parameter.name}")
    assert lacking == [] and pointers > 800


@pytest.mark.releases
def test_every_entry_fits_some_release(tmp_path):
    """A slip in an entry for a function without pointers would go unseen otherwise."""
    profiles, used = {profile.module: profile for profile in load_profiles()}, set()
    for number, toolkit in enumerate([pinned_toolkit(), *(ROOT / ".toolkits").glob("1[0-9].*")]):
        cudagen(*PINNED_HEADERS, "--toolkit", toolkit, "-o", tmp_path / str(number), "--emit", "python")
        for module in api_json.load(tmp_path / str(number) / "cuda_sys").modules:
            functions = (item for item in module.items.values() if isinstance(item, ir.Function))
            used |= {function.name for function in functions if roles_of(function, profiles[module.name])}
    assert {key for name in ("driver", "runtime", "nvrtc") for key in profiles[name].calls.roles} <= used


def test_a_role_applies_to_its_own_signature(later):
    assert later[2].cuDeviceGetCount() == 3


def test_a_role_does_not_apply_to_another_signature(later):
    version = ctypes.c_longlong()
    assert later[2].cuDriverGetVersion(ctypes.byref(version)) is None
    assert version.value == 2**40


def test_a_function_without_roles_is_still_checked(later):
    cu, values = later[2], (ctypes.c_int * 3)()
    cu.cuNewThing(values, 3)
    assert list(values) == [0, 1, 2]
    with pytest.raises(cu.Error, match=r"cuNewThing failed with CUDA_ERROR_INVALID_VALUE \(1\)"):
        cu.cuNewThing(None, 3)
    with pytest.raises(OverflowError):
        cu.cuNewThing(values, 2**31)
    with pytest.raises(TypeError, match="a list would not show"):
        cu.cuNewThing([0, 0, 0], 3)


def test_functions_without_roles_are_named(later):
    summary, package, _ = later
    assert "no roles, so pointers pass as in C: cuDriverGetVersion, cuNewThing\n" in summary
    recorded = json.loads((package / "api.json").read_text())["modules"]["driver"]["without_roles"]
    assert recorded == ["cuDriverGetVersion", "cuNewThing"]


@pytest.mark.parametrize(
    ("entry", "problem"),
    [
        ("int* values = lots; int count", "'lots' is not a role"),
        ("int* values = query(total); int count", "there is no parameter total"),
        ("int* values = array; int count", "wrong number of arguments"),
        ("int* values = list(count +); int count", "cannot read"),
        ("int* values = list(LIMIT); int count", "there is no LIMIT"),
        ("int* values = in; int count = out", "count is not a pointer"),
    ],
)
def test_a_mistake_in_a_role_is_explained(tmp_path, entry, problem):
    header = write(tmp_path / "own.h", "int fill(int *values, int count);")
    profile = write(tmp_path / "own.toml", f'header = "own.h"\nstatus.type = "int"\nroles.fill = "{entry}"\n')
    done = cudagen("--header", header, "--profile", profile, "-o", tmp_path, "--emit", "python", status=1)
    assert "roles.fill" in done.stderr and problem in done.stderr
