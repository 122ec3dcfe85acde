"""One package for several CUDA releases, as it runs."""

import os
import shutil
import sys

import pytest
from test_loading import CLEAN

import small_toolkits
from helpers import pinned_toolkit, python, run
from small_toolkits import NEW, OLD

IMPORTS = """
import ctypes, cuda_sys
from cuda_sys import runtime as raw
from cuda_sys.checked import nvrtc, runtime
"""
USE = """
assert runtime.cudaGetDeviceProperties(0).warpSize == 32
print(cuda_sys.CUDA_RELEASE, runtime.cudaRuntimeGetVersion(), *nvrtc.nvrtcVersion(), ctypes.sizeof(raw.cudaDeviceProp))
"""
SEEN = {OLD: "97.1 97010 97 1 8\n", NEW: "98.0 98000 98 0 40\n"}
EVERYTHING = ("97.1 cudart", "97.1 nvrtc", "98.0 cudart", "98.0 nvrtc")


class Machine:
    def __init__(self, folder):
        small_toolkits.generate(folder)
        self.folder = folder
        self.files = {part: small_toolkits.library(folder / part, *part.split()) for part in EVERYTHING}
        self.drivers = {release: small_toolkits.driver(folder, release) for release in ("96.0", "97.0", "98.4")}

    def environment(self, installed=EVERYTHING, driver="98.4", **variables):
        path = os.pathsep.join(str(self.folder / part) for part in ("", *installed))
        found = self.drivers.get(driver, self.folder / "no driver")
        return CLEAN | {"PYTHONPATH": path, "CUDAGEN_DRIVER_LIBRARY": found, "CUDAGEN_CUDA": None} | variables

    def python(self, code, status=0, **setting):
        return python(IMPORTS + code, env=self.environment(**setting), status=status)


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    return Machine(tmp_path_factory.mktemp("releases"))


@pytest.mark.parametrize(
    ("setting", "release", "why"),
    [
        ({}, NEW, "the newest that is installed"),
        ({"driver": None}, NEW, "no driver was found"),
        ({"driver": "97.0"}, OLD, "the driver, of CUDA 97.0, cannot run 98.0"),
        ({"driver": "96.0"}, NEW, "cannot run 98.0 or 97.1"),
        ({"installed": EVERYTHING[:3]}, OLD, "98.0 lacks libnvrtc.so.98"),
        ({"CUDAGEN_CUDA": "97"}, OLD, "CUDAGEN_CUDA asks for it"),
        ({"CUDAGEN_CUDA": "98.0", "driver": "97.0"}, NEW, "CUDAGEN_CUDA asks for it"),
    ],
)
def test_all_libraries_follow_one_choice(machine, setting, release, why):
    assert machine.python(USE, **setting).stdout == SEEN[release]
    said = run(sys.executable, "-m", "cuda_sys", env=machine.environment(**setting)).stdout.splitlines()
    assert said[0].endswith("from CUDA 97.1 and 98.0")
    assert said[1].startswith(f"CUDA {release} was chosen: ") and why in said[1]


def test_what_is_in_the_process_comes_before_the_newest_but_after_the_variable(machine, tmp_path):
    renamed = shutil.copy(machine.files["97.1 cudart"], tmp_path / "libcudart-0123abcd.so.97")
    for path in (machine.files["97.1 nvrtc"], renamed):
        load = f"ctypes.CDLL({str(path)!r})"
        assert machine.python(load + USE).stdout == SEEN[OLD]
        assert machine.python(load + USE, CUDAGEN_CUDA="98").stdout == SEEN[NEW]


def test_of_several_in_the_process_the_newest_that_can_run_is_taken(machine):
    load = "".join(f"ctypes.CDLL({str(machine.files[part])!r})\n" for part in EVERYTHING[:3])
    assert [machine.python(load + USE, driver=driver).stdout for driver in ("98.4", "97.0")] == [SEEN[NEW], SEEN[OLD]]


def test_configure_comes_first_also_after_the_imports(machine):
    assert machine.python("cuda_sys.configure(cuda=97)" + USE, CUDAGEN_CUDA="98").stdout == SEEN[OLD]


