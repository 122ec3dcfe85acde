import ctypes

import pytest

from cuda_sys import runtime as rt
from helpers import python

NO_CUDA = {f"CUDAGEN_{name}_LIBRARY": "/nowhere/library.so" for name in ("DRIVER", "RUNTIME", "NVRTC")}


def test_importing_builds_nothing_and_opens_no_library():
    code = """
import ctypes, sys
opened = []
sys.addaudithook(lambda event, arguments: event == "ctypes.dlopen" and opened.append(arguments))
from cuda_sys import driver, nvrtc, runtime
from cuda_sys.checked import driver as cu
assert "CUDA_MEMCPY3D" in dir(driver) and "cuInit" in dir(cu) and "CUDA_SUCCESS" in dir(driver)
assert not any(name.startswith("CU") for name in vars(driver))
driver.CUDA_MEMCPY3D(Depth=1)
assert "CUDA_MEMCPY3D" in vars(driver) and not opened
"""
    python(code)


@pytest.mark.parametrize("module", ["driver", "runtime", "nvrtc", "checked.driver", "checked.runtime"])
def test_star_import_works_without_cuda(module):
    code = f"from cuda_sys.{module} import *\nimport cuda_sys.{module} as m\nassert set(dir(m)) <= set(globals())"
    python(code, env=NO_CUDA)


def test_only_the_call_raises_and_says_why():
    code = """
import ctypes, cuda_sys
from cuda_sys.driver import cuInit
assert cuInit.argtypes == (ctypes.c_uint,) and not cuInit
try:
    cuInit(0)
except cuda_sys.UnavailableError as error:
    print(error)
"""
    assert "CUDAGEN_DRIVER_LIBRARY names a library that does not load" in python(code, env=NO_CUDA).stdout


def test_threads_that_race_for_a_type_get_the_same_finished_class():
    code = """
import ctypes, sys, threading
from cuda_sys import driver, runtime
sys.setswitchinterval(1e-6)
names = [(module, name) for module in (runtime, driver) for name in dir(module) if "Params" in name or "PARAMS" in name]
names = [pair for pair in names if not pair[1].startswith(("cuG", "cudaGraph"))]
def build(order):
    found = {pair: getattr(*pair) for pair in order}
    results.append({pair: (cls, ctypes.sizeof(cls)) for pair, cls in found.items() if hasattr(cls, "_fields_")})
results = []
threads = [threading.Thread(target=build, args=(names[::step],)) for step in (1, -1, 1, -1)]
[thread.start() for thread in threads], [thread.join() for thread in threads]
assert len(results) == 4 and len(results[0]) > 50 and all(result == results[0] for result in results)
"""
    python(code, env=NO_CUDA)


def test_an_unknown_name_is_an_attribute_error():
    with pytest.raises(AttributeError, match="cudaMaloc"):
        _ = rt.cudaMaloc


def test_a_raw_function_is_a_ctypes_function_that_counts_its_arguments():
    assert isinstance(rt.cudaGetErrorName, ctypes._CFuncPtr) and rt.cudaGetErrorName.restype is ctypes.c_char_p
    assert rt.cudaGetErrorName(error=rt.cudaErrorInvalidValue) == b"cudaErrorInvalidValue"
    with pytest.raises(TypeError):
        rt.cudaGetErrorName(1, 2)
    version = ctypes.c_int()
    assert rt.cudaRuntimeGetVersion(ctypes.byref(version)) is rt.cudaSuccess and version.value // 1000 == 13


def test_the_real_runtime_returns_a_struct():
    description = rt.cudaCreateChannelDesc(8, 16, 24, 32, rt.cudaChannelFormatKindFloat)
    assert description == rt.cudaChannelFormatDesc(8, 16, 24, 32, rt.cudaChannelFormatKindFloat)