def test_a_named_library_is_used_and_tells_the_release(machine):
    path, installed = machine.files["97.1 cudart"], EVERYTHING[1:]
    configure = f"import pathlib; cuda_sys.configure(libraries={{'runtime': pathlib.Path({str(path)!r})}})"
    assert machine.python(configure + USE, installed=installed, CUDAGEN_RUNTIME_LIBRARY="absent").stdout == SEEN[OLD]
    assert machine.python(USE, installed=installed, CUDAGEN_RUNTIME_LIBRARY=path).stdout == SEEN[OLD]


def test_importing_and_choosing_load_no_library_but_the_driver(machine):
    code = """
def loaded():
    return [name for name in ("libcuda.so", "libcudart", "libnvrtc") if name in open("/proc/self/maps").read()]
import inspect, warnings
warnings.simplefilter("ignore")
inspect.unwrap(runtime), repr(raw)
print(loaded(), cuda_sys.CUDA_RELEASES, cuda_sys.CUDA_RELEASE, loaded())
"""
    assert machine.python(code).stdout == "[] ('97.1', '98.0') 98.0 ['libcuda.so']\n"


@pytest.mark.parametrize(
    ("code", "setting", "message"),
    [
        ("raw.cudaSuccess; cuda_sys.configure(cuda=98)", {}, "RuntimeError: configure() must come before"),
        ("cuda_sys.configure(cuda=12)", {}, "ValueError: cuda is 12, but this package is for CUDA 98.0 or 97.1"),
        ("cuda_sys.configure(libraries={'ncl': 'a'})", {}, "no module 'ncl'; the package has driver, nvrtc, runtime"),
        ("cuda_sys.configure(libraries={'nvrtc': '/a'}); nvrtc.nvrtcVersion()", {}, "configure() names a library"),
        ("raw.cudaSuccess", {"CUDAGEN_CUDA": "12"}, "UnavailableError: CUDAGEN_CUDA is '12', but this package is for"),
        ("runtime.cudaThreadExit", {}, "'cuda_sys.checked.runtime' has no attribute 'cudaThreadExit' (CUDA 98.0 is in"),
        ("nvrtc.nvrtcVersion()", {"installed": EVERYTHING[2:], "driver": "97.0"}, "97.1 was chosen: it is the nearest"),
    ],
)
def test_mistakes_are_explained(machine, code, setting, message):
    assert message in machine.python(code, status=1, **setting).stderr


@pytest.mark.parametrize(("major", "name"), [("97", "cudaErrorOld"), ("98", "cudaErrorNew")])
def test_errors_and_records_belong_to_the_public_modules(machine, major, name):
    code = """
import pickle
try:
    runtime.cudaSetDevice(2)
except cuda_sys.CudaError as caught:
    error = pickle.loads(pickle.dumps(caught))
record = pickle.loads(pickle.dumps(raw.cudaDeviceProp(warpSize=32)))
assert type(error) is runtime.Error and type(record) is runtime.cudaDeviceProp and "cudaTurn" in dir(runtime)
print(error.status.name, type(error).__module__, type(record).__module__, record.warpSize)
"""
    assert machine.python(code, CUDAGEN_CUDA=major).stdout == f"{name} cuda_sys.checked.runtime cuda_sys.runtime 32\n"


def test_threads_agree_on_the_choice(machine):
    code = """
from concurrent.futures import ThreadPoolExecutor
uses = [lambda: runtime.cudaRuntimeGetVersion() // 1000, lambda: nvrtc.nvrtcVersion()[0]]
uses.append(lambda: raw.CUDART_VERSION // 1000)
with ThreadPoolExecutor(12) as pool:
    print(set(pool.map(lambda use: use(), uses * 4)))
"""
    assert machine.python(code, driver="97.0").stdout == "{97}\n"


def test_a_package_of_one_release_can_be_configured_until_it_loads_a_library():
    path = str(pinned_toolkit() / "cu13/lib/libnvrtc.so.13")
    code = f"""{IMPORTS}
cuda_sys.configure(cuda=13, libraries={{"nvrtc": {path!r}}})
print(*nvrtc.nvrtcVersion())
cuda_sys.configure()
"""
    result = python(code, env={"CUDAGEN_NVRTC_LIBRARY": "absent", "CUDAGEN_CUDA": "12"}, status=1)
    assert result.stdout == "13 5\n" and "must come before the first use" in result.stderr
